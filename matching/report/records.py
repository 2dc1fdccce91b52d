"""Records as the page shows them. This is the one way by which their values reach it, so it masks the private."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from matching.explanation.pair import written
from matching.records.inputs import Inputs
from matching.records.prepared import Records
from matching.schema.similarity_map import Field

Marked = list[tuple[str, bool]]
"""Runs of text, and whether each is a difference."""
MASK = "‹private›"
_LONGEST_VALUE, _LONGEST_COMPARED, _LONGEST_ID, _MISSPELT_FROM = 150, 5000, 60, 75
_WORDS = re.compile(r"(\w+)")


@dataclass(frozen=True)
class Display:
    inputs: Inputs
    records: Records
    fields: Sequence[Field]
    private_columns: Sequence[str]

    def hides_column(self, side: int, column: str) -> bool:
        table = self.inputs.tables[-side]
        return (table.find(column) or column) in map(table.find, self.private_columns)

    def hides(self, field: Field) -> bool:
        """A column that is compared with a private one holds the same kind of value, so it is masked too."""
        return any(self.hides_column(side, column) for side in (0, 1) for column in field.sides[side])

    def name(self, side: int, position: int) -> str:
        """A record's id or, where that is private, its row."""
        row, column = position - self.inputs.first_position(side), self.inputs.id_columns[-side]
        compared = (name for field in self.fields if self.hides(field) for name in field.sides[side])
        if column and (self.hides_column(side, column) or column in map(self.inputs.tables[-side].find, compared)):
            return self.inputs.tables[-side].describe_rows(np.array([row]))
        return _shortened(self.inputs.ids(-side)[row].as_py(), _LONGEST_ID)

    def value(self, field: Field, side: int, position: int) -> str:
        value = written(self.inputs, field, side, position)
        return MASK if value and self.hides(field) else _shortened(value, _LONGEST_VALUE)

    def side_by_side(self, field: Field, left: int, right: int) -> tuple[Marked, Marked]:
        one, other = self.value(field, 0, left), self.value(field, 1, right)
        cleaned = self.records.column(self.fields.index(field)).hashes
        if self.hides(field) or cleaned[left] == cleaned[right]:
            return marked(one, ""), marked(other, "")
        whole = [written(self.inputs, field, side, row)[:_LONGEST_COMPARED] for side, row in enumerate((left, right))]
        return marked(one, whole[1]), marked(other, whole[0])

    def settings(self, given: Any, private: bool = False) -> Any:
        """Project settings without the stop words and replacements of private fields, which quote their values."""
        if not isinstance(given, dict):
            return given
        hidden = {field.key for field in self.fields if self.hides(field)}
        return {
            key: MASK
            if private and value and key in ("stop_words", "replacements")
            else self.settings(value, key in hidden)
            for key, value in given.items()
        }


def marked(text: str, other: str) -> Marked:
    """Marks the words that the other value lacks or, where it has nearly the word, the letters that differ."""
    if not (text and other):
        return [(text, False)] if text else []
    theirs, pieces = _WORDS.findall(other.lower()), _WORDS.split(text)
    runs = [
        run for at, piece in enumerate(pieces) for run in (_marked_word(piece, theirs) if at % 2 else [(piece, None)])
    ]
    # What stands between two marked words is marked with them, which is calmer to read.
    marks = [False, *(mark for _, mark in runs), False]
    joined = [
        (piece, bool(marks[at] and marks[at + 2]) if mark is None else mark) for at, (piece, mark) in enumerate(runs)
    ]
    merged = [("".join(piece for piece, _ in group), mark) for mark, group in groupby(joined, key=lambda run: run[1])]
    return [run for run in merged if run[0]]


def _marked_word(word: str, theirs: list[str]) -> Sequence[tuple[str, bool | None]]:
    lower = word.lower()
    near = process.extractOne(lower, theirs, scorer=fuzz.ratio, score_cutoff=_MISSPELT_FROM)
    if not near or len(lower) != len(word):
        return [(word, lower not in theirs)]
    edits = [edit for edit in Indel.opcodes(lower, near[0]) if edit.tag != "insert"]
    return [(word[edit.src_start : edit.src_end], edit.tag != "equal") for edit in edits]


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
