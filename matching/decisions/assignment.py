"""Links under a limit of one partner for a record."""

import numpy as np

from matching.compute.kernels import kernel
from matching.labels.truth import Relation, exclusive_sides
from matching.records.pairs import Pairs
from matching.records.text import scramble


def tie_breaks(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """An arbitrary but fixed rank for pairs of identities, whichever comes first."""
    return scramble(one + other)  # type: ignore[return-value]


def assign(pairs: Pairs, scores: np.ndarray, identity: np.ndarray, relation: Relation) -> np.ndarray:
    """A mask of the pairs that keep their records, best first. Raising the threshold only ever removes links."""
    limited = exclusive_sides(relation)
    wanted = np.bincount(np.concatenate([pairs.left, pairs.right]), minlength=len(identity)) > 1
    kept = ~((wanted[pairs.left] & limited[0]) | (wanted[pairs.right] & limited[1]))
    contested = np.flatnonzero(~kept)
    ties = tie_breaks(identity[pairs.left[contested]], identity[pairs.right[contested]])
    order = contested[np.lexsort((ties, -scores[contested]))]
    kept[order] = _first_come(pairs.left[order], pairs.right[order], len(identity), *limited)
    return kept


@kernel
def _first_come(left: np.ndarray, right: np.ndarray, record_count: int, one_left: bool, one_right: bool) -> np.ndarray:
    taken, kept = np.zeros(record_count, np.bool_), np.zeros(len(left), np.bool_)
    for pair in range(len(left)):
        if not taken[left[pair]] and not taken[right[pair]]:
            kept[pair], taken[left[pair]], taken[right[pair]] = True, one_left, one_right
    return kept
