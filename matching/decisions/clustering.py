"""Average-linkage clusters, which one stray link between two groups cannot chain together."""

from dataclasses import dataclass

import numpy as np

from matching.compute.kernels import kernel
from matching.decisions.assignment import tie_breaks
from matching.records.pairs import Pairs

LOWEST_LEVEL = 0.02
# A pair with no score counts half against a merge, and all of them together at most three times the scored ones.
_UNSCORED_WEIGHT, _MOST_UNSCORED_SHARE = 0.5, 3.0
_SURE, _SPREAD = 0.9, 3.0


@dataclass(frozen=True)
class Merges:
    """A record of each of two clusters, and the mean probability at which those clusters join."""

    pairs: Pairs
    levels: np.ndarray
    record_count: int

    def clusters(self, threshold: float) -> np.ndarray:
        return self.pairs[self.levels >= threshold].components(self.record_count)

    def implied_pairs(self, threshold: float) -> tuple[Pairs, np.ndarray]:
        """Every pair within a cluster, in order, with the highest threshold at which it still is."""
        sizes, kept = np.bincount(self.clusters(threshold)), self.levels >= threshold
        count = int((sizes * (sizes - 1) // 2).sum())
        joined = self.pairs[kept]
        one, other, levels = _implied(joined.left, joined.right, self.levels[kept], self.record_count, count)
        pairs = Pairs.of(one, other)
        order = np.argsort(pairs.keys)
        return pairs[order], levels[order]


def merge(pairs: Pairs, probabilities: np.ndarray, identity: np.ndarray, crowds: np.ndarray | None = None) -> Merges:
    """In each round, clusters that are each other's best join, until none is above `LOWEST_LEVEL`.

    Few pairs within one of `Records.crowds` are scored, but the rest are just like those, so they count for nothing.
    """
    crowd = np.zeros(len(identity), np.uint64) if crowds is None else crowds.copy()
    size, ceiling, home = np.ones(len(identity)), np.ones(len(identity)), np.arange(len(identity), dtype=np.int32)
    reach = pairs[probabilities >= LOWEST_LEVEL].components(len(identity))
    near = reach[pairs.left] == reach[pairs.right]
    # Sums of multiples of 2^-24 are exact, so they do not depend on the order of the rows.
    edges, sums, counts = pairs[near], np.round(probabilities[near] * 2.0**24) / 2.0**24, np.ones(near.sum())
    names, joined, levels = identity.copy(), [Pairs.none()], [np.empty(0)]
    sure = pairs[probabilities >= _SURE]
    degree = np.bincount(np.concatenate([sure.left, sure.right]), minlength=len(identity)).astype(float)
    community = sure.components(len(identity))
    volume = np.bincount(community, degree, len(identity))
    while len(edges):
        # Blocking scores few of a large cluster's pairs. Only those that it would be expected to score are missed.
        one, other = community[edges.left], community[edges.right]
        expected = degree[edges.left] * degree[edges.right] / np.maximum(volume[one], 1)
        possible = size[edges.left] * size[edges.right]
        unscored = np.maximum(np.where(one == other, np.minimum(possible, _SPREAD * expected), possible) - counts, 0)
        if crowds is not None:
            unscored[(crowd[edges.left] == crowd[edges.right]) & (crowd[edges.left] != 0)] = 0
        means = sums / (counts + np.minimum(_UNSCORED_WEIGHT * unscored, _MOST_UNSCORED_SHARE * counts))
        rows, local = edges.renumbered()
        ties = tie_breaks(names[edges.left], names[edges.right])
        best = _best_edges(local.left, local.right, means, ties, len(rows))
        at, hopeful = np.arange(len(edges)), means[best] >= LOWEST_LEVEL
        mutual = (best[local.left] == at) & (best[local.right] == at) & (means >= LOWEST_LEVEL)
        now = edges[mutual]
        ceiling[now.left] = np.minimum(means[mutual], np.minimum(ceiling[now.left], ceiling[now.right]))
        joined.append(now)
        levels.append(ceiling[now.left])
        lead = np.sign(degree[now.left] - degree[now.right]) * 2 + (names[now.left] < names[now.right])
        community[now.left] = community[np.where(lead > 0, now.left, now.right)]
        size[now.left] += size[now.right]
        degree[now.left] += degree[now.right]
        crowd[now.left] = np.maximum(crowd[now.left], crowd[now.right])
        names[now.left], home[now.right] = np.minimum(names[now.left], names[now.right]), now.left
        live = ~mutual & local.both(hopeful)
        keys, same = np.unique(Pairs.of(home[edges.left[live]], home[edges.right[live]]).keys, return_inverse=True)
        edges, sums, counts = Pairs.from_keys(keys), np.bincount(same, sums[live]), np.bincount(same, counts[live])
    return Merges(Pairs.from_keys(np.concatenate([one.keys for one in joined])), np.concatenate(levels), len(identity))


@kernel
def _best_edges(left: np.ndarray, right: np.ndarray, means: np.ndarray, ties: np.ndarray, count: int) -> np.ndarray:
    best = np.full(count, -1)
    for edge in range(len(left)):
        for cluster in (left[edge], right[edge]):
            held = best[cluster]
            if held < 0 or means[edge] > means[held] or (means[edge] == means[held] and ties[edge] > ties[held]):
                best[cluster] = edge
    return best


@kernel
def _implied(
    left: np.ndarray, right: np.ndarray, levels: np.ndarray, record_count: int, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Replays the merges. A cluster is a linked list that starts at its first record."""
    following, last, at = np.full(record_count, -1), np.arange(record_count), 0
    ones, others, heights = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count)
    for step in range(len(left)):
        one = np.int64(left[step])
        while one >= 0:
            other = np.int64(right[step])
            while other >= 0:
                ones[at], others[at], heights[at] = one, other, levels[step]
                at, other = at + 1, following[other]
            one = following[one]
        following[last[left[step]]], last[left[step]] = right[step], last[right[step]]
    return ones, others, heights
