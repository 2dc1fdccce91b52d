"""How the winner was chosen, for the page: the trials, the baselines and the learning curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from matching.report.run import Run
from matching.report.wording import points
from matching.selection.cross_validation import CrossValidation
from matching.selection.learning_curve import SHARES, learning_curve
from matching.selection.verdict import Trial, lead

_MOST_TRIALS_SHOWN, _LEAST_GAIN = 100, 0.002


@dataclass(frozen=True)
class Gap:
    """A mean lead in F1 or score over the same folds, and the lead that noise between them could explain."""

    size: float
    noise: float

    @property
    def clear(self) -> bool:
        return abs(self.size) > self.noise


def f1_gap(result: CrossValidation, over: CrossValidation) -> Gap:
    return Gap(*lead(*(one.model_copy(update={"fold_orphaned_f1": one.fold_f1}) for one in (result, over))))


def _written(setting: object) -> str:
    if isinstance(setting, tuple):
        return " and ".join(setting)
    return f"{setting:.2g}" if isinstance(setting, float) else str(setting)


@dataclass(frozen=True)
class Choice:
    run: Run

    @cached_property
    def results(self) -> dict[int, CrossValidation]:
        """By trial number, best first, without the pruned."""
        finished = [(trial.number, trial.result) for trial in self.run.search.trials if trial.result]
        return dict(sorted(finished, key=lambda item: -item[1].score))

    @property
    def winner(self) -> CrossValidation:
        return self.results[self.run.search.winner_number]

    @property
    def ranked(self) -> list[tuple[int, Trial]]:
        search = self.run.search
        return [
            (rank, search.trials[number])
            for rank, number in enumerate(self.results, 1)
            if rank <= _MOST_TRIALS_SHOWN or number == search.winner_number
        ]

    def changes(self, trial: Trial) -> str:
        """Where a trial's recipe differs from the default."""
        default = self.run.search.trials[0].recipe.model_dump()
        own = trial.recipe.model_dump(exclude=None if trial.recipe.loss in ("focal", "combined") else {"focal_gamma"})
        changed = [f"{name} {_written(value)}" for name, value in own.items() if value != default[name]]
        return ", ".join(changed).replace("_", " ") or "the default recipe"

    @property
    def margin(self) -> str:
        """Whether the winner's lead is more than noise."""
        if (
            rival := next((number for number in self.results if number != self.run.search.winner_number), None)
        ) is None:
            return "Only one trial ran in full, so there is no lead to judge."
        gap = Gap(*lead(self.winner, self.results[rival]))
        if abs(gap.size) < 0.00005:
            return f"The winner ties with trial {rival}, the best of the others."
        return (
            f"The winner is {100 * abs(gap.size):.2f} points {'behind' if gap.size < 0 else 'ahead of'} trial {rival},"
            f" the best of the others. That is {'more' if gap.clear else 'no more'} than the {100 * gap.noise:.2f}"
            " that noise between folds explains."
        )

    @cached_property
    def baseline_gaps(self) -> dict[str, Gap]:
        """The winner's lead in F1 over each baseline."""
        return {name: f1_gap(self.winner, result) for name, result in self.run.search.baselines.items()}

    @cached_property
    def curve(self) -> dict[float, CrossValidation]:
        return learning_curve(self.run.development, self.run.search.winner.recipe, self.run.settings) | {1: self.winner}

    @property
    def training_matches(self) -> int:
        candidates = self.run.development.candidates
        return int(np.sum(candidates.truth.all_matches.both(candidates.splits.train)))

    @property
    def more_labels(self) -> str:
        fewer = max(SHARES, key=lambda share: self.curve[share].f1)
        gap = f1_gap(self.winner, self.curve[fewer])
        change = f"Going from {fewer:.0%} of the labels to all of them changed F1 by {points(gap.size)} points"
        if gap.size < _LEAST_GAIN:
            return f"Probably not. {change}."
        return f"Probably. {change}." if gap.clear else f"Perhaps. {change}, which noise between folds could explain."
