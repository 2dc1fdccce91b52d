"""Dates in the usual spellings, as days since 1970-01-01. Years before 1677 are as good as any."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.tables.values import AmbiguousValues, Distinct, Parsed, clear_winner, flags, matches

DateOrder = Literal["day_first", "month_first"]

FIRST_SHORT_YEAR = 1930
"""Years of two digits run from here to 2029, as in Excel."""

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents. Any start of three letters counts.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # June or July.
}

_TIME = r"(?:[tT_:]|,? +(?:at )?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:[a-zZ]{1,4})? ?(?:[-+][\d:]+)?"
_ISO = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_YEAR, _ANY_YEAR, _DAY = r"(?P<year>\d{4})", r"'?(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)"
_MONTH, _NAME, _MARK, _GAP = r"(?P<month>\d\d?)", r"(?P<name>[a-z]{3,10})", r"(?:[-/.] ?| )", r"[-/., ]*"
_EITHER_ORDER = f"{_DAY}{_MARK}{_MONTH}{_MARK}{_ANY_YEAR}"
_SPELLINGS = (
    _EITHER_ORDER,
    rf"{_YEAR}[-/. 年년] ?{_MONTH}[-/. 月월] ?{_DAY}[.日일]?",
    r"(?P<year>1\d{3}|2[01]\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:t\d{4,6}z?)?",
    f"{_DAY}{_GAP}{_NAME}{_GAP}{_ANY_YEAR}",
    f"{_NAME}{_GAP}{_DAY}[-/., ]+{_ANY_YEAR}",
    f"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}",
    f"{_NAME}{_GAP}{_YEAR}",
    r"(?P<year>[12]\d{3})[-/](?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>[12]\d{3})",
    r"(?P<year>[12]\d{3})(?:\.0)?",
)
_ABSENT = -1


def parse_dates(
    values: pa.Array | pa.ChunkedArray, *, order: DateOrder | None = None, usual: DateOrder | None = None, where: str
) -> Parsed:
    """`order` overrules the column's own evidence, and `usual` stands in when there is none.

    A time of day is dropped. A bare year or month counts as its first day, and is spelled "1935" or "1935-08".
    """
    with suppress(pa.ArrowInvalid):  # Arrow reads a column of flawless ISO dates faster than it finds their repeats.
        values.slice(0, 1_000).cast(pa.date32())  # Failing on every value of a long column would be slow.
        days = values.cast(pa.date32()).cast(pa.int32()).to_numpy(zero_copy_only=False)
        return Parsed(days.astype(np.float64), values.cast(pa.large_string()), unreadable=0)
    distinct = Distinct.of(values)
    parts = _split(distinct.text)
    readings = parts.readings()
    chosen = order or _shown_order(readings) or usual
    days = readings[chosen] if chosen else _days_without_evidence(distinct, readings, where)
    return distinct.spread(days, parts.spell(days))


def detect_date_order(values: pa.Array | pa.ChunkedArray) -> DateOrder | None:
    """The order of day and month that a column's values show, if they show one."""
    return _shown_order(_split(Distinct.of(values).text).readings())


def share_of_dates(values: pa.Array | pa.ChunkedArray) -> float:
    """The share of the filled values that are dates in either order. Bare years do not count."""
    distinct = Distinct.of(values)
    parts = _split(distinct.text)
    return distinct.share(~np.isnan(np.fmax(*parts.readings().values())) & (parts.month != _ABSENT))


@dataclass(frozen=True)
class _Parts:
    """The numbers in each value. Where `reversible`, they were taken day first and may be the other way round."""

    year: np.ndarray
    month: np.ndarray
    day: np.ndarray
    reversible: np.ndarray

    def readings(self) -> dict[DateOrder, np.ndarray]:
        day_first = _days(self.year, self.month, self.day)
        if not self.reversible.any():
            return {"day_first": day_first, "month_first": day_first}
        month_first = np.where(self.reversible, _days(self.year, self.day, self.month), day_first)
        return {"day_first": day_first, "month_first": month_first}

    def spell(self, days: np.ndarray) -> pa.Array:
        text = pa.array(np.nan_to_num(days).astype(np.int32), pa.date32()).cast(pa.large_string())
        for absent, length in ((self.day == _ABSENT, len("1935-08")), (self.month == _ABSENT, len("1935"))):
            if absent.any():
                text = pc.if_else(absent, pc.utf8_slice_codeunits(text, 0, length), text)
        return text


