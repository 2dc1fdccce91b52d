"""B-cubed, which judges clusters record by record, so that one large cluster cannot decide the figure."""

from dataclasses import dataclass

import numpy as np

from matching.evaluation.outcomes import ratio
from matching.labels.truth import Truth


@dataclass(frozen=True)
class BCubed:
    """Means over records: the share of its cluster that is its entity, and of its entity that is in its cluster.

    With the entities ab and c in one cluster, precision is (2/3 + 2/3 + 1/3) / 3 = 5/9, and recall is 1.
    """

    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return ratio(2 * self.precision * self.recall, self.precision + self.recall)


def b_cubed(clusters: np.ndarray, truth: Truth, held_out: np.ndarray | None = None) -> BCubed | None:
    """None for labelled pairs, which do not say what the entities are."""
    if truth.kind == "labels":
        return None
    # A record with an empty entity cell is neither right nor wrong in a cluster.
    known = truth.covered if truth.kind == "entities" else np.ones(len(clusters), bool)
    counted = (truth.covered if held_out is None else truth.covered & held_out)[known]
    clusters, entities = clusters[known].astype(np.int64), truth.matches.components(len(known))[known]
    shared = _group_sizes(clusters * len(known) + entities)
    shares = (shared / _group_sizes(groups) for groups in (clusters, entities))
    return BCubed(*(ratio(float(share[counted].sum()), int(counted.sum())) for share in shares))


def _group_sizes(groups: np.ndarray) -> np.ndarray:
    _, at, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[at]
