"""Two models on the same labelled data."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from matching.decisions.decision import probability
from matching.evaluation.errors import with_records
from matching.evaluation.evaluating import as_text, defined
from matching.evaluation.examination import Examination
from matching.evaluation.intervals import Interval, paired_f1_interval
from matching.evaluation.outcomes import PairMetrics
from matching.labels.truth import UNKNOWN
from matching.records.pairs import Pairs

if TYPE_CHECKING:
    import pandas as pd

_ROWS = ("precision", "recall", "f1", "true_positives", "false_positives", "false_negatives")


@dataclass(frozen=True, repr=False)
class ModelComparison:
    first: PairMetrics
    second: PairMetrics
    interval: Interval
    """A 95% interval of `lead`, with both models judged on the same draws of entities."""
    differences: "pd.DataFrame"
    """The pairs that only one model matches: both probabilities, `matched_by`, `true_label` and the records."""

    @property
    def lead(self) -> float:
        """The first model's F1 less the second's."""
        return self.first.f1 - self.second.f1

    @property
    def verdict(self) -> str:
        if not len(self.differences):
            return "The models make the same decisions."
        if np.isnan(self.lead):
            return "The labels hold too few matches to compare the models."
        better = "first" if self.interval.low > 0 else "second" if self.interval.high < 0 else None
        return (
            (f"The {better} model is better." if better else "The difference is within the noise.")
            + f" The first leads by {100 * self.lead:+.2f} points of F1"
            + f" (95% interval {100 * self.interval.low:+.2f} to {100 * self.interval.high:+.2f})."
            + f" Pairs on which they differ: {len(self.differences):,}."
        )

    def to_dict(self) -> dict[str, Any]:
        sides = {
            side: defined({name: getattr(getattr(self, side), name) for name in _ROWS}) for side in ("first", "second")
        }
        lead = {"lead": self.lead} | {f"lead_{end}": value for end, value in asdict(self.interval).items()}
        return sides | defined(lead) | {"differences": len(self.differences), "verdict": self.verdict}

    def __repr__(self) -> str:
        figures = ((name, as_text(getattr(self.first, name)), as_text(getattr(self.second, name))) for name in _ROWS)
        rows = [("", "first", "second"), *figures]
        return "\n".join([*(f"{name:<16}{one:>12}{other:>12}" for name, one, other in rows), self.verdict])


def compare_examinations(first: Examination, second: Examination) -> ModelComparison:
    """Both are of the same inputs and truth."""
    either = Pairs.union(first.found, second.found)
    pairs = either[first.found.holds(either) != second.found.holds(either)]
    if first.held_out is not None:
        pairs = pairs[pairs.either(first.held_out)]
    chances = [probability(one.scored.log_odds_of(pairs)) for one in (first, second)]
    order = np.argsort(-np.abs(chances[0] - chances[1]), kind="stable")
    pairs, labels = pairs[order], first.truth.fair_label(pairs[order])
    columns = {
        "first_probability": chances[0][order],
        "second_probability": chances[1][order],
        "matched_by": np.where(first.found.holds(pairs), "first", "second"),
        "true_label": pa.array(labels, mask=labels == UNKNOWN),
    }
    table = pa.table(first.inputs.pair_ids(pairs) | columns)
    differences = with_records(table, first.inputs, pairs, first.scored.matcher.similarity_map).to_pandas()
    return ModelComparison(
        first.outcomes.metrics(first.held_out),
        second.outcomes.metrics(first.held_out),
        paired_f1_interval(first.outcomes.by_entity(first.held_out), second.outcomes.by_entity(first.held_out)),
        differences.astype({"true_label": "Int8"}),
    )
