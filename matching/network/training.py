"""The training loop, for every objective. All members train at once, each on its own share of the examples."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from matching.network.architecture import Network, Outputs, one_thread
from matching.network.examples import Examples
from matching.network.logic import satisfiability
from matching.network.losses import balanced_alpha, data_loss
from matching.network.recipe import Recipe
from matching.network.trained import TrainedNetwork

_FEWEST_BATCHES = 10  # in an epoch, so that a few labels still get enough steps
_LEAST_SCALE = 0.15


class Batch(NamedTuple):
    features: Tensor
    """Shaped [features, pairs], as measured."""
    labels: Tensor
    weights: Tensor
    """Shaped [members, pairs]; 0 where a member does not see a pair."""


Objective = Callable[[Outputs, Batch], Tensor]


@dataclass(frozen=True)
class Training:
    network: TrainedNetwork
    train_losses: list[float]
    held_out_losses: list[float]


def recipe_objective(recipe: Recipe, balanced: float) -> Objective:
    """(1 - s) x the data loss + s x (1 - satisfiability)."""

    def objective(outputs: Outputs, batch: Batch) -> Tensor:
        loss = data_loss(recipe, outputs.record, batch.labels, batch.weights, balanced=balanced)
        if share := recipe.satisfiability_weight:
            return (1 - share) * loss + share * (1 - satisfiability(outputs, batch.labels, batch.weights))
        return loss

    return objective


def learning_rate(recipe: Recipe, epochs_done: float) -> float:
    decays = epochs_done / recipe.decay_epochs
    factor = {
        "constant": 1.0,
        "cosine": (1 + math.cos(math.pi * epochs_done / recipe.epochs)) / 2,
        "exponential": recipe.decay_rate**decays,
        "staircase": recipe.decay_rate ** math.floor(decays),
    }
    return recipe.learning_rate * factor[recipe.schedule]


def train(
    examples: Examples, seen: np.ndarray, recipe: Recipe, *, seed: int, objective: Objective | None = None
) -> Training:
    """Train a member for each row of `seen`, a mask of [members, examples].

    Members that hold examples out come first, and their loss on those decides when all stop. With no such
    member, every epoch runs.
    """
    with one_thread():
        return _Trainer(examples, seen, recipe, seed, objective).run()


class _Trainer:
    def __init__(
        self, examples: Examples, seen: np.ndarray, recipe: Recipe, seed: int, objective: Objective | None
    ) -> None:
        self.examples, self.seen, self.recipe = examples, seen, recipe
        self.rng, self.generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
        self.network = Network(examples.layout, recipe)
        self.weights = self.network.initial_weights(len(seen), self.generator).requires_grad_()
        self.optimiser = torch.optim.AdamW([self.weights], weight_decay=recipe.weight_decay, fused=True)
        self.witnesses = int((~seen).any(axis=1).sum())
        self.held_out = self._batch(np.arange(len(examples)), ~seen[: self.witnesses], 1.0)
        self.means = self.held_out.features.mean(dim=1, keepdim=True)
        self.scales = self.held_out.features.std(dim=1, keepdim=True).clamp_min(_LEAST_SCALE)
        balanced = balanced_alpha(self.held_out.labels, torch.from_numpy(examples.weights))
        self.objective = objective or recipe_objective(recipe, balanced)

    def run(self) -> Training:
        train_losses, held_out_losses, best = [], [], self.weights.detach()
        for epoch in range(self.recipe.epochs):
            train_losses.append(self._epoch(epoch))
            if not self.witnesses:
                continue
            held_out_losses.append(self._held_out_loss())
            since_best = epoch - int(np.argmin(held_out_losses))
            if not since_best:
                best = self.weights.detach().clone()
            if since_best >= self.recipe.patience:
                break
        arrays = best.numpy(), self.means.numpy()[:, 0], self.scales.numpy()[:, 0]
        return Training(TrainedNetwork(self.examples.layout, self.recipe, *arrays), train_losses, held_out_losses)

    def _batch(self, rows: np.ndarray, mask: np.ndarray, mismatch_share: float) -> Batch:
        labels = self.examples.labels[rows].astype(np.float32)
        weights = self.examples.weights[rows] * np.where(labels, 1, 1 / mismatch_share).astype(np.float32)
        features = np.ascontiguousarray(self.examples.in_views(rows, self.rng).T)
        return Batch(torch.from_numpy(features), torch.from_numpy(labels), torch.from_numpy(mask[:, rows] * weights))

    def _epoch(self, epoch: int) -> float:
        recipe = self.recipe
        drawn = (self.examples.labels == 1) | (self.rng.random(len(self.examples)) < recipe.mismatch_share)
        everything = self._batch(self.rng.permutation(np.flatnonzero(drawn)), self.seen, recipe.mismatch_share)
        noise = torch.rand(everything.features.shape, generator=self.generator).sub_(0.5)
        inputs = ((everything.features - self.means) / self.scales).add_(noise, alpha=recipe.input_noise * 12**0.5)
        size = len(everything.labels)
        count = min(max(math.ceil(size / recipe.batch_size), _FEWEST_BATCHES), size)
        total = 0.0
        for step, (standard, *parts) in enumerate(
            zip(*(tensor.tensor_split(count, dim=-1) for tensor in (inputs, *everything)), strict=True)
        ):
            losses = self.objective(self.network.forward(self.network.unpack(self.weights), standard), Batch(*parts))
            (gradient,) = torch.autograd.grad(losses.sum(), self.weights)
            # Clipped member by member, so that no fold's data reaches another fold's network.
            norms = gradient.norm(dim=1, keepdim=True).clamp_min(recipe.clip_norm)
            self.weights.grad = gradient * (recipe.clip_norm / norms)
            self.optimiser.param_groups[0]["lr"] = learning_rate(recipe, epoch + step / count)
            self.optimiser.step()
            total += float(losses.detach().mean())
        return total / count

    def _held_out_loss(self) -> float:
        with torch.no_grad():
            layers = self.network.unpack(self.weights[: self.witnesses])
            inputs = (self.held_out.features - self.means) / self.scales
            blocks = [self.network.forward(layers, block) for block in inputs.split(1024, dim=1)]
            outputs = Outputs(*(torch.cat(parts, dim=-1) for parts in zip(*blocks, strict=True)))
            return float(self.objective(outputs, self.held_out).mean())
