"""The schedule and the sensors. They launch a run only when there is something new to do."""

import json
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
from filelock import Timeout

from matching.problems import InputError
from orchestration.pipeline.history import History
from orchestration.pipeline.production import STEP, production_fingerprint
from orchestration.project.champion import whole_export
from orchestration.project.folder import Project, locked, open_project
from orchestration.project.settings import Schedule, Watch
from orchestration.project.sources import digest, input_files, read_sources, read_tables, training_fingerprint

_WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]
_LONGEST_START = 600
_BUSY = dg.SkipReason("Another run of this project is under way.")


def job_name(project: Project) -> str:
    return f"{project.name}_train"


def retraining_schedule(project: Project, schedule: Schedule) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"{project.name}_schedule",
        job_name=job_name(project),
        cron_schedule=schedule.cron,
        execution_timezone=schedule.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Retrains, unless the data and the settings are unchanged.",
    )
    def retrain(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        return what_is_due(open_project(project.folder), context.instance)

    return retrain


def input_sensor(project: Project, watch: Watch) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{project.name}_inputs",
        job_name=job_name(project),
        minimum_interval_seconds=min(watch.quiet_seconds, 30),
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Retrains when an input file has changed and is fully written.",
    )
    def on_change(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        now = open_project(project.folder)
        state = _state_of_files([*input_files(now), now.model])
        seen = json.loads(context.cursor or "{}")
        # Timed by our own clock, since a copy may keep its file's old date, and a file server has another clock.
        if seen.get("state") != state:
            context.update_cursor(json.dumps({"state": state, "since": time.time()}))
            return dg.SkipReason("The input files have changed. Waiting until they are fully written.")
        if seen.get("handled"):
            return dg.SkipReason("The input files are unchanged.")
        if time.time() - seen["since"] < watch.quiet_seconds:
            return dg.SkipReason("Waiting until the input files are fully written.")
        due = what_is_due(now, context.instance)
        context.update_cursor(json.dumps(seen | {"handled": due is not _BUSY}))
        return due

    return on_change


def champion_sensor(project: Project) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{project.name}_champion",
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Keeps the folder `model` equal to the registry's champion, also when that is moved in MLflow.",
    )
    def follow() -> dg.SkipReason:
        from orchestration.tracking.registry import open_registry

        if next(History(project).records(), None) is None:
            return dg.SkipReason("The project has not been trained yet.")
        try:
            with open_registry(open_project(project.folder), tell=None) as registry:
                return dg.SkipReason(registry.mended or "The folder and the registry agree.")
        except Timeout:
            return _BUSY

    return follow


def what_is_due(project: Project, instance: dg.DagsterInstance) -> dg.RunRequest | dg.SkipReason:
    """Training if its inputs have changed, else the predictions if theirs have, else nothing."""
    if _is_busy(project, instance):
        return _BUSY
    records = History(project).records
    last = next((record for record in records() if record.reported), None)
    try:
        fingerprint = training_fingerprint(project, read_sources(project).fingerprints())
    except InputError:
        return dg.RunRequest()  # The run fails where people look, with the reason and a report.
    if last is None or last.fingerprint != fingerprint:
        return dg.RunRequest(tags={"samewise/fingerprint": fingerprint})
    if _predictions_are_stale(project, next((record.predicted for record in records() if record.predicted), None)):
        return dg.RunRequest(asset_selection=[dg.AssetKey([project.name, STEP.name])], asset_check_keys=[])
    stopped = ", which a failed check stopped" if last.status == "stopped" else ""
    return dg.SkipReason(f"The data and the settings are unchanged since run {last.number}{stopped}.")


def _predictions_are_stale(project: Project, last: str | None) -> bool:
    production, live = project.settings.production, whole_export(project)
    if production is None or live is None:
        return False
    try:
        current = production_fingerprint(project, read_tables(project, production), live)
    except InputError:
        return True
    return current != last or not (project.folder / production.out.expanduser()).exists()


def _is_busy(project: Project, instance: dg.DagsterInstance) -> bool:
    """A run that died may say STARTED for ever, so only the lock shows that one is working."""
    recent = datetime.now(UTC) - timedelta(seconds=_LONGEST_START)
    if instance.get_runs_count(dg.RunsFilter(job_name=job_name(project), statuses=_WAITING, updated_after=recent)):
        return True
    try:
        with locked(project, on_wait=None):
            return False
    except Timeout:
        return True


def _state_of_files(paths: list[Path]) -> str:
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return digest([(str(file), _state_of(file)) for file in files])


def _state_of(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
