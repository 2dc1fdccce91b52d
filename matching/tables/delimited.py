"""CSV and TSV. Arrow reads the values; a file with uneven rows is first evened out, record by record."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from matching.problems import InputError
from matching.tables.decoding import open_text, open_utf8, wrong_encoding
from matching.tables.dialect import HEAD_LENGTH, NEVER_VALUES, Layout, find_layout, may_be_unquoted
from matching.tables.header import filled_width
from matching.tables.limits import MAX_LINE_LENGTH, check_column_count, value_too_long
from matching.tables.table import Table
from matching.tables.tidying import tidy_table

_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)\s*")


class _StrayQuote(InputError):
    pass


def read_delimited(path: Path, encoding: str, separator: str | None) -> Table:
    layout = _read_layout(path, encoding, separator)
    try:
        cells = _read_records(path, encoding, layout)
    except _StrayQuote:
        if not may_be_unquoted(layout.dialect.separator, layout.text_above):
            raise
        cells = _read_records(path, encoding, replace(layout, dialect=replace(layout.dialect, quote=None)))
    return tidy_table(path.name, layout.header, cells.columns, first_row=layout.rows_above + 1)


def _read_layout(path: Path, encoding: str, separator: str | None) -> Layout:
    with open_text(path, encoding) as text:
        head = text.read(HEAD_LENGTH) + next(_lines(text, path), "")
    if "\0" in head[:4]:
        raise wrong_encoding(path, encoding)
    try:
        layout = find_layout(head, separator)
    except csv.Error:
        raise value_too_long(f"The first row of {path.name}") from None
    if layout is None:
        raise InputError(f"{path.name} is empty. A table needs at least a row of column names.")
    check_column_count(filled_width(layout.header), path.name)
    return layout


def _lines(text: io.TextIOWrapper, path: Path) -> Iterator[str]:
    while line := text.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(
                f"{path.name} has a line of more than {MAX_LINE_LENGTH:,} characters, which is the limit. "
                "Put each record on a line of its own, and drop columns that hold whole documents."
            )
        yield line


def _read_records(path: Path, encoding: str, layout: Layout) -> pa.Table:
    cells = None if layout.dialect.padded else _read_if_even(path, encoding, layout)
    if cells is None:
        return _parse(pa.BufferReader(_evened_out(path, encoding, layout)), layout, block_size=4 * MAX_LINE_LENGTH)
    return cells


def _read_if_even(path: Path, encoding: str, layout: Layout) -> pa.Table | None:
    """The records, unless some row is not as wide as the header or may have been swallowed by a stray quote."""
    with open_utf8(path, encoding) as stream:
        mark = len(codecs.BOM_UTF8)
        has_mark = stream.read(mark) == codecs.BOM_UTF8
    with open_utf8(path, encoding) as stream:
        stream.read(has_mark * mark + len(layout.text_above.encode()))
        try:
            cells = _parse(stream, layout, block_size=1 << 22)
        except pa.ArrowInvalid:
            return None
    return None if any(_holds_a_row(column, layout) for column in cells.columns) else cells


def _parse(stream: pa.NativeFile, layout: Layout, *, block_size: int) -> pa.Table:
    names = [str(position) for position in range(len(layout.header))]
    dialect = layout.dialect
    return pyarrow.csv.read_csv(
        stream,
        pyarrow.csv.ReadOptions(column_names=names, block_size=block_size),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            escape_char=dialect.escape or False,
            newlines_in_values=True,
            ignore_empty_lines=False,  # They count in the numbers of the rows.
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[*NEVER_VALUES, *layout.null_words, *(["N"] if dialect.escape else [])],  # \N, unescaped.
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def _holds_a_row(column: pa.ChunkedArray, layout: Layout) -> bool:
    for chunk in column.chunks:
        data = chunk.buffers()[2]
        raw = data.to_pybytes() if data else b""
        if b"\n" in raw or b"\r" in raw:
            broken = chunk.filter(pc.match_substring_regex(chunk, r"[\r\n]"))
            if pc.max(pc.count_substring(broken, layout.dialect.separator)).as_py() >= len(layout.header) - 1:
                return True
    return False


def _evened_out(path: Path, encoding: str, layout: Layout) -> pa.Buffer:
    """The records with short rows filled up and empty extra cells cut off. A row that cannot be is refused."""
    dialect, width = layout.dialect, len(layout.header)
    even, row = pa.BufferOutputStream(), layout.rows_above
    with open_text(path, encoding) as text:
        text.read(len(layout.text_above))
        try:
            for values, written in dialect.records(_lines(text, path), strict=not dialect.padded):
                row += 1
                if filled_width(values) > width:
                    raise InputError(
                        f"Row {row} of {path.name} has {filled_width(values)} values, but the header has {width}. "
                        f"Put quotes around values that hold {dialect.separator!r}, or set the source's `separator`."
                    )
                even.write(f"{_even_record(values, written, layout)}\n".encode())
        except csv.Error as error:
            if "field limit" in str(error):
                raise value_too_long(f"Row {row + 1} of {path.name}") from None
            raise _StrayQuote(
                f"Row {row + 1} of {path.name} has a quote that is not closed where its value ends. "
                'Close it, and write a quote inside a quoted value twice, as in "27"" screen".'
            ) from None
    even.write(b"\n")  # Arrow refuses a stream with no rows at all.
    return even.getvalue()


def _even_record(values: list[str], written: str, layout: Layout) -> str:
    separator, width = layout.dialect.separator, len(layout.header)
    if not values or _ROW_COUNT.fullmatch(written):  # A SQL console's last line is no record.
        return ""
    if layout.dialect.padded:
        plain = (*NEVER_VALUES, *layout.null_words)
        written = separator.join(value if value in plain else '"' + value.replace('"', '""') + '"' for value in values)
    written = written.rstrip("\r\n")
    if len(values) > width:
        return written.rsplit(separator, len(values) - width)[0]
    return written + separator * (width - len(values))
