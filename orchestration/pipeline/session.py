"""One run of one project: what its steps share, from taking the project's lock to giving it up."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from data_checks.findings import Finding, failures
from matching.compute.cluster import on_cluster
from matching.compute.spreading import shared_folder
from matching.problems import InputError
from matching.report.run import CheckResult, Provenance
from orchestration.pipeline.history import History, RunRecord, Status
from orchestration.pipeline.values import load_value, save_value
from orchestration.project.folder import Project, locked, open_project
from orchestration.project.privacy import masked
from orchestration.project.sources import Sources, read_sources, training_fingerprint

if TYPE_CHECKING:
    from orchestration.tracking.registry import Registry
    from orchestration.tracking.runs import TrackedRun


class RunOptions(dg.Config):
    trials: int = Field(default=0, ge=0, description="Recipes to try in the search. With 0, samewise.yaml decides.")
    accept_drift: bool = Field(
        default=False, description="Only report drift that would stop the run, because the change is meant."
    )
    require_approval: bool = Field(
        default=False, description="Register the model, but leave its promotion to `samewise promote`."
    )


class Session:
    """Values pass in memory within a run, and are stored under that run alone."""

    def __init__(self, project: Project, options: RunOptions, dagster_run: str, instance: dg.DagsterInstance) -> None:
        self.project, self.options, self.history = project, options, History(project)
        self.settings = project.settings.training(options.trials)
        self.status: Status = "finished"
        self._values: dict[str, Any] = {}
        self._columns: list[str] = []
        last = next(self.history.records(), None)
        if last and last.status == "running":
            self._bury(last, instance)
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.record = RunRecord(number=last.number + 1 if last else 1, dagster_run=dagster_run, started=started)
        self.history.write(self.record)

    def note(self, **changes: Any) -> None:
        self.record = self.record.model_copy(update=changes)
        self.history.write(self.record)

    def read_sources(self) -> Sources:
        """Starts from the sources as they are now. Nothing of an earlier run is used after this."""
        self.note(origin=self.record.number)
        sources = read_sources(self.project)
        self._columns = [name for table in (*sources.inputs.tables, *sources.lists.values()) for name in table.columns]
        prints = sources.fingerprints()
        self.note(fingerprints=prints, fingerprint=training_fingerprint(self.project, prints))
        return sources

    def add_findings(self, topics: Iterable[str], findings: Iterable[Finding]) -> list[Finding]:
        """Records these, masked, in place of what an earlier run found on the same topics, and returns them."""
        added = [
            Finding(topic=one.topic, result=one.result.model_copy(update={"detail": self.masked(one.result.detail)}))
            for one in findings
        ]
        replaced = set(topics)
        self.note(findings=(*(old for old in self.record.findings if old.topic not in replaced), *added))
        return added

    def masked(self, message: str) -> str:
        return masked(message, self.project.settings, self._columns)

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        return tuple(finding.result for finding in self.record.findings)

    @cached_property
    def tracked(self) -> "TrackedRun":
        """This run in MLflow. It begins on first use, so that applying the champion needs no tracking server."""
        from orchestration.tracking.runs import TrackedRun, end_abandoned_runs

        connection = self.registry.connection
        unclosed = [old for old in self.history.records() if old.tracked and old.number != self.record.number]
        end_abandoned_runs(connection, [old.dagster_run for old in unclosed])
        for old in unclosed:
            self.history.write(old.model_copy(update={"tracked": False}))
        self.note(tracked=True)
        return TrackedRun(connection, f"run {self.record.number}", {"dagster_run": self.record.dagster_run})

    @cached_property
    def registry(self) -> "Registry":
        from orchestration.tracking.connection import connect
        from orchestration.tracking.registry import Registry

        return Registry(self.project, connect(self.project))

    def provenance(self, trials: int) -> Provenance:
        options = [f"--trials {trials}"] * bool(trials) + ["--accept-drift"] * self.options.accept_drift
        return Provenance(
            project=self.project.name,
            started=self.record.started,
            command=" ".join(["samewise train", shlex.quote(str(self.project.folder)), *options]),
            fingerprints=self.record.fingerprints,
            settings=self.project.settings.of_training(),
            run_ids={"Dagster": self.record.dagster_run, "MLflow": self.tracked.id},
        )

    def keep(self, asset: str, value: Any) -> None:
        self._values[asset] = value
        folder = self.history.values_of(self.record.number)
        folder.mkdir(exist_ok=True)
        if asset == "sources":
            self.history.prune(self.project.settings.keep_runs)
        save_value(value, folder / asset)

    def value(self, asset: str) -> Any:
        """From this run or, when only some assets were launched, from the latest one on the very same inputs."""
        if asset not in self._values:
            origin = self.record.origin or self._continue_latest()
            folders = [self.history.values_of(old.number) for old in self.history.records() if old.origin == origin]
            stored = next((folder / asset for folder in folders if (folder / asset).is_dir()), None)
            if stored is None:
                raise NotReady(f"The asset {asset} is not there for the present inputs. Launch the whole job.")
            self._values[asset] = load_value(stored)
        return self._values[asset]

    def _continue_latest(self) -> int:
        """Dagster's checks block only within a run, so a run of later assets alone must ask for their verdict."""
        latest = next((old for old in self.history.records() if old.origin), None)
        if latest is None or latest.origin is None:
            raise NotReady("The sources have not been checked yet. Launch the whole job.")
        if training_fingerprint(self.project, read_sources(self.project).fingerprints()) != latest.fingerprint:
            raise NotReady("The data or the settings have changed since they were checked. Launch the whole job.")
        if failed := failures(latest.findings):
            raise NotReady("\n".join(["The checks on these inputs failed.", *failed]))
        self.note(**{name: getattr(latest, name) for name in ("origin", "fingerprint", "fingerprints", "findings")})
        return latest.origin

    def close(self) -> None:
        # The disk or the server may be what ended the run. The next run then closes this one.
        with suppress(InputError, OSError):
            self.note(status=self.status)
        if "tracked" in vars(self):
            with suppress(Exception):
                self.tracked.end("FINISHED" if self.status == "finished" else "FAILED")
                self.note(tracked=False)

    def _bury(self, dead: RunRecord, instance: dg.DagsterInstance) -> None:
        """We hold the lock, so a run that still says it is running has died."""
        run = instance.get_run_by_id(dead.dagster_run)
        if run and not run.is_finished:
            instance.report_run_failed(run, "The process of this run died. A later run took over.")
        self.history.write(dead.model_copy(update={"status": "killed"}))


class NotReady(InputError):
    """Some assets were launched without what they need. This says nothing about the inputs."""


@contextmanager
def open_session(folder: Path, context: dg.InitResourceContext) -> Iterator[Session]:
    """All of a run's work happens inside this block, in the thread that entered it."""
    assert context.run and context.instance and context.log
    log = context.log

    def announce(message: str) -> None:
        log.info(message)
        print(message, file=sys.stderr)

    with locked(open_project(folder), announce):
        # Read again, since the wait may have been long.
        project, options = open_project(folder), RunOptions(**context.resource_config)
        with _on_its_cluster(project):
            session = Session(project, options, context.run.run_id, context.instance)
            try:
                yield session
            finally:
                session.close()


def _on_its_cluster(project: Project) -> AbstractContextManager[None]:
    """A `--scheduler` on the command line has come first, and stands."""
    cluster = project.settings.cluster
    if cluster is None or shared_folder():
        return nullcontext()
    folder = cluster.shared_folder and project.folder / cluster.shared_folder.expanduser()
    return on_cluster(cluster.scheduler, folder=folder)
