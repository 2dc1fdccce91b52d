import numpy as np
import pandas as pd
import pytest

from data_checks.drift import check_drift, check_scores
from data_checks.findings import failures
from data_checks.sources import check_agreement, check_label_ids, check_tables, check_values
from data_checks.splits import check_splits
from matching.labels.reading import read_truth
from matching.labels.splits import TEST, TRAIN, Splits, SplitSettings, make_splits
from matching.records.inputs import Inputs
from matching.schema.similarity_map import SimilarityMap
from matching.tables import read_table
from matching.upkeep.profile import DriftSettings, ScoreProfile, profile_table

pytestmark = pytest.mark.xdist_group("project")
NAMES = SimilarityMap({"name": ["levenshtein"]})


@pytest.fixture
def csv(tmp_path):
    def table(name, text):
        (tmp_path / name).write_text(text)
        return read_table(tmp_path / name)

    return table


def warnings(findings):
    return [finding.result.detail for finding in findings if finding.result.outcome == "warning"]


def numbered(count):
    table = read_table(pd.DataFrame({"id": [f"r{at}" for at in range(count)], "name": "x"}))
    return Inputs((table, table), ("id", "id"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ID,Name\n1,a\n2,\n", []),
        ("id,name\n", ["t.csv has no records. Check the export or the query that makes it."]),
        ("id,name\n1,a\n,b\n", ["t.csv has no 'id' in row 3. Give every record an id."]),
        ("id,name\n1,a\n01,b\n1,c\n", ["t.csv repeats its 'id' in rows 2, 4. Give every record an id of its own."]),
        ("id,nme\n1,a\n", ["samewise.yaml compares 'name', which t.csv lacks. Did you mean 'nme'?"]),
        ("ids,name\n1,a\n", ["samewise.yaml takes its ids from 'id', which t.csv lacks. Did you mean 'ids'?"]),
        (
            "id,name\n1,\n2, \n",
            ["'name' is empty in every row of t.csv. Mend the export, or take it out of the similarity map."],
        ),
    ],
)
def test_a_bad_table_is_refused_with_its_rows_and_the_way_out(csv, text, expected):
    assert failures(check_tables(Inputs((csv("t.csv", text),), ("id",)), NAMES)) == expected


def test_many_bad_rows_are_counted(csv):
    (failure,) = failures(check_tables(Inputs((csv("t.csv", "id,name\n" + ",a\n" * 300),), ("id",)), NAMES))
    assert "rows 2, 3, 4, 5, 6 and 295 more" in failure


def test_a_misspelt_private_column_is_refused():
    assert "Did you mean 'name'?" in failures(check_tables(numbered(2), NAMES, ["nam"]))[0]


def test_unreadable_numbers_are_counted_and_not_quoted(csv):
    inputs = Inputs((csv("t.csv", "id,price\n1,3\n2,ask\n3,\n4,5\n"),), ("id",))
    assert warnings(check_values(inputs, SimilarityMap({"price": ["euclidean"]}))) == [
        "'price' of t.csv has values that are not numbers (1), in row 3. They are compared as text."
    ]


def test_labels_that_name_unknown_ids_are_refused_by_row(csv):
    listed = csv("m.csv", "a,b\nr0,r1\nr1,r9\n")
    assert failures(check_label_ids(numbered(2), listed)) == [
        "m.csv names ids in row 3 that the table lacks. Correct or remove those rows."
    ]
    assert not failures(check_label_ids(numbered(2), listed, binding=False))


@pytest.mark.parametrize(("contradicted", "stops"), [(2, False), (3, True)])
def test_contradictions_stop_a_run_only_past_two_percent(csv, contradicted, stops):
    rows = [f"r{at},r{at},1" for at in [*range(100), 50]] + [f"r{at},r{at},0" for at in range(contradicted)]
    inputs, listed = numbered(100), csv("l.csv", "\n".join(["a,b,is_match", *rows]))
    findings = check_agreement(inputs, read_truth(inputs, labels=listed), listed)
    assert bool(failures(findings)) == stops
    assert "l.csv repeats pairs (1). Each counts once." in warnings(findings)
    assert stops or "in rows 2, 3, 103, 104. They are left out." in warnings(findings)[-1]


def split_failures(count, change=lambda of_record: None, trained=False):
    inputs = numbered(count)
    truth = read_truth(inputs, matches=pd.DataFrame({"a": inputs.ids(0).to_pylist(), "b": inputs.ids(0).to_pylist()}))
    of_record = make_splits(inputs, truth, SplitSettings()).of_record
    change(of_record)
    return failures(check_splits(inputs, truth, Splits(of_record), SplitSettings(), np.full(2 * count, trained)))


def test_leaky_incomplete_or_tiny_splits_are_refused():
    assert split_failures(50) == []
    assert "than their matches" in split_failures(50, lambda splits: splits.put([0, 50], [TRAIN, TEST]))[0]
    assert "are in no split" in split_failures(50, lambda splits: splits.put([0, 50], -1))[0]
    assert split_failures(50, trained=True)[0].startswith("20 records, such as")
    assert "and needs 10. Label more matches" in split_failures(10)[0]


@pytest.mark.parametrize(
    ("change", "failed", "warned"),
    [
        (lambda table: pd.concat([table, table[:30]]), "", ""),
        (lambda table: table[:60], "number of rows of t is 60, and was 100", ""),
        (lambda table: table[:90], "", "number of rows of t is 90, and was 100"),
        (lambda table: table.assign(name=None), "filled values in 'name' of t is 0%, and was 100%", ""),
        (lambda table: table.assign(name=table["name"][:80]), "", "filled values in 'name' of t is 80%"),
        (lambda table: table.assign(name="An"), "", "mean length of 'name' of t is 2.0, and was 4.0"),
        (lambda table: table.assign(year="soon"), "numbers and dates in 'year' of t is 0%", ""),
    ],
)
def test_a_broken_export_stops_a_run_and_a_mild_shift_is_reported(change, failed, warned):
    table = pd.DataFrame({"name": ["Anna"] * 100, "year": "1990"})
    now, then = (profile_table(read_table(each), ["name", "year"]) for each in (change(table), table))
    findings = check_drift("t", now, then, DriftSettings())
    for expected, found in ((failed, failures(findings)), (warned, warnings(findings))):
        assert [expected in detail for detail in found] == ([True] if expected else [])


def test_a_shift_in_the_champions_scores_is_reported():
    now, then = ScoreProfile(matched=0.3, doubtful=0.05), ScoreProfile(matched=0.7, doubtful=0.02)
    (warning,) = warnings(check_scores(now, then, DriftSettings()))
    assert "matches is 30%, and was 70%" in warning
