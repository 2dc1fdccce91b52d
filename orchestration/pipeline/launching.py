"""The job run in this process, on the team's Dagster instance or on the project's own."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock

from matching.problems import InputError
from matching.tables.atomic import atomic_folder
from orchestration.faults import as_fault
from orchestration.pipeline.assets import resource_key
from orchestration.pipeline.definitions import definitions
from orchestration.pipeline.session import RunOptions
from orchestration.pipeline.triggers import job_name
from orchestration.project.folder import Project

LOCATION = "samewise"
_INSTANCE = """\
telemetry: {enabled: false}
nux: {enabled: false}
# Capturing the output would take the terminal from the progress bars, and keep whatever a user's measure prints.
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
"""


def dagster_home(project: Project) -> Path:
    """`DAGSTER_HOME` if it is set, and else a folder in the project, which is made on first use."""
    if given := os.environ.get("DAGSTER_HOME"):
        if not Path(given).expanduser().is_dir():
            raise InputError(f"DAGSTER_HOME is {given}, which is not a folder. Create it, or unset the variable.")
        return Path(given).expanduser().absolute()
    home = project.store / "dagster"
    project.store.mkdir(exist_ok=True)
    with FileLock(project.store / "dagster.lock"):
        if not home.exists():
            # Databases whose creation was cut short cannot be opened again, so they are made aside.
            with atomic_folder(home) as draft:
                (draft / "dagster.yaml").write_text(_INSTANCE, encoding="utf-8")
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    return home


def run_job(project: Project, options: RunOptions, only: Sequence[str] = ()) -> dict[str, dict[str, Any]]:
    """Runs the job, or only some of its assets, and returns each asset's metadata."""
    job = definitions(project.folder).resolve_job_def(job_name(project))
    try:
        with dg.DagsterInstance.from_config(str(dagster_home(project))) as instance:
            result = job.execute_in_process(
                run_config={
                    "resources": {resource_key(project.name): {"config": options.model_dump()}},
                    "loggers": {"console": {"config": {"log_level": logging.getLevelName(logging.CRITICAL)}}},
                },
                instance=instance,
                asset_selection=[dg.AssetKey([project.name, name]) for name in only] or None,
                # Without it the UI does not list the run under its job.
                tags={".dagster/repository": f"__repository__@{LOCATION}"},
            )
    except dg.Failure as failure:
        raise InputError(failure.description) from None
    except Exception as error:
        if known := as_fault(error) or (error.__cause__ if isinstance(error.__cause__, InputError) else None):
            raise known from None
        raise
    made = [event.step_materialization_data.materialization for event in result.get_asset_materialization_events()]
    return {one.asset_key.path[-1]: {name: entry.value for name, entry in one.metadata.items()} for one in made}
