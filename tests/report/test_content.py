import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from matching import SimilarityMap
from matching.evaluation.examination import Examination
from matching.model.storage import model_id
from matching.records.inputs import read_inputs
from matching.records.prepared import prepare
from matching.report import wording
from matching.report.records import Display, marked
from matching.report.run import CheckResult, Comparison, Promotion, ReportSettings
from matching.report.slices import quality_by_slice
from matching.report.writing import FILES, write_stopped_report


def test_the_files_hold_the_holdouts_figures_and_name_the_model(report, linking):
    metrics, holdout = json.loads(report.files["metrics.json"]), linking.holdout
    assert metrics == report.metrics
    assert (metrics["model"]["id"], metrics["promoted"]) == (model_id(linking.fitted.matcher), True)
    assert (metrics["test"]["f1"], metrics["test"]["f1_low"]) == (holdout.metrics.f1, holdout.intervals["f1"].low)
    figures = pd.read_csv(report.folder / "figures.csv", index_col="split")
    assert figures.recall["test"] == pytest.approx(holdout.metrics.recall)
    assert figures.false_positives[["train", "validation"]].sum() == linking.fitted.out_of_fold.false_positives
    assert f"| F1 | {100 * holdout.metrics.f1:.1f}% |" in report.files["summary.md"]


def test_the_page_has_every_part_and_is_small_enough_to_mail(report):
    for words in (
        *("Boosted trees", "1 of 1 passed", "Trials, ranked", "Would more labels help?", "Lost to blocking"),
        *("Quality by slice", "match weight", "probably wrong", "samewise train people", "abc123", "f00d", "Hushword"),
    ):
        assert words in report.words
    assert (report.folder / "report.html").stat().st_size < 6_000_000


def test_slices_count_the_pairs_with_a_missing_field(linking, example, markup):
    scored = linking.holdout.scored
    slices = quality_by_slice(Examination.of(linking.inputs, scored, linking.truth, 0.5), ["last_name", markup])
    lacking = pd.concat([table.id[table.city.isna()] for table in (example.left, example.right)])
    by_name = {one.name: one.matches for one in slices}
    assert by_name[f"{markup} is missing"] == example.matches.isin(set(lacking)).any(axis=1).sum()
    assert 0 < by_name["last_name is common (3 or more entities share it)"] < len(example.matches)


@pytest.mark.parametrize("run", ["linking", "clustering"])
def test_private_columns_and_ids_appear_in_no_file(request, run, written, example):
    run = request.getfixturevalue(run)
    secrets = {*example.left.last_name.dropna(), *example.left.id, *example.right.id, "Hushword"}
    secrets -= {*example.left.first_name, *example.right.first_name}

    def leaked(report):
        texts = [report.words, json.dumps(report.embedded), *(report.files[name] for name in FILES[1:])]
        return secrets & set(re.findall(r"\w+", " ".join(texts)))

    masked = written(replace(run, private_columns=("Last Name", "ID")))
    assert len(leaked(written(run))) > 5
    assert leaked(masked) == set()
    assert "‹private›" in masked.words


def test_one_table_shows_its_clusters(written, clustering):
    words = written(clustering).words
    assert all(part in words for part in ("The largest clusters", "The most doubtful clusters", "B-cubed"))


def test_labelled_pairs_with_a_planted_wrong_label(run_of, written, example):
    true = example.matches.assign(is_match=1)
    false = true.assign(right_id=np.roll(true.right_id, 1), is_match=0)
    true.loc[:5, "is_match"] = 0
    similarity_map = {name: ["levenshtein"] for name in ("last_name", "street", "email", "birth_date")}
    run = run_of(example.left, example.right, labels=pd.concat([true, false]), similarity_map=similarity_map)
    words = written(run).words
    assert "Only labelled pairs count" in words
    suspects = re.findall(r"Not labelled a match, but the networks are sure of it Match probability \S+ (\w+)", words)
    assert suspects and set(suspects) <= set(true.left_id[:6])


