"""Excel workbooks, read as their cells show."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl

from matching.problems import InputError, did_you_mean, some
from matching.tables.header import SAMPLE_ROWS, filled_width, find_header
from matching.tables.limits import check_column_count
from matching.tables.rendering import render_rows, render_value
from matching.tables.table import Table
from matching.tables.tidying import tidy_table

_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


def read_workbook(path: Path, sheet_name: str | None) -> Table:
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.filterwarnings("ignore", module="openpyxl")  # They concern styles, which are not read.
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                return _read_sheet(_choose_sheet(book.worksheets, sheet_name, path.name), path.name)
    except (BadZipFile, KeyError, ParseError):
        raise InputError(
            f"{path.name} is damaged, has a password or is not an xlsx workbook. Save it again as xlsx or CSV."
        ) from None


def _choose_sheet(sheets: list[Any], wanted: str | None, name: str) -> Any:
    if wanted is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == wanted.strip().casefold():
                return sheet
        raise InputError(f"{name} has no sheet {wanted!r}. {did_you_mean(wanted, (sheet.title for sheet in sheets))}")
    if len(sheets) == 1:
        return sheets[0]
    widths = {sheet: filled_width(_find_header(sheet)[1]) for sheet in sheets if sheet.sheet_state == "visible"}
    tables = [sheet.title for sheet, width in widths.items() if width > 1]
    if len(tables) > 1:
        raise InputError(
            f"{name} has tables on the sheets {some(tables)}. Set the source's `sheet`, or save that sheet alone."
        )
    return max(widths, key=widths.__getitem__, default=sheets[0])


def _find_header(sheet: Any) -> tuple[int, list[str]]:
    rows = list(islice(_rows(sheet), SAMPLE_ROWS))
    position = find_header(rows)
    return (0, []) if position is None else (position, rows[position])


def _read_sheet(sheet: Any, name: str) -> Table:
    position, header = _find_header(sheet)
    if not header:
        raise InputError(f"Sheet {sheet.title!r} of {name} is empty. A table needs at least a row of column names.")
    check_column_count(len(header), name)
    columns = render_rows(islice(_rows(sheet), position + 1, None), len(header))
    return tidy_table(name, header, columns, first_row=position + 2)


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
    for cells in sheet.iter_rows():
        row = [_shown(cell) for cell in cells]
        yield row[: filled_width(row)]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, float) and not value.is_integer():
        value = float(f"{value:.15g}")  # Excel shows 15 digits, which hides the dust of its sums.
    text = render_value(value) or ""
    if text.isdigit() and set(cell.number_format) == {"0"}:  # A code that is shown with its leading zeros.
        return text.zfill(len(cell.number_format))
    return text
