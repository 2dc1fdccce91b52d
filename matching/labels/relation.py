"""How many partners a record can have, read from the labels."""

import numpy as np

from matching.labels.truth import Relation
from matching.records.pairs import Pairs

# With no second partner among n records, their true share is under 3/n (95% sure): here, 2%.
FEWEST_MATCHES_FOR_ONE = 150
_STRAY_SHARE = 0.005


def infer_relation(matches: Pairs) -> Relation:
    """A side is limited to one partner only on strong evidence. A few stray labels are allowed for."""

    def has_one_partner(records: np.ndarray) -> bool:
        count = len(np.unique(records))
        return count >= FEWEST_MATCHES_FOR_ONE and len(records) - count <= _STRAY_SHARE * count

    if has_one_partner(matches.left):
        return "one_to_one" if has_one_partner(matches.right) else "many_to_one"
    return "one_to_many" if has_one_partner(matches.right) else "many_to_many"
