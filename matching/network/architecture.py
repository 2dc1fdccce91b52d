"""A small network for each field, feeding a record network; many copies of it run side by side."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from matching.features.layout import Feature
from matching.network.recipe import Recipe
from matching.problems import InputError, did_you_mean
from matching.schema.similarity_map import WHOLE_RECORD

FIELD_UNITS, RECORD_UNITS, EMBEDDING = 16, 32, 4
Layers = list[tuple[Tensor, Tensor]]


class Outputs(NamedTuple):
    record: Tensor
    """Logits shaped [members, pairs]."""
    fields: Tensor
    """Logits shaped [members, fields, pairs]."""


class _Stack(NamedTuple):
    """`copies` networks of one shape, which run as one batched product. `columns` is what each one reads."""

    columns: Tensor
    copies: int
    sizes: list[int]


class Network:
    """The shape of the matcher. Its weights are one tensor of [members, size], held by the caller.

    A member is one whole network: a fold of cross-validation, or one of an ensemble. The record's logit is the
    sum of the fields' logits, which extrapolates well, plus what the record network makes of their embeddings.
    """

    def __init__(self, layout: Sequence[Feature], recipe: Recipe) -> None:
        columns: dict[str, list[int]] = {}
        for at, feature in enumerate(layout):
            columns.setdefault(feature.key, []).append(at)
        whole = torch.tensor(columns.pop(WHOLE_RECORD, []), dtype=torch.long)
        for by_field in (recipe.field_width, recipe.field_depth):
            for key in by_field.keys() - columns.keys() if isinstance(by_field, dict) else ():
                raise InputError(f"The network is sized for {key!r}, which is no field. {did_you_mean(key, columns)}")
        alike: dict[tuple[int, int], list[list[int]]] = {}
        for key, own in columns.items():
            width = recipe.field_width.get(key, 1.0) if isinstance(recipe.field_width, dict) else recipe.field_width
            depth = recipe.field_depth.get(key, 1) if isinstance(recipe.field_depth, dict) else recipe.field_depth
            alike.setdefault((math.ceil(width * FIELD_UNITS), depth), []).append(own)
        self.stacks = []
        for (units, depth), fields in alike.items():
            widest = max(map(len, fields))
            padded = torch.tensor([own + [len(layout)] * (widest - len(own)) for own in fields])
            self.stacks.append(_Stack(padded.ravel(), len(fields), [widest, *[units] * depth, 1 + EMBEDDING]))
        hidden = [math.ceil(recipe.record_width * RECORD_UNITS)] * recipe.record_depth
        self.stacks.append(_Stack(whole, 1, [len(columns) * (1 + EMBEDDING) + len(whole), *hidden, 1]))
        self.shapes = [
            (stack.copies, outputs, inputs)
            for stack in self.stacks
            for reads, outputs in pairwise(stack.sizes)
            for inputs in (reads, 1)
        ]
        self.size = sum(map(math.prod, self.shapes))

    def initial_weights(self, members: int, generator: torch.Generator) -> Tensor:
        bounds = [torch.full((math.prod(shape),), max(shape[2], 8) ** -0.5) for shape in self.shapes]
        return (2 * torch.rand(members, self.size, generator=generator) - 1) * torch.cat(bounds)

    def unpack(self, weights: Tensor) -> list[Layers]:
        """For each stack, its layers' matrices and biases, shaped [members x copies, outputs, inputs]."""
        pieces = weights.split([math.prod(shape) for shape in self.shapes], dim=1)
        shaped = iter(piece.reshape(-1, *shape[1:]) for piece, shape in zip(pieces, self.shapes, strict=True))
        return [[(next(shaped), next(shaped)) for _ in stack.sizes[1:]] for stack in self.stacks]

    def forward(self, layers: list[Layers], features: Tensor) -> Outputs:
        """`features` is standardised and shaped [features, pairs]."""
        members, pairs = len(layers[-1][0][0]), features.shape[1]
        padded = torch.cat([features, features.new_zeros(1, pairs)])
        embedded = []
        for stack, own in zip(self.stacks[:-1], layers, strict=False):
            inputs = padded.index_select(0, stack.columns).repeat(members, 1).view(-1, stack.sizes[0], pairs)
            embedded.append(_run(own, inputs).view(members, -1, pairs))
        whole = features.index_select(0, self.stacks[-1].columns)
        joined = torch.cat([*embedded, whole.expand(members, -1, -1)], dim=1)
        fields = joined[:, : joined.shape[1] - len(whole) : 1 + EMBEDDING]
        return Outputs(_run(layers[-1], joined)[:, 0] + fields.sum(dim=1), fields)


def _run(layers: Layers, values: Tensor) -> Tensor:
    for at, (matrix, bias) in enumerate(layers):
        values = torch.baddbmm(bias, matrix, values.relu_() if at else values)
    return values


@contextmanager
def one_thread() -> Iterator[None]:
    """Networks this small gain nothing from torch's own threads, and one thread sums in one order."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
