"""The MLflow that a project uses: the team's server, or else a SQLite database in the project."""

import re
from dataclasses import dataclass

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from matching.problems import InputError
from orchestration.faults import Fault
from orchestration.project.folder import Project
from orchestration.tracking.database import artifact_root, database_in, prepare, sqlite_uri, team_uri

_OWNER = "samewise.uid"


@dataclass(frozen=True)
class Connection:
    client: MlflowClient
    experiment_id: str


def tracking_uri(project: Project) -> str:
    return team_uri() or sqlite_uri(database_in(project.store))


def connect(project: Project) -> Connection:
    """Makes what is missing, so the caller holds the project's lock."""
    database, location = database_in(project.store), None
    if not team_uri():
        prepare(database)
        location = (artifact_root(database) / project.name).as_uri()
    client = MlflowClient(tracking_uri(project), tracking_uri(project))
    experiment = client.get_experiment_by_name(project.name)
    if experiment is None:
        # The kind opens MLflow's UI on runs and models, rather than on traces.
        tags = {_OWNER: project.settings.uid, "mlflow.experimentKind": "custom_model_development"}
        return Connection(client, client.create_experiment(project.name, location, tags))
    if team_uri() and experiment.tags.get(_OWNER, "") != project.settings.uid:
        raise InputError(
            f"The MLflow server has an experiment {project.name} that belongs to another project."
            " Give this one another `name` in samewise.yaml."
        )
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return Connection(client, experiment.experiment_id)


def tracking_fault(error: BaseException) -> Fault | None:
    """An error of MLflow's in plain words."""
    if not isinstance(error, MlflowException):
        return None
    if not team_uri():
        cause = error.message.partition("\n")[0]
        problem = f"Could not use the project's MLflow database: {cause}. If the disk is full, make room."
    elif "Max retries exceeded" in error.message:
        problem = f"The MLflow server at {team_uri()} does not answer."
    else:
        problem = f"Could not use the MLflow server at {team_uri()} ({without_credentials(error.message)[:300]})."
    return Fault(without_credentials(f"{problem} The folder model is still usable. Try again later."))


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
