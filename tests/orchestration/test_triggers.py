import json
import os

import dagster as dg
import pytest

from matching.examples import people
from matching.problems import InputError
from orchestration.pipeline.definitions import definitions
from orchestration.pipeline.launching import run_job
from orchestration.pipeline.session import RunOptions
from orchestration.pipeline.triggers import what_is_due
from orchestration.project.folder import locked, open_project
from tests.orchestration.projects import QUICK, configure, edit, new_project, read, samewise

pytestmark = pytest.mark.xdist_group("project")


def due(project):
    with dg.DagsterInstance.ephemeral() as instance:
        return what_is_due(open_project(project), instance)


def test_only_a_change_of_data_or_settings_makes_a_run_due(project):
    matches = project.parent / "matches.csv"
    edit(matches, lambda listed: listed[::-1])
    configure(project, schedule={"cron": "0 3 * * *"})
    assert due(project).skip_message == "The data and the settings are unchanged since run 1."

    before, text = matches.stat(), matches.read_text()
    matches.write_text(text.replace("L00", "L01", 1))
    os.utime(matches, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert isinstance(due(project), dg.RunRequest)
    with locked(open_project(project), None):
        assert "under way" in due(project).skip_message

    matches.write_text(text)
    configure(project, seed=5)
    assert isinstance(due(project), dg.RunRequest)


def test_the_sensor_waits_until_a_file_is_fully_written(project):
    configure(project, watch={"quiet_seconds": 600})
    defs, cursor = definitions(project), {}

    def tick(seconds_later=0):
        cursor["since"] = cursor.get("since", 0) - seconds_later
        with dg.DagsterInstance.ephemeral() as instance:
            context = dg.build_sensor_context(instance=instance, cursor=json.dumps(cursor), definitions=defs)
            result = defs.resolve_sensor_def("firms_inputs").evaluate_tick(context)
        cursor.clear()
        cursor.update(json.loads(result.cursor))
        return result.skip_message or result.run_requests

    path = project.parent / "matches.csv"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:50]))
    assert "fully written" in tick()
    assert "fully written" in tick(500)
    path.write_text("".join(lines[:-1]))
    assert "fully written" in tick(500)
    assert [type(request) for request in tick(601)] == [dg.RunRequest]
    assert tick(601) == "The input files are unchanged."


def test_one_deployment_serves_several_projects_and_survives_a_broken_one(project, tmp_path):
    other = new_project(tmp_path / "other", "suppliers")
    configure(other, schedule={"cron": "0 3 * * 1", "timezone": "Europe/Berlin"})
    defs = definitions(project, other, tmp_path / "missing")
    dg.Definitions.validate_loadable(defs)
    schedule = defs.resolve_schedule_def("suppliers_schedule")
    assert (schedule.job_name, schedule.execution_timezone) == ("suppliers_train", "Europe/Berlin")
    assert defs.resolve_job_def("firms_train").name == "firms_train"
    configure(other, name="firms")
    with pytest.raises(InputError, match="both called firms"):
        definitions(project, other)


def test_the_champion_dedupes_the_production_table_and_keeps_its_cluster_ids(tmp_path):
    project, table, out = tmp_path / "people", tmp_path / "production.csv", tmp_path / "clusters.csv"
    people(150).one_table().to_csv(tmp_path / "training.csv", index=False)
    arriving = people(150, seed=1).one_table().drop(columns="entity")
    arriving[150:].to_csv(table, index=False)
    samewise("init", project, "--table", tmp_path / "training.csv", "--labels-col", "entity")
    configure(project, **QUICK, production={"table": "../production.csv", "out": "../clusters.csv"})
    assert "Predictions: 150 rows" in samewise("train", project)
    assert "unchanged" in due(project).skip_message
    before = read(out)
    before.to_csv(tmp_path / "before.csv", index=False)

    arriving.to_csv(table, index=False)
    assert due(project).asset_selection == [dg.AssetKey(["people", "predictions"])]
    run_job(open_project(project), RunOptions(), ["predictions"])
    after = read(out)
    assert len(after) == 300
    assert after["cluster_id"].nunique() < 220
    assert len(before.merge(after)) >= 148

    arguments = ["--table", table, "--previous", tmp_path / "before.csv", "--changes", tmp_path / "changes.csv"]
    assert "Merges:" in samewise("dedupe", project / "model", *arguments, "--out", tmp_path / "by_hand.csv")
    assert read(tmp_path / "by_hand.csv").equals(after)

    arriving.assign(**{arriving.columns[1]: None}).to_csv(table, index=False)
    with pytest.raises(InputError, match="is left as it was"):
        run_job(open_project(project), RunOptions(), ["predictions"])
    assert read(out).equals(after)
