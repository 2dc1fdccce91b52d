"""The first screen: the recommendation, and what should worry the reader."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from matching.report.choice import Choice
from matching.report.run import Run
from matching.report.samples import Samples
from matching.report.slices import Slice
from matching.report.wording import count, counted, percent

_GOOD_F1, _DOUBTFUL_F1, _POOR_F1 = 0.9, 0.8, 0.7
_WIDE_INTERVAL, _LOST_TO_BLOCKING, _ORPHANED_DROP, _SLICE_DROP, _SUSPECT_SHARE = 0.1, 0.02, 0.1, 0.1, 0.01
_FEWEST_MATCHES, _FEWEST_IN_A_SLICE, _MOST_TEST_USES = 30, 10, 10


@dataclass(frozen=True)
class Recommendation:
    tone: Literal["good", "careful", "bad"]
    title: str
    reason: str


def recommend(run: Run, test: dict[str, Any], worries: Sequence[str]) -> Recommendation:
    f1, promotion = test["f1"], run.promotion
    if promotion.outcome == "turned_down":
        title = "Keep the current champion" if promotion.comparison else "Do not put this model live"
        return Recommendation("bad", title, "This model did not meet the project's rules for promotion.")
    if test["recall"] is None:
        return Recommendation("bad", "Test this model before it goes live", "The test split holds no known match.")
    if f1 < _POOR_F1:
        reason = "It makes too many mistakes to decide alone. At most, let it suggest pairs for people to check."
        return Recommendation("bad", "Do not rely on this model", reason)
    if f1 < _GOOD_F1:
        reason = "It gets most pairs right, but errs too often to go unchecked where a wrong link is costly."
        return Recommendation("careful", "Go live only with people checking its links", reason)
    if test["f1_low"] < _DOUBTFUL_F1:
        reason = "It did well, but on too few entities to rule out that it is much worse. Until then, check its links."
        return Recommendation("careful", "Test it on more labels before you rely on it", reason)
    if worries:
        reason = "It did well on records that it never trained on, but the test does not settle everything."
        return Recommendation("careful", "Go live if you can accept the concerns below", reason)
    return Recommendation(
        "good",
        "Ready to go live",
        "It did well on records that it never trained on, and nothing in this run gives cause for concern.",
    )


def find_worries(
    run: Run, samples: Samples, choice: Choice, *, slices: Sequence[Slice], lost_to_blocking: float, suspects: int
) -> Iterator[str]:
    test: dict[str, Any] = samples.test.figures
    matches, chosen_on = samples.test.examination.match_count, samples.development.figures
    yield from run.fitted.warnings
    yield from (f"A check warned: {check.detail or check.name}" for check in run.checks if check.outcome != "passed")
    if matches and (matches < _FEWEST_MATCHES or test["f1_high"] - test["f1_low"] > _WIDE_INTERVAL):
        tested = run.truth.matches.left[run.holdout.held_out[run.truth.matches.left]]
        entities = counted(len(np.unique(run.truth.entities()[tested])), "entity", "entities")
        yield (
            f"The test matches come from only {entities}, so the true F1 may be anywhere from"
            f" {percent(test['f1_low'])} to {percent(test['f1_high'])}. More labels would narrow that."
        )
    if matches and test["f1_high"] < (chosen_on["f1_low"] or 0):
        yield f"Test F1 is clearly below the {percent(chosen_on['f1'])} that was seen while the model was chosen."
    if lost_to_blocking > max(_LOST_TO_BLOCKING * matches, 1):
        yield f"{percent(lost_to_blocking / matches)} of the test matches were missed because blocking skipped them."
    comparison = run.promotion.comparison
    if comparison and comparison.lead_high is not None and comparison.lead_high < 0:
        yield "The current champion does clearly better on the same test records."
    for name, gap in choice.baseline_gaps.items():
        if gap.size < 0 and gap.clear:
            yield f"A simpler learner, {name}, is {-100 * gap.size:.1f} points of F1 ahead in cross-validation."
    orphaned = sum(choice.winner.fold_orphaned_f1) / len(choice.winner.fold_orphaned_f1)
    if orphaned < choice.winner.f1 - _ORPHANED_DROP:
        yield (
            "Expect less on tables where most records have no match: cross-validated F1 then falls from"
            f" {percent(choice.winner.f1)} to {percent(orphaned)}."
        )
    weak = [one for one in slices if one.matches >= _FEWEST_IN_A_SLICE and one.metrics.f1 < test["f1"] - _SLICE_DROP]
    yield from (f"F1 is only {percent(one.metrics.f1)} where {one.name}." for one in weak[:1])
    if suspects > max(_SUSPECT_SHARE * samples.development.examination.match_count, 4):
        yield f"{count(suspects)} labels look wrong. If they are, they mislead both the training and these figures."
    if run.promotion.test_uses > _MOST_TEST_USES:
        yield f"{run.promotion.test_uses} runs used these test records, so the figures may flatter. Add new labels."
