"""Results as CSV, Parquet or xlsx."""

import codecs
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from matching.problems import InputError
from matching.tables.atomic import atomic_file, check_folder_of
from matching.tables.dialect import NEVER_VALUES, NULL_WORDS
from matching.tables.formulas import with_guards
from matching.tables.rendering import BATCH_ROWS, is_text, render_column
from matching.tables.typed import column_to_arrow

if TYPE_CHECKING:
    import pandas as pd

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_SHEET_ROWS, _CELL_LENGTH = 1_048_575, 32_767
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_output(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuses a path that `write_table` would refuse, so that it can be done before long work."""
    path = Path(path).expanduser()
    target = path.resolve()
    for given in inputs:
        source = Path(given).expanduser().resolve()
        if target.is_relative_to(source) or (target.exists() and source.exists() and target.samefile(source)):
            raise InputError(f"Writing {path} would change the input {given}. Choose another name for the output.")
    if target.is_dir() or not path.name.lower().endswith(_SUFFIXES):
        raise InputError(f"Cannot write a table to {path}. Name a file that ends in one of {', '.join(_SUFFIXES)}.")
    check_folder_of(target)


def write_table(
    frame: "pd.DataFrame | pa.Table", path: str | Path, *, inputs: Iterable[str | Path] = (), for_people: bool = False
) -> None:
    """Writes the columns, in the format of the suffix, whole or not at all.

    Text in a workbook is always text. With `for_people`, text in a CSV file is guarded so that a spreadsheet neither
    runs nor changes it, and `read_table(..., from_people=True)` takes the guards off.
    """
    check_output(path, inputs)
    if not isinstance(frame, pa.Table):
        frame = pa.table([column_to_arrow(values) for _, values in frame.items()], names=list(map(str, frame.columns)))
    name = Path(path).name.lower()
    if not name.endswith(".parquet"):
        frame = _numbers_and_text(frame)
    if for_people:
        frame = with_guards(frame, has_text_cells=name.endswith((".parquet", ".xlsx")))
    with atomic_file(path) as draft:
        if name.endswith(".parquet"):
            from pyarrow import parquet

            parquet.write_table(frame, draft)
        elif name.endswith(".xlsx"):
            _write_workbook(frame, draft)
        else:
            _write_delimited(frame, draft, name, for_people=for_people)


def _numbers_and_text(table: pa.Table) -> pa.Table:
    columns = [
        column if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) else render_column(column)
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names)


def _write_delimited(table: pa.Table, path: Path, name: str, *, for_people: bool) -> None:
    text = [pa.array(table.column_names, pa.string()), *(column for column in table.columns if is_text(column.type))]
    quoting = "needed" if any(map(_needs_quotes, text)) else "none"  # Arrow's "needed" quotes all text.
    options = pyarrow.csv.WriteOptions(
        delimiter="\t" if name.removesuffix(".gz").endswith(".tsv") else ",",
        quoting_style=quoting,
        quoting_header=quoting,
        batch_size=BATCH_ROWS,
    )
    with pa.output_stream(path, compression="gzip" if name.endswith(".gz") else None) as stream:
        if for_people and not all(pc.all(pc.string_is_ascii(column), min_count=0).as_py() for column in text):
            stream.write(codecs.BOM_UTF8)  # Without it Excel garbles accents.
        pyarrow.csv.write_csv(table, stream, options)


def _needs_quotes(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether any value holds a separator of any spreadsheet, or would be read back as null."""
    null_words = "|".join(re.escape(word) for word in (*NEVER_VALUES, *NULL_WORDS) if word)
    return bool(pc.any(pc.match_substring_regex(text, rf'[",;|\t\r\n]|^({null_words})$')).as_py())


def _write_workbook(table: pa.Table, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    lengths = [pc.max(pc.utf8_length(column)).as_py() or 0 for column in table.columns if is_text(column.type)]
    if len(table) > _SHEET_ROWS or max(lengths, default=0) > _CELL_LENGTH:
        raise InputError(
            f"{path.name} cannot hold this table: a sheet takes {_SHEET_ROWS:,} records, and a cell "
            f"{_CELL_LENGTH:,} characters. Write a .csv or .parquet file instead."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell_of(value: Any) -> Any:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if not isinstance(value, str) and abs(value) < 1e15:  # Excel keeps 15 digits.
            return value
        cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    sheet.append([cell_of(title) for title in table.column_names])
    for batch in table.to_batches(BATCH_ROWS):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            sheet.append([cell_of(value) for value in row])
    book.save(path)
