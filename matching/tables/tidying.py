"""The last step of every reader: name the columns, drop what is empty and hold the rest to the limits."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.problems import InputError, some
from matching.tables.limits import MAX_VALUE_LENGTH, check_column_count, value_too_long
from matching.tables.table import Table


def tidy_table(name: str, header: Sequence[str], columns: Sequence[pa.ChunkedArray], *, first_row: int) -> Table:
    """A table from columns of text. A column without a name is dropped if empty, and otherwise named by position."""
    kept: list[tuple[str, pa.ChunkedArray]] = []
    for position, column in enumerate(columns):
        title = header[position].strip() if position < len(header) else ""
        column = _blank_to_null(column)
        if title or column.null_count < len(column):
            kept.append((title or f"column_{position + 1}", column))
    check_column_count(len(kept), name)
    if repeated := [title for title, count in Counter(title for title, _ in kept).items() if count > 1]:
        advice = "Give each column its own name, and add a header if the first row is a record."
        raise InputError(f"{name} has more than one column named {some(repeated)}. {advice}")
    table = _without_empty_rows(Table(name, pa.table(dict(kept)), first_row))
    _refuse_long_values(table)
    return table


def _blank_to_null(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([_chunk_without_blanks(chunk) for chunk in column.chunks if len(chunk)], column.type)


def _chunk_without_blanks(chunk: pa.Array) -> pa.Array:
    blank = pc.or_(pc.utf8_is_space(chunk), pc.equal(chunk, pa.scalar("", chunk.type)))
    return pc.if_else(blank, None, chunk) if blank.true_count else chunk


def _without_empty_rows(table: Table) -> Table:
    if any(column.null_count == 0 for column in table.cells.columns):
        return table
    filled = np.zeros(len(table), dtype=bool)
    for column in table.cells.columns:
        filled |= column.is_valid().to_numpy()
    rows = np.flatnonzero(filled)
    if filled[: len(rows)].all():  # Empty rows only at the end, the usual case, need no copy.
        return Table(table.name, table.cells.slice(0, len(rows)), table.first_row)
    return Table(table.name, table.cells.filter(filled), table.first_row, rows)


def _refuse_long_values(table: Table) -> None:
    for title, column in zip(table.columns, table.cells.columns, strict=True):
        # Lengths in bytes are free, and never less than lengths in characters.
        if column.nbytes > MAX_VALUE_LENGTH and (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_VALUE_LENGTH:
            rows = np.flatnonzero(pc.utf8_length(column).fill_null(0).to_numpy() > MAX_VALUE_LENGTH)
            if len(rows):
                raise value_too_long(f"Column {title!r} of {table.name}, at {table.describe_rows(rows)},")
