"""How a delimited file is written, judged from its first rows: separator, quoting, header and words for null."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from matching.tables.header import SAMPLE_ROWS, filled_width, find_header

HEAD_LENGTH = 200_000
"""How many characters, and then up to the end of the line, are looked at."""
SEPARATORS = "\t;|,"
NEVER_VALUES = ("", r"\N", ".")
"""What databases and Stata write for null. Unless it is quoted, none of it is anybody's name."""
NULL_WORDS = ("NA", "NULL", "NaN")
"""What R and databases write for null. These may also be names."""

_NUMBER_OR_DATE = re.compile(r"-?\d[\d.,:/ -]*")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    padded: bool = False
    """Whether spaces follow each separator."""

    def records(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[tuple[list[str], str]]:
        """Each record's values, with the text that they were read from."""
        consumed: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                consumed.append(line)
                yield line

        for values in csv.reader(
            remembered(),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.padded,
            strict=strict,
        ):
            yield values, "".join(consumed)
            consumed.clear()


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: list[str]
    rows_above: int
    """The number of rows, the header among them, that come before the first record."""
    text_above: str
    null_words: tuple[str, ...]


def find_layout(head: str, separator: str | None) -> Layout | None:
    """The layout of a file that starts with the whole lines in `head`, or None if they are all empty."""
    if declared := re.match(r'"?sep=(.)"?\s*[\r\n]', head):  # Excel's hint, which is then passed over as a title.
        separator = separator or declared[1]
    dialect = _find_quoting(head, separator or max(SEPARATORS, key=lambda mark: _evenness(head, Dialect(mark))))
    records = _first_records(head, dialect)
    rows = [[] if declared and not position else values for position, (values, _) in enumerate(records)]
    position = find_header(rows)
    if position is None:
        return None
    header, header_text = records[position]
    start = position + 1
    if start < len(rows) and re.fullmatch(r"(-{2,}\s*)+", " ".join(rows[start])):  # A SQL console's underline.
        start += 1
    body = [row for row in rows[start:] if filled_width(row)]
    quotes_text = header_text.startswith('"') and header_text.count('"') >= 2 * len(header) and not dialect.padded
    if body and all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body) and quotes_text:
        header = ["", *header]  # R's write.table gives its row names no heading.
    quotes_values = quotes_text and any('"' in text for _, text in records[start:])
    null_words = NULL_WORDS if quotes_values else _words_for_null(body)
    return Layout(dialect, header, start, "".join(text for _, text in records[:start]), null_words)


def may_be_unquoted(separator: str, header_text: str) -> bool:
    """Database dumps with tabs or bars do not quote, so a quote in them is an ordinary character."""
    return separator in "\t|" and '"' not in header_text


def _first_records(head: str, dialect: Dialect, *, strict: bool = False) -> list[tuple[list[str], str]]:
    records: list[tuple[list[str], str]] = []
    try:
        records.extend(islice(dialect.records(io.StringIO(head, newline=""), strict=strict), SAMPLE_ROWS))
    except csv.Error:
        # A wrong dialect ends in one endless value. What came before it is enough to judge it by.
        if strict or not records:
            raise
    return records


def _evenness(head: str, dialect: Dialect) -> tuple[int, int]:
    """How many rows a dialect splits, counting twice those of the usual width, and then that width."""
    try:
        widths = Counter(len(values) for values, _ in _first_records(head, dialect) if len(values) > 1)
    except csv.Error:
        widths = Counter()
    if not widths:
        return 0, dialect.separator == ","
    width, count = widths.most_common(1)[0]
    return widths.total() + count, width


def _find_quoting(head: str, separator: str) -> Dialect:
    usual = Dialect(separator)
    records = _first_records(head, usual) or [([], "")]
    header, header_text = records[find_header([values for values, _ in records]) or 0]
    if len(header) > 1 and all(name.startswith(" ") for name in header[1:]):
        return replace(usual, padded=True)
    if len(header) > 1 and all(re.fullmatch(r"'.*'", name) for name in header):
        return replace(usual, quote="'")
    # MySQL writes a quote inside quotes with a backslash.
    others = [replace(usual, escape="\\")] if '\\"' in head else []
    if may_be_unquoted(separator, header_text):
        others.append(replace(usual, quote=None))
    return next((dialect for dialect in (usual, *others) if _is_obeyed(head, dialect)), usual)


def _is_obeyed(head: str, dialect: Dialect) -> bool:
    try:
        _first_records(head, dialect, strict=True)
    except csv.Error as error:
        # The sample may end inside a value, but a whole file may not.
        return "end of data" in str(error) and len(head) > HEAD_LENGTH
    return True


def _words_for_null(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Words that stand among numbers or dates, in a file that never leaves a cell empty. Ids are no evidence."""
    if not all(all(row) for row in rows):
        return ()
    words: set[str] = set()
    for column in list(zip(*rows, strict=False))[1:]:
        others = set(column).difference(NULL_WORDS)
        if others and all(_NUMBER_OR_DATE.fullmatch(value) for value in others):
            words.update(set(column) - others)
    return tuple(sorted(words))
