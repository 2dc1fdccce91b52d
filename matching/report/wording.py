"""Figures as a reader wants them written."""

import math
import re


def percent(share: float | None) -> str:
    return "undefined" if share is None or math.isnan(share) else f"{score(share)}%"


def score(share: float | None) -> str:
    """Out of 100, and never rounded up to perfect."""
    return "–" if share is None or math.isnan(share) else f"{100 * (share if share == 1 else min(share, 0.999)):.1f}"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}".replace("-0.0", "0.0").replace("+0.0", "0.0").replace("-", "−")


def count(number: float) -> str:
    """Whole, or with the half that a pair counts for when only one of its records is in the split."""
    return f"{number:,.1f}".removesuffix(".0")


def counted(number: float, one: str, many: str = "") -> str:
    return f"{count(number)} {one if number == 1 else many or one + 's'}"


def in_a_thousand(part: float, whole: float, one: str, many: str) -> str:
    """Such as "About 3 wrong links in 1,000"."""
    if not part:
        return f"No {one} among {count(whole)} tested"
    rate = 1000 * part / whole
    return f"Fewer than 1 {one} in 1,000" if rate < 1 else f"About {counted(round(rate), one, many)} in 1,000"


def markdown_text(text: object) -> str:
    """One line in which Markdown finds no markup, link or mention."""
    plain = re.sub(r"[\\`*_\[\]<>|&~#$]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(str(text).split()))
    return plain.replace("@", "@\N{WORD JOINER}")
