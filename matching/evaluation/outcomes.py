"""Decisions set against the truth."""

import math
from dataclasses import dataclass

import numpy as np

from matching.labels.truth import MATCH, UNKNOWN, Truth
from matching.records.pairs import Pairs


def ratio(part: float, whole: float) -> float:
    """NaN when there is no whole: an undefined figure is reported as undefined."""
    return part / whole if whole else math.nan


@dataclass(frozen=True, kw_only=True)
class PairMetrics:
    """Outcomes against every true match, scored or not. A pair that straddles the held-out records counts a half."""

    true_positives: float
    false_positives: float
    false_negatives: float

    @property
    def precision(self) -> float:
        return ratio(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> float:
        return ratio(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def f1(self) -> float:
        return ratio(2 * self.true_positives, 2 * self.true_positives + self.false_positives + self.false_negatives)


@dataclass(frozen=True)
class Outcomes:
    """Every pair with a known label that was found or is true, in order."""

    pairs: Pairs
    found: np.ndarray
    true: np.ndarray
    truth: Truth

    @classmethod
    def of(cls, found: Pairs, truth: Truth, present: np.ndarray | None = None) -> "Outcomes":
        """`present` marks the records that were in the tables, if not all were."""
        pairs = Pairs.union(found, truth.matches if present is None else truth.matches[truth.matches.both(present)])
        labels = truth.fair_label(pairs)
        known = pairs[labels != UNKNOWN]
        return cls(known, found.holds(known), labels[labels != UNKNOWN] == MATCH, truth)

    @property
    def kinds(self) -> np.ndarray:
        """Masks of [3, pairs]: true positives, false positives and false negatives."""
        return np.stack([self.found & self.true, self.found & ~self.true, ~self.found & self.true])

    def metrics(self, held_out: np.ndarray | None = None) -> PairMetrics:
        """Over the records in a mask or, without one, over all pairs, each counted once."""
        weights = np.ones(len(self.pairs)) if held_out is None else self.truth.weight(self.pairs, held_out)
        hits, wrong, missed = (self.kinds @ weights).tolist()
        return PairMetrics(true_positives=hits, false_positives=wrong, false_negatives=missed)

    def by_entity(self, held_out: np.ndarray | None = None) -> np.ndarray:
        """The three counts for each of `truth.entities()`, shaped [records, 3]. They sum to `metrics`."""
        entities = self.truth.entities()
        counted = np.ones(len(entities), bool) if held_out is None else self.truth.counted(held_out)
        return sum(  # type: ignore[return-value]
            np.column_stack(
                [np.bincount(entities[side], 0.5 * counted[side] * kind, len(entities)) for kind in self.kinds]
            )
            for side in (self.pairs.left, self.pairs.right)
        )
