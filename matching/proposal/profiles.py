"""What kind of thing a column holds."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.records.float_tails import without_float_tails
from matching.schema.similarity_map import Kind
from matching.tables import Table
from matching.tables.dates import share_of_dates
from matching.tables.numbers import share_of_numbers

_SAMPLE = 20_000
_MONEY_WORDS = {"price", "amount", "cost", "salary", "revenue", "total", "balance", "fee", "income", "capital"}
_CODE_WORDS = {"zip", "postcode", "postal", "phone", "tel", "fax", "mobile", "code", "id", "ssn", "isbn", "ean", "sku"}
_LATITUDES, _LONGITUDES = {"lat", "latitude"}, {"lon", "lng", "long", "longitude"}


@dataclass(frozen=True)
class Profile:
    name: str
    """A column, or latitude and longitude joined as in a similarity map."""
    kind: Kind
    filled: int
    distinct: int
    mean_length: float
    mean_words: float
    digit_share: float
    """The share of the filled values that hold a digit."""


def words_of(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def profile_columns(table: Table, names: list[str]) -> list[Profile]:
    """`table` is in id order, so its first rows are a fair sample."""
    profiles = {name: _profile(name, table.column(name)) for name in names}
    numeric = [name for name, profile in profiles.items() if profile.kind in ("number", "money")]
    for latitude in (name for name in numeric if words_of(name) & _LATITUDES):
        rest = words_of(latitude) - _LATITUDES
        for longitude in (name for name in numeric if words_of(name) & _LONGITUDES):
            if longitude in profiles and latitude in profiles and words_of(longitude) - _LONGITUDES == rest:
                one, name = profiles.pop(latitude), f"{latitude} + {profiles.pop(longitude).name}"
                profiles[name] = Profile(name, "coordinates", one.filled, one.distinct, 20, 2, 1)
    return list(profiles.values())


def _profile(name: str, column: pa.ChunkedArray) -> Profile:
    trimmed = without_float_tails(pc.utf8_trim_whitespace(column.drop_null()[:_SAMPLE]))
    values = trimmed.filter(pc.not_equal(trimmed, ""))
    if not len(values):
        return Profile(name, "text", 0, 0, 0, 0, 0)

    def share(pattern: str) -> float:
        return pc.mean(pc.match_substring_regex(values, pattern).cast(pa.int8())).as_py()

    lengths = pc.utf8_length(values).to_numpy()
    words = 1 + pc.mean(pc.count_substring_regex(values, r"[\s,;/|]+[^\s,;/|]")).as_py()
    distinct, digit_share = pc.count_distinct(pc.utf8_lower(values)).as_py(), share(r"\d")
    kind: Kind
    if share(r"^[(\[ ]*[-+]?\d{1,2}\.\d{2,}[,; ]+[-+]?\d{1,3}\.\d{2,}[)\] ]*$") > 0.8:
        kind = "coordinates"
    elif share_of_dates(values) >= 0.6:
        kind = "date"
    elif share_of_numbers(values) >= 0.8:
        same_length = np.bincount(lengths).max() / len(lengths) > 0.9 and np.median(lengths) >= 5
        coded = share(r"^\d+$") > 0.9 and (same_length or share(r"^0\d") > 0.01 or words_of(name) & _CODE_WORDS)
        priced = share(r"[$€£¥]|[.,]\d\d$") > 0.5 or words_of(name) & _MONEY_WORDS
        kind = "code" if coded else "money" if priced else "number"
    elif distinct <= min(30, len(values) / 10) and words < 3:
        kind = "category"
    elif digit_share > 0.6 and lengths.mean() <= 24 and share(r"\pL{4}.*\s|\s.*\pL{4}|\d\.\d") < 0.2:
        kind = "code"
    else:
        kind = "name" if words <= 3 and lengths.mean() <= 30 else "text"
    return Profile(name, kind, len(values), distinct, float(lengths.mean()), words, digit_share)


def common_kind(left: Kind, right: Kind) -> Kind:
    """The kind that can hold the values of both."""
    both = {left, right}
    fits: list[tuple[set[Kind], Kind]] = [
        ({left}, left),
        ({"number", "money"}, "money"),
        ({"number", "date"}, "date"),
        ({"number", "money", "code", "date"}, "code"),
        ({"name", "category", "code", "number"}, "name"),
    ]
    return next((kind for kinds, kind in fits if both <= kinds), "text")
