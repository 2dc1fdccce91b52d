"""A pair's margin over each of its records' other candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.compute.kernels import kernel
from matching.features.layout import HAS_RIVAL, Feature
from matching.records.pairs import Pairs

_NO_RIVAL = -1.0


def rival_columns(layout: Sequence[Feature]) -> np.ndarray:
    """The first of the two columns of each rival measure."""
    return np.array([at for at, feature in enumerate(layout) if feature.measure.rival and not feature.second], int)


@dataclass(frozen=True)
class Rivals:
    """Each record's best and second-best candidate on every rival measure, shaped [records, measures, 2]."""

    leaders: np.ndarray

    @classmethod
    def none(cls, record_count: int, layout: Sequence[Feature]) -> "Rivals":
        return cls(np.full((record_count, len(rival_columns(layout)), 2), _NO_RIVAL, np.float32))

    def enter(self, candidates: Pairs, figures: np.ndarray, *, left_only: bool = False) -> None:
        """Add candidates with their figures on the rival measures. A look-up knows no right record's rivals."""
        for records in (candidates.left,) if left_only else (candidates.left, candidates.right):
            _enter(self.leaders, records, np.ascontiguousarray(figures))

    def margins(self, pairs: Pairs, figures: np.ndarray, entered: np.ndarray, layout: Sequence[Feature]) -> np.ndarray:
        """The rival columns, [pairs, 2 x measures]. `entered` marks the pairs that are among the candidates.

        One half is a tie or no rival. The square root keeps a narrow lead visibly apart from a narrow loss.
        """
        sides = []
        flags = [layout[column].measure == HAS_RIVAL for column in rival_columns(layout)]
        for records in (pairs.left, pairs.right):
            best, second = np.moveaxis(self.leaders[records], 2, 0)
            rival = np.where(entered[:, None] & (figures >= best), second, best)
            lead = np.where(rival == _NO_RIVAL, 0, figures - rival)
            sides.append(np.where(flags, rival != _NO_RIVAL, 0.5 + 0.5 * np.sign(lead) * np.sqrt(np.abs(lead))))
        if any(feature.side == "lower" for feature in layout):
            sides = [np.minimum(*sides), np.maximum(*sides)]
        return np.stack(sides, axis=2).reshape(len(pairs), 2 * len(flags)).astype(np.float32)


def margin_columns(layout: Sequence[Feature]) -> np.ndarray:
    """The columns that `Rivals.margins` fills."""
    return np.flatnonzero([feature.measure.rival for feature in layout])


@kernel
def _enter(leaders: np.ndarray, records: np.ndarray, figures: np.ndarray) -> None:
    for pair, record in enumerate(records):
        for measure in range(figures.shape[1]):
            figure, best = figures[pair, measure], leaders[record, measure, 0]
            leaders[record, measure, 1] = max(leaders[record, measure, 1], min(figure, best))
            leaders[record, measure, 0] = max(figure, best)
