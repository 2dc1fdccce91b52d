import datetime as dt
import subprocess
import sys
import uuid
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.problems import InputError
from matching.tables import read_table

TYPED_COLUMNS = [
    (pd.Series([48213.0, np.nan, 0.1, 1e21, 1e-7, -0.0]), ["48213", None, "0.1", "1" + "0" * 21, "0.0000001", "0"]),
    (pd.Series([0.1, 2], dtype="float32"), ["0.1", "2"]),
    (pd.Series([2**62 + 1, None], dtype="Int64"), ["4611686018427387905", None]),
    (pd.Series([True, None], dtype="boolean"), ["true", None]),
    (pd.Series(["b", None, "NA"], dtype="category"), ["b", None, "NA"]),
    (pd.Series([7.0, None], dtype="category"), ["7", None]),
    (pd.Series(["1601-05-03", "2020-01-02 10:30", None], dtype="M8[s]"), ["1601-05-03", "2020-01-02 10:30:00", None]),
    (pd.Series(pd.to_datetime(["2020-01-02"])).dt.tz_localize("Asia/Tokyo"), ["2020-01-02"]),
    (pd.Series([pd.Period("2020-03"), None]), ["2020-03", None]),
    (pd.Series([0.0, 2.5], dtype="Sparse[float]"), ["0", "2.5"]),
    (pd.Series([10**25, 2.0, "007", " ", pd.NA, pd.NaT]), ["1" + "0" * 25, "2", "007", None, None, None]),
    (pd.Series([Decimal("12.50"), dt.date(1601, 5, 3), b"x", ["a", 1]]), ["12.5", "1601-05-03", "x", "a, 1"]),
    (pd.Series([uuid.UUID(int=1)]), ["00000000-0000-0000-0000-000000000001"]),
    (pd.Series([Decimal("100.00")], dtype=pd.ArrowDtype(pa.decimal128(5, 2))), ["100"]),
    (pd.Series([None, None]), [None, None]),
]


@pytest.mark.parametrize(("values", "expected"), TYPED_COLUMNS)
def test_typed_values_get_their_one_spelling(values, expected):
    assert read_table(pd.DataFrame({"id": "a", "value": values})).column("value").to_pylist() == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_a_float_reads_back_exactly_and_is_spelled_alike_in_any_column(floats):
    table = read_table(pd.DataFrame({"typed": floats, "loose": pd.Series(floats, dtype=object)}))
    assert table.column("typed").to_pylist() == table.column("loose").to_pylist()
    assert [float(text) for text in table.column("typed").to_pylist()] == floats


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.Index([5, 5]), {}),
        (pd.Index(["01", "02"], name="id"), {"id": ["01", "02"]}),
        (pd.RangeIndex(1, 3, name="id"), {"id": ["1", "2"]}),
        (pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["id", None]), {"id": ["a", "b"]}),
    ],
)
def test_only_a_named_index_becomes_a_column_in_memory_and_through_parquet(tmp_path, index, expected):
    frame = pd.DataFrame({"name": ["Jo", "Al"]}, index=index)
    frame.to_parquet(tmp_path / "people.parquet")
    for source in (frame, tmp_path / "people.parquet"):
        assert read_table(source).cells.to_pydict() == {**expected, "name": ["Jo", "Al"]}


def test_partitions_of_a_parquet_folder_keep_their_leading_zeros(tmp_path):
    pd.DataFrame({"id": [1, 2], "zip": ["01234", None]}).to_parquet(tmp_path, partition_cols=["zip"])
    (tmp_path / "_SUCCESS").touch()
    assert read_table(tmp_path).cells.to_pydict() == {"id": ["1", "2"], "zip": ["01234", None]}


@pytest.mark.parametrize("wrap", ["{}\n\n{}\n", "[\n{},\n{}\n]"])
def test_json_records_keep_long_numbers_and_may_differ_in_their_keys(read, wrap):
    records = (
        '{"id": 12345678901234567890123, "code": 48213.0}',
        '{"id": "007", "home": {"city": "Köln"}, "code": null}',
    )
    assert read(wrap.format(*records), "people.jsonl").cells.to_pydict() == {
        "id": ["12345678901234567890123", "007"],
        "code": ["48213", None],
        "home.city": [None, "Köln"],
    }


