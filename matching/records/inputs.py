"""The user's one or two tables with their ids: the edge at which ids become positions and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.compute.threads import in_threads
from matching.problems import InputError, some
from matching.records.pairs import Pairs
from matching.records.text import hash_strings, scramble
from matching.tables import Table, TableLike, read_table

USUAL_ID_NAMES = ("id", "unique_id", "record_id", "rec_id", "uid", "uuid", "pk", "key")
IdColumns = str | tuple[str | None, ...] | None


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
        return table.column(column) if column else pa.chunked_array([np.arange(len(table))]).cast(pa.string())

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
        """Each id's position, or -1 where the table lacks it."""
        known = self.ids(side)
        rows = pc.index_in(ids.cast(known.type), known.combine_chunks()).fill_null(-1).to_numpy()
        return np.where(rows < 0, -1, rows + self.first_position(side))

    def pair_ends(self, listed: Table) -> tuple[np.ndarray, np.ndarray]:
        """The positions named by a file of pairs, whose first two columns are ids. Unknown ids are refused."""
        if len(listed.columns) < 2:
            raise InputError(f"{listed.name} needs two columns of ids, but has only {some(listed.columns)}.")
        ends = []
        for side in (0, -1):
            ids = listed.column(listed.columns[-side])
            ends.append(self.positions(side, ids))
            if len(unknown := np.flatnonzero(ends[-1] < 0)):
                swapped = self.two_tables and (self.positions(-1 - side, ids) >= 0).all()
                raise InputError(
                    f"{listed.name} names {some(ids.take(unknown).fill_null('').to_pylist())} in"
                    f" {listed.describe_rows(unknown)}, but {self.tables[side].name} has no such id. "
                    + ("Put the left table's ids first." if swapped else "Correct or remove those rows.")
                )
        return ends[0], ends[1]

    def pair_ids(self, pairs: Pairs) -> dict[str, pa.ChunkedArray]:
        right_rows = pairs.right - self.first_position(-1)
        return {"unique_id_l": self.ids(0).take(pairs.left), "unique_id_r": self.ids(-1).take(right_rows)}

    def take(self, positions: np.ndarray) -> "Inputs":
        """Some records, with those of the left table first."""
        sides = [positions[positions < self.left_count], positions[positions >= self.left_count] - self.left_count]
        return Inputs(tuple(table.take(rows) for table, rows in zip(self.tables, sides, strict=False)), self.id_columns)

    def in_id_order(self) -> "Inputs":
        """Training works on this order, so that a model does not depend on how the rows were sorted."""
        order = np.argsort(self.identity)
        return self.take(order) if all(self.id_columns) else self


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
    The column `ignore`, which holds labels, is never taken for it.
    """
    given = [(left, "the table")] if right is None else [(left, "the left table"), (right, "the right table")]
    tables = tuple(in_threads(lambda item: read_table(item[0], name=item[1]), given))
    named = ids if isinstance(ids, tuple) else (ids,)

    def id_column(side: int, table: Table) -> str | None:
        if name := named[-side]:
            table.column(name)
            return table.find(name)
        if not usual:
            return find_id_column(table, ignore)
        # A model trained without ids may compare any column, so only a plain name is taken for an id.
        known = next(filter(None, map(table.find, filter(None, (usual[-side], *USUAL_ID_NAMES)))), None)
        return known or (find_id_column(table, ignore) if usual[-side] else None)

    return Inputs(tables, tuple(id_column(side, table) for side, table in enumerate(tables)))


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
        coded = name in id_like or pc.all(pc.match_substring_regex(values, r"^\S*\d\S*$")).as_py()
        if coded and not values.null_count and pc.count_distinct(values).as_py() == len(values):
            return name
    return None
