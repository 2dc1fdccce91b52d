"""Measures on the tokens that two values share, weighted by rarity."""

import numpy as np

from matching.compute.kernels import kernel
from matching.features.comparison import Comparison, Figures, Measures
from matching.records.tokens import TOKEN_KINDS, new_token_set, slot_of, tokenise

_LEAST_WEIGHT = np.float32(0.02)  # a token that every record holds still counts a little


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
