import json
import shlex

import pandas as pd
import pytest
from click.testing import CliRunner

import matching
from orchestration.cli import main

TABLES = "--left left.csv --right right.csv"
LABELLED = f"{TABLES} --matches matches.csv"


@pytest.fixture
def run(tmp_path, monkeypatch, weak_linker, fresh):
    monkeypatch.chdir(tmp_path)
    weak_linker.save("model")
    fresh.left.assign(note="=1+1").to_csv("left.csv", index=False)
    fresh.right.to_csv("right.csv", index=False)
    fresh.matches.to_csv("matches.csv", index=False)

    def invoke(command, *, fails=False):
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.stderr if fails else result.stdout

    return invoke


def test_evaluate_prints_the_figures_of_python(run, weak_linker, fresh):
    expected = weak_linker.evaluate(fresh.left, fresh.right, fresh.matches)
    assert json.loads(run(f"evaluate model {LABELLED} --json")) == expected.to_dict()
    assert f"{expected.f1:.4g}  (95% interval" in run(f"evaluate model {LABELLED} --curves c.csv --calibration p.csv")
    assert pd.read_csv("c.csv").recall.tolist() == pytest.approx(expected.curves().recall.tolist())
    assert list(pd.read_csv("p.csv")) == ["predicted", "observed", "pairs"]


def test_one_table_is_evaluated_with_b_cubed(run, weak_deduper, fresh):
    weak_deduper.save("deduper")
    fresh.one_table().to_csv("table.csv", index=False)
    assert 0.7 < json.loads(run("evaluate deduper --table table.csv --labels-col entity --json"))["b_cubed_f1"] < 1


def test_errors_are_written_so_that_no_record_becomes_a_formula(run, weak_linker, fresh):
    count = len(weak_linker.errors(fresh.left, fresh.right, fresh.matches, threshold=0.85))
    assert f"Errors: {count}." in run(f"errors model {LABELLED} --threshold 0.85 --out errors.csv")
    written = pd.read_csv("errors.csv")
    assert list(written)[:7] == [
        *("unique_id_l", "unique_id_r", "match_weight", "match_probability", "true_label", "error_type", "cause")
    ]
    assert written.note_l.tolist() == ["'=1+1"] * count
    assert "false_negative" in run(f"errors model {LABELLED} --threshold 0.85")


def test_explain_takes_a_pair_or_the_whole_model(run, fresh, tmp_path):
    pair = " ".join(fresh.matches.iloc[0])
    assert "match weight" in run(f"explain model {TABLES} --pair {pair} --out steps.csv --chart pair.html")
    assert '"type":"waterfall"' in (tmp_path / "pair.html").read_text()
    assert "Importance of fields" in run(f"explain model {LABELLED} --out fields.csv --dependence measures.csv")
    assert pd.read_csv("fields.csv").share.sum() == pytest.approx(1)
    assert len(pd.read_csv("measures.csv")) == 3 * 11


def test_a_diagnostic_from_refute_can_be_compared(run):
    assert "Truth of the claim" in run(f"refute model {LABELLED} --field city --measure discrete --out diagnostic")
    assert matching.load("diagnostic").matcher.diagnostic
    compared = json.loads(run(f"compare model diagnostic {LABELLED} --json --out differ.csv"))
    assert compared["lead"] == compared["first"]["f1"] - compared["second"]["f1"]
    assert compared["differences"] == len(pd.read_csv("differ.csv"))
    assert "same decisions" in run(f"compare model model {LABELLED}")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"evaluate model {TABLES}", "--matches"),
        (f"evaluate model {LABELLED} --curves x.csv --calibration x.csv", "two outputs"),
        (f"errors model {LABELLED} --out matches.csv", "would change the input"),
        (f"explain model {TABLES} --pair R001 L001", "left table's id comes first"),
        (f"explain model {TABLES} --chart chart.png", "ends in .html"),
        (f"refute model {LABELLED} --field city --out model", "never take a model's place"),
    ],
)
def test_a_mistake_is_explained(run, command, message):
    assert message in run(command, fails=True)
