"""Blocks of records that agree on a compound key."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from matching.blocking.plan import Key, Part
from matching.compute.kernels import kernel
from matching.compute.threads import chunks
from matching.records.pairs import Pairs
from matching.records.prepared import Records
from matching.records.text import character_start, hash_bytes, is_word_byte, scramble
from matching.schema.similarity_map import WHOLE_RECORD, SimilarityMap

MOST_PAIRS_A_RECORD = 25  # in one block; so one common value never makes the work quadratic
IDENTICAL = Key(parts=(Part(field=WHOLE_RECORD),))
_CUTS = ("prefix", "suffix", "first_word", "last_word")
_CHAIN_LINKS = 3
_ROWS_AT_A_TIME = 100_000  # so that the parts stay in the processor's cache


class Blocks(NamedTuple):
    """Block `i` is `rows[starts[i]:stops[i]]`. In two tables its right records begin at `middles[i]`."""

    rows: np.ndarray
    starts: np.ndarray
    middles: np.ndarray
    stops: np.ndarray
    pair_count: int
    oversized_rows: np.ndarray


def part_hashes(records: Records, similarity_map: SimilarityMap, part: Part, rows: np.ndarray) -> np.ndarray:
    """Each row's hash of the part, or 0 where it has none."""
    if part.field == WHOLE_RECORD:
        return records.fingerprints.take(rows)
    column = records.column(similarity_map.position(part.field))
    if part.cut == "value":
        return column.hashes.take(rows)
    if part.cut in _CUTS:
        return _cut_hashes(*column.text, rows, _CUTS.index(part.cut), int(part.size))
    return _window_hashes(column.numbers[rows], part.cut == "ratio_window", float(part.size), 0.5 * part.shifted)


def key_hashes(records: Records, similarity_map: SimilarityMap, key: Key, rows: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(rows), np.uint64)
    for at in chunks(len(rows), _ROWS_AT_A_TIME):
        hashes[at] = combined([part_hashes(records, similarity_map, part, rows[at]) for part in key.parts])
    return hashes


def combined(parts: Sequence[np.ndarray]) -> np.ndarray:
    return reduce(_combine, parts[1:], parts[0].copy())


def position_bits(record_count: int) -> int:
    return max(record_count.bit_length(), 1)


def sorted_keys(hashes: np.ndarray, rows: np.ndarray, record_count: int) -> np.ndarray:
    """Each row that has a key as one integer: the key, above `position_bits` of position. It overwrites `hashes`."""
    packed = hashes[: _pack(hashes, rows, position_bits(record_count))]
    packed.sort()
    return packed


def find_blocks(hashes: np.ndarray, rows: np.ndarray, records: Records) -> Blocks:
    left_count = records.left_count if records.two_tables else -1
    return Blocks(*_blocks(sorted_keys(hashes, rows, len(records)), position_bits(len(records)), left_count))


def chained(rows: np.ndarray, records: Records) -> Pairs:
    """A few links for each of many identical records: enough to join them all, and linear in their number."""
    rows = rows[np.lexsort((records.identity[rows], records.fingerprints[rows]))]
    links = [Pairs.none()]
    for group in np.split(rows, np.flatnonzero(np.diff(records.fingerprints[rows])) + 1) if len(rows) else ():
        left, right = group[group < records.left_count], group[group >= records.left_count]
        at = np.arange(max(len(left), len(right)))
        if records.two_tables:
            links.append(Pairs.of(left[at % len(left)], right[at % len(right)]))
        else:
            links += [Pairs.of(group[:-step], group[step:]) for step in range(1, _CHAIN_LINKS + 1)]
    return Pairs.union(*links)


@kernel
def _cut_hashes(offsets: np.ndarray, data: np.ndarray, rows: np.ndarray, cut: int, size: int) -> np.ndarray:
    hashes = np.empty(len(rows), np.uint64)
    for place, row in enumerate(rows):
        start, stop = offsets[row], offsets[row + 1]
        if cut == 0:
            at = start
            for _ in range(size):
                at = character_start(data, at + 1, stop)
            stop = at
        elif cut == 1:
            at, left = stop, size
            while at > start and left:
                at -= 1
                left -= (data[at] & 0xC0) != 0x80
            start = at
        elif cut == 2:
            while start < stop and not is_word_byte(data[start]):
                start += 1
            at = start
            while at < stop and is_word_byte(data[at]):
                at += 1
            stop = at
        else:
            while stop > start and not is_word_byte(data[stop - 1]):
                stop -= 1
            at = stop
            while at > start and is_word_byte(data[at - 1]):
                at -= 1
            start = at
        hashes[place] = hash_bytes(data, start, stop)
    return hashes


@kernel
def _window_hashes(numbers: np.ndarray, by_ratio: bool, width: float, shift: float) -> np.ndarray:
    hashes = np.zeros(len(numbers), np.uint64)
    for row in range(len(numbers)):
        for number in numbers[row]:
            if not np.isfinite(number):
                hashes[row] = 0
                break
            place = np.sign(number) * np.log1p(abs(number)) if by_ratio else number
            window = np.uint64(np.int64(np.floor(place / width + shift)))
            hashes[row] = scramble(hashes[row] + window) | np.uint64(1)
    return hashes


@kernel
def _combine(hashes: np.ndarray, other: np.ndarray) -> np.ndarray:
    for row in range(len(hashes)):
        both = np.uint64((hashes[row] != 0) & (other[row] != 0))
        hashes[row] = (scramble(hashes[row] * np.uint64(3) + other[row]) | np.uint64(1)) * both
    return hashes


@kernel
def _pack(hashes: np.ndarray, rows: np.ndarray, bits: int) -> int:
    count = 0
    for at, row in enumerate(rows):
        value = hashes[at]
        hashes[count] = value >> np.uint64(bits) << np.uint64(bits) | np.uint64(row)
        count += value != 0
    return count


@kernel
def _blocks(
    packed: np.ndarray, bits: int, left_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, np.ndarray]:
    """The blocks that hold a pair. `left_count` is negative for one table."""
    rows, oversized = np.empty(len(packed), np.int32), np.empty(len(packed), np.int32)
    starts = np.empty(len(packed) // 2 + 1, np.int32)
    middles, stops = np.empty_like(starts), np.empty_like(starts)
    shift, mask = np.uint64(bits), np.uint64((1 << bits) - 1)
    count, total, skipped, start, end, lefts = 0, 0, 0, 0, 0, 0
    for at in range(len(packed)):
        rows[end] = packed[at] & mask
        lefts, end = lefts + (rows[end] < left_count), end + 1
        # Most blocks are tiny, so the usual cases are taken by arithmetic and not by branches.
        closed, size = (packed[min(at + 1, len(packed) - 1)] ^ packed[at]) >> shift != 0, end - start
        closed |= at + 1 == len(packed)
        pairs = closed * (size * (size - 1) // 2 if left_count < 0 else lefts * (size - lefts))
        if pairs > MOST_PAIRS_A_RECORD * size:
            for place in range(start, end):
                oversized[skipped] = rows[place]
                skipped += 1
            pairs = 0
        starts[count], middles[count], stops[count] = start, start + lefts, end
        count, total, start = count + (pairs > 0), total + pairs, start + size * (pairs > 0)
        end, lefts = end + closed * (start - end), lefts * (1 - closed)
    return rows[:end], starts[:count], middles[:count], stops[:count], total, oversized[:skipped]
