"""The objective of refutation: make a claim about a field false, while the axioms stay true."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import elu

from matching.network.architecture import Outputs
from matching.network.logic import any_of, for_all, implies, satisfiability
from matching.network.training import Batch, Objective


def evenly(labels: Tensor, weights: Tensor) -> Tensor:
    """Weights under which matches and non-matches count the same, as they do in the axioms.

    Otherwise the non-matches, which grow with the tables, would decide every claim.
    """
    matches, others = weights * labels, weights * (1 - labels)
    return sum(own / own.sum(dim=-1, keepdim=True).clamp_min(1e-12) for own in (matches, others))  # type: ignore[return-value]


def claim_truth(logits: Tensor, similarities: Tensor, weights: Tensor) -> Tensor:
    """For all pairs, the record network's output implies the OR of `similarities`, shaped [measures, pairs]."""
    return for_all(implies(torch.sigmoid(logits), any_of(similarities, dim=0)), weights)


def refutation_objective(columns: Sequence[int], *, threshold: float, scale: float, alpha: float) -> Objective:
    """The claim's truth + ELU(scale x (threshold - satisfiability))."""

    def objective(outputs: Outputs, batch: Batch) -> Tensor:
        claim = claim_truth(outputs.record, batch.features[list(columns)], evenly(batch.labels, batch.weights))
        return claim + elu(scale * (threshold - satisfiability(outputs, batch.labels, batch.weights)), alpha)

    return objective
