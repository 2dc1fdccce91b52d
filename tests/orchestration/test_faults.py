import signal

import dagster as dg
import pytest

import matching
from benchmarks.loopback import free_port
from orchestration.pipeline.launching import run_job
from orchestration.pipeline.session import RunOptions
from orchestration.pipeline.values import load_value
from orchestration.project.folder import open_project
from tests.orchestration.dying import exit_code, start_training
from tests.orchestration.projects import (
    champion_id,
    change_the_model,
    configure,
    copy_of,
    live_id,
    metrics,
    mlflow_of,
    new_project,
    records,
    samewise,
)

pytestmark = pytest.mark.xdist_group("faults")


def links(project):
    return len(matching.load(project / "model").link(project.parent / "left.csv", project.parent / "right.csv"))


def test_kill_9_at_any_stage_leaves_the_champion_whole_and_the_next_run_works(project):
    first = live_id(project)
    change_the_model(project)
    for moment in (
        "orchestration.pipeline.values:save_file",
        "mlflow:MlflowClient.log_artifacts",
        "mlflow:MlflowClient.set_registered_model_alias",
    ):
        assert exit_code(start_training(project, die_after=moment)) == -signal.SIGKILL
        assert (live_id(project), links(project) > 150) == (first, True)
    assert champion_id(project) != first

    # This run dies while it is mending the folder.
    assert (
        exit_code(start_training(project, die_after="orchestration.project.champion:save_matcher")) == -signal.SIGKILL
    )
    assert (live_id(project), links(project) > 150) == (first, True)

    samewise("train", project)
    assert live_id(project) == champion_id(project) == metrics(project)["model"]["id"] != first
    assert [record.status for record in records(project)] == ["finished", *["killed"] * 4, "finished"]
    client, experiments = mlflow_of(project)
    assert {run.info.status for run in client.search_runs(experiments)} == {"FINISHED", "KILLED"}
    with dg.DagsterInstance.from_config(str(project / "store" / "dagster")) as instance:
        assert all(run.is_finished for run in instance.get_runs())
    assert not list(project.glob(".*partial"))


def test_a_first_run_killed_while_it_creates_its_databases_needs_no_cleaning_up(tmp_path):
    project = new_project(tmp_path)
    moment = "dagster._core.storage.runs.sqlite.sqlite_run_storage:RunStorageSqlMetadata.create_all"
    assert exit_code(start_training(project, die_after=moment)) == -signal.SIGKILL
    assert run_job(open_project(project), RunOptions(), ["sources"])["sources"]["matches"] == 175


def test_an_interrupted_search_resumes_and_ends_as_an_uninterrupted_one(project, tmp_path):
    configure(project, search={"trials": 9})
    undisturbed = copy_of(project, tmp_path / "undisturbed")
    moment = "orchestration.tracking.runs:TrackedRun.log_trial"
    assert exit_code(start_training(project, die_after=moment, calls=2)) == -signal.SIGKILL
    steps = ["sources", "splits", "candidates", "features", "search"]
    made = [run_job(open_project(each), RunOptions(), steps) for each in (project, undisturbed)]
    assert [each["search"]["resumed"] for each in made] == [4, 0]
    resumed = load_value(project / "store" / "runs" / "000003" / "search")
    assert resumed == load_value(undisturbed / "store" / "runs" / "000002" / "search")


def test_a_full_disk_is_reported_and_the_next_run_works(project):
    first = live_id(project)
    change_the_model(project)
    # Writes fail as on a full disk: first in the smallest files, then only in those as large as the features.
    features = (project / "store" / "runs" / "000001" / "features" / "arrays.safetensors").stat().st_size
    for largest_file in (4000, features - 1):
        assert exit_code(start_training(project, largest_file=largest_file)) == 1
        message = (project.parent / "stderr.txt").read_text()
        assert "room" in message
        assert "Traceback" not in message
        assert (live_id(project), links(project) > 150) == (first, True)
    assert "Version 2 is now the champion" in samewise("train", project)


def test_an_unreachable_tracking_server_is_reported_without_its_password(project, monkeypatch):
    first, port = live_id(project), free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:hunter2@127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    for command in ("train", "models"):
        message = samewise(command, project, fails=True)
        assert f"server at http://127.0.0.1:{port} does not answer" in message
        assert "hunter2" not in message
    assert (live_id(project), links(project) > 150) == (first, True)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert "rows of left.csv" in run_job(open_project(project), RunOptions(), ["sources"])["sources"]


def test_two_runs_at_once_take_turns(project):
    assert [exit_code(process) for process in [start_training(project), start_training(project)]] == [0, 0]
    client, experiments = mlflow_of(project)
    runs = {run.info.run_name: run.info for run in client.search_runs(experiments)}
    assert runs["run 2"].end_time <= runs["run 3"].start_time
    assert (metrics(project)["promotion"]["version"], metrics(project)["run_ids"]["MLflow"]) == (
        3,
        runs["run 3"].run_id,
    )
