"""One MLflow run for a pipeline run, with its trials nested under it."""

import json
import math
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param

from matching.report.run import CheckResult
from matching.selection.verdict import Trial
from orchestration.project.folder import Project
from orchestration.tracking import PAGES_VARIABLE
from orchestration.tracking.connection import Connection, without_credentials
from orchestration.tracking.database import team_uri

_LONGEST_PARAMETER = 6000
Figures = Mapping[str, float | Sequence[float] | None]


class TrackedRun:
    def __init__(self, connection: Connection, name: str, tags: dict[str, str]) -> None:
        self.connection, self.client = connection, connection.client
        info = self.client.create_run(connection.experiment_id, run_name=name, tags=tags).info
        self.id: str = info.run_id
        self.artifact_uri: str = info.artifact_uri

    def log(self, *, parameters: Mapping[str, Any] | None = None, figures: Figures | None = None) -> None:
        """A sequence of figures is logged by step, and an undefined one not at all."""
        now = int(time.time() * 1000)
        metrics = [
            Metric(_key(name), float(value), now, step)
            for name, values in (figures or {}).items()
            for step, value in enumerate(values if isinstance(values, Sequence) else [values])
            if value is not None and not math.isnan(value)
        ]
        flat = {_key(name): str(value)[:_LONGEST_PARAMETER] for name, value in _flattened(parameters or {})}
        self.client.log_batch(self.id, metrics, [Param(*item) for item in flat.items()])

    def log_trial(self, trial: Trial) -> None:
        tags = {"mlflow.parentRunId": self.id, "state": "complete" if trial.result else "pruned"}
        child = TrackedRun(self.connection, f"trial {trial.number}" + ("" if trial.result else " (pruned)"), tags)
        figures: dict[str, Any] = {"first_loss": trial.first_loss}
        if trial.result:
            figures |= {"cv_f1": trial.result.f1, "score": trial.result.score, **trial.result.model_dump()}
        child.log(parameters=trial.recipe.model_dump(mode="json"), figures=figures)
        child.end("FINISHED")

    def log_checks(self, checks: Sequence[CheckResult]) -> None:
        outcomes = [check.outcome for check in checks]
        self.log(figures={f"checks_{name}": outcomes.count(name) for name in ("passed", "warning", "failed")})
        self.client.log_dict(self.id, {"checks": [check.model_dump() for check in checks]}, "checks.json")

    def log_files(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self.client.log_artifact(self.id, str(path))

    def tag(self, **tags: str) -> None:
        for name, value in tags.items():
            self.client.set_tag(self.id, name, value)

    def page(self, project: Project, below: str = "") -> str | None:
        """This run in the MLflow UI, where that has a known address."""
        base = json.loads(os.environ.get(PAGES_VARIABLE, "{}")).get(project.name) or team_uri() or ""
        if not base.startswith("http"):
            return None
        place = f"experiments/{self.connection.experiment_id}/runs/{self.id}{below}"
        return f"{without_credentials(base).rstrip('/')}/#/{place}?workflowType=machine_learning"

    def end(self, status: str) -> None:
        self.client.set_terminated(self.id, status)


def end_abandoned_runs(connection: Connection, dagster_run_ids: Iterable[str]) -> None:
    """Marks as killed what these pipeline runs left open, trials included."""
    client, experiments = connection.client, [connection.experiment_id]
    for dagster_run_id in dagster_run_ids:
        for run in client.search_runs(experiments, f"tags.dagster_run = '{dagster_run_id}'"):
            trials = client.search_runs(experiments, f"tags.mlflow.parentRunId = '{run.info.run_id}'")
            for left_open in (each.info for each in (*trials, run) if each.info.status == "RUNNING"):
                client.set_terminated(left_open.run_id, "KILLED")


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _key(name: str) -> str:
    return re.sub(r"[^\w. -]", "_", name)[:250]
