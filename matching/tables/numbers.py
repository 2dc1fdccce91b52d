"""Numbers as people and programs write them: 1234.5, "1.234,50 €", "USD (1,234.50)"."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.tables.rendering import render_floats, without_idle_zeros
from matching.tables.values import AmbiguousValues, Distinct, Parsed, clear_winner, flags, matches

DecimalMark = Literal[".", ","]

_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RUB|UAH|TRY|INR|PKR|BRL|MXN|ARS|CLP|"
    "COP|ZAR|NGN|KES|EGP|AED|SAR|ILS|KRW|HKD|SGD|TWD|THB|IDR|MYR|PHP|VND|kr|zł|Kč|Ft|Rs|Fr|lei|円|元"
)
_CURRENCY = rf"(?:(?:US|[RCA]|CA|AU|NZ|HK)?\p{{Sc}}|(?i:{_CODES})\.?)"
_CANONICAL = r"0|-?[1-9]\d{0,99}|-?(0|[1-9]\d{0,99})\.\d*[1-9]"


def parse_numbers(
    values: pa.Array | pa.ChunkedArray,
    *,
    decimal: DecimalMark | None = None,
    usual: DecimalMark | None = None,
    where: str,
) -> Parsed:
    """`decimal` overrules the column's own evidence, and `usual` stands in when there is none."""
    distinct = Distinct.of(values)
    if "," not in (decimal, usual) and matches(distinct.text.drop_null(), _CANONICAL).all():
        return distinct.spread(_to_floats(distinct.text), distinct.text)
    bare = _bare(distinct.text)
    readable = _readable(bare)
    mark = decimal or clear_winner(readable) or usual
    if mark is not None:
        plain = _plain(bare, mark, readable[mark])
    else:
        plain = _plain_without_evidence(distinct, bare, readable, where)
    numbers = _to_floats(plain)
    return distinct.spread(numbers, _canonical(plain, numbers))


def detect_decimal(values: pa.Array | pa.ChunkedArray) -> DecimalMark | None:
    """The decimal mark that a column's values show, if they show one."""
    return clear_winner(_readable(_bare(Distinct.of(values).text)))


def share_of_numbers(values: pa.Array | pa.ChunkedArray) -> float:
    """The share of the filled values that are numbers under either decimal mark."""
    distinct = Distinct.of(values)
    readable = _readable(_bare(distinct.text))
    return distinct.share(readable["."] | readable[","])


def _bare(text: pa.Array) -> pa.Array:
    """Without currency or percent signs, and with any minus in front."""
    if not flags(pc.string_is_ascii(text.drop_null())).all():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
        text = pc.replace_substring(text, "’", "'")
    if matches(text.drop_null(), r"-?[\d.,]*\d").all():
        return text
    for pattern, replacement in (
        (r"^\(?(1[5-9]\d\d|20\d\d)\)?[.,;]?$", r"\1"),  # "(1994)." is a cited year. A debt would be "(1,994)".
        (rf"^([-+(]?) *{_CURRENCY} *| *(?:{_CURRENCY}|%)([-)]?)$", r"\1\2"),
        (r"[.,]--?$|^\+ *", ""),  # "12,-" is twelve and no cents.
        (r"^\( *(.*?) *\)$|^(.*\d) ?-$|^- +(.*)$", r"-\1\2\3"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _readable(bare: pa.Array) -> dict[DecimalMark, np.ndarray]:
    def grammar(point: str, group: str) -> str:
        whole = rf"\d+|[1-9]\d{{0,2}}(([{group}]\d{{3}})+|([ ']\d{{3}})+)|[1-9]\d?([{group}]\d\d)+[{group}]\d{{3}}"
        return rf"-?(({whole})([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d{{1,3}})?"

    return {".": matches(bare, grammar(".", ",")), ",": matches(bare, grammar(",", "."))}


def _plain(bare: pa.Array, mark: DecimalMark, readable: np.ndarray) -> pa.Array:
    """As a program would write them, and null where unreadable."""
    ungrouped = pc.replace_substring_regex(pc.if_else(readable, bare, None), "[, ']" if mark == "." else "[. ']", "")
    return pc.replace_substring(ungrouped, ",", ".")


def _plain_without_evidence(
    distinct: Distinct, bare: pa.Array, readable: dict[DecimalMark, np.ndarray], where: str
) -> pa.Array:
    """Each value by the mark that can read it. Those like 1,234, which both can, must be few or a program's."""
    in_doubt = matches(bare, r"-?[1-9]\d{0,2}[.,]\d{3}")
    if in_doubt.any() and _are_written_by_a_program(distinct.text):
        in_doubt = np.zeros_like(in_doubt)
    if not distinct.are_few(in_doubt):
        example = distinct.example(in_doubt)
        raise AmbiguousValues(
            f"{where} has numbers such as {example!r}, where the mark may set off thousands or decimals. "
            'Set `decimal` to "." or "," for this column.'
        )
    return pc.coalesce(*(_plain(bare, mark, by_mark & ~in_doubt) for mark, by_mark in readable.items()))


def _are_written_by_a_program(text: pa.Array) -> bool:
    """Programs write 1.250 beside 3.000, or 1.25 beside 3. Only thousands give 1.250 beside 3, or a currency."""
    is_plain = not matches(text, r".*(,|\p{Sc}).*|.*\d.*\pL{2}.*|.*\pL.*\d\.\d{3}").any()
    return is_plain and not (matches(text, r"-?\d+").any() and matches(text, r"-?\d+\.\d\d0").any())


def _to_floats(plain: pa.Array) -> np.ndarray:
    numbers = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers + 0.0, np.nan)


def _canonical(plain: pa.Array, numbers: np.ndarray) -> pa.Array:
    """Made from the digits, not the float, so that long numbers stay distinct."""
    text = pc.replace_substring_regex(plain, r"^(-?)0+(\d)", r"\1\2")
    text = without_idle_zeros(pc.replace_substring_regex(text, r"^(-?)\.", r"\10."))
    by_float = matches(plain, ".*[eE].*") | (numbers == 0)
    return pc.replace_with_mask(text, pa.array(by_float), render_floats(pa.array(numbers[by_float])).cast(text.type))
