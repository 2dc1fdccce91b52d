"""The largest tables that are read. The limits lie far above real use, and catch files that are not tables."""

from matching.problems import InputError

MAX_COLUMNS = 2_000
MAX_VALUE_LENGTH = 100_000
MAX_LINE_LENGTH = 16_000_000


def check_column_count(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name} has at least {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only the id and the columns to compare."
        )


def value_too_long(place: str) -> InputError:
    return InputError(
        f"{place} holds a value of more than {MAX_VALUE_LENGTH:,} characters, which is the limit. "
        "Shorten it or drop its column, and look for a quote that is never closed."
    )