def test_json_rows_are_numbered_by_their_lines(read):
    assert read('{"id": 1}\n\n{"id": 2}\n', "people.jsonl").describe_rows([1]) == "row 3"


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["B4"].number_format = "00000"
    book.save(path)
    return path


def test_a_workbook_reads_as_its_cells_show(tmp_path):
    rows = [
        ["Members"],
        [],
        [None, "id", "born", "paid"],
        [None, 7, dt.date(1935, 8, 3), 0.1 + 0.2],
        [None, "NA", "#N/A"],
    ]
    table = read_table(save_workbook(tmp_path / "people.xlsx", notes=[["Read me"]], members=rows))
    assert table.cells.to_pydict() == {"id": ["00007", "NA"], "born": ["1935-08-03", None], "paid": ["0.3", None]}
    assert table.describe_rows([1]) == "row 5"


def test_a_workbook_of_several_tables_needs_its_sheet_named(read, tmp_path):
    book = save_workbook(tmp_path / "book.xlsx", old=[["id", "a"], [1, 2]], new=[["id", "b"], [3, 4]]).read_bytes()
    with pytest.raises(InputError, match=r"'old', 'new'.*`sheet`"):
        read(book, "book.xlsx")
    with pytest.raises(InputError, match="Did you mean 'new'"):
        read(book, "book.xlsx", sheet="news")
    assert read(book, "book.xlsx", sheet="New").cells.to_pylist() == [{"id": "3", "b": "4"}]


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.xlsx", "not an xlsx"), ("a.parquet", "not a Parquet"), ("a.jsonl", "Line 2 of a.jsonl"), ("a.xls", "Save it")],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(read, name, message):
    with pytest.raises(InputError, match=message):
        read('{"id": 1}\n{"id"\n', name)


def test_a_missing_file_is_refused_with_the_nearest_name(tmp_path):
    (tmp_path / "people.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean 'people\.csv'"):
        read_table(tmp_path / "peple.csv")


def test_a_column_is_found_however_it_is_spelled_and_an_exact_name_wins():
    table = read_table(pa.table({" Pre\u0301nom  Usuel": ["a"], "ID": ["b"], "id": ["c"]}), name="the left table")
    assert table.column("prénom_usuel").to_pylist() == ["a"]
    assert (table.find("id"), table.find("ID"), table.find("Id")) == ("id", "ID", None)
    with pytest.raises(InputError, match=r"the left table has no column 'idd'\. Did you mean 'id'"):
        table.column("idd")


def test_the_fingerprint_ignores_order_but_no_change_of_content():
    def fingerprint(**columns):
        return read_table(pa.table(columns)).fingerprint()

    assert fingerprint(a=["x", "yz"], b=["1", None]) == fingerprint(b=[None, 1], a=["yz", "x"])
    changed = [
        fingerprint(a=["x", "yz"], b=["1", None]),
        fingerprint(a=["x", "yz"], b=[None, "1"]),
        fingerprint(a=["x", "y"], b=["1", "z"]),
        fingerprint(a=["x", "yz"], c=["1", None]),
        fingerprint(a=["x", "yz", "yz"], b=["1", None, None]),
        fingerprint(a=[], b=[]),
    ]
    assert len(set(changed)) == len(changed)


def test_another_process_imports_little_and_finds_the_same_fingerprint(read, tmp_path):
    fingerprint = read("id,name\n1,Jo\n").fingerprint()
    script = (
        "import sys, matching.tables; print(*{'pandas', 'sqlalchemy', 'openpyxl'} & set(sys.modules), end='');"
        "print(matching.tables.read_table(sys.argv[1]).fingerprint())"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "people.csv"], text=True).strip()
        == fingerprint
    )