def test_a_model_with_no_errors_on_checked_records(run_of, written, example):
    twins = pd.DataFrame({"left": example.left.id, "right": example.left.id})
    similarity_map = {name: ["levenshtein"] for name in ("last_name", "street", "birth_date")}
    run = run_of(example.left, example.left, twins[:200], checked=twins[:200], similarity_map=similarity_map, epochs=8)
    report = written(run)
    assert report.metrics["test"]["true_positives"] == 80
    for words in ("Ready to go live", "No wrong link among 80 tested", "It made no mistake on the test split"):
        assert words in report.words


def test_a_poor_model_is_advised_against(run_of, written, example):
    report = written(run_of(example.left, example.right, example.matches, similarity_map={"city": ["discrete"]}))
    assert report.metrics["test"]["f1"] < 0.7
    assert "Do not rely on this model" in report.words and "Do not rely on this model" in report.files["summary.md"]


def test_a_model_that_lost_to_the_champion_with_a_warning_and_a_refutation(written, linking):
    comparison = Comparison(champion="version 3", champion_f1=0.95, challenger_f1=0.9, lead_low=-0.08, lead_high=-0.02)
    report = written(
        replace(
            linking,
            promotion=Promotion(outcome="turned_down", reason="It is worse.", comparison=comparison),
            checks=(CheckResult(stage="drift", name="Stable", outcome="warning", detail="[a](b) <i> drifted."),),
            report=ReportSettings(refute=("last_name",)),
        )
    )
    assert report.metrics["promoted"] is False
    for words in ("Keep the current champion", "Champion (version 3) 95.0 −8.0 to −2.0", "[a](b) <i> drifted."):
        assert words in report.words
    assert re.search(r"Claim Axioms .*'last_name'", report.words)
    assert r"\[a\](b) \<i\> drifted." in report.files["summary.md"]


def test_a_run_with_no_test_split_says_so(written, linking):
    nobody = np.zeros(len(linking.inputs), bool)
    report = written(replace(linking, holdout=replace(linking.holdout, held_out=nobody)))
    assert report.metrics["test"]["f1"] is None
    assert "Test this model before it goes live" in report.words and "It made no mistake" not in report.words


def test_a_stopped_run_replaces_every_file_with_a_short_one(tmp_path, linking):
    for name in FILES:
        (tmp_path / name).write_text("earlier run")
    failed = CheckResult(stage="sources", name="Ids are unique", outcome="failed", detail="<b> repeats in rows 2, 7.")
    metrics = write_stopped_report([failed], linking.provenance, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (metrics["status"], metrics["test"]) == ("stopped", None)
    assert "A failed check stopped this run" in page and "&lt;b&gt; repeats in rows 2, 7." in page
    assert len(page) < 20_000
    assert not any("earlier run" in path.read_text(encoding="utf-8") for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "other", "expected"),
    [
        ("Acme Tools Ltd", "LTD acme", "Acme [Tools] Ltd"),
        ("Jonathan Smith", "Jonathon Smith", "Jonath[a]n Smith"),
        ("12 High St, Ely", "Ely", "[12 High St], Ely"),
        ("Alone", "", "Alone"),
    ],
)
def test_differences_are_marked(text, other, expected):
    assert "".join(f"[{piece}]" if differs else piece for piece, differs in marked(text, other)) == expected


def test_one_date_in_two_spellings_is_no_difference():
    inputs = read_inputs(*(pd.DataFrame({"id": ["1"], "born": [day]}) for day in ("1990-10-28", "28 Oct 1990")))
    similarity_map = SimilarityMap({"born": ["day_closeness"]})
    display = Display(inputs, prepare(inputs, similarity_map), similarity_map.fields, ())
    assert display.side_by_side(similarity_map.fields[0], 0, 1) == ([("1990-10-28", False)], [("28 Oct 1990", False)])


def test_figures_never_round_to_perfect():
    assert (wording.percent(0.99999), wording.percent(1), wording.percent(None)) == ("99.9%", "100.0%", "undefined")
    rates = [wording.in_a_thousand(wrong, 5000, "slip", "slips") for wrong in (1, 16)]
    assert rates == ["Fewer than 1 slip in 1,000", "About 3 slips in 1,000"]
