"""The steps that register a model, decide whether it goes live, and report on the run."""

import shutil
from typing import TYPE_CHECKING

import dagster as dg

from data_checks.findings import SCORE_TOPICS, Finding
from matching.evaluation.holdout import Holdout, evaluate_holdout
from matching.labels.splits import Splits
from matching.problems import InputError
from matching.report.run import Comparison, Promotion, Run
from matching.selection.development import Development
from matching.upkeep.profile import Profile, profile_scores
from matching.upkeep.promotion import beats_chance, compare, judge, unseen_matches
from orchestration.pipeline.assets import Outcome, Step
from orchestration.pipeline.checking import Checked, profile_tables
from orchestration.pipeline.session import Session
from orchestration.pipeline.training import Tested
from orchestration.project.champion import Export, live_export

if TYPE_CHECKING:
    from matching.selection.final_fit import Fitted
    from matching.selection.verdict import SearchResult


def export(session: Session, sources: Checked, evaluation: Tested) -> Outcome:
    """The model that was tested, as a new version in the MLflow registry."""
    holdout = evaluation.holdout
    tables = profile_tables(sources.inputs, session.project.settings.map())
    exported = Export(holdout.scored.matcher, Profile(tables=tables, scores=profile_scores(holdout.scored)))
    version = session.registry.register(session.tracked, exported, {"test_f1": f"{holdout.metrics.f1:.4f}"})
    return Outcome(version, {"version": version, "model uri": f"models:/{session.project.name}/{version}"})


def champion(session: Session, sources: Checked, matcher: "Fitted", evaluation: Tested, export: int) -> Outcome:
    """The live model. The new one takes its place if it clears the floors and is not shown to be worse."""
    registry, holdout, settings = session.registry, evaluation.holdout, session.project.settings.promotion
    if session.options.require_approval:
        settings = settings.model_copy(update={"approval": True})
    rival, findings = _face_the_champion(session, sources, holdout) if registry.champion() else (None, [])
    learned = beats_chance(sources.truth, unseen_matches(holdout, matcher.pairs, matcher.probabilities))
    verdict = judge(holdout, settings, learned=learned, rival=rival)
    registry.note_verdict(export, verdict)
    session.tracked.tag(verdict=verdict.outcome, reason=verdict.reason)
    if verdict.outcome == "promoted":
        registry.promote(export)
    live = registry.champion()
    metadata = {"verdict": verdict.outcome, "reason": verdict.reason, "live version": live and live.number}
    return Outcome(
        verdict.model_copy(update={"version": export, "test_uses": evaluation.test_uses}), metadata, findings
    )


def _face_the_champion(session: Session, sources: Checked, holdout: Holdout) -> tuple[Comparison | str, list[Finding]]:
    from data_checks.drift import check_scores

    try:
        live = live_export(session.project)
        theirs = evaluate_holdout(live.matcher, sources.inputs, sources.truth, holdout.held_out)
    except InputError as error:
        return session.masked(str(error)), []
    drift = check_scores(profile_scores(theirs.scored), live.profile.scores, session.project.settings.drift)
    return compare(holdout, theirs), drift


def report(
    session: Session,
    sources: Checked,
    splits: Splits,
    features: Development,
    search: "SearchResult",
    matcher: "Fitted",
    evaluation: Tested,
    champion: Promotion,
) -> Outcome:
    """The model selection report, with metrics.json, figures.csv and summary.md."""
    from matching.report.writing import FILES, REPORT, write_report

    project, tracked, trials = session.project, session.tracked, len(search.trials)
    run = Run(
        inputs=sources.inputs,
        truth=sources.truth,
        splits=splits,
        settings=project.settings.training(trials),
        development=features,
        search=search,
        fitted=matcher,
        holdout=evaluation.holdout,
        checks=session.checks,
        promotion=champion,
        provenance=session.provenance(trials),
        report=project.settings.report,
        private_columns=project.settings.private,
    )
    metrics = write_report(run, project.folder)
    tracked.log_checks(session.checks)
    tracked.log_files(project.folder / name for name in FILES)
    session.note(reported=True)
    shutil.rmtree(project.store / "search", ignore_errors=True)
    links: dict[str, dg.MetadataValue] = {"report": dg.MetadataValue.path(project.folder / REPORT)}
    pages = {"report in MLflow": tracked.page(project, f"/artifacts/{REPORT}"), "MLflow run": tracked.page(project)}
    links |= {name: dg.MetadataValue.url(page) for name, page in pages.items() if page}
    return Outcome(metadata={**links, "metrics": dg.MetadataValue.json(metrics)})


STEPS = (
    Step(export, "Registering the model"),
    Step(champion, "Deciding on promotion", SCORE_TOPICS),
    Step(report, "Writing the report"),
)
