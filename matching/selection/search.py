"""The Optuna search, the one place that uses Optuna.

One driver asks and tells in waves of a fixed size, seeded by trial number, so the study is the same on any number
of workers, and the same whether or not it was interrupted.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from matching.compute.progress import progress
from matching.compute.spreading import spread
from matching.network.recipe import Recipe
from matching.selection.baselines import BASELINES, cross_validate_baseline
from matching.selection.cross_validation import CrossValidation, cross_validate_recipe, first_look
from matching.selection.development import Development
from matching.selection.folds import Folds, make_cross_validation
from matching.selection.settings import TrainingSettings
from matching.selection.verdict import LEAN, SearchResult, Trial, choose_winner
from matching.tables.atomic import atomic_file

_WAVE = 4
_LEAN_ENSEMBLE = 3  # with only cheap measures, the networks are most of the cost of a pair
_GROUPS = ("edits", "rarity", "rivals", "whole_record")
_SPACE: dict[str, BaseDistribution] = {
    "field_width": FloatDistribution(0.5, 2, step=0.5),
    "field_depth": IntDistribution(0, 2),
    "record_width": FloatDistribution(0.5, 2, step=0.5),
    "record_depth": IntDistribution(1, 3),
    "loss": CategoricalDistribution(["bce", "focal", "soft_f1", "combined"]),
    "focal_gamma": FloatDistribution(0.5, 3),
    "learning_rate": FloatDistribution(0.002, 0.03, log=True),
    "schedule": CategoricalDistribution(["cosine", "constant", "exponential", "staircase"]),
    "weight_decay": FloatDistribution(0.01, 1, log=True),
    "input_noise": FloatDistribution(0, 0.6),
    "mismatch_share": FloatDistribution(0.25, 1, step=0.25),
}


def run_search(
    development: Development,
    settings: TrainingSettings,
    *,
    on_trial: Callable[[Trial], None] = lambda trial: None,
    checkpoints: Path | None = None,
) -> SearchResult:
    """Search on the training split. `checkpoints` is a folder to resume from, kept for this data and settings."""
    folds = make_cross_validation(
        development, development.candidates.splits.train, settings.splits.folds, settings.seed
    )
    search, trials = _Search(folds, settings, checkpoints), []
    for trial in progress(search.trials(), "Searching", settings.search.trials):
        on_trial(trial)
        trials.append(trial)
    baselines = dict(zip(BASELINES, spread(_baseline, (folds, settings.seed), BASELINES), strict=True))
    return choose_winner(trials, baselines, settings.search.finalists, search.importances())


def _baseline(shared: tuple[Folds, int], name: str) -> CrossValidation:
    return cross_validate_baseline(shared[0], name, shared[1])


def _first_look(shared: tuple[Folds, int], recipe: Recipe) -> float:
    return first_look(shared[0], recipe, shared[1])


def _in_full(shared: tuple[Folds, int], recipe: Recipe) -> CrossValidation:
    return cross_validate_recipe(shared[0], recipe, shared[1])


class _Search:
    def __init__(self, folds: Folds, settings: TrainingSettings, checkpoints: Path | None) -> None:
        self.shared, self.settings, self.checkpoints = (folds, settings.seed), settings, checkpoints
        default, fixed = settings.network, settings.network.model_fields_set
        self.fixed = fixed
        space = _SPACE | ({"satisfiability_weight": FloatDistribution(0, 1)} if settings.search.neural_symbolic else {})
        self.space = {name: choices for name, choices in space.items() if name not in fixed}
        start = {name: getattr(default, name) for name in self.space}
        every = len(folds.columns(default))
        self.groups = [
            group
            for group in (_GROUPS if "without" not in fixed else ())
            if len(folds.columns(default.model_copy(update={"without": (group,)}))) < every
        ]
        # Dropping a group is the rarer choice, so it gets one value in four.
        self.space |= {f"keep_{group}": FloatDistribution(0, 1) for group in self.groups}
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.study = optuna.create_study(
            direction="maximize", pruner=optuna.pruners.PercentilePruner(40, n_startup_trials=_WAVE)
        )
        self.study.enqueue_trial(start | {f"keep_{group}": 1.0 for group in self.groups})
        if set(self.groups) & set(LEAN):
            self.study.enqueue_trial(start | {f"keep_{group}": float(group not in LEAN) for group in self.groups})

    def trials(self) -> Iterator[Trial]:
        for first in range(0, self.settings.search.trials, _WAVE):
            asked = [self._ask(number) for number in range(first, min(first + _WAVE, self.settings.search.trials))]
            finished = self._resumed(asked) or self._run(asked)
            for question, trial in zip(asked, finished, strict=True):
                self._tell(question, trial)
                yield trial

    def importances(self) -> dict[str, float]:
        scores = {trial.value for trial in self.study.trials if trial.state == optuna.trial.TrialState.COMPLETE}
        if len(scores) < _WAVE or not self.space:
            return {}
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.3)
        return {
            name: float(share)
            for name, share in optuna.importance.get_param_importances(self.study, evaluator=evaluator).items()
        }

    def _ask(self, number: int) -> optuna.Trial:
        self.study.sampler = optuna.samplers.TPESampler(n_startup_trials=2 * _WAVE, seed=self.settings.seed + number)
        return self.study.ask(self.space)

    def _recipe(self, params: dict[str, Any]) -> Recipe:
        chosen = {name: value for name, value in params.items() if name in Recipe.model_fields}
        dropped = tuple(group for group in self.groups if params[f"keep_{group}"] < 0.25)
        if dropped:
            chosen["without"] = dropped
        if dropped and set(dropped) == set(self.groups) & set(LEAN) and "ensemble" not in self.fixed:
            chosen["ensemble"] = _LEAN_ENSEMBLE
        return self.settings.network.model_copy(update=chosen)

    def _run(self, asked: Sequence[optuna.Trial]) -> list[Trial]:
        recipes = [self._recipe(question.params) for question in asked]
        pruning = self.settings.search.trials > _WAVE
        looks = list(spread(_first_look, self.shared, recipes)) if pruning else [None] * len(asked)
        kept = []
        for at, (question, look) in enumerate(zip(asked, looks, strict=True)):
            if look is not None:
                question.report(-look, step=0)
            if not question.should_prune():
                kept.append(at)
        results = dict(zip(kept, spread(_in_full, self.shared, [recipes[at] for at in kept]), strict=True))
        trials = [
            Trial(number=question.number, recipe=recipes[at], first_loss=looks[at], result=results.get(at))
            for at, question in enumerate(asked)
        ]
        for trial in trials if self.checkpoints else ():
            self._checkpoint(trial.number).parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(self._checkpoint(trial.number)) as staged:
                staged.write_text(trial.model_dump_json(), encoding="utf-8")
        return trials

    def _resumed(self, asked: Sequence[optuna.Trial]) -> list[Trial]:
        if not self.checkpoints or not all(self._checkpoint(question.number).exists() for question in asked):
            return []
        trials = [Trial.model_validate_json(self._checkpoint(question.number).read_bytes()) for question in asked]
        for question, trial in zip(asked, trials, strict=True):
            if trial.first_loss is not None:
                question.report(-trial.first_loss, step=0)
        return trials

    def _checkpoint(self, number: int) -> Path:
        return Path(self.checkpoints or "") / f"trial-{number}.json"

    def _tell(self, question: optuna.Trial, trial: Trial) -> None:
        if trial.result:
            self.study.tell(question, trial.result.score)
        else:
            self.study.tell(question, state=optuna.trial.TrialState.PRUNED)
