"""Lists of ids as people save them: with or without a header, and with or without a column of row numbers."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.problems import InputError, some
from matching.records.inputs import Inputs
from matching.tables import Table, TableLike, read_table

PAIR_COLUMNS = ("unique_id_l", "unique_id_r", "is_match")
_UNNAMED = ("column_1", "Unnamed: 0")


def read_list(inputs: Inputs, data: TableLike, name: str, *, id_count: int = 2, from_people: bool = False) -> Table:
    """A list whose first `id_count` columns are ids: of the left table, and then of the right."""
    listed = read_table(data, name=name, from_people=from_people)
    listed = _with_first_row(inputs, _without_row_numbers(listed, id_count), id_count)
    if len(listed.columns) < id_count:
        wanted = "two columns" if id_count == 2 else "a column"
        raise InputError(f"{listed.name} needs {wanted} of ids, but has {some(listed.columns) or 'no columns'}.")
    return listed


def _without_row_numbers(listed: Table, id_count: int) -> Table:
    """pandas and R write their row labels first, under no name. They would pass for ids that are numbers."""
    others = [name for name in listed.columns[1:] if name != listed.find("is_match")]
    if len(others) < id_count or listed.columns[0] not in _UNNAMED:
        return listed
    numbers = pc.all(pc.utf8_is_digit(listed.cells.column(0))).as_py()
    return replace(listed, cells=listed.cells.remove_column(0)) if numbers else listed


def _with_first_row(inputs: Inputs, listed: Table, id_count: int) -> Table:
    """In a file with no header, the first record was read as the names of the columns."""
    names = listed.columns
    if listed.first_row < 2 or len(names) < id_count:
        return listed
    are_ids = [inputs.positions(-at, pa.array([names[at]]))[0] >= 0 for at in range(id_count)]
    if names[:id_count] == ["0", "1"][:id_count]:  # What pandas calls columns that have no names.
        if all(are_ids):
            raise InputError(
                f"The first row of {listed.name}, {','.join(names)}, could be its header or its first ids."
                f" Start the file with a header in words, such as {','.join(PAIR_COLUMNS[:id_count])}."
            )
    elif any(are_ids):
        first = [None if name == f"column_{at + 1}" else name for at, name in enumerate(names)]
        columns = [
            pa.chunked_array([pa.array([value], column.type), *column.chunks])
            for value, column in zip(first, listed.cells.columns, strict=True)
        ]
        titles = [*PAIR_COLUMNS, *(f"column_{at + 1}" for at in range(len(PAIR_COLUMNS), len(names)))][: len(names)]
        positions = None if listed.positions is None else np.append(0, listed.positions + 1)
        return Table(listed.name, pa.table(columns, names=titles), listed.first_row - 1, positions)
    return listed
