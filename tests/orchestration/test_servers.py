"""A team's own MLflow server and Dagster home, and the registered model served."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import dagster as dg
import pandas as pd
import pytest

import matching
from benchmarks.loopback import mlflow_command
from orchestration.project.folder import open_project
from orchestration.tracking.connection import tracking_uri
from tests.orchestration.projects import (
    champion_id,
    change_the_model,
    configure,
    live_id,
    read,
    samewise,
)

pytestmark = pytest.mark.xdist_group("faults")


def test_a_teams_own_servers_are_used_and_the_champion_is_carried_over(trained, project, tmp_path, monkeypatch):
    (home := tmp_path / "dagster").mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    store = ["--backend-store-uri", f"sqlite:///{tmp_path}/team.db", "--artifacts-destination", str(tmp_path / "files")]
    with mlflow_command("server", *store, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        monkeypatch.setenv("DAGSTER_HOME", str(home))
        change_the_model(project)
        assert "Version 2 is now the champion" in samewise("train", project)
        assert live_id(project) == champion_id(project) != live_id(trained)
        samewise("rollback", project)
        assert live_id(project) == champion_id(project) == live_id(trained)
        configure(project, uid="another")
        assert "belongs to another project" in samewise("models", project, fails=True)
    assert list((tmp_path / "files").rglob("report.html"))
    with dg.DagsterInstance.from_config(str(home)) as instance:
        assert [run.is_success for run in instance.get_runs()] == [True]


@pytest.fixture
def expected(trained):
    model = matching.load(trained / "model")
    return model.suggest(trained.parent / "left.csv", model.index(trained.parent / "right.csv"), 2)


def test_the_registered_model_loads_and_answers_as_suggest_does(trained, expected):
    import mlflow

    source = mlflow.MlflowClient(uri := tracking_uri(open_project(trained)), uri).get_model_version("firms", "1").source
    model = mlflow.pyfunc.load_model(source)
    left = pd.read_csv(trained.parent / "left.csv", dtype={"postcode": str})
    assert left["revenue"].dtype.kind in "if"
    pd.testing.assert_frame_equal(model.predict(left, params={"count": 2}), expected)


def test_the_served_model_scores_a_record_the_same_whatever_else_is_asked(trained, expected, tmp_path):
    samewise("index", trained / "model", "--right", trained.parent / "right.csv", "--out", tmp_path / "index")
    variables = {"MLFLOW_TRACKING_URI": tracking_uri(open_project(trained)), "SAMEWISE_INDEX": str(tmp_path / "index")}
    records = [row.dropna().to_dict() for _, row in read(trained.parent / "left.csv").iterrows()]
    sparse = min(records, key=len)
    with mlflow_command(
        "models", "serve", "-m", "models:/firms@champion", "--env-manager", "local", **variables
    ) as url:

        def ask(asked):
            body = json.dumps({"dataframe_records": asked, "params": {"count": 2}}).encode()
            with urlopen(Request(f"{url}/invocations", body, {"Content-Type": "application/json"})) as answer:
                return [row for row in json.load(answer)["predictions"] if row["unique_id_l"] == sparse["id"]]

        alone = ask([sparse])
        assert alone == ask(records) == expected[expected["unique_id_l"] == sparse["id"]].to_dict("records") != []
        with pytest.raises(HTTPError, match="400"):
            ask([{"colour": "red"}])
