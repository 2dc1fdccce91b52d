"""Steps as Dagster assets: their inputs, their checks, and their failures in plain words."""

import inspect
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from data_checks.findings import Finding, failures, unusable
from matching.problems import InputError
from orchestration.faults import as_fault
from orchestration.pipeline.session import NotReady, Session


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Step:
    work: Callable[..., Outcome]
    """Takes the session, then the values of the assets that its other parameters are named after."""
    doing: str
    topics: Mapping[str, str] = field(default_factory=dict)
    """Its asset checks, with their descriptions."""
    after: tuple[str, ...] = ()
    """Assets that come first, though their values are not needed."""
    judges_inputs: bool = False
    """Whether a user's mistake that it meets stops the run as a failed check does."""

    @property
    def name(self) -> str:
        return self.work.__name__

    @property
    def inputs(self) -> list[str]:
        return list(inspect.signature(self.work).parameters)[1:]


def as_asset(project: str, step: Step) -> dg.AssetsDefinition:
    key = dg.AssetKey([project, step.name])

    @dg.asset(
        key=key,
        deps=[dg.AssetKey([project, name]) for name in (*step.inputs, *step.after)],
        description=inspect.getdoc(step.work),
        group_name=project,
        required_resource_keys={resource_key(project)},
        check_specs=[
            dg.AssetCheckSpec(topic, asset=key, description=text, blocking=True) for topic, text in step.topics.items()
        ],
    )
    def asset(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]  # noqa: ANN202
        session: Session = getattr(context.resources, resource_key(project))
        outcome, problem = _attempt(session, step)
        for topic in step.topics:
            own = [finding for finding in outcome.findings if finding.topic == topic]
            if own or not problem:
                yield _check_result(topic, own)
        if problem:
            raise dg.Failure(problem, allow_retries=False)
        yield dg.MaterializeResult(metadata=outcome.metadata)

    return asset


def resource_key(project: str) -> str:
    return f"{project}_run"


def _attempt(session: Session, step: Step) -> tuple[Outcome, str | None]:
    """The outcome, and why the run ends here if it does. No exception that may quote a private value gets out."""
    if sys.stderr.isatty():
        print(f"{step.doing}...", file=sys.stderr)
    session.status = "failed"
    try:
        outcome, problem = _work(session, step)
    except Exception as error:
        if known := as_fault(error) or (error if isinstance(error, InputError) else None):
            return Outcome(), session.masked(str(known))
        if not session.project.settings.private:
            raise
        where = "".join(traceback.format_tb(error.__traceback__))
        return Outcome(), f"{where}{type(error).__name__}. Its message is withheld, since it may quote private values."
    session.status = "stopped" if problem else "finished"
    return outcome, problem


def _work(session: Session, step: Step) -> tuple[Outcome, str | None]:
    try:
        outcome = step.work(session, *map(session.value, step.inputs))
    except InputError as error:
        if not step.judges_inputs or isinstance(error, NotReady) or as_fault(error):
            raise
        outcome = Outcome(findings=[unusable(str(error))])
    findings = session.add_findings(step.topics, outcome.findings)
    if failed := failures(findings):
        _report_the_stop(session)
        return Outcome(findings=findings), "\n".join(failed)
    if outcome.value is not None:
        session.keep(step.name, outcome.value)
    return Outcome(metadata=outcome.metadata, findings=findings), None


def _report_the_stop(session: Session) -> None:
    from matching.report.writing import FILES, write_stopped_report

    write_stopped_report(session.checks, session.provenance(session.options.trials), session.project.folder)
    session.tracked.log_checks(session.checks)
    session.tracked.log_files(session.project.folder / name for name in FILES)
    session.note(reported=True)


def _check_result(topic: str, findings: Sequence[Finding]) -> dg.AssetCheckResult:
    unmet = [finding.result for finding in findings if finding.result.outcome != "passed"]
    return dg.AssetCheckResult(
        check_name=topic,
        passed=not unmet,
        severity=dg.AssetCheckSeverity.ERROR if failures(findings) else dg.AssetCheckSeverity.WARN,
        description="\n".join(result.detail for result in unmet) or None,
        metadata={"expectations": len(findings), "unmet": len(unmet)},
    )
