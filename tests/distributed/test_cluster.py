import os
import signal
import socket

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal

import matching
from matching import InputError
from matching.compute.spreading import spread
from matching.examples import people, products
from matching.fitting import study
from matching.model import sharded
from matching.model.deciding import score_to_decide
from matching.model.scoring import score_tables
from matching.selection.search import run_search
from orchestration.cli import main
from tests.distributed.conftest import QUICK
from tests.orchestration.projects import configure, metrics, new_project, samewise


@pytest.fixture(scope="module")
def unseen():
    return people(500, seed=2)


@pytest.mark.parametrize("threshold", [None, 1e-9])
def test_links_equal_the_local_ones(cluster, linker, unseen, threshold, monkeypatch):
    assert any(linker.matcher.blocking.screen.gaps)
    monkeypatch.setattr("matching.blocking.shards.PAIRS_IN_A_FILE", 3000)
    expected = linker.link(unseen.left, unseen.right, threshold=threshold)
    with matching.on_cluster(cluster.scheduler_address):
        assert_frame_equal(linker.link(unseen.left, unseen.right, threshold=threshold), expected, check_exact=True)


def test_clusters_scores_and_empty_results_equal_the_local_ones(cluster, deduper):
    example = products(400, seed=2)
    records = example.one_table()

    def results():
        return deduper.dedupe(records), deduper.score(records, None, example.matches), deduper.dedupe(records[:0])

    with matching.on_cluster(cluster.scheduler_address):
        found = results()
    for frame, expected in zip(found, results(), strict=True):
        assert_frame_equal(frame, expected, check_exact=True)


def test_hopeless_pairs_are_never_gathered_and_nothing_is_left_behind(cluster, linker, unseen, tmp_path):
    inputs = linker.read(unseen.left, unseen.right)
    every = score_tables(linker.matcher, inputs)
    with matching.on_cluster(cluster.scheduler_address, folder=tmp_path):
        gathered = score_to_decide(linker.matcher, inputs, linker.threshold)
        assert {path.suffix for path in tmp_path.rglob("*.*")} == {".npy"}
    assert len(gathered.candidates) < len(every.candidates) / 2
    assert np.array_equal(gathered.log_odds, every.log_odds_of(gathered.candidates))
    assert list(tmp_path.iterdir()) == []


def test_the_trials_equal_the_local_ones(cluster):
    example, measures = products(150), {"title": ["jaro_winkler", "rival_word_cosine"]}
    settings = {"search": {"trials": 5}, "network": {"epochs": 2, "ensemble": 1}, "splits": {"folds": 2}}
    own = study(example.left, example.right, example.matches, similarity_map=measures, **settings)
    with matching.on_cluster(cluster.scheduler_address):
        found = run_search(own.develop(), own.settings)
    assert found.model_dump() == run_search(own.develop(), own.settings).model_dump()


def test_a_command_takes_a_scheduler(cluster, linker, unseen, tmp_path):
    linker.save(tmp_path / "model")
    for side in ("left", "right"):
        getattr(unseen, side).to_csv(tmp_path / f"{side}.csv", index=False)
    command = ["link", f"{tmp_path}/model", *(f"--{side}={tmp_path}/{side}.csv" for side in ("left", "right"))]
    tasks_before = cluster.scheduler.n_tasks
    result = CliRunner().invoke(
        main, [*command, f"--out={tmp_path}/links.parquet", "--scheduler", cluster.scheduler_address]
    )
    assert result.exit_code == 0, result.output
    assert cluster.scheduler.n_tasks > tasks_before
    assert_frame_equal(pd.read_parquet(tmp_path / "links.parquet"), linker.link(unseen.left, unseen.right))


def test_a_project_that_names_a_cluster_trains_on_it(cluster, tmp_path):
    project, tasks_before = new_project(tmp_path), cluster.scheduler.n_tasks
    configure(project, cluster={"scheduler": cluster.scheduler_address, "shared_folder": "../shared"})
    assert f"{project}/../shared does not exist" in samewise("train", project, fails=True)
    (tmp_path / "shared").mkdir()
    samewise("train", project)
    assert cluster.scheduler.n_tasks > tasks_before
    assert metrics(project)["test"]["f1"] > 0.8


def test_a_shortlist_keeps_the_same_pairs_as_on_one_machine(cluster, monkeypatch):
    known, unseen = products(800, seed=1), products(400, seed=2)
    model = matching.fit(known.left, known.right, known.matches, **QUICK)
    monkeypatch.setattr("matching.blocking.plan.SPARE_UP_TO_RECORDS", 0)
    assert model.matcher.blocking.shortlist_for(800)
    expected = model.link(unseen.left, unseen.right, threshold=1e-9)
    with matching.on_cluster(cluster.scheduler_address):
        assert_frame_equal(model.link(unseen.left, unseen.right, threshold=1e-9), expected, check_exact=True)


def test_links_survive_a_worker_that_is_killed_while_it_scores(cluster, linker, unseen, tmp_path, monkeypatch):
    def spread_with_a_death(work, shared, items):
        def dying(shared, item):
            result = work(shared, item)
            if item == items[1] and work.__name__ == "_score" and not (tmp_path / "killed").exists():
                (tmp_path / "killed").write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return spread(dying, shared, items)

    monkeypatch.setattr(sharded, "spread", spread_with_a_death)
    workers = {nanny.pid for nanny in cluster.workers.values()}
    with matching.on_cluster(cluster.scheduler_address):
        found = linker.link(unseen.left, unseen.right)
    assert int((tmp_path / "killed").read_text()) in workers
    assert_frame_equal(found, linker.link(unseen.left, unseen.right), check_exact=True)


def test_a_cluster_that_cannot_work_is_refused_with_the_cause(idle_scheduler, tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address, folder, message in [
            (f"tcp://127.0.0.1:{silent.getsockname()[1]}", None, "No Dask scheduler answers"),
            (idle_scheduler, None, "has no workers"),
            (idle_scheduler, tmp_path / "absent", "does not exist"),
        ]:
            with pytest.raises(InputError, match=message), matching.on_cluster(address, folder=folder, timeout=1):
                pass