def _split(text: pa.Array) -> _Parts:
    """Tries each spelling on the values that no earlier one fitted, so that a column of ISO dates costs one pass."""
    year, month, day = np.zeros((3, len(text)), dtype=np.int64)
    parts = _Parts(year, month, day, np.zeros(len(text), dtype=bool))
    rows, text = np.flatnonzero(flags(text.is_valid())), text.drop_null()
    for spelling in (_ISO, *_SPELLINGS):
        if not len(rows):
            break
        found = pc.extract_regex(text, f"^{spelling}$")
        fits = flags(found.is_valid())
        if fits.any():
            year[rows[fits]], month[rows[fits]], day[rows[fits]] = _numbers(found.filter(fits))
            parts.reversible[rows[fits]] = spelling == _EITHER_ORDER
            rows, text = rows[~fits], text.filter(~fits)
        if spelling == _ISO and len(rows):
            text = _simplified(text)
    return parts


def _simplified(text: pa.Array) -> pa.Array:
    """In lower case, and without accents, the time, the weekday or the small words of "the 3rd of May"."""
    if not flags(pc.string_is_ascii(text)).all():
        text = pc.utf8_normalize(pc.replace_substring_regex(pc.utf8_normalize(text, "NFKD"), r"\p{Mn}", ""), "NFC")
    text = pc.utf8_lower(text)
    if matches(text, r"[-/.\d]*").all():
        return text
    text = pc.replace_substring_regex(text, rf"{_TIME}$|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +(?:the )?", "")
    return pc.replace_substring_regex(text, r"(\d)(?:st|nd|rd|th|er)?(?: of| de)? +| de | +", r"\1 ")


def _numbers(found: pa.StructArray) -> tuple[np.ndarray, np.ndarray | int, np.ndarray | int]:
    groups = dict(zip(found.type.names, found.flatten(), strict=True))
    names = groups.pop("name", None)
    numbers = {part: digits.cast(pa.int64()).to_numpy() for part, digits in groups.items()}
    if names is not None:
        positions = pc.index_in(names, pa.array(_MONTHS)).fill_null(len(_MONTHS)).to_numpy()
        numbers["month"] = np.array([*_MONTHS.values(), 0])[positions]
    is_short = pc.binary_length(groups["year"]).to_numpy() == 2
    year = np.where(is_short, FIRST_SHORT_YEAR + (numbers["year"] - FIRST_SHORT_YEAR) % 100, numbers["year"])
    return year, numbers.get("month", _ABSENT), numbers.get("day", _ABSENT)


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Days since 1970-01-01, or NaN where the calendar has no such date."""
    month, day = np.where(month == _ABSENT, 1, month), np.where(day == _ABSENT, 1, day)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(exists, days.astype(np.int64), np.nan)


def _shown_order(readings: dict[DateOrder, np.ndarray]) -> DateOrder | None:
    return clear_winner({order: ~np.isnan(days) for order, days in readings.items()})


def _days_without_evidence(distinct: Distinct, readings: dict[DateOrder, np.ndarray], where: str) -> np.ndarray:
    """Each value in the order that can read it. Those with two readings must be few, and are then left as text."""
    day_first, month_first = readings["day_first"], readings["month_first"]
    in_doubt = np.abs(day_first - month_first) > 0
    if in_doubt.any():
        in_doubt &= ~matches(distinct.text, r"\d+\. ?\d+\..*")  # Nobody puts the month first in 03.08.1935.
    if not distinct.are_few(in_doubt):
        raise AmbiguousValues(
            f"{where} has dates such as {distinct.example(in_doubt)!r}, where the day or the month may come first. "
            "Set `date_order` to day_first or month_first for this column."
        )
    return np.where(in_doubt, np.nan, np.where(np.isnan(day_first), month_first, day_first))
