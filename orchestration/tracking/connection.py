"""The MLflow that a project uses: the team's server, or else a SQLite database in the project."""

import os
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from matching.problems import InputError
from matching.tables.atomic import atomic_file
from orchestration.faults import Fault
from orchestration.project.folder import Project

_OWNER = "samewise.uid"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


@dataclass(frozen=True)
class Connection:
    client: MlflowClient
    experiment_id: str


def team_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def database(project: Project) -> Path:
    return project.store / "mlflow" / "mlflow.db"


def artifact_root(project: Project) -> Path:
    return database(project).with_name("artifacts")


def tracking_uri(project: Project) -> str:
    return team_uri() or _sqlite_uri(database(project))


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def connect(project: Project) -> Connection:
    """Makes what is missing, so the caller holds the project's lock."""
    if not team_uri():
        _prepare_database(project)
    client = MlflowClient(tracking_uri(project), tracking_uri(project))
    experiment = client.get_experiment_by_name(project.name)
    if experiment is None:
        location = None if team_uri() else (artifact_root(project) / project.name).as_uri()
        return Connection(client, client.create_experiment(project.name, location, {_OWNER: project.settings.uid}))
    if team_uri() and experiment.tags.get(_OWNER, "") != project.settings.uid:
        raise InputError(
            f"The MLflow server has an experiment {project.name} that belongs to another project."
            " Give this one another `name` in samewise.yaml."
        )
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return Connection(client, experiment.experiment_id)


def tracking_fault(error: BaseException) -> Fault | None:
    """An error of MLflow's in plain words, with no credentials."""
    if not isinstance(error, MlflowException):
        return None
    cause = error.message.partition("Max retries exceeded")[0].strip()[:300]
    where = f"the MLflow server at {team_uri()}" if team_uri() else "the project's MLflow database"
    return Fault(
        without_credentials(f"Could not use {where} ({cause}). The champion is still usable. Try again later.")
    )


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{path}"


def _prepare_database(project: Project) -> None:
    path = database(project)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # A database whose migrations were cut short cannot be opened again, so it is made aside.
        with atomic_file(path) as draft:
            MlflowClient(_sqlite_uri(draft)).search_experiments(max_results=1)
    _follow_a_move(path, artifact_root(project).as_uri())


def _follow_a_move(path: Path, root: str) -> None:
    """MLflow stores absolute paths. When the project folder has moved, they all move in one transaction."""
    with closing(sqlite3.connect(path, timeout=30)) as connection, connection:
        locations = connection.execute("SELECT artifact_location FROM experiments WHERE experiment_id != 0")
        roots = {location.rpartition("/")[0] for (location,) in locations}
        for old in (old for old in roots - {root} if old.endswith("/store/mlflow/artifacts")):
            for table, column in _PATH_COLUMNS:
                connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, root))
