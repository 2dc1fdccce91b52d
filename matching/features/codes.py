"""Measures on a value's codes: model numbers, part numbers and the like.

A code that the other record holds speaks for a match. A code that it almost holds speaks against one, more than a
code that it lacks: "KX-TG6641" and "KX-TG6643" are two products of one range.
"""

from typing import NamedTuple

import numpy as np

from matching.compute.kernels import kernel, step
from matching.features.comparison import Comparison, Measures
from matching.features.haystack import Haystack, search
from matching.records.text import SPACE, Text, is_digit, is_word_byte
from matching.records.tokens import MOST_BYTES, next_word

_SHORTEST_CODE, _TELLING_CODE, _MOST_CODES = 4, 8, 30


class Codes(NamedTuple):
    """Record `i` has the codes from `first[i]` up to `first[i + 1]`; `bounds` cuts them from `data`."""

    first: np.ndarray
    bounds: np.ndarray
    data: np.ndarray


def code_search_measures(comparison: Comparison) -> Measures:
    codes, left, right = _codes_of(comparison.column.text), comparison.pairs.left, comparison.pairs.right
    found = [_find(codes, comparison.chunk.haystack, *ends) for ends in ((left, right), (right, left))]
    return comparison.sided_measures(("best_code_found", "codes_found"), *found)


def near_code_measures(comparison: Comparison) -> Measures:
    codes, pairs = _codes_of(comparison.column.text), comparison.pairs
    found = (1 - _near_misses(codes, comparison.chunk.haystack, pairs.left, pairs.right)) * comparison.present
    return dict(zip(("no_near_code", "no_code_branched", "no_code_extended"), found, strict=True)).__getitem__


def _codes_of(text: Text) -> Codes:
    return Codes(*_cut_codes(*text))


@kernel
def _cut_codes(offsets: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What stands between spaces and holds a digit, without its punctuation. A decimal number is no code."""
    first, bounds = np.zeros(len(offsets), np.int64), np.zeros(len(data) // _SHORTEST_CODE + 1, np.int64)
    kept, count = np.empty(len(data), np.uint8), 0
    for row in range(len(offsets) - 1):
        start, stop, end, digit = offsets[row], min(offsets[row + 1], offsets[row] + MOST_BYTES), bounds[count], False
        for at in range(start, stop + 1):
            if at < stop and data[at] != SPACE:
                kept[end], digit = data[at], digit or is_digit(data[at])
                end += is_word_byte(data[at])
                continue
            length = end - bounds[count]
            if digit and length >= _SHORTEST_CODE and count - first[row] < _MOST_CODES:
                word_start, word_end = next_word(data, start, at)
                if word_end - word_start != length + 1:
                    count += 1
                    bounds[count] = end
            start, end, digit = at + 1, bounds[count], False
        first[row + 1] = count
    return first, bounds, kept


@kernel
def _find(codes: Codes, haystack: Haystack, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Rows: how much of the best code is found, and the share of the codes that are found in full."""
    found = np.zeros((2, len(own)), np.float32)
    for pair in range(len(own)):
        first, stop, in_full = codes.first[own[pair]], codes.first[own[pair] + 1], 0
        for code in range(first, stop):
            longest, length, _ = search(haystack, other[pair], codes.data, codes.bounds[code], codes.bounds[code + 1])
            in_full += longest == length
            found[0, pair] = max(found[0, pair], (longest / length) ** 2 * min(longest / _TELLING_CODE, 1.0))
        found[1, pair] = in_full / (stop - first) if stop > first else 1.0
    return found


@kernel
def _near_misses(codes: Codes, haystack: Haystack, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Among codes that the other record lacks. Rows, each a share of the longer of two codes, at its highest:

    the places in which two such codes agree; the start that they share; and a whole code that such a code starts with.
    """
    found, lacked = np.zeros((3, len(left)), np.float32), np.empty((2, _MOST_CODES), np.bool_)
    for pair in range(len(left)):
        ones, others = codes.first[left[pair]], codes.first[right[pair]]
        one_count, other_count = codes.first[left[pair] + 1] - ones, codes.first[right[pair] + 1] - others
        if not one_count or not other_count:
            continue
        for at in range(one_count):
            lacked[0, at] = _lacks(haystack, right[pair], codes, ones + at)
        for at in range(other_count):
            lacked[1, at] = _lacks(haystack, left[pair], codes, others + at)
        for one in range(one_count):
            for other in range(other_count):
                if not lacked[0, one] and not lacked[1, other]:
                    continue
                agreeing, start, shorter, longer = _line_up(codes, ones + one, others + other)
                if lacked[0, one] and lacked[1, other]:
                    found[0, pair] = max(found[0, pair], agreeing / longer)
                    found[1, pair] = max(found[1, pair], start / longer)
                elif start == shorter:
                    found[2, pair] = max(found[2, pair], start / longer)
    return found


@step
def _lacks(haystack: Haystack, row: int, codes: Codes, code: int) -> bool:
    longest, length, _ = search(haystack, row, codes.data, codes.bounds[code], codes.bounds[code + 1])
    return longest < length


@step
def _line_up(codes: Codes, one: int, other: int) -> tuple[int, int, int, int]:
    """The agreeing places, lined up at the start or at the end; the length of the shared start; and both lengths."""
    data, bounds = codes.data, codes.bounds
    lengths = bounds[one + 1] - bounds[one], bounds[other + 1] - bounds[other]
    forward, backward, start = 0, 0, 0
    for at in range(min(lengths)):
        forward += data[bounds[one] + at] == data[bounds[other] + at]
        backward += data[bounds[one + 1] - 1 - at] == data[bounds[other + 1] - 1 - at]
        start += forward == at + 1
    return max(forward, backward), start, min(lengths), max(lengths)
