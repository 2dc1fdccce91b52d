"""How many records hold each value or token, kept in tables indexed by hash, which store no value."""

import numpy as np

from matching.compute.kernels import AHEAD, kernel, prefetch, step


def new_counts(expected_entries: int) -> np.ndarray:
    # Roomy, so that a rare entry seldom shares its slot with another.
    return np.zeros(1 << int(np.clip(np.log2(16 * expected_entries + 1), 16, 24)), np.uint32)


@step
def count_slot(counts: np.ndarray, value: np.uint64) -> np.uint64:
    return (np.uint64(value) >> np.uint64(1)) & np.uint64(len(counts) - 1)


@step
def _prefetch_slot(table: np.ndarray, hashes: np.ndarray, at: int) -> None:
    prefetch(table, np.int64(count_slot(table, hashes[min(at + AHEAD, len(hashes) - 1)])))


@kernel
def add_counts(counts: np.ndarray, hashes: np.ndarray) -> None:
    for at, value in enumerate(hashes):
        _prefetch_slot(counts, hashes, at)
        if value:
            counts[count_slot(counts, value)] += 1


@kernel
def look_up(counts: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    found = np.empty(len(hashes), np.uint32)
    for at, value in enumerate(hashes):
        _prefetch_slot(counts, hashes, at)
        found[at] = counts[count_slot(counts, value)] if value else 0
    return found


@kernel
def first_of_each(hashes: np.ndarray) -> np.ndarray:
    """A mask that keeps one of each distinct non-zero hash."""
    size = 16
    while size < 1.5 * len(hashes):
        size *= 2
    seen, first = np.zeros(size, np.uint64), np.zeros(len(hashes), np.bool_)
    for at, value in enumerate(hashes):
        _prefetch_slot(seen, hashes, at)
        slot = np.int64(count_slot(seen, value))
        while seen[slot] != 0 and seen[slot] != value:
            slot = (slot + 1) & (size - 1)
        first[at], seen[slot] = seen[slot] != value, value
    return first
