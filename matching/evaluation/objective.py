"""The training objective over more pairs than fit in memory, from the formulas that training uses."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from matching.evaluation.curves import ScoreCounts
from matching.network.architecture import Outputs
from matching.network.logic import for_all, satisfiability
from matching.network.losses import balanced_alpha, data_loss
from matching.network.recipe import Recipe

CERTAIN = 30.0
"""The size of a logit that leaves no doubt."""


def loss_of(logits: ScoreCounts, recipe: Recipe) -> float:
    """The recipe's data loss."""
    if not len(logits.scores):
        return math.nan
    scores, weights = (
        torch.tensor(np.tile(logits.scores, 2)),
        torch.tensor(np.append(logits.matches, logits.non_matches)),
    )
    labels = torch.tensor(np.repeat([1.0, 0.0], len(logits.scores)))
    return float(data_loss(recipe, scores, labels, weights, balanced=balanced_alpha(labels, weights)))


def stand_ins(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One match and one non-match that make each axiom as true as a whole batch does.

    `logits` is [1 + fields, pairs], the record network's first. A row of the result is a weight and such logits.
    """
    signs, among = torch.tensor([[1.0], [-1.0]]), torch.tensor(np.stack([weights * labels, weights * ~labels]))
    truths = for_all(torch.sigmoid(signs[:, None] * torch.tensor(logits, dtype=torch.float64)), among[:, None])
    return torch.column_stack([among.sum(dim=1), signs * torch.logit(truths)]).numpy()


def satisfiability_of(batches: Sequence[np.ndarray]) -> float:
    """Over all the batches, given as their `stand_ins`."""
    weights, record, *fields = torch.tensor(np.concatenate(batches)).T
    labels = torch.tensor([1.0, 0.0] * len(batches))
    return float(satisfiability(Outputs(record[None], torch.stack(fields)[None]), labels, weights[None]))
