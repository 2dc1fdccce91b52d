"""How strongly other pairs claim a pair's records, where a record seldom has two partners.

This is belief propagation on a matching: a pair's odds are divided by one plus the odds of its rivals, each of
which is weakened in turn by its own rivals.
"""

from dataclasses import dataclass

import numpy as np

from matching.compute.kernels import kernel
from matching.records.pairs import Pairs

HOPELESS = -9.0  # Weaker evidence presses on no one and shows no crowding, so a cluster need not gather it.
_ROUNDS = 4
_STRONGEST = 25.0


@dataclass(frozen=True)
class Competition:
    """Pressure is log(1 + the rivals' odds), shaped [2, candidates]: on the left and on the right record."""

    pressures: np.ndarray
    claims: np.ndarray
    """For each record, the summed odds of all its candidates."""

    def on_outsiders(self, pairs: Pairs) -> np.ndarray:
        """The pressure on pairs that are not candidates, and so press on no one."""
        return np.log1p([self.claims[pairs.left], self.claims[pairs.right]])


def compete(pairs: Pairs, evidence: np.ndarray, record_count: int, sides: tuple[bool, bool]) -> Competition:
    odds = np.exp(np.minimum(evidence, _STRONGEST), dtype=np.float64)
    odds[evidence < HOPELESS] = 0
    rivals, claims = np.zeros((2, len(pairs))), np.zeros(record_count)
    competing = [(side, records) for side, records in enumerate((pairs.left, pairs.right)) if sides[side]]
    for _ in range(_ROUNDS if all(sides) else 1):
        claims[:] = 0
        for side, records in competing:
            _pass_on(records, odds, rivals[1 - side], claims, rivals[side])
    return Competition(np.log1p(rivals, dtype=np.float32), claims)


@kernel
def _pass_on(records: np.ndarray, odds: np.ndarray, across: np.ndarray, claims: np.ndarray, out: np.ndarray) -> None:
    for pair, record in enumerate(records):
        claims[record] += odds[pair] / (1 + across[pair])
    for pair, record in enumerate(records):
        out[pair] = max(claims[record] - odds[pair] / (1 + across[pair]), 0.0)
