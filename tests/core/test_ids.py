import pandas as pd
import pytest

from matching import InputError
from matching.labels.reading import read_truth
from matching.records.inputs import read_inputs


@pytest.fixture
def saved(tmp_path):
    def save(text, name="list.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.fixture
def numbered():
    """Two tables whose ids are 0 to 4, so that almost any mistake would name a real record."""
    return read_inputs(*(pd.DataFrame({"id": range(5), "name": list(names)}) for names in ("abcde", "vwxyz")))


def named(inputs, pairs):
    return list(zip(*(ids.to_pylist() for ids in inputs.pair_ids(pairs).values()), strict=True))


def test_ids_are_kept_as_written(saved):
    ids = ["007", "7", "12345678901234567890", "12345678901234567891", "1.0", "1", "null"]
    inputs = read_inputs(saved("id,name\n" + "".join(f"{one},x\n" for one in ids)))
    assert inputs.ids(0).to_pylist() == ids
    truth = read_truth(inputs, matches=saved("a,b\n007,1\n7,1.0\n", "matches.csv"))
    assert named(inputs, truth.matches) == [("007", "1"), ("7", "1.0")]


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,name\na,x\nb,y\na,z\n", "repeats the 'id' 'a', in rows 2, 4"), ("id,name\na,x\n,y\n", "no 'id' in row 3")],
)
def test_a_repeated_or_missing_id_is_refused_with_its_rows(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_inputs(saved(text)).in_id_order()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"name": ["a", "b"], "Record ID": ["1", "2"]}, "Record ID"),
        ({"name": ["a", "b"], "shop_id": ["1", "1"], "customerId": ["1", "2"]}, "customerId"),
        ({"no": ["C1", "C2"], "name": ["a", "b"]}, "no"),
        ({"name": ["a", "b"], "paid": ["12.50", "3.75"]}, None),
        ({"email": ["a1@x.test", "b2@x.test"], "name": ["a", "b"]}, None),
        ({"born": ["1990-01-02", "1991-03-04"], "name": ["a", "b"]}, None),
    ],
)
def test_the_id_column_is_found_and_evidence_is_not_taken_for_it(columns, expected):
    assert read_inputs(pd.DataFrame(columns)).id_columns == (expected,)


def test_row_numbers_stand_in_for_ids_and_count_empty_rows():
    inputs = read_inputs(pd.DataFrame({"name": ["a", None, "c", "d"]})).in_id_order()
    by_id = dict(zip(inputs.ids(0).to_pylist(), inputs.tables[0].column("name").to_pylist(), strict=True))
    assert by_id == {"0": "a", "2": "c", "3": "d"}


@pytest.mark.parametrize(
    ("index", "ids"), [([2, 0, 1], ["2", "0", "1"]), (["x", "y", "z"], ["x", "y", "z"]), ([0, 1, 0], ["0", "1", "2"])]
)
def test_a_frame_without_ids_is_known_by_its_index_if_that_is_unique(index, ids):
    assert read_inputs(pd.DataFrame({"name": list("abc")}, index=index)).ids(0).to_pylist() == ids


@pytest.mark.parametrize(
    "text",
    [
        "left,right\n1,2\n3,4\n",
        "1,2\n3,4\n",
        "1.0,2.0\n3.0,4.0\n",
        "left,right\n1.0, 2\n'3,4.0\n",
        ",left,right\n0,1,2\n1,3,4\n",
        '"","left","right"\n"1",1,2\n"2",3,4\n',
    ],
)
def test_a_list_of_matches_reads_the_same_however_it_was_saved(numbered, saved, text):
    assert named(numbered, read_truth(numbered, matches=saved(text)).matches) == [("1", "2"), ("3", "4")]


def test_labels_and_checked_records_keep_their_first_row_without_a_header(numbered, saved):
    assert named(numbered, read_truth(numbered, labels=saved("2,3,1\n4,4,0\n")).matches) == [("2", "3")]
    truth = read_truth(numbered, matches=saved("2,3\n"), checked=saved("2\n4\n", "checked.csv"))
    assert truth.covered.nonzero()[0].tolist() == [2, 4]


def test_the_default_column_names_of_a_frame_are_not_a_pair(numbered):
    assert named(numbered, read_truth(numbered, matches=pd.DataFrame([(3, 4)])).matches) == [("3", "4")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1\n3,4\n", "could be its header or its first ids"),
        ("2,2\n3,4\n", "add a header"),
        ("1,9\n3,4\n", "names '9' in row 1, but the right table has no such id"),
        ("a,b\n1,2\n8,3\n,3\n", "names '8', '' in rows 3, 4, but the left table has no such id"),
        ("a\n1\n", "needs two columns of ids"),
    ],
)
def test_a_doubtful_list_is_refused_with_the_cause(numbered, saved, text, message):
    with pytest.raises(InputError, match=message):
        read_truth(numbered, matches=saved(text))


def test_swapped_columns_and_lost_zeros_are_recognised(table):
    inputs = read_inputs(table("00", name=list("abc")), table("R", name=list("xyz")))
    with pytest.raises(InputError, match="left table's ids first"):
        read_truth(inputs, matches=pd.DataFrame([("R1", "001")]))
    with pytest.raises(InputError, match="lost their leading zeros"):
        read_truth(inputs, matches=pd.DataFrame([(1, "R1")]))


def test_an_id_that_could_be_either_of_two_is_unknown():
    inputs = read_inputs(pd.DataFrame({"id": ["1.0", "'1", "2"], "name": list("abc")}))
    with pytest.raises(InputError, match="names '1' in row 0"):
        read_truth(inputs, matches=pd.DataFrame([("1", "2")]))
