"""How matches and non-matches spread over the scores, and the curves that follow from that."""

import math
from dataclasses import dataclass

import numpy as np

from matching.decisions.decision import probability

UNSCORED = -math.inf
_MOST_LEVELS, _COARSE_STEPS = 50_000, 1024
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class ScoreCounts:
    """The weight of matches and of non-matches at each distinct score, lowest first.

    Past `_MOST_LEVELS` distinct scores, all are rounded, so that any number of pairs can be added up.
    """

    scores: np.ndarray
    matches: np.ndarray
    non_matches: np.ndarray
    rounded: bool = False

    @classmethod
    def of(cls, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> "ScoreCounts":
        counted = weights > 0
        return cls._merged(scores[counted], (weights * labels)[counted], (weights * ~labels)[counted], rounded=False)

    @classmethod
    def at(cls, score: float, *, matches: float = 0, non_matches: float = 0) -> "ScoreCounts":
        return cls.of(np.full(2, score), np.array([True, False]), np.array([matches, non_matches], float))

    @classmethod
    def _merged(cls, scores: np.ndarray, yes: np.ndarray, no: np.ndarray, *, rounded: bool) -> "ScoreCounts":
        scores = scores.astype(np.float64)
        levels, at = np.unique(
            np.round(scores * _COARSE_STEPS) / _COARSE_STEPS if rounded else scores, return_inverse=True
        )
        counts = levels, np.bincount(at, yes, len(levels)), np.bincount(at, no, len(levels))
        return cls(*counts, rounded) if rounded or len(levels) <= _MOST_LEVELS else cls._merged(*counts, rounded=True)

    def __add__(self, other: "ScoreCounts") -> "ScoreCounts":
        joined = (np.append(getattr(self, name), getattr(other, name)) for name in ("scores", "matches", "non_matches"))
        return self._merged(*joined, rounded=self.rounded or other.rounded)

    def curve(self) -> dict[str, np.ndarray]:
        """What each score would give as a threshold, strictest first. The scores are log odds."""
        hits, wrong = self.matches[::-1].cumsum(), self.non_matches[::-1].cumsum()
        with np.errstate(invalid="ignore"):
            return {
                "threshold": np.where(self.scores == UNSCORED, 0, probability(self.scores))[::-1],
                "precision": hits / (hits + wrong),
                "recall": hits / hits[-1:],
                "false_positive_rate": wrong / wrong[-1:],
            }

    @property
    def average_precision(self) -> float:
        """The sum, over thresholds, of the precision times the recall gained."""
        curve = self.curve()
        return float(np.diff(curve["recall"], prepend=0) @ curve["precision"]) if self.matches.any() else math.nan

    @property
    def roc_auc(self) -> float:
        """The chance that a match outscores a non-match, with a tie as one half."""
        if not (self.matches.any() and self.non_matches.any()):
            return math.nan
        beaten = self.non_matches.cumsum() - self.non_matches / 2
        return float(self.matches @ beaten / (self.matches.sum() * self.non_matches.sum()))

    def calibration(self) -> dict[str, np.ndarray]:
        """For each tenth of the probabilities that holds a scored pair: their mean, and the share that match."""
        scored = self.scores != UNSCORED
        chances, matches = probability(self.scores[scored]), self.matches[scored]
        pairs = matches + self.non_matches[scored]
        bins = np.searchsorted(np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1], chances)
        count, expected, seen = (np.bincount(bins, values) for values in (pairs, pairs * chances, matches))
        used = count > 0
        return {"predicted": expected[used] / count[used], "observed": seen[used] / count[used], "pairs": count[used]}
