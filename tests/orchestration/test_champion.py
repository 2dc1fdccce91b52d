import shutil

import numpy as np
import pandas as pd
import pytest

import matching
from orchestration.pipeline.launching import run_job
from orchestration.pipeline.session import RunOptions
from orchestration.pipeline.values import load_value
from orchestration.project.folder import open_project
from tests.orchestration.projects import (
    champion_id,
    change_the_model,
    configure,
    edit,
    live_id,
    metrics,
    mlflow_of,
    read,
    records,
    samewise,
)

pytestmark = pytest.mark.xdist_group("project")


def test_a_model_learned_from_scrambled_labels_never_goes_live(project):
    champion = live_id(project)
    edit(project.parent / "matches.csv", lambda matches: matches.assign(right_id=np.roll(matches["right_id"], 1)))
    # Scrambled labels join entities across the splits, and would leave next to no test set.
    for name in ("splits.parquet", "splits.json"):
        (project / "store" / name).unlink()
    assert "Version 2 was turned down. Its test F1 of" in samewise("train", project)
    assert not metrics(project)["promoted"]
    assert "add --force" in samewise("promote", project, fails=True)
    assert live_id(project) == champion_id(project) == champion


def test_scrambled_answers_on_labelled_pairs_never_go_live_whatever_the_floor(trained, project):
    matches = read(project.parent / "matches.csv")
    pairs = pd.concat([matches, matches.assign(right_id=np.roll(matches["right_id"], 1))[::2]])
    pairs.assign(is_match=np.random.default_rng(0).integers(2, size=len(pairs))).to_csv(project / "l.csv", index=False)
    configure(project, truth={"labels": "l.csv"}, promotion={"min_f1": 0})
    assert "no better than chance" in samewise("train", project)
    assert live_id(project) == live_id(trained)


def test_approval_promotion_and_rollback_move_the_alias_and_the_folder_together(project):
    first = live_id(project)
    change_the_model(project, promotion={"approval": True})
    assert "Version 2 awaits" in samewise("train", project)
    second, promotion = metrics(project)["model"]["id"], metrics(project)["promotion"]
    assert (promotion["comparison"]["champion"], promotion["test_uses"]) == (first, 2)
    assert live_id(project) == champion_id(project) == first != second

    samewise("promote", project)
    assert live_id(project) == champion_id(project) == second
    assert [line[:3] for line in samewise("models", project).splitlines()[1:]] == ["* 2", "  1"]

    samewise("rollback", project)
    assert live_id(project) == champion_id(project) == first
    assert "no earlier champion" in samewise("rollback", project, fails=True)

    mlflow_of(project)[0].set_registered_model_alias("firms", "champion", "2")
    samewise("models", project)
    assert live_id(project) == second


def test_a_damaged_model_folder_is_restored_from_the_registry(trained, project):
    (project / "model" / "weights.safetensors").write_bytes(b"")
    samewise("models", project)
    assert matching.load(project / "model").id == live_id(trained)


def test_a_champion_that_is_lost_in_both_places_does_not_block_the_project(project):
    for weights in project.rglob("weights.safetensors"):
        weights.write_bytes(b"")
    assert "Version 1, the registry's champion, cannot be used" in samewise("models", project)


def test_a_moved_project_keeps_its_history_and_pruning_keeps_its_models(project, tmp_path):
    first = live_id(project)
    samewise("models", project)
    moved = shutil.move(project.parent, tmp_path / "new home é") / project.name
    change_the_model(moved, keep_runs=1)
    samewise("train", moved)
    assert not project.parent.exists()
    assert [record.status for record in records(moved)] == ["finished", "finished"]
    assert [path.name for path in (moved / "store" / "runs").iterdir() if path.is_dir()] == ["000002"]
    samewise("promote", moved, 2, "--force")
    samewise("rollback", moved)
    assert live_id(moved) == first


def test_reviewed_pairs_are_trained_on_and_stay_out_of_the_test(project):
    sheet = project / "review.csv"
    samewise("review", project, "--count", 12, "--out", sheet)
    asked = read(sheet)
    splits = pd.read_parquet(project / "store" / "splits.parquet")
    assert len(asked) == 12
    assert not {*asked["unique_id_l"], *asked["unique_id_r"]} & set(splits.query("split == 'test'")["id"])

    true = set(read(project.parent / "matches.csv").itertuples(index=False, name=None))
    said = ["yes" if pair in true else "no" for pair in zip(asked["unique_id_l"], asked["unique_id_r"], strict=True)]
    asked.assign(is_match=[*said[:10], "", "?"]).iloc[::-1, ::-1].to_csv(sheet, index=False)
    assert "not taken back" in samewise("review", project, "--out", sheet, fails=True)
    assert "Took 10 answers" in samewise("review", project, "--take", sheet)
    assert "Took 10 answers" in samewise("review", project, "--take", sheet)
    samewise("review", project, "--count", 12, "--out", sheet)
    assert read(sheet)[["unique_id_l", "unique_id_r"]].merge(read(project / "reviewed.csv")).empty

    made = run_job(open_project(project), RunOptions(), ["sources", "splits", "candidates"])
    assert made["sources"]["reviewed"] == 10
    assert len(load_value(project / "store" / "runs" / "000002" / "candidates").truth.reviewed) == 10
    assert pd.read_parquet(project / "store" / "splits.parquet").equals(splits)
