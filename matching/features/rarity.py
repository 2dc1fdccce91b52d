"""How rare each value and token is in the tables being matched. The model stores none of this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.compute.threads import chunks, in_threads
from matching.features.layout import HAS_RIVAL, Feature
from matching.records.counts import add_counts, look_up, new_counts
from matching.records.prepared import Records
from matching.records.tokens import TOKEN_KINDS, tokenise

_ROWS_AT_A_TIME = 50_000
_COUNTED = {"value": "value", "word_search": "word", **{kind: kind for kind in TOKEN_KINDS}}  # by family of measures


@dataclass(frozen=True)
class Rarity:
    """Counts by field and kind of token, such as `"0 value"` or `"2 word"`.

    `copies` is 2 for an index: its one table stands in for both of the tables that training counted.
    """

    counts: dict[str, np.ndarray]
    record_count: int
    training_record_count: int
    copies: int = 1

    def holders(self, field: int, kind: str, hashes: np.ndarray) -> np.ndarray:
        return look_up(self.counts[f"{field} {kind}"], hashes).astype(np.float32) * self.copies

    def of(self, field: int, kind: str, hashes: np.ndarray) -> np.ndarray:
        """From 1 for what one record holds to 0 for what all do, on the scale of the training tables.

        In larger tables, the holders beyond a pair's own two are scaled down to the training size, so a value
        is as rare as it would have been there.
        """
        holders = np.maximum(self.holders(field, kind, hashes), 1)
        shrink = min(1.0, self.training_record_count / max(self.record_count * self.copies, 1))
        scaled = np.minimum(holders, 2 + (holders - 2) * np.float32(shrink))
        return np.maximum(1 - np.log(scaled) / np.float32(np.log(self.training_record_count + 2)), np.float32(0))


def count_rarity(records: Records, layout: Sequence[Feature], training_record_count: int) -> Rarity:
    rows = records.distinct_rows

    def count(wanted: tuple[int, str]) -> np.ndarray:
        column, kind = records.column(wanted[0]), wanted[1]
        if kind == "value":
            counts = new_counts(len(rows))
            add_counts(counts, column.hashes[rows])
            return counts
        counts = new_counts(int(column.text.lengths(rows).sum()) // 4)
        for part in chunks(len(rows), _ROWS_AT_A_TIME):
            add_counts(counts, tokenise(column.text, rows[part], TOKEN_KINDS[kind]).hashes)
        return counts

    counted = [item for item in layout if item.measure.family in _COUNTED and item.measure != HAS_RIVAL]
    wanted = list(dict.fromkeys((item.field, _COUNTED[item.measure.family]) for item in counted))
    if any(field == len(records.columns) for field, _ in wanted):
        records.column(len(records.columns))  # built once, before the threads want it
    counts = {f"{field} {kind}": found for (field, kind), found in zip(wanted, in_threads(count, wanted), strict=True)}
    return Rarity(counts, len(rows), training_record_count)
