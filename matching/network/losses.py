"""The data losses. Each takes tensors of [members, pairs] and gives one value for each member."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from matching.network.recipe import Recipe


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(dim=-1) / weights.sum(dim=-1).clamp_min(1e-12)


def cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """-log p_t, where p_t is the probability given to the true class."""
    return -weighted_mean(logsigmoid(logits * (2 * labels - 1)), weights)


def focal(logits: Tensor, labels: Tensor, weights: Tensor, *, alpha: float, gamma: float) -> Tensor:
    """-a_t (1 - p_t)^gamma log p_t, where a_t is alpha for a match and 1 - alpha for a non-match."""
    signed = logits * (2 * labels - 1)
    class_weights = labels * alpha + (1 - labels) * (1 - alpha)
    return -weighted_mean(class_weights * torch.exp(gamma * logsigmoid(-signed)) * logsigmoid(signed), weights)


def soft_f1(logits: Tensor, labels: Tensor, weights: Tensor, *, epsilon: float) -> Tensor:
    """1 - (2TP + eps) / (2TP + FP + FN + eps), with TP, FP and FN summed over probabilities."""
    probabilities = torch.sigmoid(logits)
    hits, said_or_true = (
        (weights * probabilities * labels).sum(dim=-1),
        (weights * (probabilities + labels)).sum(dim=-1),
    )
    return 1 - (2 * hits + epsilon) / (said_or_true + epsilon)


def balanced_alpha(labels: Tensor, weights: Tensor) -> float:
    """negatives / (negatives + positives)."""
    return float(weighted_mean(1 - labels, weights))


def data_loss(recipe: Recipe, logits: Tensor, labels: Tensor, weights: Tensor, *, balanced: float) -> Tensor:
    """The recipe's loss. `balanced` is the alpha to use when the recipe asks for a balanced one."""
    if recipe.loss == "bce":
        return cross_entropy(logits, labels, weights)
    alpha = balanced if recipe.focal_alpha == "balanced" else recipe.focal_alpha
    share = {"focal": 0.0, "soft_f1": 1.0, "combined": recipe.soft_f1_weight}[recipe.loss]
    by_f1 = soft_f1(logits, labels, weights, epsilon=recipe.soft_f1_epsilon)
    return share * by_f1 + (1 - share) * focal(logits, labels, weights, alpha=alpha, gamma=recipe.focal_gamma)
