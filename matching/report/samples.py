"""The decisions on each split: out of fold for those used to choose, and the model's own on the test split."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from matching.decisions.decision import THRESHOLDS, Decided, decide
from matching.evaluation.evaluating import defined, interval_ends
from matching.evaluation.examination import Examination
from matching.evaluation.intervals import intervals
from matching.evaluation.outcomes import Outcomes, PairMetrics
from matching.report.run import Run


@dataclass(frozen=True)
class Sample:
    examination: Examination
    """Says which pairs count, and for how much."""
    decided: Decided

    @cached_property
    def figures(self) -> dict[str, float | None]:
        """Precision, recall and F1, with their intervals and counts. What is undefined is None."""
        examination = self.examination
        outcomes = Outcomes.of(self.decided.matches(examination.threshold), examination.truth)
        ends = interval_ends(intervals(outcomes.by_entity(examination.held_out)))
        return _figures(outcomes.metrics(examination.held_out)) | defined(ends)

    def at_thresholds(self, thresholds: np.ndarray) -> list[dict[str, float | None]]:
        """The same, without intervals, had the threshold been each of these."""
        pairs, examination = self.decided.pairs, self.examination
        weights, true = examination.weights(pairs), examination.truth.matches.holds(pairs)
        passed = np.searchsorted(thresholds, self.decided.levels, side="right")
        hits, wrong = (
            np.bincount(passed, weights * kind, len(thresholds) + 1)[::-1].cumsum()[-2::-1].tolist()
            for kind in (true, ~true)
        )
        return [
            _figures(
                PairMetrics(
                    true_positives=right, false_positives=false, false_negatives=examination.match_count - right
                )
            )
            for right, false in zip(hits, wrong, strict=True)
        ]


@dataclass(frozen=True)
class Samples:
    train: Sample
    validation: Sample
    development: Sample
    test: Sample


def samples_of(run: Run) -> Samples:
    fitted, scored, matcher = run.fitted, run.holdout.scored, run.fitted.matcher
    threshold, learned_from = matcher.decision.threshold, np.zeros(len(run.inputs), bool)
    learned_from[run.development.candidates.rows] = True
    lowest, visible = min(threshold, THRESHOLDS[0]), run.truth.seen_from(run.splits.development)
    out_of_fold = decide(fitted.pairs, fitted.probabilities, run.inputs.identity, matcher.relation, lowest)
    train, validation, development = (
        Sample(Examination.of(run.inputs, scored, visible, threshold, split & learned_from), out_of_fold)
        for split in (run.splits.train, run.splits.validation, run.splits.development)
    )
    tested = Examination.of(run.inputs, scored, run.truth, threshold, run.holdout.held_out)
    return Samples(train, validation, development, Sample(tested, scored.decided(lowest)))


def _figures(metrics: PairMetrics) -> dict[str, float | None]:
    return defined({name: getattr(metrics, name) for name in ("precision", "recall", "f1")} | asdict(metrics))
