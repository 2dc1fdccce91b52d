"""The steps from candidates to a tested model. Torch and Optuna are imported only when they run."""

import hashlib
import shutil
from dataclasses import dataclass
from typing import TYPE_CHECKING

import dagster as dg

from matching.evaluation.holdout import Holdout, evaluate_holdout
from matching.labels.splits import Splits
from matching.model.storage import model_id
from matching.selection.development import Candidates, Development, choose_candidates, develop
from orchestration.pipeline.assets import Outcome, Step
from orchestration.pipeline.checking import Checked
from orchestration.pipeline.session import Session
from orchestration.project.sources import digest
from orchestration.project.splits import count_test_use

if TYPE_CHECKING:
    from matching.selection.final_fit import Fitted
    from matching.selection.verdict import SearchResult


@dataclass(frozen=True)
class Tested:
    holdout: Holdout
    test_uses: int


def candidates(session: Session, sources: Checked, splits: Splits) -> Outcome:
    """The pairs worth comparing, found by blockers learned from the development labels. Test labels end here."""
    chosen = choose_candidates(sources.inputs, session.project.settings.map(), sources.truth, splits, session.settings)
    session.tracked.log(figures={"blocking_recall": chosen.recall, "candidate_pairs": len(chosen.pairs)})
    blockers = "; ".join(map(str, chosen.blocking.required))
    return Outcome(chosen, {"pairs": len(chosen.pairs), "matches kept": chosen.recall, "blockers": blockers})


def features(session: Session, sources: Checked, candidates: Candidates) -> Outcome:
    """The similarities of every candidate, computed once for all trials."""
    development = develop(sources.inputs, candidates, session.settings.seed)
    return Outcome(development, dict(zip(("pairs", "features"), development.features.shape, strict=True)))


def search(session: Session, features: Development) -> Outcome:
    """Recipes ranked by entity-grouped cross-validation. An interrupted search resumes."""
    from matching.selection.search import run_search

    dealt = hashlib.sha256(features.candidates.splits.of_record.tobytes()).hexdigest()
    checkpoints = session.project.store / "search" / digest(session.record.fingerprint, session.options.trials, dealt)
    for other in set(checkpoints.parent.glob("*")) - {checkpoints}:
        shutil.rmtree(other)
    resumed = len(list(checkpoints.glob("*.json")))
    result = run_search(features, session.settings, on_trial=session.tracked.log_trial, checkpoints=checkpoints)
    scores = {f"baseline_f1_{name}": baseline.f1 for name, baseline in result.baselines.items()}
    scores["cv_f1"] = result.winner.result.f1 if result.winner.result else float("nan")
    session.tracked.log(parameters={"winning_trial": result.winner_number}, figures=scores)
    counts = {"trials": len(result.trials), "pruned": sum(not trial.result for trial in result.trials)}
    return Outcome(
        result, {**counts, "resumed": resumed, "winner": result.winner_number, "why": result.reason, **scores}
    )


def matcher(
    session: Session, sources: Checked, splits: Splits, features: Development, search: "SearchResult"
) -> Outcome:
    """The winner, fitted on the train and validation splits, with its calibration and threshold."""
    from matching.selection.final_fit import fit_winner

    recipe = search.winner.recipe
    fitted = fit_winner(sources.inputs, sources.truth, splits, features, recipe, session.settings)
    figures = {"threshold": fitted.matcher.decision.threshold, "out_of_fold_f1": fitted.out_of_fold.f1}
    losses = {"train_losses": fitted.train_losses, "held_out_losses": fitted.held_out_losses}
    session.tracked.log(parameters={"network": recipe.model_dump(mode="json")}, figures={**figures, **losses})
    recipe_data = dg.MetadataValue.json(recipe.model_dump(mode="json"))
    return Outcome(fitted, {"model": model_id(fitted.matcher), **figures, "recipe": recipe_data})


def evaluation(session: Session, sources: Checked, splits: Splits, matcher: "Fitted") -> Outcome:
    """The model's decisions on the full tables, counted on the test records."""
    uses = count_test_use(session.project, session.record.dagster_run)
    holdout = evaluate_holdout(matcher.matcher, sources.inputs, sources.truth, splits.test)
    figures = {}
    for name, interval in holdout.intervals.items():
        figures[f"test_{name}"] = getattr(holdout.metrics, name)
        figures |= {f"test_{name}_low": interval.low, f"test_{name}_high": interval.high}
    session.tracked.log(figures=figures)
    return Outcome(Tested(holdout, uses), {**figures, "runs on these test entities": uses})


STEPS = (
    Step(candidates, "Learning which pairs to compare", judges_inputs=True),
    Step(features, "Comparing pairs", judges_inputs=True),
    Step(search, "Searching for the best recipe"),
    Step(matcher, "Fitting the winner"),
    Step(evaluation, "Testing"),
)
