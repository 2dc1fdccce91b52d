import json

import dagster as dg
import numpy as np
import pandas as pd
import pytest

from matching.problems import InputError
from orchestration.pipeline.launching import run_job
from orchestration.pipeline.session import RunOptions
from orchestration.pipeline.values import load_value, save_value
from orchestration.project.folder import open_project
from tests.orchestration.projects import configure, edit, live_id, metrics, mlflow_of, read, records, samewise

pytestmark = pytest.mark.xdist_group("project")


def launch(project, *only):
    return run_job(open_project(project), RunOptions(), only)


def stored(project, asset):
    return load_value(project / "store" / "runs" / f"{records(project)[0].number:06}" / asset)


def test_a_run_leaves_the_champion_the_report_and_the_figures(trained):
    written = metrics(trained)
    assert 0.8 < written["test"]["f1_low"] <= written["test"]["f1"] <= written["test"]["f1_high"] <= 1
    assert (written["promoted"], written["model"]["id"]) == (True, live_id(trained))
    assert live_id(trained) in (trained / "report.html").read_text()


def test_mlflow_has_one_run_with_its_trials_its_checks_and_its_model(trained):
    client, experiments = mlflow_of(trained)
    runs = {run.info.run_name: run for run in client.search_runs(experiments)}
    assert {name: run.info.status for name, run in runs.items()} == dict.fromkeys(
        ["run 1", "trial 0", "trial 1"], "FINISHED"
    )
    parent, trial = runs["run 1"], runs["trial 1"]
    assert trial.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert [len(client.get_metric_history(trial.info.run_id, key)) for key in ("fold_f1", "train_losses")] == [2, 16]
    assert parent.data.metrics["test_f1"] == metrics(trained)["test"]["f1"]
    assert parent.data.params["fingerprint.left"] == metrics(trained)["fingerprints"]["left"]
    assert {"report.html", "checks.json", "model"} <= {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert client.get_model_version_by_alias("firms", "champion").run_id == parent.info.run_id


def test_dagster_lists_the_run_with_its_checks(trained):
    with dg.DagsterInstance.from_config(str(trained / "store" / "dagster")) as instance:
        (run,) = instance.get_runs(dg.RunsFilter(job_name="firms_train"))
        events = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    passed = {(check := event.dagster_event.event_specific_data).check_name: check.passed for event in events}
    assert run.is_success
    assert all(passed[name] for name in ("rows", "ids", "label_ids", "disjoint", "complete", "drift"))


def test_nothing_is_stored_as_a_pickle(trained):
    files = [path for path in trained.rglob("*") if path.is_file()]
    assert [
        path for path in files if path.read_bytes()[:2] in (b"\x80\x04", b"\x80\x05") and path.suffix != ".safetensors"
    ] == []


def test_rearranging_the_matches_among_test_records_changes_neither_trials_nor_weights(trained, project):
    splits = pd.read_parquet(project / "store" / "splits.parquet")
    matches = read(project.parent / "matches.csv")
    tested = matches["left_id"].isin(splits.query("split == 'test'")["id"])
    matches.loc[tested, "right_id"] = np.roll(matches.loc[tested, "right_id"], 1)
    matches.to_csv(project.parent / "matches.csv", index=False)
    samewise("train", project)
    assert stored(project, "search") == stored(trained, "search")
    assert metrics(project)["model"]["id"] == live_id(trained)
    assert metrics(project)["test"]["f1"] < 0.05


def test_a_failed_check_stops_training_even_when_that_is_launched_alone(project):
    champion = live_id(project)
    edit(project.parent / "left.csv", lambda left: pd.concat([left, left[:1]]))
    with pytest.raises(InputError, match="have changed since they were checked"):
        launch(project, "matcher")
    assert "left.csv repeats its 'id' in rows 2, 252. Give every" in samewise("train", project, fails=True)
    assert metrics(project)["status"] == "stopped"
    assert "rows 2, 252" in (project / "report.html").read_text()
    with pytest.raises(InputError, match=r"checks on these inputs failed\.\nleft.csv repeats"):
        launch(project, "matcher")
    assert live_id(project) == champion


def test_later_assets_launched_alone_continue_from_the_stored_values(trained, project):
    assert launch(project, "matcher")["matcher"]["model"] == live_id(trained)
    assert launch(project, "report")["report"]["metrics"]["test"] == metrics(trained)["test"]


def test_a_truncated_export_stops_the_run_unless_the_change_is_accepted(project):
    edit(project.parent / "right.csv", lambda right: right[:150])
    assert "rows of right.csv is 150, and was 250" in samewise("train", project, fails=True)
    kept = set(read(project.parent / "right.csv")["id"])
    edit(project.parent / "matches.csv", lambda matches: matches[matches["right_id"].isin(kept)])
    assert "Warning: The number of rows of right.csv is 150" in samewise("train", project, "--accept-drift")


def test_private_values_reach_neither_mlflow_nor_dagster_nor_the_report(project):
    column = read(project.parent / "left.csv").columns[1]
    edit(project.parent / "left.csv", lambda left: left.assign(**{column: left[column] + " qzsecret"}))
    configure(project, private=[column, "when"], drift={"least_filled": 0})
    for side in ("left", "right"):
        edit(project.parent / f"{side}.csv", lambda table: table.assign(when="01/02/1987"))
    samewise("train", project)

    settings = open_project(project).settings
    configure(project, similarity_map=settings.similarity_map | {"when": ["day_closeness"]})
    assert "column 'when' of left.csv has dates such as <private>" in samewise("train", project, fails=True)

    (project / "prying.py").write_text("def measure(left, right):\n    raise ValueError(left)\n")
    configure(project, similarity_map={f"{column} ~ {settings.map().columns(1)[0]}": ["prying:measure"]}, fields={})
    assert "ValueError" in samewise("train", project, fails=True)

    shared = [
        *(project / "store" / "mlflow").rglob("*"),
        *(project / "store" / "dagster").rglob("*"),
        *project.glob("*.*"),
    ]
    for path in (path for path in shared if path.is_file()):
        assert not any(value in path.read_bytes() for value in (b"qzsecret", b"01/02/1987")), path


def test_a_stored_value_cannot_name_outside_code(tmp_path):
    save_value({"a": (1, np.arange(6).reshape(2, 3).T)}, tmp_path / "value")
    assert load_value(tmp_path / "value")["a"][1].tolist() == [[0, 3], [1, 4], [2, 5]]
    for name in ("pathlib:Path", "orchestration.pipeline.values:Path"):
        (tmp_path / "value" / "value.json").write_text(json.dumps({"class": name, "fields": {}}))
        with pytest.raises(InputError, match="which this samewise lacks"):
            load_value(tmp_path / "value")
