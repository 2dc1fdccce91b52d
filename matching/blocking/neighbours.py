"""Each record's nearest records by text, through an inverted index.

A record is looked up by its rarest tokens first and stops at a fixed budget, so time grows with the number of
records and not with its square.
"""

from typing import NamedTuple

import numpy as np

from matching.compute.kernels import count_bits, kernel, step
from matching.records.pairs import Pairs
from matching.records.text import Text
from matching.records.tokens import SEARCH, Tokens, tokenise

_MOST_BYTES = 600
_BUDGET, _BUDGET_A_TOKEN = 500, 8  # entries of the index that one record may visit


class TextIndex(NamedTuple):
    """The records that hold a token's slot `s` are `postings[starts[s]:starts[s + 1]]`."""

    starts: np.ndarray
    postings: np.ndarray
    inverse_norms: np.ndarray
    identity: np.ndarray


def index_text(text: Text, rows: np.ndarray, identity: np.ndarray) -> TextIndex:
    tokens = _search_tokens(text, rows)
    slots = 1 << int(np.clip(np.log2(4 * len(tokens.hashes) + 1), 16, 24))
    return TextIndex(*_invert(*tokens, slots), identity[rows])


def nearest(index: TextIndex, first: int, text: Text, rows: np.ndarray, count: int) -> Pairs:
    """Up to `count` neighbours for each row. The index's records stand at positions from `first`."""
    found = _nearest(*_search_tokens(text, rows), rows.astype(np.int64) - first, *index, count)
    asking, place = np.nonzero(found >= 0)
    return Pairs.of(rows[asking], found[asking, place] + first)


def _search_tokens(text: Text, rows: np.ndarray) -> Tokens:
    return tokenise(text, rows, SEARCH, _MOST_BYTES)


@step
def _squared_weight(holders: int, record_count: int) -> np.float32:
    return np.float32(np.log(np.float32(record_count + 1) / np.float32(holders)) ** 2)


@kernel
def _invert(offsets: np.ndarray, tokens: np.ndarray, slots: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    record_count, starts = len(offsets) - 1, np.zeros(slots + 2, np.int64)
    for token in tokens:
        starts[(token & (slots - 1)) + 2] += 1
    inverse_norms = np.empty(record_count, np.float32)
    for row in range(record_count):
        norm = 1e-6
        for token in tokens[offsets[row] : offsets[row + 1]]:
            norm += float(_squared_weight(starts[(token & (slots - 1)) + 2], record_count))
        inverse_norms[row] = 1 / np.sqrt(norm)
    for slot in range(1, slots + 2):
        starts[slot] += starts[slot - 1]
    postings = np.empty(len(tokens), np.int32)
    for row in range(record_count):
        for token in tokens[offsets[row] : offsets[row + 1]]:
            slot = (token & (slots - 1)) + 1
            postings[starts[slot]] = row
            starts[slot] += 1
    return starts[:-1], postings, inverse_norms


@kernel
def _nearest(
    offsets: np.ndarray,
    tokens: np.ndarray,
    selves: np.ndarray,
    starts: np.ndarray,
    postings: np.ndarray,
    inverse_norms: np.ndarray,
    identity: np.ndarray,
    count: int,
) -> np.ndarray:
    found, best = np.full((len(selves), count), -1, np.int32), np.empty(count, np.float32)
    most_tokens = 4 * _MOST_BYTES + 20
    totals = np.zeros(len(identity), np.float32)
    touched = np.empty(_BUDGET + _BUDGET_A_TOKEN * most_tokens + 1, np.int32)
    firsts, sizes, spent = np.empty(most_tokens, np.int64), np.empty(most_tokens, np.int64), np.empty(64, np.int64)
    for query in range(len(selves)):
        length = offsets[query + 1] - offsets[query]
        for at in range(length):
            slot = tokens[offsets[query] + at] & (len(starts) - 2)
            firsts[at], sizes[at] = starts[slot], starts[slot + 1] - starts[slot]
        met = _visit(firsts, sizes, length, postings, totals, touched, spent)
        best[:] = 0
        for other in touched[:met]:
            score, totals[other] = totals[other] * inverse_norms[other], 0
            if score < best[count - 1] or other == selves[query]:
                continue
            place = count
            while place and (
                found[query, place - 1] < 0
                or score > best[place - 1]
                or (score == best[place - 1] and identity[other] < identity[found[query, place - 1]])
            ):
                place -= 1
                if place + 1 < count:
                    best[place + 1], found[query, place + 1] = best[place], found[query, place]
            if place < count:
                best[place], found[query, place] = score, other
    return found


@kernel
def _visit(
    firsts: np.ndarray,
    sizes: np.ndarray,
    length: int,
    postings: np.ndarray,
    totals: np.ndarray,
    touched: np.ndarray,
    spent: np.ndarray,
) -> int:
    """Add the rarest tokens' weights to the records that hold them, and list those records in `touched`."""
    # Tokens are ranked by powers of two of their size, which needs no sorting.
    spent[:] = 0
    for at in range(length):
        spent[_size_class(sizes[at])] += sizes[at]
    budget, last_class, met = _BUDGET + _BUDGET_A_TOKEN * length, 0, 0
    while last_class < len(spent) - 1 and spent[last_class] <= budget:
        budget, last_class = budget - spent[last_class], last_class + 1
    for at in range(length):
        size_class = _size_class(sizes[at])
        if not sizes[at] or size_class > last_class or (size_class == last_class and sizes[at] > budget):
            continue
        budget -= sizes[at] if size_class == last_class else 0
        weight = _squared_weight(sizes[at], len(totals))
        for other in postings[firsts[at] : firsts[at] + sizes[at]]:
            touched[met] = other
            met += totals[other] == 0
            totals[other] += weight
    return met


@step
def _size_class(size: int) -> int:
    for shift in (1, 2, 4, 8, 16):
        size |= size >> shift
    return count_bits(np.uint64(size))
