"""`samewise ui` with the real daemon, the real web servers and Chromium."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.loopback import answers, free_port, wait_for
from tests.orchestration.projects import configure, copy_of, edit, metrics, records

pytestmark = pytest.mark.xdist_group("ui")
PATIENCE = 120_000


@pytest.fixture(scope="module")
def served(trained, tmp_path_factory):
    project, ports = copy_of(trained, tmp_path_factory.mktemp("ui") / "copy"), (free_port(), free_port())
    configure(project, schedule={"cron": "* * * * *", "timezone": "Asia/Kolkata"})
    command = [Path(sys.executable).with_name("samewise"), "ui", project, "--port", ports[0], "--mlflow-port", ports[1]]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("Ctrl-C" in line for line in process.stdout)
            with dg.DagsterInstance.from_config(str(project / "store" / "dagster")) as instance:
                dagster, mlflow = (f"http://127.0.0.1:{port}" for port in ports)
                yield SimpleNamespace(project=project, instance=instance, dagster=dagster, mlflow=mlflow)
        finally:
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0
    assert not any(map(answers, ports))


def ticks(instance):
    states = [state for state in instance.all_instigator_state() if state.instigator_name == "firms_schedule"]
    return [tick for state in states for tick in instance.get_ticks(state.instigator_origin_id, state.selector_id)]


def finished_runs(instance):
    return instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]))


@pytest.mark.parametrize("headers", [{"Host": "elsewhere.test"}, {"Origin": "http://elsewhere.test"}])
def test_dagster_does_not_answer_the_pages_of_other_sites(served, headers):
    with urlopen(f"{served.dagster}/server_info") as answer:
        assert answer.status == 200
    with pytest.raises(HTTPError, match="403"):
        urlopen(Request(f"{served.dagster}/server_info", headers=headers))


def test_a_run_launched_in_the_browser_shows_its_trials_and_model_in_mlflow(served, tmp_path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.set_default_timeout(PATIENCE)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(f"{served.dagster}/locations/samewise/jobs/firms_train")
        page.get_by_text("candidates").first.wait_for(state="attached")
        page.screenshot(path=tmp_path / "job.png")
        page.get_by_role("button", name="Materialize all").click(modifiers=["Shift"])
        expect(page.get_by_text("trials").first).to_be_visible(timeout=PATIENCE)
        page.screenshot(path=tmp_path / "launchpad.png")
        page.get_by_role("dialog").get_by_role("button", name="Materialize").click()
        run = wait_for(lambda: finished_runs(served.instance)[:-1])[0]
        assert run.is_success
        assert metrics(served.project)["run_ids"]["Dagster"] == run.run_id
        page.goto(f"{served.dagster}/runs/{run.run_id}")
        link = page.locator(f"a[href^='{served.mlflow}']").last
        link.wait_for(state="attached")
        page.screenshot(path=tmp_path / "run.png")
        page.goto(link.get_attribute("href"))
        for text in ("trial 1", "test_f1", "v2"):
            page.get_by_text(text).first.wait_for()
        page.screenshot(path=tmp_path / "mlflow.png")
        browser.close()


def test_the_daemon_skips_unchanged_inputs_and_retrains_when_labels_change(served):
    wait_for(lambda: [tick for tick in ticks(served.instance) if "unchanged" in (tick.skip_reason or "")])
    assert not any(tick.run_ids for tick in ticks(served.instance))
    before = records(served.project)[0].fingerprints

    edit(served.project.parent / "matches.csv", lambda matches: matches[1:])
    (run,) = wait_for(lambda: [run for run in finished_runs(served.instance) if "dagster/schedule_name" in run.tags])
    after = records(served.project)[0]
    assert run.is_success
    assert after.dagster_run == run.run_id
    assert [name for name in before if after.fingerprints[name] != before[name]] == ["matches"]
