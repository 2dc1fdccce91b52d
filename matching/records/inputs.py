"""The user's one or two tables with their ids: the edge at which ids become positions and back."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.compute.threads import in_threads
from matching.problems import InputError, some
from matching.records.float_tails import without_float_tails
from matching.records.pairs import Pairs
from matching.records.text import hash_strings, scramble
from matching.tables import Table, TableLike, read_table

USUAL_ID_NAMES = ("id", "unique_id", "record_id", "rec_id", "uid", "uuid", "pk", "key")
ROW_LABELS = "(index)"
IdColumns = str | tuple[str | None, ...] | None
_NAMED_ID = re.compile(r"(?i:(^|[\W_])(id|key|ref))$|[a-z](Id|ID|Key|Ref)$")
_CODE = r"^\S*\d\S*$"
# Emails, dates and amounts may all differ in a small table, but they are evidence and not ids.
_OBSERVED = r"@|^\d{4}-\d\d-\d\d|^\d\d?[-./]\d\d?[-./]\d{2,4}$|^\p{Sc}|^-?\d+[.,](\d\d+|[1-9])$"


@dataclass(frozen=True)
class Inputs:
    """One table (to de-duplicate) or two (to link). With no id column, a record's id is its row number from 0."""

    tables: tuple[Table, ...]
    id_columns: tuple[str | None, ...]

    @property
    def two_tables(self) -> bool:
        return len(self.tables) == 2

    @property
    def left_count(self) -> int:
        return len(self.tables[0])

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def ids(self, side: int) -> pa.ChunkedArray:
        """The ids of the left (0) or right (-1) table, exactly as written."""
        table, column = self.tables[side], self.id_columns[side]
        if column:
            return table.column(column)
        rows = np.arange(len(table)) if table.positions is None else table.positions
        return pa.chunked_array([rows]).cast(pa.string())

    def first_position(self, side: int) -> int:
        return self.left_count if side and self.two_tables else 0

    @cached_property
    def identity(self) -> np.ndarray:
        """A hash of each record's id, which breaks ties without regard to row order. Bad ids are refused here."""
        return np.concatenate(list(in_threads(self._identity, range(len(self.tables)))))

    def _identity(self, side: int) -> np.ndarray:
        table, ids, column = self.tables[side], self.ids(side), self.id_columns[side]
        blank = pc.or_kleene(ids.is_null(), pc.utf8_is_space(ids))
        if pc.any(blank).as_py():
            rows = table.describe_rows(np.flatnonzero(blank.to_numpy()))
            raise InputError(f"{table.name} has no {column!r} in {rows}. Give every record an id.")
        hashes = hash_strings(ids)
        ordered = np.sort(hashes)
        suspects = np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]]))
        if len(repeated := pc.unique(ids.take(suspects))) < len(suspects):
            raise InputError(
                f"{table.name} repeats the {column!r} {some(repeated.to_pylist())}, in {table.describe_rows(suspects)}."
                " Give every record an id of its own."
            )
        return scramble(hashes + np.uint64(side))  # type: ignore[return-value]

    def positions(self, side: int, ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """Each id's position, or -1 where the table lacks it.

        An id that is not there as written stands for the only one that differs from it by what programs add:
        spaces around it, a spreadsheet's apostrophe, or the `.0` of a float.
        """
        known = self.ids(side)
        rows = pc.index_in(ids.cast(known.type), known.combine_chunks()).fill_null(-1).to_numpy().copy()
        if len(unknown := np.flatnonzero(rows < 0)):
            rows[unknown] = _only_places(_unmarked(ids.take(unknown)), _unmarked(known))
        return np.where(rows < 0, -1, rows + self.first_position(side))

    def pair_ends(self, listed: Table) -> tuple[np.ndarray, np.ndarray]:
        """The positions named by the first two columns of a list from `read_list`."""
        return self.listed_positions(listed, 0), self.listed_positions(listed, -1)

    def listed_positions(self, listed: Table, side: int) -> np.ndarray:
        """The left records (0) in a list's first column, or the right (-1) in its second. Unknown ids are refused."""
        ids = listed.cells.column(-side)
        positions = self.positions(side, ids)
        if not len(unknown := np.flatnonzero(positions < 0)):
            return positions
        advice, strangers = "Correct or remove those rows.", ids.take(unknown).fill_null("")
        if self.two_tables and (self.positions(-1 - side, ids) >= 0).all():
            advice = "Put the left table's ids first."
        elif self.id_columns[side] is None:
            advice = "It has no id column, so its ids are its row numbers, from 0. Name its id column if it has one."
        elif pc.all(pc.is_in(ids.take(unknown), pc.utf8_ltrim(self.ids(side), "0").combine_chunks())).as_py():
            advice = "They have lost their leading zeros. Save the list again, with the ids as text."
        raise InputError(
            f"{listed.name} names {some(strangers.to_pylist())} in {listed.describe_rows(unknown)}, but"
            f" {self.tables[side].name} has no such id. {advice}"
        )

    def pair_ids(self, pairs: Pairs) -> dict[str, pa.ChunkedArray]:
        right_rows = pairs.right - self.first_position(-1)
        return {"unique_id_l": self.ids(0).take(pairs.left), "unique_id_r": self.ids(-1).take(right_rows)}

    def take(self, positions: np.ndarray) -> "Inputs":
        """Some records, with those of the left table first."""
        sides = [positions[positions < self.left_count], positions[positions >= self.left_count] - self.left_count]
        return Inputs(tuple(table.take(rows) for table, rows in zip(self.tables, sides, strict=False)), self.id_columns)

    def in_id_order(self) -> "Inputs":
        """Training works on this order, so that a model does not depend on how the rows were sorted."""
        return self.take(np.argsort(self.identity))


def _unmarked(ids: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    return without_float_tails(pc.utf8_ltrim(pc.utf8_trim_whitespace(ids.cast(pa.large_string())), "'"))


def _only_places(wanted: pa.ChunkedArray, among: pa.ChunkedArray) -> np.ndarray:
    """Where each wanted value stands, or -1 unless it stands in exactly one place."""
    alike = np.flatnonzero(pc.is_in(among, wanted).to_numpy())
    first, last = (
        np.append(rows, -1)[pc.index_in(wanted, among.take(rows)).fill_null(-1).to_numpy()]
        for rows in (alike, alike[::-1])
    )
    return np.where(first == last, first, -1)


def read_inputs(
    left: TableLike,
    right: TableLike | None = None,
    *,
    ids: IdColumns = None,
    usual: tuple[str | None, ...] = (),
    ignore: str | None = None,
) -> Inputs:
    """Read one or two tables.

    An id column is the one named in `ids`, else the `usual` one (that of training), else it is looked for.
    The column `ignore`, which holds labels, is never taken for it. A DataFrame with no id column uses its index.
    """
    given = [(left, "the table")] if right is None else [(left, "the left table"), (right, "the right table")]
    named = tuple(ids) if isinstance(ids, tuple | list) else (ids,)

    def read(side: int) -> tuple[Table, str | None]:
        data, title = given[side]
        table = read_table(data, name=title)
        if name := named[-side]:
            table.column(name)
            return table, table.find(name)
        found = _as_in_training(table, usual[-side], ignore) if usual else find_id_column(table, ignore)
        if found is None and (labelled := _with_row_labels(data)) is not None:
            return read_table(labelled, name=title), ROW_LABELS
        return table, found

    tables, id_columns = zip(*in_threads(read, range(len(given))), strict=True)
    return Inputs(tables, id_columns)


def find_id_column(table: Table, ignore: str | None = None) -> str | None:
    """A column with a usual name, else a unique one named like an id, else a unique first column of codes."""
    ignored = ignore and table.find(ignore)
    for name in USUAL_ID_NAMES:
        if (found := table.find(name)) and found != ignored:
            return found
    columns = [name for name in table.columns if name != ignored]
    id_like = [name for name in columns if name.lower().endswith(("id", "key", "ref"))]
    for name in [*id_like, *columns[:1]]:
        values = table.column(name)
        if values.null_count or not (name in id_like or pc.all(pc.match_substring_regex(values, _CODE)).as_py()):
            continue
        observed = pc.sum(pc.match_substring_regex(values, _OBSERVED), min_count=0).as_py() > len(values) / 2
        if (_NAMED_ID.search(name) or not observed) and pc.count_distinct(values).as_py() == len(values):
            return name
    return None


def _as_in_training(table: Table, trained: str | None, ignore: str | None) -> str | None:
    # A model trained without ids may compare any column, so only a plain name is taken for an id.
    had_ids = trained not in (None, ROW_LABELS)
    known = next(filter(None, map(table.find, filter(None, (trained, *USUAL_ID_NAMES)))), None)
    return known or (find_id_column(table, ignore) if had_ids else None)


def _with_row_labels(data: Any) -> Any:
    """A DataFrame that was filtered, sorted or indexed, with its index as a column: its user knows rows by that."""
    if "pandas" not in sys.modules or not isinstance(data, sys.modules["pandas"].DataFrame):
        return None
    index = data.index
    usable = index.nlevels == 1 and index.is_unique and not index.hasnans
    return data.rename_axis(ROW_LABELS) if usable and not np.array_equal(index, np.arange(len(data))) else None
