import csv
import errno
import signal
import subprocess
import sys

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.problems import InputError
from matching.tables import atomic, read_table
from matching.tables.atomic import atomic_file, atomic_folder
from matching.tables.formulas import with_guards, without_guards
from matching.tables.writing import check_output, write_table

AWKWARD = ["007", "12345678901234567890", "1E5", "3-4", "MAR1", "=1+1", "@a", "'=b", "NA", ".", 'a,"b"\nc', "Zoë\x01"]


@pytest.mark.parametrize("for_people", [False, True])
@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet", "OUT.XLSX"])
def test_ids_come_back_exactly(tmp_path, name, for_people):
    write_table(pd.DataFrame({"id": AWKWARD, "weight": -1.5}), tmp_path / name, for_people=for_people)
    table = read_table(tmp_path / name, from_people=for_people)
    assert table.cells.to_pydict() == {"id": AWKWARD, "weight": ["-1.5"] * len(AWKWARD)}
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_plain_results_are_plain_csv(tmp_path):
    write_table(pd.DataFrame({"id": ["007", None], "weight": [-1.5, None]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,weight\n007,-1.5\n,\n"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_an_empty_result_keeps_its_columns(tmp_path, name):
    write_table(pd.DataFrame({"a": [], "b": pd.Series(dtype=object)}), tmp_path / name, for_people=True)
    assert read_table(tmp_path / name).cells.to_pydict() == {"a": [], "b": []}


def test_a_csv_for_people_holds_no_formula_and_nothing_that_excel_would_convert(tmp_path):
    risky, safe = ["=1+1", " +x", "-x", "@x", "\tx", "007", "1E5", "3-4", "MAR1", "TRUE"], ["Jo", "'t Hart", "42", "L7"]
    write_table(pa.table({"=name": risky + safe}), tmp_path / "out.csv", for_people=True)
    with (tmp_path / "out.csv").open() as file:
        assert [row[0] for row in csv.reader(file)] == [f"'{text}" for text in ["=name", *risky]] + safe


def test_a_workbook_holds_text_cells_that_survive_being_filled_in(tmp_path):
    path = tmp_path / "review.xlsx"
    write_table(pd.DataFrame({"id": ["=1+1", "007"], "is_match": None}), path, for_people=True)
    book = openpyxl.load_workbook(path)
    assert {(cell.data_type, cell.number_format) for cell in book.active["A"]} == {("s", "@")}
    book.active["B3"] = 1
    book.save(path)
    assert read_table(path, from_people=True).cells.to_pydict() == {"id": ["=1+1", "007"], "is_match": [None, "1"]}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("'=-01e. \ta", max_size=5)))
def test_taking_guards_off_undoes_putting_them_on(values):
    table = pa.table({"id": pa.array(values, pa.string())})
    assert without_guards(with_guards(table)).equals(table)


def test_an_input_is_never_written_over_under_any_of_its_names(tmp_path):
    source = tmp_path / "left.csv"
    source.write_text("id\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name, given_input in (("left.csv", source), ("soft.csv", source), ("hard.csv", source), ("new.csv", tmp_path)):
        with pytest.raises(InputError, match="would change the input"):
            write_table(pa.table({"a": [1]}), tmp_path / name, inputs=[given_input])
    assert source.read_text() == "id\n1\n"


@pytest.mark.parametrize(("name", "message"), [("nowhere/out.csv", "does not exist"), ("out.pdf", "ends in one of")])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, [])


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(InputError, match="No space left"), atomic_file(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_private_file_stays_private_and_a_second_writer_spares_the_first(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(mode=0o600)
    with atomic_file(path) as first:
        first.write_text("first")
        with atomic_file(path) as second:
            second.write_text("second")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("first", 0o600)


def write_folder(path, name):
    with atomic_folder(path) as draft:
        (draft / name).touch()


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_folder_is_replaced_whole(tmp_path, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(atomic, "_exchange", lambda *paths: False)
    write_folder(tmp_path / "model", "old")
    write_folder(tmp_path / "model", "new")
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "model", tmp_path / "model/new"]


KILLED_WRITER = """
import os, sys
from matching.tables.atomic import atomic_folder
def die_at(event, arguments):
    if event == sys.argv[2]:
        os.kill(os.getpid(), 9)
with atomic_folder(sys.argv[1]) as draft:
    (draft / "new").touch()
    sys.addaudithook(die_at)
"""


@pytest.mark.parametrize(("moment", "survivor"), [("os.chmod", "old"), ("shutil.rmtree", "new")])
def test_a_killed_writer_leaves_a_whole_folder_and_the_next_one_clears_up(tmp_path, moment, survivor):
    model = tmp_path / "model"
    write_folder(model, "old")
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, model, moment]).returncode == -signal.SIGKILL
    assert list(model.iterdir()) == [model / survivor]
    write_folder(model, "next")
    assert sorted(tmp_path.rglob("*")) == [model, model / "next"]
