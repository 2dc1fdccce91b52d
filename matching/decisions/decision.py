"""The final decision: assignment for two tables, clusters for one, and the threshold that follows them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from matching.decisions.assignment import assign
from matching.decisions.calibration import Calibration
from matching.decisions.clustering import LOWEST_LEVEL, merge
from matching.decisions.crowding import sigmoid
from matching.labels.truth import Relation
from matching.records.pairs import Pairs
from matching.settings_base import Settings

THRESHOLDS = np.round(np.concatenate([np.arange(0.05, 0.985, 0.01), [0.99, 0.995, 0.998, 0.999, 0.9999]]), 4)
_ERRORS_TO_TRUST_COUNTS = 200
_SHARE_OF_F1 = 0.45  # a little under half: the ensemble is surer than the single networks that it was calibrated on


class DecisionSettings(Settings):
    precision: float | None = Field(default=None, gt=0, lt=1)
    """Choose the threshold for the most recall at this precision, in place of the best F1."""
    threshold: float | None = Field(default=None, ge=LOWEST_LEVEL, le=1)
    """Use this threshold, in place of choosing one."""


class Decision(Settings):
    relation: Relation
    threshold: float
    calibration: Calibration
    look_up_calibration: Calibration


@dataclass(frozen=True)
class Decided:
    """Pairs in order, each a match at any threshold up to its level."""

    pairs: Pairs
    levels: np.ndarray

    def matches(self, threshold: float) -> Pairs:
        return self.pairs[self.levels >= threshold]


def probability(log_odds: np.ndarray) -> np.ndarray:
    return sigmoid(log_odds.astype(np.float64))


def decide(
    candidates: Pairs,
    probabilities: np.ndarray,
    identity: np.ndarray,
    relation: Relation | None,
    lowest: float,
    crowds: np.ndarray | None = None,
) -> Decided:
    """The decisions at every threshold from `lowest` up. With no relation, the records are clustered."""
    if relation is None:
        return Decided(*merge(candidates, probabilities, identity, crowds).implied_pairs(lowest))
    above = np.flatnonzero(probabilities >= lowest)
    kept = above[assign(candidates[above], probabilities[above], identity, relation)]
    return Decided(candidates[kept], probabilities[kept])


@dataclass(frozen=True)
class Tally:
    """Weighted counts at each of `THRESHOLDS`."""

    hits: np.ndarray
    said: np.ndarray
    true: float

    @classmethod
    def of(cls, levels: np.ndarray, labels: np.ndarray, weights: np.ndarray, true: float) -> "Tally":
        step = np.searchsorted(THRESHOLDS, levels, side="right")

        def at_or_above(values: np.ndarray) -> np.ndarray:
            return np.bincount(step, values, len(THRESHOLDS) + 1)[::-1].cumsum()[::-1][1:]

        return cls(at_or_above(weights * labels), at_or_above(weights), true)


def choose_threshold(tallies: Sequence[Tally], settings: DecisionSettings, pairs_an_entity: float) -> float:
    """The best threshold over several views of the tables.

    For true probabilities the best threshold is half the best F1. Counts overrule that only as far as they rest on
    many entities' errors, so that a handful cannot drag the threshold about.
    """
    if settings.threshold is not None:
        return settings.threshold
    if settings.precision is not None:
        # One more error than was seen, since the threshold is picked where the count happens to look good.
        precise = np.all([tally.hits >= settings.precision * (tally.said + 1) for tally in tallies[:1]], axis=0)
        return float(THRESHOLDS[np.argmax(precise)] if precise.any() else THRESHOLDS[-1])
    counted = np.mean([2 * one.hits / np.maximum(one.said + one.true, 1e-9) for one in tallies], axis=0)
    nearness = np.exp(-0.5 * ((THRESHOLDS[:, None] - THRESHOLDS) / 0.05) ** 2)
    smooth = nearness @ counted / nearness.sum(axis=1)
    best = np.argmax(smooth)
    errors = (tallies[0].said[best] + tallies[0].true - 2 * tallies[0].hits[best]) / pairs_an_entity
    trust = errors / (errors + _ERRORS_TO_TRUST_COUNTS)
    return round(float(trust * THRESHOLDS[best] + (1 - trust) * max(smooth[best] * _SHARE_OF_F1, THRESHOLDS[0])), 2)
