"""The feature matrix of a chunk of pairs."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from matching.features.codes import code_search_measures, near_code_measures
from matching.features.comparison import Chunk, Comparison, Figures, Measures
from matching.features.edits import edit_measures, own_measures
from matching.features.layout import HAS_RIVAL, Feature
from matching.features.overlap import token_measures
from matching.features.rarity import Rarity
from matching.features.search import word_search_measures
from matching.features.values import date_measures, number_measures, place_measures, value_measures
from matching.records.pairs import Pairs
from matching.records.prepared import Records
from matching.records.tokens import TOKEN_KINDS

PAIRS_AT_A_TIME = 32_768
_FAMILIES: dict[str, Callable[[Comparison], Measures]] = {
    "edit": edit_measures,
    "own": own_measures,
    "value": value_measures,
    "number": number_measures,
    "date": date_measures,
    "place": place_measures,
    "code_search": code_search_measures,
    "near_code": near_code_measures,
    "word_search": word_search_measures,
    **{kind: partial(token_measures, kind=kind) for kind in TOKEN_KINDS},
}


def similarities(records: Records, pairs: Pairs, layout: Sequence[Feature], rarity: Rarity) -> np.ndarray:
    """A float32 matrix of [pairs, features]. A rival column holds its base measure until `Rivals` has seen all."""
    rows, local_pairs = pairs.renumbered()
    local = records.take(rows)
    if not records.two_tables:
        # Some measures, such as which date is later, have a direction. It must not come from the order of the rows.
        one, other = local_pairs.left, local_pairs.right
        turned = local.identity[one] > local.identity[other]
        local_pairs = Pairs(np.where(turned, other, one), np.where(turned, one, other))
    matrix = np.empty((len(layout), len(pairs)), np.float32)
    chunk = Chunk(local, local_pairs, rarity)
    comparisons = {field: Comparison(chunk, field) for field in {item.field for item in layout}}
    families: dict[tuple[int, str], Measures] = {}
    known: dict[tuple[int, str], Figures] = {}
    for at, feature in enumerate(layout):
        field, measure = feature.field, feature.measure
        if measure == HAS_RIVAL:
            matrix[at] = 1
            continue
        if (field, measure.family) not in families:
            families[field, measure.family] = _FAMILIES[measure.family](comparisons[field])
        if (field, measure.base) not in known:
            known[field, measure.base] = families[field, measure.family](measure.base)
        matrix[at] = _seen_from(known[field, measure.base], feature)
    return matrix.T


def _seen_from(figures: Figures, feature: Feature) -> np.ndarray:
    if not isinstance(figures, tuple):
        return figures
    if feature.side in ("left", "right"):
        return figures[feature.second]
    return np.maximum(*figures) if feature.second else np.minimum(*figures)
