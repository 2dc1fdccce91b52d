"""Probabilities that hold on tables unlike the training tables.

A pair's log odds are its own evidence, less the pressure of its rivals, less the tables' crowding: the number of
doubtful, unrivalled look-alikes for each likely match. Crowding rises when the tables grow and when fewer records
have a partner, which are the two ways in which production differs from training.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.blocking.plan import SPARE_UP_TO_RECORDS
from matching.decisions.competition import HOPELESS, Competition, compete
from matching.records.pairs import Pairs
from matching.settings_base import Settings

_MATCHES_OF_PRIOR = 20.0  # small tables cannot show their crowding, so it leans on the usual by this many matches
_LEAST_CROWDING = 0.002
_MOST_LOG_ODDS = 30.0


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -80)))


class Calibration(Settings):
    competing: tuple[bool, bool]
    slope: float
    """With `intercept`, turns the network's logit into evidence."""
    intercept: float
    usual_crowding: float | None
    """None for look-ups, which see too little of the left table to tell."""
    coefficients: tuple[float, float, float, float, float] = (1, -1, -1, -1, 0)
    """Of evidence, left pressure, right pressure, crowding, and 1."""

    def evidence(self, logits: np.ndarray) -> np.ndarray:
        return self.slope * logits + self.intercept

    def apply(
        self, candidates: Pairs, logits: np.ndarray, record_count: int, crowds: np.ndarray | None = None
    ) -> "Calibrated":
        """The pairs of `Records.crowds` do not show the crowding: one record's many copies would hide it."""
        evidence = self.evidence(logits)
        competition = compete(candidates, evidence, record_count, self.competing)
        crowding = 0.0
        if self.usual_crowding is not None:
            telling = evidence if crowds is None else np.where(candidates.either(crowds != 0), -np.inf, evidence)
            doubtful, likely = _doubtful_and_likely(telling, competition)
            share = (doubtful + _MATCHES_OF_PRIOR * self.usual_crowding) / (likely + _MATCHES_OF_PRIOR)
            crowding = round(float(np.log((share + _LEAST_CROWDING) / (self.usual_crowding + _LEAST_CROWDING))), 4)
        if record_count > SPARE_UP_TO_RECORDS:
            # Large tables run fewer blockers and a stricter screen, which hide look-alikes without removing any.
            crowding = max(crowding, 0.0)
        return Calibrated(self, evidence, competition, crowding)


@dataclass(frozen=True)
class Calibrated:
    """A calibration applied to the candidates of some tables."""

    calibration: Calibration
    evidence: np.ndarray
    competition: Competition
    crowding: float

    def log_odds(self) -> np.ndarray:
        return self.combine(self.evidence, self.competition.pressures)

    def combine(self, evidence: np.ndarray, pressures: np.ndarray) -> np.ndarray:
        own, left, right, crowding, bias = self.calibration.coefficients
        total = own * evidence + left * pressures[0] + right * pressures[1] + (crowding * self.crowding + bias)
        return np.clip(total, -_MOST_LOG_ODDS, _MOST_LOG_ODDS).astype(np.float32)


@dataclass(frozen=True)
class LabelledScores:
    """Candidates with logits from networks that did not train on them, and labels that count by `weights`."""

    pairs: Pairs
    logits: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def fit_calibration(
    views: Sequence[LabelledScores], record_count: int, competing: tuple[bool, bool], *, crowding: bool = True
) -> Calibration:
    labels = np.concatenate([view.labels for view in views])
    weights = np.concatenate([view.weights for view in views]) / len(views)
    logits = np.concatenate([view.logits for view in views])
    slope, intercept = fit_logistic(np.stack([logits, np.ones_like(logits)]), labels, weights, (1, 0), (2, 0.2))
    calibration = Calibration(competing=competing, slope=max(slope, 0.05), intercept=intercept, usual_crowding=None)
    if crowding:
        applied = [calibration.apply(view.pairs, view.logits, record_count) for view in views]
        doubtful, likely = np.sum([_doubtful_and_likely(one.evidence, one.competition) for one in applied], axis=0)
        calibration = calibration.model_copy(update={"usual_crowding": float((doubtful + 1) / (likely + 1))})
    applied = [calibration.apply(view.pairs, view.logits, record_count) for view in views]
    terms = [
        [one.evidence, *one.competition.pressures, *(np.full_like(one.evidence, value) for value in (one.crowding, 1))]
        for one in applied
    ]
    fitted = fit_logistic(np.concatenate(terms, axis=1), labels, weights, calibration.coefficients, (8, 4, 4, 4, 0.5))
    return calibration.model_copy(
        update={"coefficients": (max(fitted[0], 0.05), *(min(x, 0) for x in fitted[1:4]), fitted[4])}
    )


def fit_logistic(
    terms: np.ndarray, labels: np.ndarray, weights: np.ndarray, prior: Sequence[float], strengths: Sequence[float]
) -> list[float]:
    """Logistic regression on [terms, pairs], drawn toward `prior`, which is what few or error-free labels get."""
    counted = weights > 0
    terms, signs, weights = terms[:, counted].astype(np.float64), 2.0 * labels[counted] - 1, weights[counted]
    fitted, pull = np.array(prior, float), np.array(strengths, float)

    def loss(at: np.ndarray) -> float:
        return float(weights @ np.logaddexp(0, -signs * (at @ terms)) + pull @ (at - prior) ** 2 / 2)

    current = loss(fitted)
    for _ in range(30):
        wrong = sigmoid(-signs * (fitted @ terms))
        gradient = pull * (fitted - prior) - terms @ (weights * signs * wrong)
        step = np.linalg.solve((terms * (weights * wrong * (1 - wrong))) @ terms.T + np.diag(pull), gradient)
        while (after := loss(fitted - step)) > current and np.abs(step).max() > 1e-6:
            step /= 2
        fitted, current = fitted - step, after
        if np.abs(step).max() < 1e-2:
            break
    return np.round(fitted, 6).tolist()


def _doubtful_and_likely(evidence: np.ndarray, competition: Competition) -> tuple[float, float]:
    free = (evidence - competition.pressures.sum(axis=0))[evidence >= HOPELESS]
    likely = sigmoid(free)
    return float((sigmoid(free + 3) * (1 - likely) ** 3).sum(dtype=np.float64)), float(likely.sum(dtype=np.float64))
