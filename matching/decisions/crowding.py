"""How hard some tables are, judged without labels.

A doubtful pair is less likely a match when few records have a partner, and when the tables are so large that
look-alikes are common. These are the two ways in which production differs from training.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from matching.blocking.plan import SPARE_UP_TO_RECORDS
from matching.records.pairs import Pairs
from matching.records.prepared import Records

_RECORDS_OF_PRIOR = 15.0  # small tables cannot show how hard they are, so they lean on the training tables
_LEAST_LOOK_ALIKES, _LEAST_FREE_SHARE = 0.002, 0.05


@dataclass(frozen=True)
class Population:
    """The records that some candidates were found among."""

    record_count: int
    sizes: tuple[int, int]
    """How many of them take part, in the left and in the right table. One table has none on the right."""
    crowds: np.ndarray | None = None

    @classmethod
    def of(cls, records: Records) -> "Population":
        return cls.among(np.ones(len(records), bool), records.left_count, records.crowds)

    @classmethod
    def among(cls, present: np.ndarray, left_count: int, crowds: np.ndarray | None) -> "Population":
        """One record's many copies would drown the other records, so they take no part."""
        ordinary = present if crowds is None else present & (crowds == 0)
        left, right = (int(np.count_nonzero(side)) for side in np.split(ordinary, [left_count]))
        return cls(len(present), (left, right), crowds)


class Signs(NamedTuple):
    """Two logs, both higher in harder tables."""

    look_alikes: float
    """Of the doubtful pairs with no rival, for each likely match."""
    scarcity: float
    """Of the odds against a record having a partner."""


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -80)))


def read_signs(pairs: Pairs, log_odds: np.ndarray, population: Population, competing: tuple[bool, bool]) -> Signs:
    """From first log odds, which allow for rivals but not yet for the tables."""
    if population.crowds is not None:
        telling = ~pairs.either(population.crowds != 0)
        pairs, log_odds = pairs[telling], log_odds[telling]
    likely = sigmoid(log_odds)
    doubtful = (sigmoid(log_odds + 3) * (1 - likely) ** 3).sum(dtype=np.float64)
    look_alikes = np.log((doubtful + 0.5) / (likely.sum(dtype=np.float64) + 1) + _LEAST_LOOK_ALIKES)
    partners = [np.bincount(side, likely, population.record_count) for side in (pairs.left, pairs.right)]
    sides = zip(partners if population.sizes[1] else [partners[0] + partners[1]], population.sizes, strict=False)
    shares = [min((np.minimum(own, 1).sum() + 0.5) / (size + 1), 1) for own, size in sides]
    free = sum(np.log(1 - share + _LEAST_FREE_SHARE) for share, one in zip(shares, competing, strict=False) if one)
    return Signs(float(look_alikes), float(free - np.log(max(shares))))


def crowding(signs: Signs, usual: Signs, population: Population) -> float:
    """How much harder these tables are than the training tables, in log odds."""
    look_alikes = signs.look_alikes - usual.look_alikes
    if population.record_count > SPARE_UP_TO_RECORDS:
        # Large tables run fewer blockers and a stricter screen, which hide look-alikes without removing any.
        look_alikes = max(look_alikes, 0.0)
    smaller = min(size for size in population.sizes if size) if any(population.sizes) else 0
    return round((look_alikes + signs.scarcity - usual.scarcity) / 2 * smaller / (smaller + _RECORDS_OF_PRIOR), 4)
