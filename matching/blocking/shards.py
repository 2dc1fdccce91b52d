"""Candidates kept as Parquet files, and read back in shards: each has all the pairs of a range of left records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from matching.blocking.candidates import Store
from matching.records.pairs import Pairs, distinct

PAIRS_IN_A_FILE = 16_000_000
_PAIRS_IN_A_GROUP = 65_536  # A shard reads only the row groups that overlap its range.
_FEWEST_IN_A_SHARD, _MOST_IN_A_SHARD, _SHARDS_WANTED = 2048, 1_000_000, 256


@dataclass(frozen=True)
class Shard:
    files: tuple[Path, ...]
    start: int
    stop: int

    def pairs(self) -> Pairs:
        """Distinct and in order."""
        within = [("key", ">=", self.start << 32), ("key", "<", self.stop << 32)]
        found = [pq.read_table(file, filters=within)["key"].to_numpy() for file in self.files]
        return Pairs.from_keys(distinct(np.concatenate(found)))


class FolderStore(Store):
    """Holds no pairs in memory. Repeats do no harm in blocking, so they stay until a shard is read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def merge(self, found: Iterable[np.ndarray]) -> Iterable[Pairs]:
        return map(Pairs.from_keys, found)

    def keep(self, pairs: Pairs, scores: np.ndarray) -> Callable[[], tuple[Pairs, np.ndarray]]:
        return partial(read_scores, write_scores(self.folder, pairs, scores))


def write_shards(folder: Path, found: Iterable[Pairs], left_count: int) -> list[Shard]:
    """In order of their left records, and of about equal size."""
    files, of_record = [], np.zeros(left_count, np.int64)
    for keys in _in_batches(found):
        files.append(_write(folder, key=keys))
        of_record += np.bincount(keys >> 32, minlength=left_count)
    size = np.clip(of_record.sum() // _SHARDS_WANTED, _FEWEST_IN_A_SHARD, _MOST_IN_A_SHARD)
    starts = [0, *(np.flatnonzero(np.diff(np.cumsum(of_record) // size)) + 1).tolist()]
    return [Shard(tuple(files), *bounds) for bounds in zip(starts, [*starts[1:], left_count], strict=True)]


def write_scores(folder: Path, pairs: Pairs, scores: np.ndarray) -> Path:
    return _write(folder, key=pairs.keys, score=scores)


def read_scores(file: Path) -> tuple[Pairs, np.ndarray]:
    table = pq.read_table(file)
    return Pairs.from_keys(table["key"].to_numpy()), table["score"].to_numpy().copy()


def _in_batches(found: Iterable[Pairs]) -> Iterator[np.ndarray]:
    batch, size = [np.empty(0, np.int64)], 0
    for pairs in found:
        batch.append(pairs.keys)
        if (size := size + len(pairs)) >= PAIRS_IN_A_FILE:
            yield distinct(np.concatenate(batch))
            batch, size = batch[:1], 0
    yield distinct(np.concatenate(batch))


def _write(folder: Path, **columns: np.ndarray) -> Path:
    """Under a new name, which is known only once the file is whole: what a dying worker leaves is never read."""
    file = folder / f"{uuid4().hex}.parquet"
    pq.write_table(pa.table(columns), file, row_group_size=_PAIRS_IN_A_GROUP, use_dictionary=False)
    return file
