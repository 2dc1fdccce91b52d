"""Cleaned text cut into hashed tokens: words, character n-grams, codes and runs of digits."""

from typing import NamedTuple

import numpy as np

from matching.compute.kernels import kernel, step
from matching.records.text import HASH_START, HASH_STEP, SPACE, Text, character_start, is_digit, is_word_byte, scramble

WORD, TRIGRAM, CODE, DIGITS, SEARCH = range(5)
TOKEN_KINDS = {"word": WORD, "trigram": TRIGRAM, "code": CODE, "digits": DIGITS}
MOST_BYTES = 2000  # of one value; what follows adds cost and says little more about identity
_SLOTS = 1 << 14
_POINT, _ZERO = 46, 48


class Tokens(NamedTuple):
    """Value `i` has the distinct tokens `hashes[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    hashes: np.ndarray


def tokenise(text: Text, rows: np.ndarray, kind: int, most_bytes: int = MOST_BYTES) -> Tokens:
    """`SEARCH` tokens mix words, pairs of words, codes and 4-grams, so that some stay rare in a large table."""
    return Tokens(*_tokenise(text.offsets, text.data, rows.astype(np.int64), kind, most_bytes))


@kernel
def new_token_set() -> np.ndarray:
    """A small hash set. Each slot holds a token and a stamp, so a new stamp empties it at no cost."""
    return np.zeros((_SLOTS, 2), np.uint32)


@step
def slot_of(slots: np.ndarray, token: np.uint32, stamp: int) -> int:
    """The slot that holds the token under this stamp, or else the free slot where it belongs."""
    slot = np.int64(token) & (_SLOTS - 1)
    while slots[slot, 1] == stamp and slots[slot, 0] != token:
        slot = (slot + 1) & (_SLOTS - 1)
    return int(slot)


@kernel
def _tokenise(
    offsets: np.ndarray, data: np.ndarray, rows: np.ndarray, kind: int, most_bytes: int
) -> tuple[np.ndarray, np.ndarray]:
    room = 0
    for row in rows:
        room += min(offsets[row + 1] - offsets[row], most_bytes) + 6
    bounds, hashes = np.zeros(len(rows) + 1, np.int64), np.empty(room * (4 if kind == SEARCH else 1), np.uint32)
    found, slots, end = np.empty(4 * most_bytes + 20, np.uint64), new_token_set(), 0
    for at, row in enumerate(rows):
        start, count = offsets[row], 0
        stop = character_start(data, start + most_bytes, offsets[row + 1])
        if kind in (WORD, SEARCH):
            count = _words(data, start, stop, found, count)
        if kind == SEARCH:
            for word in range(count - 1):
                found[count + word] = scramble(found[word]) + found[word + 1]
            count = max(2 * count - 1, 0)
        if kind in (CODE, SEARCH):
            count = _codes(data, start, stop, found, count)
        if kind in (TRIGRAM, SEARCH):
            count = _grams(data, start, stop, 3 if kind == TRIGRAM else 4, found, count)
        if kind == DIGITS:
            count = _digits(data, start, stop, found, count)
        for value in found[:count]:
            token = _token(value)
            slot = slot_of(slots, token, at + 1)
            if slots[slot, 1] != at + 1:
                slots[slot, 0], slots[slot, 1], hashes[end] = token, at + 1, token
                end += 1
        bounds[at + 1] = end
    return bounds, hashes[:end]


@step
def _extend(value: np.uint64, byte: int) -> np.uint64:
    return (value ^ np.uint64(byte)) * HASH_STEP


@step
def _is_decimal_point(data: np.ndarray, at: int, start: int, stop: int) -> bool:
    return data[at] == _POINT and start < at < stop - 1 and is_digit(data[at - 1]) and is_digit(data[at + 1])


@step
def next_word(data: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """The bounds of the first word from `start`, both `stop` if there is none. A word is letters, or a number."""
    while start < stop and not is_word_byte(data[start]):
        start += 1
    end = min(start + 1, stop)
    if end > start and is_digit(data[start]):
        while end < stop and (is_digit(data[end]) or _is_decimal_point(data, end, start, stop)):
            end += 1
        return start, end
    # Chinese and Japanese put no space between words, so each of their characters starts one.
    while end < stop and is_word_byte(data[end]) and not is_digit(data[end]) and not 0xE3 <= data[end] <= 0xE9:
        end += 1
    return start, end


@step
def _word_hash(data: np.ndarray, start: int, stop: int) -> np.uint64:
    value = HASH_START
    for at in range(start, stop):
        value = _extend(value, data[at])
    return value


@step
def _words(data: np.ndarray, start: int, stop: int, found: np.ndarray, count: int) -> int:
    first, end = next_word(data, start, stop)
    while first < stop:
        found[count] = _word_hash(data, first, end)
        count += 1
        first, end = next_word(data, end, stop)
    return count


@kernel
def word_places(offsets: np.ndarray, data: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each value's first words: offsets as in `Tokens`, their hashes as `WORD` tokens, and their bounds in `data`."""
    room = min(len(data), most * (len(offsets) - 1))
    bounds, hashes, places = np.zeros(len(offsets), np.int64), np.empty(room, np.uint32), np.empty((room, 2), np.int64)
    for row in range(len(offsets) - 1):
        count, stop = bounds[row], offsets[row + 1]
        first, end = next_word(data, offsets[row], stop)
        while first < stop and count - bounds[row] < most:
            hashes[count], places[count, 0], places[count, 1] = _token(_word_hash(data, first, end)), first, end
            count += 1
            first, end = next_word(data, end, stop)
        bounds[row + 1] = count
    return bounds, hashes[: bounds[-1]], places


