"""Which trial wins. The best of many noisy scores is mostly luck, so the default must be clearly beaten."""

from collections.abc import Sequence

import numpy as np

from matching.network.recipe import Recipe
from matching.schema.measures import Group
from matching.selection.cross_validation import CrossValidation
from matching.settings_base import Settings

LEAN: tuple[Group, ...] = ("rarity", "rivals", "whole_record")  # the groups that cost most to compute
_STANDARD_ERRORS = 2.0
_LEAN_SCORE_SLACK, _LEAN_LOSS_SLACK = 0.001, 0.003


class Trial(Settings):
    number: int
    recipe: Recipe
    first_loss: float | None
    """Held-out log loss after a short training, by which trials are pruned."""
    result: CrossValidation | None
    """None when the trial was pruned."""


class SearchResult(Settings):
    trials: tuple[Trial, ...]
    baselines: dict[str, CrossValidation]
    finalists: tuple[int, ...]
    """The numbers of the trials that were compared on validation, the default's first."""
    winner_number: int
    reason: str
    importances: dict[str, float]
    """A rough share of the differences between trials for each setting. With few trials it is mostly noise."""

    @property
    def winner(self) -> Trial:
        return self.trials[self.winner_number]


def lead(result: CrossValidation, over: CrossValidation) -> tuple[float, float]:
    """The mean lead over the same folds, and the lead that noise between folds could explain."""
    gaps = result.fold_scores - over.fold_scores
    return float(gaps.mean()), float(_STANDARD_ERRORS * gaps.std(ddof=1) / np.sqrt(len(gaps)))


def choose_winner(
    trials: Sequence[Trial], baselines: dict[str, CrossValidation], finalist_count: int, importances: dict[str, float]
) -> SearchResult:
    results = {trial.number: trial.result for trial in trials if trial.result}
    default = results[0]
    best = sorted(results.keys() - {0}, key=lambda number: (-results[number].score, number))[:finalist_count]
    lean = [
        number
        for number, result in results.items()
        if number == 1
        and trials[number].recipe.without != trials[0].recipe.without
        and set(trials[number].recipe.without) <= set(LEAN)
        and result.score >= default.score - _LEAN_SCORE_SLACK
        and result.loss <= default.loss + _LEAN_LOSS_SLACK
    ]
    winner, reason = 0, "The default recipe stays: no trial beat it by more than the noise between folds."
    if lean:
        winner = lean[0]
        reason = "The default recipe without its costliest measures did as well as with them, and scores pairs faster."

    def on_validation(number: int) -> float:
        return results[number].validation_f1 or 0.0

    def leads_the_holder(number: int) -> bool:
        ahead, noise = lead(results[number], results[winner])
        return ahead > max(noise, _LEAN_SCORE_SLACK)

    leaders = [number for number in best if leads_the_holder(number)]
    if challengers := [number for number in leaders if on_validation(number) >= on_validation(winner)]:
        holder, challenger = f"trial {winner}" if winner else "the default recipe", max(challengers, key=on_validation)
        ahead, noise = lead(results[challenger], results[winner])
        winner = challenger
        reason = (
            f"Trial {winner} beat {holder} by {100 * ahead:.2f} points in cross-validation, where noise"
            f" explains {100 * noise:.2f}, and did no worse on the validation split."
        )
    elif leaders:
        stays = reason if winner else "The default recipe stays."
        reason = f"{stays} Trial {leaders[0]} led it in cross-validation, but did worse on the validation split."
    return SearchResult(
        trials=tuple(trials),
        baselines=baselines,
        finalists=tuple(dict.fromkeys([0, *lean, *best])),
        winner_number=winner,
        reason=reason,
        importances=importances,
    )
