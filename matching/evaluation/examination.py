"""A model's decisions on some tables, set against their labels: what every figure and error is read from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from matching.evaluation.outcomes import Outcomes
from matching.labels.truth import UNKNOWN, Truth
from matching.model.scoring import Scored
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs


@dataclass(frozen=True)
class Examination:
    inputs: Inputs
    scored: Scored
    truth: Truth
    threshold: float
    held_out: np.ndarray | None
    """The records that count, each for half of its pairs. With None, every labelled pair counts once."""

    @classmethod
    def of(
        cls, inputs: Inputs, scored: Scored, truth: Truth, threshold: float, held_out: np.ndarray | None = None
    ) -> "Examination":
        if truth.kind == "checked" and (inputs.two_tables or held_out is None):
            # An unchecked record's wrong links cannot be seen, so its right ones must not count either.
            checked = truth.covered if held_out is None else truth.counted(held_out)
            truth, held_out = (
                replace(truth, covered=checked, matches=truth.matches[truth.matches.either(checked)]),
                None,
            )
        return cls(inputs, scored, truth, threshold, held_out)

    @cached_property
    def found(self) -> Pairs:
        """The very pairs that `link` returns, or that share a cluster of `dedupe`."""
        return self.scored.decided(self.threshold).pairs

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes.of(self.found, self.truth)

    def weights(self, pairs: Pairs) -> np.ndarray:
        """How much each pair counts: nothing if its label is unknown."""
        known = self.truth.fair_label(pairs) != UNKNOWN
        return known * (1.0 if self.held_out is None else self.truth.weight(pairs, self.held_out))

    @cached_property
    def match_count(self) -> float:
        return float(self.weights(self.truth.matches).sum())

    @cached_property
    def non_match_count(self) -> float:
        """The known non-matches in the whole product of the tables, counted without listing them."""
        truth = self.truth
        if truth.kind == "labels":
            return float(self.weights(truth.non_matches).sum())
        with_covered = self._partners_in(truth.covered)
        if truth.kind == "checked":
            labelled = np.where(truth.covered, self._partners_in(np.ones_like(truth.covered)), with_covered)
        else:
            labelled = truth.covered * with_covered
        counted = labelled if self.held_out is None else labelled[truth.counted(self.held_out)]
        return float(counted.sum() / 2) - self.match_count

    def _partners_in(self, records: np.ndarray) -> np.ndarray:
        """For each record, with how many of a mask's records it forms a pair."""
        if not self.inputs.two_tables:
            return records.sum() - records
        is_left = np.arange(len(records)) < self.inputs.left_count
        return np.where(is_left, records[~is_left].sum(), records[is_left].sum())
