"""Measures that look for a value's words and codes anywhere in the other record.

They see through a value in the wrong column, a brand written into the title, "light weight" against "lightweight",
and "prof" against "professional".
"""

import numpy as np

from matching.compute.kernels import kernel
from matching.features.comparison import Comparison, Measures
from matching.features.haystack import Haystack, search
from matching.records.text import SPACE, is_digit
from matching.records.tokens import MOST_BYTES, word_places

_MOST_WORDS, _SHORTEST_PART = 30, 3
_INSIDE_A_WORD, _BEGINNING_ONLY = 0.9, 0.8  # how much of a word counts as found in those ways
_SHORTEST_CODE, _TELLING_CODE = 4, 8


def _by_name(names: tuple[str, ...], from_left: np.ndarray, from_right: np.ndarray, comparison: Comparison) -> Measures:
    left, right = comparison.hashes
    return lambda name: (from_left[names.index(name)] * (left != 0), from_right[names.index(name)] * (right != 0))


def word_search_measures(comparison: Comparison) -> Measures:
    text, left, right = comparison.column.text, comparison.pairs.left, comparison.pairs.right
    offsets, hashes, places = word_places(text.offsets, text.data, _MOST_WORDS)
    words = offsets, places, comparison.rarity.of(comparison.field, "word", hashes), text.data
    found = (_find_words(*words, comparison.chunk.haystack, *ends) for ends in ((left, right), (right, left)))
    names = ("words_found", "rarest_word_found", "rarest_number_found", "few_words_missed")
    return _by_name(names, next(found), next(found), comparison)


def code_search_measures(comparison: Comparison) -> Measures:
    text, left, right = comparison.column.text, comparison.pairs.left, comparison.pairs.right
    found = (_find_codes(*text, comparison.chunk.haystack, *ends) for ends in ((left, right), (right, left)))
    return _by_name(("best_code_found", "codes_found"), next(found), next(found), comparison)


@kernel
def _find_words(
    offsets: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    data: np.ndarray,
    haystack: Haystack,
    own: np.ndarray,
    other: np.ndarray,
) -> np.ndarray:
    """Rows: the weighted share found; one minus the rarest word missed, and number missed; 1 / (1 + words missed)."""
    found = np.empty((4, len(own)), np.float32)
    for pair in range(len(own)):
        total, got, rarest_word, rarest_number, missed = 0.0, 0.0, 0.0, 0.0, 0
        for word in range(offsets[own[pair]], offsets[own[pair] + 1]):
            longest, length, whole = search(haystack, other[pair], data, places[word, 0], places[word, 1])
            number, weight, share = is_digit(data[places[word, 0]]), weights[word], 1.0 * whole
            if not whole and longest >= _SHORTEST_PART:
                share = _INSIDE_A_WORD if longest == length else _BEGINNING_ONLY * longest / length * (not number)
            total, got = total + weight + 0.01, got + (weight + 0.01) * share
            rarest_word, missed = max(rarest_word, weight * (1 - share)), missed + (share < 0.5)
            rarest_number = max(rarest_number, weight * (number and share < 0.5))
        found[0, pair], found[1, pair] = got / total if total else 0.0, 1 - rarest_word
        found[2, pair], found[3, pair] = 1 - rarest_number, 1 / (1 + missed)
    return found


@kernel
def _find_codes(
    offsets: np.ndarray, data: np.ndarray, haystack: Haystack, own: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """Rows: how much of the best code is found, and the share of the codes that are found in full."""
    found = np.zeros((2, len(own)), np.float32)
    for pair in range(len(own)):
        start, codes, in_full, digit = offsets[own[pair]], 0, 0, False
        stop = min(offsets[own[pair] + 1], start + MOST_BYTES)
        for at in range(start, stop + 1):
            if at < stop and data[at] != SPACE:
                digit |= is_digit(data[at])
                continue
            longest, length, _ = search(haystack, other[pair], data, start, at) if digit else (0, 0, False)
            if length >= _SHORTEST_CODE:
                codes, in_full = codes + 1, in_full + (longest == length)
                found[0, pair] = max(found[0, pair], (longest / length) ** 2 * min(longest / _TELLING_CODE, 1.0))
            start, digit = at + 1, False
        found[1, pair] = in_full / codes if codes else 1.0
    return found
