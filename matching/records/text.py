"""A column of strings as flat UTF-8 bytes, the form that kernels read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from matching.compute.kernels import AHEAD, kernel, prefetch, step

SPACE = 32
HASH_START, HASH_STEP = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class Text(NamedTuple):
    """Value `i` is `data[offsets[i]:offsets[i + 1]]`. An empty value is a missing one."""

    offsets: np.ndarray
    data: np.ndarray

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.offsets[rows + 1] - self.offsets[rows]

    def to_arrow(self) -> pa.Array:
        buffers = pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        return pa.LargeStringArray.from_buffers(len(self.offsets) - 1, *buffers)

    def take(self, rows: np.ndarray) -> "Text":
        return Text(*_take(self.offsets, self.data, rows.astype(np.int64)))

    def strings(self, rows: np.ndarray, most_bytes: int | None = None) -> np.ndarray:
        taken = self.take(rows)
        if most_bytes and np.diff(taken.offsets).max(initial=0) > most_bytes:
            taken = join([taken], most_bytes)
        return taken.to_arrow().to_numpy(zero_copy_only=False)


def concatenate(texts: Sequence[Text]) -> Text:
    starts = np.cumsum([0, *(len(text.data) for text in texts)])
    offsets = [text.offsets[1:] + start for text, start in zip(texts, starts, strict=False)]
    return Text(np.concatenate([np.zeros(1, np.int64), *offsets]), np.concatenate([text.data for text in texts]))


def pieces(values: pa.Array | pa.ChunkedArray) -> Iterator[Text]:
    """Arrow's own bytes, chunk by chunk and uncopied, with nulls as empty values."""
    for chunk in values.chunks if isinstance(values, pa.ChunkedArray) else [values]:
        if not len(chunk):
            continue
        filled = chunk.fill_null("") if chunk.null_count else chunk
        _, offsets, data = filled.buffers()
        width = np.int64 if pa.types.is_large_string(filled.type) else np.int32
        bounds = np.frombuffer(offsets, width)[filled.offset : filled.offset + len(filled) + 1].astype(np.int64)
        yield Text(bounds, read_only(np.frombuffer(data or b"", np.uint8)))


def read_only(array: np.ndarray) -> np.ndarray:
    # Kernels compile once for each kind of array, and writability is part of the kind.
    array.flags.writeable = False
    return array


def hash_strings(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.concatenate([np.empty(0, np.uint64), *(hash_values(*piece) for piece in pieces(values))])


@kernel
def scramble(value: np.uint64) -> np.uint64:
    """Spread a hash over all its bits (the SplitMix64 finaliser). It also takes whole arrays."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@step
def hash_bytes(data: np.ndarray, start: int, stop: int) -> np.uint64:
    """A hash that is the same in every process, and 0 only for nothing."""
    if stop <= start:
        return np.uint64(0)
    value = HASH_START
    for at in range(start, stop):
        value = (value ^ np.uint64(data[at])) * HASH_STEP
    return scramble(value) | np.uint64(1)


@kernel
def hash_values(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        hashes[row] = hash_bytes(data, offsets[row], offsets[row + 1])
    return hashes


@step
def is_word_byte(byte: int) -> bool:
    """Whether a byte of cleaned text is part of a letter or a digit, in any script."""
    return (97 <= byte <= 122) or (48 <= byte <= 57) or byte >= 128


@step
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@step
def character_start(data: np.ndarray, at: int, stop: int) -> int:
    """The first position from `at` that does not cut a character in two."""
    while at < stop and (data[at] & 0xC0) == 0x80:
        at += 1
    return min(at, stop)


@kernel
def _take(offsets: np.ndarray, data: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts, bounds = np.empty(len(rows), np.int64), np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        prefetch(offsets, rows[min(at + AHEAD, len(rows) - 1)])
        starts[at] = offsets[row]
        bounds[at + 1] = bounds[at] + offsets[row + 1] - offsets[row]
    taken = np.empty(bounds[-1], np.uint8)
    for at in range(len(rows)):
        prefetch(data, starts[min(at + AHEAD, len(rows) - 1)])
        for byte in range(bounds[at + 1] - bounds[at]):
            taken[bounds[at] + byte] = data[starts[at] + byte]
    return bounds, taken


def join(texts: Sequence[Text], most_bytes: int) -> Text:
    """Each row's values with a space between them, every value cut to about `most_bytes`."""
    room = sum(np.minimum(np.diff(text.offsets), most_bytes + 3) + 1 for text in texts)
    starts = np.concatenate([[0], np.cumsum(room)])
    ends, data = starts[:-1].copy(), np.empty(starts[-1], np.uint8)
    for text in texts:
        _append(text.offsets, text.data, most_bytes, starts, ends, data)
    # Read as a column whose even values are the rows and whose odd values are the room left over.
    bounds = np.append(np.column_stack([starts[:-1], ends]).ravel(), starts[-1])
    return Text(bounds, data).take(np.arange(0, 2 * len(ends), 2))


@kernel
def _append(
    offsets: np.ndarray, data: np.ndarray, most_bytes: int, starts: np.ndarray, ends: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(ends)):
        start, end = offsets[row], ends[row]
        stop = character_start(data, start + most_bytes, offsets[row + 1])
        if stop > start and end > starts[row]:
            out[end] = SPACE
            end += 1
        for at in range(start, stop):
            out[end] = data[at]
            end += 1
        ends[row] = end
