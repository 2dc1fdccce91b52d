"""Whole entities dealt into train, validation and test splits, and into folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import Field, model_validator

from matching.labels.truth import Truth
from matching.records.inputs import Inputs
from matching.records.text import scramble
from matching.settings_base import Settings

TRAIN, VALIDATION, TEST = range(3)
SPLIT_NAMES = ("train", "validation", "test")
FEWEST_MATCHED_ENTITIES = 10


class SplitSettings(Settings):
    validation: float = Field(default=0.15, ge=0, lt=1)
    """The share of entities on which the finalists are compared."""
    test: float = Field(default=0.2, ge=0, lt=1)
    """The share of entities on which the winner is tested, once."""
    folds: int = Field(default=5, ge=2, le=20)
    """The folds of cross-validation."""

    @model_validator(mode="after")
    def _leave_some_to_train_on(self) -> "SplitSettings":
        if self.validation + self.test > 0.9:
            raise ValueError("validation and test must leave at least a tenth of the entities to train on")
        return self


@dataclass(frozen=True)
class Splits:
    """`TRAIN`, `VALIDATION` or `TEST` for each record."""

    of_record: np.ndarray

    @property
    def train(self) -> np.ndarray:
        return self.of_record == TRAIN

    @property
    def validation(self) -> np.ndarray:
        return self.of_record == VALIDATION

    @property
    def test(self) -> np.ndarray:
        return self.of_record == TEST

    @property
    def development(self) -> np.ndarray:
        return self.of_record != TEST

    def to_table(self, inputs: Inputs) -> pa.Table:
        """Each record's split by id, to be stored and given to `make_splits` next time."""
        ids = [inputs.ids(side).cast(pa.large_string()).combine_chunks() for side in range(len(inputs.tables))]
        sides = np.where(np.arange(len(inputs)) < inputs.left_count, "left", "right")
        return pa.table({"table": sides, "id": pa.concat_arrays(ids), "split": np.array(SPLIT_NAMES)[self.of_record]})


def make_splits(
    inputs: Inputs, truth: Truth, settings: SplitSettings, *, seed: int = 0, previous: pa.Table | None = None
) -> Splits:
    """Split by entity, keeping the `previous` table's splits.

    An entity that spans earlier splits takes the most used one, so nothing that was trained on is ever tested.
    """
    entities, known = truth.entities(), np.full(len(inputs), len(SPLIT_NAMES), np.int8)
    for side, name in enumerate(("left", "right")[: len(inputs.tables)] if previous is not None else ()):
        rows = previous.filter(pa.array(previous["table"].to_numpy() == name))  # type: ignore[index,union-attr]
        positions, names = inputs.positions(side, rows["id"]), rows["split"].to_numpy()
        for split, split_name in enumerate(SPLIT_NAMES):
            known[positions[(positions >= 0) & (names == split_name)]] = split
    of_entity = np.full(len(inputs), len(SPLIT_NAMES), np.int8)
    np.minimum.at(of_entity, entities, known)
    new = of_entity[entities] == len(SPLIT_NAMES)
    place = entity_places(entities, inputs.identity, new, seed)
    fresh = np.select([place < settings.test, place < settings.test + settings.validation], [TEST, VALIDATION], TRAIN)
    return Splits(np.where(new, fresh, of_entity[entities]).astype(np.int8))


def make_folds(entities: np.ndarray, identity: np.ndarray, among: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each record in the mask `among`, and -1 for the others."""
    return np.where(among, entity_places(entities, identity, among, seed + 1) * folds, -1).astype(np.int8)


def entity_places(entities: np.ndarray, identity: np.ndarray, among: np.ndarray, seed: int) -> np.ndarray:
    """For each record, its entity's place in [0, 1): as if drawn at random, but evenly spaced.

    Matched and lone entities are spaced apart from each other, so that any range gets its share of both.
    """
    draws: Any = scramble(identity + np.uint64(seed))
    draw = np.full(len(entities), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(draw, entities[among], draws[among])
    sizes, place = np.bincount(entities[among], minlength=len(entities)), np.zeros(len(entities))
    for stratum in (np.flatnonzero(sizes == 1), np.flatnonzero(sizes > 1)):
        if len(stratum):
            ordered = stratum[np.argsort(draw[stratum])]
            # A random start keeps the shares right when entities arrive one or two at a time.
            start = int(draw[ordered[0]]) % 1024 / 1024
            place[ordered] = (np.arange(len(ordered)) + start) / len(ordered)
    return place[entities]
