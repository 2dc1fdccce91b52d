"""One spelling for text that differs only in Unicode form, Latin accents, case or spacing."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.compute.kernels import kernel
from matching.records.text import SPACE, Text, is_word_byte, pieces
from matching.schema.similarity_map import Field

Strings: TypeAlias = pa.Array | pa.ChunkedArray
# Marks on other scripts' letters change the word (Cyrillic й, Japanese が), so only Latin ones go.
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_PLAIN = {"’": "'", "‘": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "\ufffd": "?"}


def clean(sides: Sequence[Strings], field: Field) -> Text:
    """The cleaned values of all tables, one after another. A value with no letter or digit is missing."""
    parts = [piece for values in sides for piece in pieces(_reword(_fold_unicode(values), field))]
    offsets = np.zeros(sum(len(part.offsets) - 1 for part in parts) + 1, np.int64)
    data, row = np.empty(sum(part.offsets[-1] - part.offsets[0] for part in parts), np.uint8), 0
    for part in parts:
        _lower_and_trim(part.offsets, part.data, field.kind == "code", offsets[row:], data)
        row += len(part.offsets) - 1
    return Text(offsets, data[: offsets[-1]])


def fold(value: str) -> str:
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", value).casefold()))
    return _NOT_ASCII.sub(lambda found: _plain(found[0]), unicodedata.normalize("NFC", bare))


@cache
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if character in _PLAIN:
        return _PLAIN[character]
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Pd":
        return "-"
    return "" if category == "Cf" else " " if category[0] in "PZ" or category == "Cc" else character


def _fold_unicode(values: Strings) -> Strings:
    foreign = pc.invert(pc.string_is_ascii(values))
    if not pc.any(foreign).as_py():
        return values
    return pc.coalesce(_each_distinct(pc.if_else(foreign, values, None), fold), values)


def _reword(values: Strings, field: Field) -> Strings:
    changes = dict.fromkeys(field.settings.stop_words, "") | field.settings.replacements
    becomes = {" ".join(fold(old).split()): fold(new) for old, new in changes.items() if old.strip()}
    if not becomes:
        return values
    longest_first = sorted(becomes, key=len, reverse=True)
    phrases = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")
    return _each_distinct(values, lambda value: phrases.sub(lambda m: becomes[m[0]], " ".join(value.lower().split())))


def _each_distinct(values: Strings, change: Callable[[str], str]) -> Strings:
    distinct = pc.unique(values).drop_null()
    changed = pa.array([change(value) for value in distinct.to_pylist()], values.type)
    return changed.take(pc.index_in(values, distinct))


@kernel
def _lower_and_trim(offsets: np.ndarray, data: np.ndarray, bare: bool, ends: np.ndarray, out: np.ndarray) -> None:
    """Append each value to `out`, in lower case with single spaces. `bare` keeps letters and digits only."""
    end = ends[0]
    for row in range(len(offsets) - 1):
        start, has_word, gap = end, False, False
        for at in range(offsets[row], offsets[row + 1]):
            byte = data[at] + 32 if 65 <= data[at] <= 90 else data[at] + 0
            word = is_word_byte(byte)
            has_word |= word
            if byte <= SPACE:
                gap = end > start and not bare
            elif word or not bare:
                if gap:
                    out[end] = SPACE
                    end, gap = end + 1, False
                out[end] = byte
                end += 1
        if not has_word:
            end = start
        ends[row + 1] = end
