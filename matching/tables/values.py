"""What reading numbers and reading dates share: distinct values, the vote on a convention, and the result."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.problems import InputError

Convention = TypeVar("Convention")

_NO_VALUE = pa.array(["", ".", "-", "--", "?", r"\n", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"])
_FEW = 0.05
_CLEAR_MAJORITY = 4


class AmbiguousValues(InputError):
    """A column can be read in two ways, and only a setting can say which is meant."""


@dataclass(frozen=True)
class Parsed:
    values: np.ndarray
    """float64 for each row: NaN where it is missing or unreadable."""
    text: pa.ChunkedArray | pa.Array
    """The canonical spelling where readable, the original where not, and null where missing."""
    unreadable: int


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct values, so that each is read once."""

    text: pa.Array
    """Trimmed. Null for blanks and for words such as NA, which among numbers or dates are nobody's name."""
    codes: pa.Array

    @classmethod
    def of(cls, column: pa.Array | pa.ChunkedArray) -> "Distinct":
        encoded = pc.dictionary_encode(column.cast(pa.large_string()), null_encoding="encode")
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        text = pc.utf8_trim_whitespace(encoded.dictionary)
        return cls(pc.if_else(pc.is_in(pc.ascii_lower(text), _NO_VALUE), None, text), encoded.indices)

    def share(self, chosen: np.ndarray) -> float:
        """The share of the filled rows whose value is among the chosen."""
        counts = np.bincount(self.codes.to_numpy(), minlength=len(self.text)) * flags(self.text.is_valid())
        return float(counts[chosen].sum() / max(counts.sum(), 1))

    def are_few(self, chosen: np.ndarray) -> bool:
        """Whether these values are rare enough to be slips, which should not stop a run."""
        return not chosen.any() or self.share(chosen) <= _FEW

    def example(self, chosen: np.ndarray) -> str:
        return pc.min(self.text.filter(chosen)).as_py()

    def spread(self, values: np.ndarray, canonical: pa.Array) -> Parsed:
        """The result for every row, from that for every distinct value."""
        readable, codes = ~np.isnan(values), self.codes.to_numpy()
        text = pc.if_else(readable, canonical, self.text)
        unreadable = ~readable & flags(self.text.is_valid())
        return Parsed(values[codes], text.take(self.codes), int(unreadable[codes].sum()))


def flags(mask: pa.Array) -> np.ndarray:
    """An Arrow mask for numpy, false where it is null."""
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def clear_winner(readable: dict[Convention, np.ndarray]) -> Convention | None:
    """Of two conventions, the one that alone reads far more of the distinct values than the other alone does."""
    (first, by_first), (second, by_second) = readable.items()
    for_first, for_second = int((by_first & ~by_second).sum()), int((by_second & ~by_first).sum())
    if max(for_first, for_second) < max(1, _CLEAR_MAJORITY * min(for_first, for_second)):
        return None
    return first if for_first > for_second else second
