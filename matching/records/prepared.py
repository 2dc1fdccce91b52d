"""Preparation: from the user's tables to cleaned columns, as the similarity map describes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.compute.threads import in_threads
from matching.records.cleaning import clean
from matching.records.counts import first_of_each
from matching.records.float_tails import without_float_tails
from matching.records.inputs import Inputs
from matching.records.placeholders import find_placeholders
from matching.records.text import Text, concatenate, hash_values, join, scramble
from matching.schema.similarity_map import Field, SimilarityMap
from matching.tables import Table
from matching.tables.dates import detect_date_order, parse_dates
from matching.tables.numbers import detect_decimal, parse_numbers

BYTES_IN_WHOLE_RECORD = 250  # of each field, so that a long description does not drown the name
FEWEST_IN_A_CROWD = 50
_COORDINATES = r"^[(\[ ]*(?P<latitude>[-+]?\d+(?:[.,]\d+)?)(?:[,;] *| +)(?P<longitude>[-+]?\d+(?:[.,]\d+)?)[)\] ]*$"


@dataclass(frozen=True)
class Column:
    """One field's cleaned values. A missing value has empty text and the hash 0.

    `numbers` has a row for each record: a number, a date in days, or latitude and longitude. It is NaN for a
    value that could not be read, which is then compared as text alone, and has no columns for a field of text.
    """

    text: Text
    hashes: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of_text(cls, text: Text) -> "Column":
        return cls(text, hash_values(*text), np.empty((len(text.offsets) - 1, 0)))

    def take(self, rows: np.ndarray) -> "Column":
        return Column(self.text.take(rows), self.hashes[rows], self.numbers[rows])

    def without(self, values: np.ndarray) -> "Column":
        """The column with these hashes' values made missing."""
        if not len(values):
            return self
        gone, lengths = np.isin(self.hashes, values), np.diff(self.text.offsets)
        text = Text(np.append(0, np.cumsum(lengths * ~gone)), self.text.data[np.repeat(~gone, lengths)])
        return Column(text, np.where(gone, np.uint64(0), self.hashes), np.where(gone[:, None], np.nan, self.numbers))


@dataclass(frozen=True)
class Records:
    """A column for each field, over the left table's records and then the right table's, if there is one."""

    columns: tuple[Column, ...]
    identity: np.ndarray
    left_count: int
    two_tables: bool
    placeholders: tuple[np.ndarray, ...]

    def __len__(self) -> int:
        return len(self.identity)

    def column(self, position: int) -> Column:
        """A field's column or, one past the last field, the whole record."""
        return self.columns[position] if position < len(self.columns) else self._whole

    @cached_property
    def _whole(self) -> Column:
        return Column.of_text(join([column.text for column in self.columns], BYTES_IN_WHOLE_RECORD))

    @cached_property
    def fingerprints(self) -> np.ndarray:
        """A hash that records share when all their fields are equal; 0 for a record with no value."""
        combined: Any = np.zeros(len(self), np.uint64)
        for column in self.columns:
            combined = scramble(combined + column.hashes)
        return combined

    @cached_property
    def distinct_rows(self) -> np.ndarray:
        """One of each set of identical records, so that copies do not make their own values look common."""
        return np.flatnonzero(first_of_each(self.fingerprints)).astype(np.int32)

    @cached_property
    def crowds(self) -> np.ndarray | None:
        """The fingerprint of each record in a large group of identical ones, and 0 for others. None if none is."""
        prints, copies = np.unique(np.delete(self.fingerprints, self.distinct_rows), return_counts=True)
        crowded = prints[(copies >= FEWEST_IN_A_CROWD) & (prints != 0)]
        return self.fingerprints * np.isin(self.fingerprints, crowded) if len(crowded) else None

    def take(self, rows: np.ndarray) -> "Records":
        """Some records. Those of the left table must come first."""
        columns, left_count = tuple(column.take(rows) for column in self.columns), int((rows < self.left_count).sum())
        return replace(self, columns=columns, identity=self.identity[rows], left_count=left_count)

    def against(self, right: "Records") -> "Records":
        """These records as the left table, and others as the right."""
        columns = tuple(
            Column(
                concatenate([ours.text, theirs.text]),
                np.concatenate([ours.hashes, theirs.hashes]),
                np.concatenate([ours.numbers, theirs.numbers]),
            )
            for ours, theirs in zip(self.columns, right.columns, strict=True)
        )
        return Records(columns, np.concatenate([self.identity, right.identity]), len(self), True, right.placeholders)


