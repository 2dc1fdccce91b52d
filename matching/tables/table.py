"""A table of text that remembers where its rows came from."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.problems import InputError, did_you_mean, some

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """Every cell is text as it was written, or null where it was empty or blank."""

    name: str
    cells: pa.Table
    first_row: int = 1
    """The number that the source gives its first record: 2 under a header, as a spreadsheet counts."""
    positions: np.ndarray | None = None
    """Each row's position among the source's records, once some have been left out."""

    def __len__(self) -> int:
        return self.cells.num_rows

    @property
    def columns(self) -> list[str]:
        return self.cells.column_names

    def find(self, name: str) -> str | None:
        """The one column that `name` means, whatever its case, spacing, underscores and composition of accents."""
        columns = self.columns
        if name in columns:
            return name
        alike = [column for column in columns if _fold(column) == _fold(name)]
        return alike[0] if len(alike) == 1 else None

    def column(self, name: str) -> pa.ChunkedArray:
        found = self.find(name)
        if found is None:
            raise InputError(f"{self.name} has no column {name!r}. {did_you_mean(name, self.columns)}")
        return self.cells.column(found)

    def take(self, rows: np.ndarray) -> "Table":
        """The rows at these positions, which keep their numbers in `describe_rows`."""
        rows = np.asarray(rows, dtype=np.int64)
        return replace(self, cells=self.cells.take(rows), positions=self._positions_of(rows))

    def to_pandas(self) -> "pd.DataFrame":
        return self.cells.to_pandas()

    def fingerprint(self) -> str:
        """A hash of the column names and the records, whatever the order of either."""
        names = sorted(self.columns)
        batches = self.cells.select(names).to_batches(max_chunksize=65_536)
        records = np.sort(np.concatenate([np.empty(0, np.uint64), *map(_hash_records, batches)]))
        return hashlib.sha256(repr(names).encode() + records.astype("<u8").tobytes()).hexdigest()

    def describe_rows(self, rows: np.ndarray) -> str:
        """Such as "rows 2, 7": the numbers that a spreadsheet shows for a file, and positions for a DataFrame."""
        numbers = (self._positions_of(np.asarray(rows, dtype=np.int64)) + self.first_row).tolist()
        noun = "row" if len(numbers) == 1 else "rows"
        return f"{noun} {some(numbers)}" + (" (counting from 0)" if self.first_row == 0 else "")

    def _positions_of(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.positions is None else self.positions[rows]


@lru_cache(maxsize=8192)
def _fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def _hash_records(batch: pa.RecordBatch) -> np.ndarray:
    """A 64-bit SipHash of each record's values, joined by a byte that UTF-8 never holds."""
    from pandas.util import hash_array

    columns = [column.cast(pa.large_binary()) for column in batch.columns]
    joined = pc.binary_join_element_wise(*columns, pa.scalar(b"\xff", pa.large_binary()), null_handling="replace")
    return hash_array(joined.to_numpy(zero_copy_only=False), categorize=False)
