"""Values such as `none@x.test` or `1900-01-01`, which many unrelated records hold in place of a real one."""

from collections.abc import Sequence

import numpy as np

from matching.records.counts import add_counts, look_up, new_counts

FEWEST_HOLDERS = 30
MOST_IN_A_COLUMN = 5
_GAP, _TIMES_TYPICAL, _AGREEMENT_OF_ONE_ENTITY = 6, 15, 0.6
_SAMPLE = 200_000


def find_placeholders(hashes: np.ndarray, other_columns: Sequence[np.ndarray], identity: np.ndarray) -> np.ndarray:
    """The hashes of a column's placeholders.

    A placeholder stands far above the column's other values, unlike a common surname, which has others close
    behind. And its holders differ in their other columns, unlike the many records of one entity.
    """
    if len(hashes) < FEWEST_HOLDERS:
        return hashes[:0]
    rows = np.flatnonzero(identity % np.uint64(len(hashes) // _SAMPLE + 1) == 0)
    sample, counts = hashes[rows], new_counts(len(rows))
    add_counts(counts, sample)
    values, holders = np.unique(sample[look_up(counts, sample) > 1], return_counts=True)
    order = np.argsort(-holders, kind="stable")
    top = np.append(holders[order], 1)[: MOST_IN_A_COLUMN + 1]
    gaps = np.flatnonzero((top[:-1] >= FEWEST_HOLDERS) & (top[:-1] >= _GAP * top[1:]))
    for gap in gaps[::-1]:
        suspects = values[order[: gap + 1]]
        rest = look_up(counts, sample[(sample != 0) & ~np.isin(sample, suspects)])
        if len(rest) >= FEWEST_HOLDERS and top[gap] >= _TIMES_TYPICAL * np.median(rest):
            agreement = np.array([_agreement(rows[sample == value], other_columns) for value in suspects])
            return suspects[agreement < _AGREEMENT_OF_ONE_ENTITY]
    return hashes[:0]


def _agreement(rows: np.ndarray, columns: Sequence[np.ndarray]) -> float:
    """The share of these rows that hold a column's commonest value, averaged over the columns that they fill."""
    filled = [values[values != 0] for values in (column[rows] for column in columns)]
    shares = [np.unique(values, return_counts=True)[1].max() / len(values) for values in filled if len(values)]
    # With nothing else to compare, a value that many hold is all that identifies them.
    return float(np.mean(shares)) if shares else float(not columns)
