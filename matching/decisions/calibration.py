"""Probabilities that hold on tables unlike the training tables.

A pair's log odds are its own evidence, less the pressure of its rivals, less the crowding of the tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.compute.blas import one_blas_thread
from matching.decisions.competition import HOPELESS, Competition, compete
from matching.decisions.crowding import Population, Signs, crowding, read_signs, sigmoid
from matching.records.pairs import Pairs
from matching.settings_base import Settings

_MOST_LOG_ODDS = 30.0


class Calibration(Settings):
    competing: tuple[bool, bool]
    slope: float
    """With `intercept`, turns the network's logit into evidence."""
    intercept: float
    usual_signs: tuple[float, float] | None
    """None for look-ups, which see too little of the left table to tell."""
    coefficients: tuple[float, float, float, float, float] = (1, -1, -1, -1, 0)
    """Of evidence, left pressure, right pressure, crowding, and 1."""

    def evidence(self, logits: np.ndarray) -> np.ndarray:
        return self.slope * logits + self.intercept

    def rescaled(self, slope: float, intercept: float) -> "Calibration":
        """For logits that `slope` and `intercept` turn into those that this was fitted on."""
        changes = {"slope": self.slope * slope, "intercept": self.slope * intercept + self.intercept}
        return self.model_copy(update={name: round(value, 6) for name, value in changes.items()})

    def apply(self, candidates: Pairs, logits: np.ndarray, population: Population) -> "Calibrated":
        evidence = self.evidence(logits)
        competition = compete(candidates, evidence, population.record_count, self.competing)
        if self.usual_signs is None:
            return Calibrated(self, evidence, competition, 0.0)
        signs = self.signs(candidates, evidence, competition, population)
        return Calibrated(self, evidence, competition, crowding(signs, Signs(*self.usual_signs), population))

    def signs(self, candidates: Pairs, evidence: np.ndarray, competition: Competition, population: Population) -> Signs:
        hopeful = evidence >= HOPELESS
        log_odds = (evidence - competition.pressures.sum(axis=0))[hopeful]
        return read_signs(candidates[hopeful], log_odds, population, self.competing)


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
    views: Sequence[LabelledScores], populations: Sequence[Population], competing: tuple[bool, bool], *, look_up: bool
) -> Calibration:
    labels = np.concatenate([view.labels for view in views])
    weights = np.concatenate([view.weights for view in views]) / len(views)
    logits = np.concatenate([view.logits for view in views])
    slope, intercept = fit_scale(logits, labels, weights)
    calibration = Calibration(competing=competing, slope=max(slope, 0.05), intercept=intercept, usual_signs=None)
    applied = [calibration.apply(view.pairs, view.logits, own) for view, own in zip(views, populations, strict=True)]
    shifts = [0.0] * len(views)
    if not look_up:
        signs = [
            calibration.signs(view.pairs, one.evidence, one.competition, own)
            for view, one, own in zip(views, applied, populations, strict=True)
        ]
        usual = Signs(*np.mean(signs, axis=0).round(6).tolist())
        shifts = [crowding(seen, usual, own) for seen, own in zip(signs, populations, strict=True)]
        calibration = calibration.model_copy(update={"usual_signs": tuple(usual)})
    terms = [
        [one.evidence, *one.competition.pressures, np.full_like(one.evidence, shift), np.ones_like(one.evidence)]
        for one, shift in zip(applied, shifts, strict=True)
    ]
    own, *against, bias = fit_logistic(
        np.concatenate(terms, axis=1), labels, weights, calibration.coefficients, (8, 4, 4, 8, 0.5)
    )
    return calibration.model_copy(update={"coefficients": (max(own, 0.05), *(min(one, 0) for one in against), bias)})


def fit_scale(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[float]:
    """The slope and intercept that turn logits into log odds. Timid logits are free to be stretched."""
    boldness = float(np.clip(logits.var() / 9, 1e-4, 1)) if len(logits) else 1.0
    return fit_logistic(
        np.stack([logits, np.ones_like(logits)]), labels, weights, (1, 0), (2 * boldness, 0.2 * boldness)
    )


@one_blas_thread()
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
