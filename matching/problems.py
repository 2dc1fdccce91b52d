"""The one error for a user's mistake, and the wording that such errors share."""

import difflib
from collections.abc import Iterable, Sequence

SHOWN = 5


class InputError(ValueError):
    """Something that the user can put right. The message names the cause, the place and the way out."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists the known ones when none is near."""
    options = list(known)
    nearest = difflib.get_close_matches(word, options, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {some(options, shown=30)}."


def some(items: Sequence[object], *, shown: int = SHOWN) -> str:
    """The first few items, and how many more there are."""
    listed = ", ".join(repr(item) if isinstance(item, str) else str(item) for item in items[:shown])
    return listed if len(items) <= shown else f"{listed} and {len(items) - shown:,} more"