@step
def _token(value: np.uint64) -> np.uint32:
    return np.uint32(scramble(value) >> np.uint64(32))


@step
def _codes(data: np.ndarray, start: int, stop: int, found: np.ndarray, count: int) -> int:
    """What stands between spaces and holds a digit, with its punctuation removed."""
    value, length, digit = HASH_START, 0, False
    for at in range(start, stop + 1):
        if at == stop or data[at] == SPACE:
            if digit and length >= 3:
                found[count] = value
                count += 1
            value, length, digit = HASH_START, 0, False
        elif is_word_byte(data[at]):
            value, length, digit = _extend(value, data[at]), length + 1, digit or is_digit(data[at])
    return count


@step
def _digits(data: np.ndarray, start: int, stop: int, found: np.ndarray, count: int) -> int:
    """Numbers wherever they stand, so that "v7.0" and "7" share one."""
    value, kept, decimals = HASH_START, HASH_START, False
    for at in range(start, stop + 1):
        if at < stop and (is_digit(data[at]) or _is_decimal_point(data, at, start, stop)):
            value, decimals = _extend(value, data[at]), decimals or data[at] == _POINT
            if not decimals or data[at] > _ZERO:
                kept = value
        elif value != HASH_START:
            found[count], value, decimals = kept, HASH_START, False
            count += 1
    return count


@step
def _grams(data: np.ndarray, start: int, stop: int, size: int, found: np.ndarray, count: int) -> int:
    """Runs of `size` characters, with punctuation removed and a space at each end."""
    bits, first = np.uint64(16), count
    mask = np.uint64(0xFFFFFFFFFFFFFFFF) >> np.uint64(64 - 16 * size)
    window, length, at, previous = np.uint64(SPACE), 1, start, SPACE
    while at <= stop and stop > start:
        character = np.int64(data[at]) if at < stop else np.int64(SPACE)
        at += 1
        while at < stop and (data[at] & 0xC0) == 0x80:
            character, at = character * 64 + (data[at] & 0x3F), at + 1
        if is_word_byte(int(character)) or (character == SPACE and previous != SPACE):
            window, length, previous = (
                (window << bits | np.uint64(character & 0xFFFF)) & mask,
                length + 1,
                int(character),
            )
            if length >= size or (at > stop and count == first):
                found[count] = window
                count += 1
    return count
