"""Pairs of record positions."""

from dataclasses import dataclass

import numpy as np

from matching.compute.kernels import kernel

_MOST_SPREAD_TO_COUNT = 4


@dataclass(frozen=True)
class Pairs:
    """Two aligned arrays of positions, with `left < right`: a right table's rows follow the left table's."""

    left: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, one: np.ndarray, other: np.ndarray) -> "Pairs":
        return cls(np.minimum(one, other).astype(np.int32), np.maximum(one, other).astype(np.int32))

    @classmethod
    def from_keys(cls, keys: np.ndarray) -> "Pairs":
        return cls((keys >> 32).astype(np.int32), keys.astype(np.int32))

    @classmethod
    def none(cls) -> "Pairs":
        return cls.from_keys(np.empty(0, np.int64))

    @classmethod
    def union(cls, *many: "Pairs") -> "Pairs":
        """Every distinct pair once, in order."""
        return cls.from_keys(distinct(np.concatenate([pairs.keys for pairs in many])))

    @property
    def keys(self) -> np.ndarray:
        """One integer for each pair, ordered by left and then by right."""
        return self.left.astype(np.int64) << 32 | self.right

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, which: np.ndarray | slice) -> "Pairs":
        return Pairs(self.left[which], self.right[which])

    def find(self, wanted: "Pairs") -> np.ndarray:
        """Where each wanted pair stands among these, which must be in order; -1 where it is absent."""
        if not len(self):
            return np.full(len(wanted), -1)
        keys, wanted_keys = self.keys, wanted.keys
        at = np.minimum(np.searchsorted(keys, wanted_keys), len(keys) - 1)
        return np.where(keys[at] == wanted_keys, at, -1)

    def holds(self, wanted: "Pairs") -> np.ndarray:
        return self.find(wanted) >= 0

    def both(self, mask: np.ndarray) -> np.ndarray:
        """Whether both records of each pair are in a mask over records."""
        return mask[self.left] & mask[self.right]

    def either(self, mask: np.ndarray) -> np.ndarray:
        return mask[self.left] | mask[self.right]

    def renumbered(self) -> tuple[np.ndarray, "Pairs"]:
        """The records that occur, in order, and the pairs as positions among those."""
        rows, at = ranks(np.concatenate([self.left, self.right]))
        return rows, Pairs(at[: len(self)].astype(np.int32), at[len(self) :].astype(np.int32))

    def components(self, record_count: int) -> np.ndarray:
        """For each record, the lowest position that it is connected to."""
        return _components(self.left, self.right, record_count)


def distinct(keys: np.ndarray) -> np.ndarray:
    """Sorts its argument in place. On many integers this is several times as fast as `np.unique`."""
    keys.sort()
    return keys[np.append(True, keys[1:] != keys[:-1])] if len(keys) else keys


def ranks(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct positions in order, and each one's place among them. Dense ones are counted, not sorted."""
    if positions.max(initial=0) >= _MOST_SPREAD_TO_COUNT * len(positions):
        return np.unique(positions, return_inverse=True)
    used = np.bincount(positions) > 0
    return np.flatnonzero(used).astype(positions.dtype), (np.cumsum(used) - 1)[positions]


def places_among_equals(ordered: np.ndarray) -> np.ndarray:
    """For values in order, how many equal ones stand before each."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


def pairs_within(groups: np.ndarray) -> Pairs:
    """Every pair of records that share a group, in order. A negative group is no group."""
    rows = np.flatnonzero(groups >= 0)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    later = np.searchsorted(groups[rows], groups[rows], side="right") - np.arange(len(rows)) - 1
    first = np.repeat(np.arange(len(rows)), later)
    step = np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later) + 1
    return Pairs.union(Pairs.of(rows[first], rows[first + step]))


@kernel
def _components(left: np.ndarray, right: np.ndarray, record_count: int) -> np.ndarray:
    parent = np.arange(record_count)
    for pair in range(len(left)):
        one, other = np.int64(left[pair]), np.int64(right[pair])
        while parent[one] != one:
            parent[one] = parent[parent[one]]
            one = parent[one]
        while parent[other] != other:
            parent[other] = parent[parent[other]]
            other = parent[other]
        parent[max(one, other)] = min(one, other)
    for record in range(record_count):
        parent[record] = parent[parent[record]]
    return parent