def prepare(
    inputs: Inputs,
    similarity_map: SimilarityMap,
    *,
    first_side: int = 0,
    placeholders: Sequence[np.ndarray] | None = None,
) -> Records:
    """Clean every field. `first_side` is 1 when a right table is prepared alone; an index gives `placeholders`."""
    identity, fields = inputs.identity, similarity_map.fields
    sides = list(enumerate(inputs.tables, first_side))
    columns = list(in_threads(lambda field: prepare_column(sides, field), fields))

    def placeholders_of(position: int) -> np.ndarray:
        if fields[position].kind == "category":
            return np.empty(0, np.uint64)
        others = [columns[at].hashes for at, field in enumerate(fields) if at != position and field.kind != "category"]
        return find_placeholders(columns[position].hashes, others, identity)

    found = tuple(placeholders or in_threads(placeholders_of, range(len(fields))))
    cleared = tuple(column.without(values) for column, values in zip(columns, found, strict=True))
    return Records(cleared, identity, inputs.left_count, inputs.two_tables, found)


def prepare_column(sides: Sequence[tuple[int, Table]], field: Field) -> Column:
    read = [_read(table, side, field) for side, table in sides]
    text = clean([values for values, _ in read], field)
    return Column(text, hash_values(*text), np.concatenate([numbers for _, numbers in read]))


def with_conventions(similarity_map: SimilarityMap, inputs: Inputs) -> SimilarityMap:
    """The map with each table's way of writing dates and numbers noted, to settle later files too small to tell."""
    settings = similarity_map.settings
    for field in similarity_map.fields:
        if field.kind in ("date", "number", "money"):
            name, detect = ("date_order", detect_date_order) if field.kind == "date" else ("decimal", detect_decimal)
            given = getattr(field.settings, name)
            seen = [_for_side(given, side) or detect(_raw(inputs.tables[-side], side, field)) for side in (0, 1)]
            settings[field.key] = settings[field.key].model_copy(update={name: tuple(seen) if any(seen) else None})
    return SimilarityMap(similarity_map.measures, fields=settings)


def _for_side(setting: Any, side: int) -> Any:
    return setting[side] if isinstance(setting, tuple) else setting


def _raw(table: Table, side: int, field: Field) -> pa.ChunkedArray:
    columns = [table.column(name) for name in field.sides[side]]
    if field.kind in ("name", "text", "code", "category"):
        columns = [without_float_tails(column) for column in columns]
    if len(columns) == 1:
        return columns[0]
    return pc.binary_join_element_wise(*(part.cast(pa.string()) for part in columns), " ", null_handling="replace")


def _read(table: Table, side: int, field: Field) -> tuple[pa.ChunkedArray, np.ndarray]:
    values, where = _raw(table, side, field), f"column {' + '.join(field.sides[side])!r} of {table.name}"
    if field.kind == "coordinates":
        found = pc.extract_regex(values, _COORDINATES)
        parts = [pc.replace_substring(pc.struct_field(found, part), ",", ".") for part in ("latitude", "longitude")]
        degrees = [parse_numbers(part, decimal=".", where=where).values for part in parts]
        return values, np.column_stack(degrees)
    if field.kind == "date":
        parsed = parse_dates(values, usual=_for_side(field.settings.date_order, side), where=where)
    elif field.kind in ("number", "money"):
        parsed = parse_numbers(values, usual=_for_side(field.settings.decimal, side), where=where)
    else:
        return values, np.empty((len(table), 0))
    return parsed.text, parsed.values[:, None]
