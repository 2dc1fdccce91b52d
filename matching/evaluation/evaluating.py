"""Every figure of an evaluation, over the whole product of the tables."""

import math
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from matching.evaluation.clusters import BCubed, b_cubed
from matching.evaluation.curves import ScoreCounts
from matching.evaluation.examination import Examination
from matching.evaluation.intervals import Interval, intervals
from matching.evaluation.objective import loss_of, satisfiability_of
from matching.evaluation.outcomes import Outcomes, PairMetrics, ratio
from matching.evaluation.sweep import Sweep
from matching.problems import InputError

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = (
    *("true_positives", "false_positives", "true_negatives", "false_negatives", "accuracy", "precision", "recall"),
    *("f1", "mcc", "average_precision", "roc_auc", "loss", "satisfiability", "missed_by_blocking", "threshold"),
)


@dataclass(frozen=True, kw_only=True)
class Confusion(PairMetrics):
    true_negatives: float

    @property
    def accuracy(self) -> float:
        right = self.true_positives + self.true_negatives
        return ratio(right, right + self.false_positives + self.false_negatives)

    @property
    def mcc(self) -> float:
        """(TP TN - FP FN) / sqrt((TP + FP)(TP + FN)(TN + FP)(TN + FN))."""
        hits, wrong, rejected, missed = (getattr(self, name) for name in _FIGURES[:4])
        margins = (hits + wrong) * (hits + missed) * (rejected + wrong) * (rejected + missed)
        return ratio(hits * rejected - wrong * missed, math.sqrt(margins))


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Confusion):
    """Figures are attributes, and keys too: `evaluation["f1"]`. An undefined one is NaN."""

    threshold: float
    missed_by_blocking: float
    """The false negatives that were never candidates."""
    loss: float
    """The model's own objective: (1 - s) x its data loss + s x (1 - satisfiability)."""
    satisfiability: float | None
    intervals: dict[str, Interval]
    """95% intervals of precision, recall and F1, from a bootstrap over entities."""
    b_cubed: BCubed | None
    """For the clusters of one table whose entities are known."""
    counts: ScoreCounts = field(compare=False)

    @property
    def average_precision(self) -> float:
        return self.counts.average_precision

    @property
    def roc_auc(self) -> float:
        return self.counts.roc_auc

    def curves(self) -> "pd.DataFrame":
        """The precision-recall and ROC curves: `threshold`, `precision`, `recall` and `false_positive_rate`."""
        return pa.table(self.counts.curve()).to_pandas()

    def calibration(self) -> "pd.DataFrame":
        """For each tenth of the probabilities: the mean `predicted`, the `observed` share of matches, and `pairs`."""
        return pa.table(self.counts.calibration()).to_pandas()

    def to_dict(self) -> dict[str, float | None]:
        """Every figure, fit for JSON: an undefined one is None."""
        figures = {name: getattr(self, name) for name in _FIGURES} | interval_ends(self.intervals)
        if self.b_cubed:
            figures |= {f"b_cubed_{name}": getattr(self.b_cubed, name) for name in ("precision", "recall", "f1")}
        return defined(figures)

    def __getitem__(self, name: str) -> float | None:
        return self.to_dict()[name]

    def __repr__(self) -> str:
        shown = {name: as_text(value) for name, value in self.to_dict().items()}
        if self.satisfiability is None:
            del shown["satisfiability"]
        for name in self.intervals:
            low, high = shown.pop(f"{name}_low"), shown.pop(f"{name}_high")
            shown[name] += f"  (95% interval {low} to {high})" * (low != "undefined")
        return "\n".join(f"{name:<20}{value}" for name, value in shown.items())


def as_text(figure: float | None) -> str:
    """A count in full, and a share to four digits that never round up to 1."""
    if figure is None or math.isnan(figure):
        return "undefined"
    return f"{figure:,.4f}".rstrip("0").rstrip(".") if figure >= 1 else f"{min(figure, 0.9999):.4g}"


def interval_ends(by_name: dict[str, Interval]) -> dict[str, float]:
    return {f"{name}_{end}": value for name, interval in by_name.items() for end, value in asdict(interval).items()}


def defined(figures: dict[str, Any]) -> dict[str, float | None]:
    return {name: None if value is None or math.isnan(value) else value for name, value in figures.items()}


def evaluate(
    examination: Examination, *, exhaustive: bool, satisfiability_weight: float | None, batch_size: int
) -> Evaluation:
    scored, truth, held_out = examination.scored, examination.truth, examination.held_out
    recipe = scored.matcher.network.recipe
    share = recipe.satisfiability_weight if satisfiability_weight is None else satisfiability_weight
    if not 0 <= share <= 1:
        raise InputError(f"satisfiability_weight is {share}. It is a share, from 0 to 1.")
    if batch_size < 1:
        raise InputError(f"batch_size is {batch_size}. Score one pair or more at a time.")
    with_axioms = satisfiability_weight is not None or share > 0 or scored.matcher.diagnostic
    sweep = Sweep(examination, exhaustive, with_axioms).run(batch_size)
    found = sweep.found()
    outcomes = Outcomes.of(found, truth)
    metrics, missed = outcomes.metrics(held_out), outcomes.pairs[outcomes.true & ~outcomes.found]
    satisfiability = satisfiability_of(sweep.axioms) if with_axioms else None
    return Evaluation(
        **asdict(metrics),
        true_negatives=examination.non_match_count - metrics.false_positives,
        threshold=examination.threshold,
        missed_by_blocking=0.0 if exhaustive else float(examination.weights(missed) @ ~scored.candidates.holds(missed)),
        loss=(1 - share) * loss_of(sweep.logits, recipe) + share * (1 - (satisfiability or 0)),
        satisfiability=satisfiability,
        intervals=intervals(outcomes.by_entity(held_out)),
        b_cubed=None if scored.records.two_tables else b_cubed(found.components(len(scored.records)), truth, held_out),
        counts=sweep.log_odds,
    )
