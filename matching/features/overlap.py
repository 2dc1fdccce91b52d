"""Measures on the tokens that two values share, weighted by rarity, and on codes found in the other record."""

import numpy as np

from matching.compute.kernels import kernel
from matching.features.comparison import Comparison, Figures, Measures
from matching.records.text import SPACE, is_digit, is_word_byte
from matching.records.tokens import MOST_BYTES, TOKEN_KINDS, new_token_set, slot_of, tokenise

_LEAST_WEIGHT = np.float32(0.02)  # a token that every record holds still counts a little
_SHORTEST_CODE, _TELLING_CODE = 4, 8


def token_measures(comparison: Comparison, kind: str) -> Measures:
    tokens = tokenise(comparison.column.text, np.arange(len(comparison.records)), TOKEN_KINDS[kind])
    weights = np.maximum(comparison.rarity.of(comparison.field, kind, tokens.hashes), _LEAST_WEIGHT)
    found = _overlap(tokens.offsets, tokens.hashes, weights, comparison.pairs.left, comparison.pairs.right)
    found = np.minimum(found, 1) * comparison.present
    measures: dict[str, Figures] = {
        f"{kind}_cosine": found[0],
        f"rarest_shared_{kind}": found[1],
        f"{kind}_coverage": (found[2], found[3]),
        f"no_rare_{kind}_lost": (found[4], found[5]),
    }
    return measures.__getitem__


@kernel
def _overlap(
    offsets: np.ndarray, tokens: np.ndarray, weights: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Rows: cosine, rarest shared, each side's coverage, and one minus each side's rarest unshared."""
    found = np.zeros((6, len(left)), np.float32)
    slots, met = new_token_set(), np.full(len(tokens), -1, np.int32)
    token_at, held, left_norm = np.zeros(len(slots), np.int64), -1, 0.0
    for pair in range(len(left)):
        one, other = left[pair], right[pair]
        if one != held:
            held, left_norm = one, 0.0
            for at in range(offsets[one], offsets[one + 1]):
                slot = slot_of(slots, tokens[at], one + 1)
                slots[slot, 0], slots[slot, 1], token_at[slot] = tokens[at], one + 1, at
                left_norm += weights[at] ** 2
        shared, right_norm, rarest, left_lost, right_lost = 0.0, 0.0, 0.0, 0.0, 0.0
        for at in range(offsets[other], offsets[other + 1]):
            slot, weight = slot_of(slots, tokens[at], one + 1), weights[at]
            right_norm += weight**2
            if slots[slot, 1] == one + 1:
                shared, rarest, met[token_at[slot]] = shared + weight**2, max(rarest, weight), pair
            else:
                right_lost = max(right_lost, weight)
        for at in range(offsets[one], offsets[one + 1]):
            if met[at] != pair:
                left_lost = max(left_lost, weights[at])
        if shared:
            found[0, pair], found[1, pair] = shared / np.sqrt(left_norm * right_norm), rarest
            found[2, pair], found[3, pair] = shared / left_norm, shared / right_norm
        found[4, pair], found[5, pair] = 1 - left_lost, 1 - right_lost
    return found


def search_measures(comparison: Comparison) -> Measures:
    text, pairs = comparison.column.text, comparison.pairs
    whole = comparison.records.column(len(comparison.records.columns)).text
    bare = _letters_and_digits(whole.offsets, whole.data)
    from_left = _find_codes(text.offsets, text.data, *bare, pairs.left, pairs.right)
    from_right = _find_codes(text.offsets, text.data, *bare, pairs.right, pairs.left)
    measures: dict[str, Figures] = {
        "best_code_found": (from_left[0], from_right[0]),
        "no_code_lost": (from_left[1], from_right[1]),
    }
    return measures.__getitem__


@kernel
def _letters_and_digits(offsets: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bounds, kept, end = np.zeros_like(offsets), np.empty_like(data), 0
    for row in range(len(offsets) - 1):
        for byte in data[offsets[row] : offsets[row + 1]]:
            kept[end] = byte
            end += is_word_byte(byte)
        bounds[row + 1] = end
    return bounds, kept


@kernel
def _find_codes(
    offsets: np.ndarray, data: np.ndarray, bounds: np.ndarray, bare: np.ndarray, own: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """Rows: how much of its best code a value finds anywhere in the other record, and the share found whole."""
    found, code = np.zeros((2, len(own)), np.float32), np.empty(MOST_BYTES, np.uint8)
    for pair in range(len(own)):
        start, codes, whole, length, digit = offsets[own[pair]], 0, 0, 0, False
        stop = min(offsets[own[pair] + 1], start + MOST_BYTES)
        for at in range(start, stop + 1):
            if at < stop and data[at] != SPACE:
                code[length] = data[at]
                length, digit = length + is_word_byte(data[at]), digit or is_digit(data[at])
                continue
            if digit and length >= _SHORTEST_CODE:
                longest = _longest_start(code, length, bare, bounds[other[pair]], bounds[other[pair] + 1])
                codes, whole = codes + 1, whole + (longest == length)
                found[0, pair] = max(found[0, pair], (longest / length) ** 2 * min(longest / _TELLING_CODE, 1.0))
            length, digit = 0, False
        if stop > start:
            found[1, pair] = whole / codes if codes else 1.0
    return found


@kernel
def _longest_start(code: np.ndarray, length: int, text: np.ndarray, start: int, stop: int) -> int:
    """The length of the longest beginning of the code that occurs in the text."""
    longest = 0
    for at in range(start, stop):
        if text[at] == code[0]:
            run = 1
            while run < length and at + run < stop and text[at + run] == code[run]:
                run += 1
            longest = max(longest, run)
    return longest
