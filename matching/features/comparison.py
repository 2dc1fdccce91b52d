"""What every family of measures is given: one field of a chunk of pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from matching.features.haystack import Haystack, make_haystack
from matching.features.rarity import Rarity
from matching.records.pairs import Pairs, ranks
from matching.records.prepared import Column, Records
from matching.records.tokens import MOST_BYTES

# One figure for each pair or, for a sided measure, the left and the right figures.
Figures = np.ndarray | tuple[np.ndarray, np.ndarray]
Measures = Callable[[str], Figures]
_PAIRS_A_RECORD_IN_A_PRODUCT = 4


@dataclass(frozen=True)
class Chunk:
    """`records` holds only the records of these pairs, so that work on a record is done once and close at hand."""

    records: Records
    pairs: Pairs
    rarity: Rarity

    @cached_property
    def haystack(self) -> Haystack:
        return make_haystack(self.records.column(len(self.records.columns)).text)


class Comparison:
    def __init__(self, chunk: Chunk, field: int) -> None:
        self.chunk, self.field = chunk, field
        self.records, self.pairs, self.rarity = chunk.records, chunk.pairs, chunk.rarity

    @property
    def column(self) -> Column:
        return self.records.column(self.field)

    def sides(self, of_record: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return of_record[self.pairs.left], of_record[self.pairs.right]

    @cached_property
    def hashes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.sides(self.column.hashes)

    @cached_property
    def present(self) -> np.ndarray:
        return (self.hashes[0] != 0) & (self.hashes[1] != 0)

    @cached_property
    def equal(self) -> np.ndarray:
        return self.present & (self.hashes[0] == self.hashes[1])

    def sided_measures(self, names: tuple[str, ...], from_left: np.ndarray, from_right: np.ndarray) -> Measures:
        """Rows of figures by name, each 0 where its own side's value is missing."""
        left, right = (hashes != 0 for hashes in self.hashes)
        return lambda name: (from_left[names.index(name)] * left, from_right[names.index(name)] * right)

    def distinct_values(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct pairs of strings among the wanted pairs, and which of them each wanted pair has."""
        rows = np.flatnonzero(wanted)
        combined = self.hashes[0][rows] * np.uint64(3) + self.hashes[1][rows]
        _, first, inverse = np.unique(combined, return_index=True, return_inverse=True)
        chosen = self.pairs[rows[first]]
        left, right = (self.column.text.strings(side, MOST_BYTES) for side in (chosen.left, chosen.right))
        return left, right, inverse

    def product_of_values(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Each side's distinct strings, and each wanted pair's place in their product; None if that is mostly idle."""
        if len(self.pairs) < _PAIRS_A_RECORD_IN_A_PRODUCT * len(self.records):
            return None
        _, holders, value = np.unique(self.column.hashes, return_index=True, return_inverse=True)
        (left, rows), (right, columns) = (ranks(side[wanted]) for side in self.sides(value))
        if len(left) * len(right) > 2 * len(rows):
            return None
        strings = (self.column.text.strings(holders[side], MOST_BYTES) for side in (left, right))
        return next(strings), next(strings), rows * len(right) + columns
