"""Out-of-fold logits taken all the way to decisions, so that what is compared is what would be shipped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.compute.threads import chunks
from matching.decisions.calibration import Calibration, LabelledScores, fit_calibration
from matching.decisions.crowding import Population
from matching.decisions.decision import (
    THRESHOLDS,
    Decided,
    DecisionSettings,
    Tally,
    choose_threshold,
    decide,
    probability,
)
from matching.evaluation.outcomes import Outcomes
from matching.features.matrix import PAIRS_AT_A_TIME
from matching.labels.truth import MATCH, UNKNOWN, Relation, Truth
from matching.records.pairs import Pairs
from matching.selection.development import Candidates
from matching.selection.folds import Folds, Predictor

_MOSTLY_ONE_PARTNER = 0.7


@dataclass(frozen=True)
class View:
    """Scored candidates among the records that are `present`."""

    pairs: Pairs
    logits: np.ndarray
    present: np.ndarray


@dataclass(frozen=True)
class Judge:
    """Calibrates, decides and counts, by the labels of the records in `among`."""

    truth: Truth
    among: np.ndarray
    identity: np.ndarray
    left_count: int
    crowds: np.ndarray | None
    relation: Relation | None

    @classmethod
    def of(cls, candidates: Candidates, among: np.ndarray) -> "Judge":
        relation = candidates.relation if candidates.two_tables else None
        return cls(candidates.truth, among, candidates.identity, candidates.left_count, candidates.crowds, relation)

    def labelled(self, pairs: Pairs, scores: np.ndarray) -> LabelledScores:
        labels = self.truth.label(pairs)
        weights = self.truth.weight(pairs, self.among) * (labels != UNKNOWN)
        return LabelledScores(pairs, scores, labels == MATCH, weights)

    @property
    def competing(self) -> tuple[bool, bool]:
        """Records compete for a partner wherever most have only one, even if the relation allows more."""
        matches = self.truth.matches
        left, right = (
            len(np.unique(side)) >= _MOSTLY_ONE_PARTNER * len(side) for side in (matches.left, matches.right)
        )
        return (left, right) if self.relation else (False, False)

    def calibrate(self, views: Sequence[View], *, look_up: bool = False) -> Calibration:
        competing = (self.competing[0], self.competing[1] and not look_up)
        labelled = [self.labelled(view.pairs, view.logits) for view in views]
        return fit_calibration(labelled, [self.population(view) for view in views], competing, look_up=look_up)

    def population(self, view: View) -> Population:
        return Population.among(view.present, self.left_count, self.crowds)

    def log_odds(self, view: View, calibration: Calibration) -> np.ndarray:
        return calibration.apply(view.pairs, view.logits, self.population(view)).log_odds()

    def decide(self, view: View, calibration: Calibration, lowest: float = THRESHOLDS[0]) -> Decided:
        probabilities = probability(self.log_odds(view, calibration))
        return decide(view.pairs, probabilities, self.identity, self.relation, lowest, self.crowds)

    def threshold(self, views: Sequence[View], decided: Sequence[Decided], settings: DecisionSettings) -> float:
        tallies = []
        for view, own in zip(views, decided, strict=True):
            said, matches = self.labelled(own.pairs, own.levels), self.truth.all_matches
            true = float(self.truth.weight(matches, self.among) @ matches.both(view.present))
            tallies.append(Tally.of(own.levels, said.labels, said.weights, true))
        pairs_an_entity = len(self.truth.matches) / max(
            len(np.unique(self.truth.entities()[self.truth.matches.left])), 1
        )
        return choose_threshold(tallies, settings, pairs_an_entity)

    def outcomes(self, view: View, decided: Decided, threshold: float) -> Outcomes:
        return Outcomes.of(decided.matches(threshold), self.truth, view.present)


def score_view(folds: Folds, predict: Predictor, view: int, wanted: np.ndarray) -> tuple[View, np.ndarray]:
    """The wanted pairs of a view with out-of-fold logits, and every member's logits for them."""
    development = folds.development
    rows = np.flatnonzero(wanted & development.pairs.both(development.present[view]))
    parts = chunks(len(rows), PAIRS_AT_A_TIME)
    members = np.concatenate([predict(development.features_in(view, rows[part])) for part in parts], axis=1)
    return View(development.pairs[rows], folds.out_of_fold(members, rows), development.present[view]), members
