"""A model judged on held-out records, which face all their look-alikes in the full tables."""

from dataclasses import dataclass

import numpy as np

from matching.evaluation.intervals import Interval, intervals
from matching.evaluation.outcomes import Outcomes, PairMetrics
from matching.labels.truth import Truth
from matching.model.matcher import Matcher
from matching.model.scoring import Scored, score_tables
from matching.records.inputs import Inputs


@dataclass(frozen=True, kw_only=True)
class Holdout:
    scored: Scored
    outcomes: Outcomes
    """Over the full tables. `metrics` and `intervals` count only the held-out records' share."""
    held_out: np.ndarray
    metrics: PairMetrics
    intervals: dict[str, Interval]


def evaluate_holdout(matcher: Matcher, inputs: Inputs, truth: Truth, held_out: np.ndarray) -> Holdout:
    """The very decisions of `link` or `dedupe`, so a match that blocking lost is a false negative."""
    scored = score_tables(matcher, inputs)
    outcomes = Outcomes.of(scored.decided(matcher.decision.threshold).pairs, truth)
    return Holdout(
        scored=scored,
        outcomes=outcomes,
        held_out=held_out,
        metrics=outcomes.metrics(held_out),
        intervals=intervals(outcomes.by_entity(held_out)),
    )
