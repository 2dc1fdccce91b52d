import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import recall_score

import matching
from matching import fitting
from orchestration.project.demo import demo_project


def test_a_split_deals_every_record_once_and_keeps_entities_whole(fresh, id_pairs):
    parts = matching.split(fresh.left, fresh.right, fresh.matches, test=0.25, validation=0.25)
    assert sorted(pd.concat([part.right for part in parts]).id) == sorted(fresh.right.id)
    assert id_pairs(pd.concat([part.matches for part in parts])) == id_pairs(fresh.matches)
    assert [len(part.matches) for part in parts] == [42, 21, 21]
    for part in parts:
        assert part.matches.unique_id_l.isin(part.left.id).all() and part.matches.unique_id_r.isin(part.right.id).all()


def test_a_part_holds_its_truth_in_the_form_given(case):
    part = matching.split(**case.given)[0]
    truth = {"labels": part.labels, "checked": part.checked, "labels_col": case.given.get("labels_col")}
    evaluation, ids = case.model.evaluate(part.left, part.right, part.matches, **truth), [*part.left.id]
    ids += [] if part.right is None else [*part.right.id]
    known = case.known[case.known.one.isin(ids) & case.known.other.isin(ids)]
    assert evaluation.true_positives + evaluation.false_negatives == known.is_match.sum()
    assert evaluation.true_negatives + evaluation.false_positives == (~known.is_match).sum()


def test_parts_of_a_table_without_ids_keep_its_row_numbers(fresh):
    table = fresh.one_table().drop(columns="id")
    test = matching.split(table, labels_col="entity")[1].left
    assert table.email[test.unique_id.astype(int)].fillna("").tolist() == test.email.fillna("").tolist()


def test_cross_validation_scores_and_predicts_the_same_folds(taught, weak, id_pairs):
    tables = taught.left, taught.right, taught.matches
    scores, predicted = (run(*tables, folds=2, **weak) for run in (matching.cross_validate, matching.cross_val_predict))
    assert len(id_pairs(predicted)) == len(predicted)
    assert id_pairs(predicted[predicted.true_label == 1]) == id_pairs(taught.matches)
    recalls = [recall_score(own.true_label.astype(int), own.is_match) for _, own in predicted.groupby("fold")]
    assert scores.test_recall.tolist() == pytest.approx(recalls)
    assert (scores[["train_f1", "test_f1"]] > 0.7).all(axis=None)


def test_no_fold_trains_on_a_label_that_it_predicts(taught, weak, monkeypatch):
    learned, real = [], fitting.develop

    def watching(inputs, candidates, seed):
        learned.append(set(inputs.pair_ids(candidates.truth.matches)["unique_id_l"].to_pylist()))
        return real(inputs, candidates, seed)

    monkeypatch.setattr(fitting, "develop", watching)
    predicted = matching.cross_val_predict(taught.one_table(), labels_col="entity", folds=2, **weak)
    true = predicted[predicted.true_label == 1]
    assert [set(own.unique_id_l) for _, own in true.groupby("fold")] == learned[::-1]


@pytest.mark.parametrize("option", [{"test": 0}, {"test": 0.6, "validation": 0.4}, {"seed": -1}], ids=str)
def test_impossible_shares_are_refused(fresh, option):
    with pytest.raises(matching.InputError, match="Cannot split"):
        matching.split(fresh.left, fresh.right, fresh.matches, **option)


def test_the_page_of_the_docs_runs_on_the_demo_data(tmp_path, monkeypatch, capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S)
    demo_project(tmp_path / "demo")
    monkeypatch.chdir(tmp_path / "demo")
    exec(code, names := {})
    assert len(code.splitlines()) <= 26
    assert names["evaluation"].f1 > 0.9
    assert names["links"].equals(names["model"].link(names["left"], names["right"]))
    assert "match weight" in capsys.readouterr().out
