"""Product fuzzy logic, and the axioms of neural-symbolic training. Truths run from 0 to 1."""

import torch
from torch import Tensor

from matching.network.architecture import Outputs
from matching.network.losses import weighted_mean


def any_of(truths: Tensor, dim: int) -> Tensor:
    """a + b - ab, folded along a dimension."""
    return 1 - (1 - truths).prod(dim=dim)


def implies(premise: Tensor, conclusion: Tensor) -> Tensor:
    return 1 - premise + premise * conclusion


def for_all(truths: Tensor, weights: Tensor) -> Tensor:
    """1 - sqrt(mean((1 - x)^2)) along the last dimension. It is true of nothing."""
    # The floor keeps the root's gradient finite when all are true.
    return 1 - weighted_mean((1 - truths) ** 2, weights).clamp_min(1e-12).sqrt()


def axioms(outputs: Outputs, labels: Tensor, weights: Tensor) -> Tensor:
    """[members, 4]: for matches, the record network and some field's network say match; for non-matches, not."""
    truths = []
    for sign, among in ((1, weights * labels), (-1, weights * (1 - labels))):
        truths.append(for_all(torch.sigmoid(sign * outputs.record), among))
        truths.append(any_of(for_all(torch.sigmoid(sign * outputs.fields), among[:, None]), dim=1))
    return torch.stack(truths, dim=1)


def satisfiability(outputs: Outputs, labels: Tensor, weights: Tensor) -> Tensor:
    truths = axioms(outputs, labels, weights)
    return for_all(truths, torch.ones_like(truths))
