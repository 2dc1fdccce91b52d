"""Whether a new model should replace the one that is live."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from matching.evaluation.holdout import Holdout
from matching.evaluation.intervals import paired_f1_interval
from matching.labels.truth import Truth
from matching.model.storage import model_id
from matching.records.pairs import Pairs
from matching.report.run import Comparison, Promotion
from matching.settings_base import Settings

_BY_LUCK = 0.001


class PromotionSettings(Settings):
    min_f1: float = Field(default=0.3, ge=0, le=1)
    """With the next two, the floors that the test figures must reach."""
    min_precision: float = Field(default=0, ge=0, le=1)
    min_recall: float = Field(default=0, ge=0, le=1)
    approval: bool = False
    """A model that passes waits for `samewise promote`."""


def compare(challenger: Holdout, champion: Holdout) -> Comparison:
    """Both were judged on the same records."""
    ours, theirs = [holdout.outcomes.by_entity(holdout.held_out) for holdout in (challenger, champion)]
    lead = paired_f1_interval(ours, theirs)
    figures = {
        "champion_f1": champion.metrics.f1,
        "challenger_f1": challenger.metrics.f1,
        "lead_low": lead.low,
        "lead_high": lead.high,
    }
    defined = {name: None if math.isnan(value) else value for name, value in figures.items()}
    return Comparison(champion=model_id(champion.scored.matcher), **defined)


def beats_chance(truth: Truth, found: Pairs) -> bool:
    """Fisher's exact test of whether the pairs found are the ones labelled as matches.

    Among labelled pairs that are half matches, saying yes to all has an F1 of 0.67, so no floor on F1 would do.
    Other kinds of truth hold so many non-matches that chance scores next to nothing.
    """
    from scipy.stats import hypergeom

    if truth.kind != "labels":
        return True
    hits, wrong = int(found.holds(truth.matches).sum()), int(found.holds(truth.non_matches).sum())
    labelled = len(truth.matches) + len(truth.non_matches)
    return bool(hypergeom.sf(hits - 1, labelled, len(truth.matches), hits + wrong) < _BY_LUCK)


def unseen_matches(holdout: Holdout, pairs: Pairs, out_of_fold: np.ndarray) -> Pairs:
    """The pairs called matches by networks that never trained on them: out of fold, or in the test split."""
    developed = pairs[(out_of_fold >= holdout.scored.matcher.decision.threshold) & ~pairs.either(holdout.held_out)]
    tested = holdout.outcomes.pairs[holdout.outcomes.found]
    return Pairs.union(developed, tested[tested.either(holdout.held_out)])


def judge(holdout: Holdout, settings: PromotionSettings, *, learned: bool, rival: Comparison | str | None) -> Promotion:
    """`rival` is the comparison with the champion, the reason why there can be none, or None with no champion."""
    comparison = rival if isinstance(rival, Comparison) else None

    def verdict(outcome: Literal["promoted", "turned_down", "awaiting_approval"], reason: str) -> Promotion:
        return Promotion(outcome=outcome, reason=reason, comparison=comparison)

    metrics = holdout.metrics
    if holdout.scored.matcher.diagnostic:
        return verdict("turned_down", "It is a diagnostic model, which never goes live.")
    if not learned:
        return verdict("turned_down", "It tells labelled matches from non-matches no better than chance.")
    if not metrics.true_positives + metrics.false_negatives:
        return verdict("awaiting_approval", "The test split has no matches, so nothing shows how good it is.")
    floors = {"F1": settings.min_f1, "precision": settings.min_precision, "recall": settings.min_recall}
    for name, floor in floors.items():
        if (value := np.nan_to_num(getattr(metrics, name.lower()))) < floor:
            return verdict("turned_down", f"Its test {name} of {value:.1%} is under the floor of {floor:.1%}.")
    if isinstance(rival, str):
        return verdict("awaiting_approval", f"It clears the floors, but the champion cannot be compared: {rival}")
    reason = "It clears the floors, and there was no champion."
    if comparison and comparison.lead_low is not None and comparison.lead_high is not None:
        lead = (
            f"F1 {comparison.challenger_f1:.1%} against {comparison.champion_f1:.1%}, a lead of"
            f" {100 * comparison.lead_low:+.1f} to {100 * comparison.lead_high:+.1f} points"
        )
        if comparison.lead_high < 0:
            return verdict("turned_down", f"It is worse than the champion on the same test entities: {lead}.")
        reason = f"It clears the floors, and is not shown to be worse than the champion: {lead}."
    if settings.approval:
        return verdict("awaiting_approval", f"{reason} A person must approve it.")
    return verdict("promoted", reason)
