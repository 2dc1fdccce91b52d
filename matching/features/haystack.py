"""Whole records with their spaces and punctuation removed, made quick to search."""

from typing import NamedTuple

import numpy as np

from matching.compute.kernels import kernel, step
from matching.records.text import Text, is_word_byte
from matching.records.tokens import next_word

_CHAINS = 64


class Haystack(NamedTuple):
    """Each record's places that start with alike bytes are chained, so a search visits only those."""

    data: np.ndarray
    """The records one after another, with a zero byte after each."""
    starts_word: np.ndarray
    first_place: np.ndarray
    next_place: np.ndarray


def make_haystack(text: Text) -> Haystack:
    return Haystack(*_make(text.offsets, text.data))


@kernel
def _make(offsets: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    room, at = len(data) + len(offsets), 0
    kept, starts_word, next_place = np.zeros(room, np.uint8), np.zeros(room, np.bool_), np.empty(room, np.int32)
    first_place = np.full((len(offsets) - 1, _CHAINS), -1, np.int32)
    for row in range(len(first_place)):
        start, end = next_word(data, offsets[row], offsets[row + 1])
        while start < end:
            starts_word[at] = True
            for byte in data[start:end]:
                if is_word_byte(byte):
                    kept[at], next_place[at], first_place[row, byte % _CHAINS] = (
                        byte,
                        first_place[row, byte % _CHAINS],
                        at,
                    )
                    at += 1
            start, end = next_word(data, end, offsets[row + 1])
        starts_word[at] = True
        at += 1
    return kept, starts_word, first_place, next_place


@step
def search(haystack: Haystack, row: int, data: np.ndarray, start: int, stop: int) -> tuple[int, int, bool]:
    """Look for some text's letters and digits in a record.

    Gives how many of them, from the first, occur together; how many there are; and whether they occur as whole words.
    """
    while start < stop and not is_word_byte(data[start]):
        start += 1
    length, longest = 0, 0
    for at in range(start, stop):
        length += is_word_byte(data[at])
    place = haystack.first_place[row, data[start] % _CHAINS] if length else -1
    while place >= 0:
        run, at = 0, start
        while at < stop and (data[at] == haystack.data[place + run] or not is_word_byte(data[at])):
            run, at = run + is_word_byte(data[at]), at + 1
        if run == length and haystack.starts_word[place] and haystack.starts_word[place + run]:
            return length, length, True
        longest, place = max(longest, run), haystack.next_place[place]
    return longest, length, False
