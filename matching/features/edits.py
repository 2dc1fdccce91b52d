"""Measures on pairs of strings: rapidfuzz's edit and token ratios, and a user's own functions."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz import distance, fuzz, process

from matching.features.comparison import Comparison, Measures
from matching.problems import InputError

_DISTANCES = {
    "damerau_levenshtein": distance.DamerauLevenshtein,
    "hamming": distance.Hamming,
    "indel": distance.Indel,
    "jaro": distance.Jaro,
    "jaro_winkler": distance.JaroWinkler,
    "lcsseq": distance.LCSseq,
    "levenshtein": distance.Levenshtein,
    "osa": distance.OSA,
    "prefix": distance.Prefix,
    "postfix": distance.Postfix,
}


def edit_measures(comparison: Comparison) -> Measures:
    unequal = comparison.present & ~comparison.equal
    # Where the pairs fill most of a product, rapidfuzz scores all of it faster than it scores them one by one.
    product = comparison.product_of_values(unequal)
    compare: Any = process.cdist if product else process.cpdist
    left, right, inverse = product or comparison.distinct_values(unequal)

    def measure(name: str) -> np.ndarray:
        is_distance = name in _DISTANCES
        scorer = _DISTANCES[name].normalized_similarity if is_distance else getattr(fuzz, name.removeprefix("basic_"))
        figures = comparison.equal.astype(np.float32)
        if len(left):
            scores = compare(left, right, scorer=scorer, dtype=np.float32).ravel()
            figures[unequal] = scores[inverse] / (1 if is_distance else 100)
        return figures

    return measure


def own_measures(comparison: Comparison) -> Measures:
    left, right, inverse = comparison.distinct_values(comparison.present)

    def measure(name: str) -> np.ndarray:
        scores = np.array(list(map(import_measure(name), left, right)), np.float32)
        if len(outside := scores[~((scores >= 0) & (scores <= 1))]):
            raise InputError(f"The measure {name!r} returned {outside[0]}. A measure must return a number from 0 to 1.")
        figures = np.zeros(len(comparison.pairs), np.float32)
        figures[comparison.present] = scores[inverse]
        return figures

    return measure


def import_measure(path: str) -> Callable[[str, str], float]:
    module, _, function = path.partition(":")
    try:
        return getattr(importlib.import_module(module), function)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"The measure {path!r} cannot be imported ({error}). Install its module, or add its folder to PYTHONPATH."
        ) from error
