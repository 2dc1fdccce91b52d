"""Measures that look for a value's words anywhere in the other record.

They see through a value in the wrong column, a brand written into the title, "light weight" against "lightweight",
and "prof" against "professional".
"""

import numpy as np

from matching.compute.kernels import kernel
from matching.features.comparison import Comparison, Measures
from matching.features.haystack import Haystack, search
from matching.records.text import is_digit
from matching.records.tokens import word_places

_MOST_WORDS, _FIRST_WORDS, _SHORTEST_PART = 30, 3, 3
_INSIDE_A_WORD, _BEGINNING_ONLY = 0.9, 0.8  # how much of a word counts as found in those ways


def word_search_measures(comparison: Comparison) -> Measures:
    text, left, right = comparison.column.text, comparison.pairs.left, comparison.pairs.right
    offsets, hashes, places = word_places(text.offsets, text.data, _MOST_WORDS)
    words = offsets, places, comparison.rarity.of(comparison.field, "word", hashes), text.data
    found = (_find_words(*words, comparison.chunk.haystack, *ends) for ends in ((left, right), (right, left)))
    names = ("words_found", "rarest_word_found", "rarest_number_found", "few_words_missed", "first_words_found")
    return comparison.sided_measures(names, *found)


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
    """Rows: the weighted share found; one minus the rarest word missed, and number missed; 1 / (1 + words missed);
    the share found of the first words, which often name the maker or the family.
    """
    found = np.zeros((5, len(own)), np.float32)
    for pair in range(len(own)):
        total, got, rarest_word, rarest_number, missed = 0.0, 0.0, 0.0, 0.0, 0
        first, stop = offsets[own[pair]], offsets[own[pair] + 1]
        for word in range(first, stop):
            longest, length, whole = search(haystack, other[pair], data, places[word, 0], places[word, 1])
            number, weight, share = is_digit(data[places[word, 0]]), weights[word], 1.0 * whole
            if not whole and longest >= _SHORTEST_PART:
                share = _INSIDE_A_WORD if longest == length else _BEGINNING_ONLY * longest / length * (not number)
            total, got = total + weight + 0.01, got + (weight + 0.01) * share
            rarest_word, missed = max(rarest_word, weight * (1 - share)), missed + (share < 0.5)
            rarest_number = max(rarest_number, weight * (number and share < 0.5))
            found[4, pair] += share * (word - first < _FIRST_WORDS)
        found[0, pair], found[1, pair] = got / total if total else 0.0, 1 - rarest_word
        found[2, pair], found[3, pair] = 1 - rarest_number, 1 / (1 + missed)
        found[4, pair] /= max(min(stop - first, _FIRST_WORDS), 1)
    return found
