"""Whole numbers that passed through a float on their way to a file, and came out as `48213.0`."""

import pyarrow as pa
import pyarrow.compute as pc


def without_float_tails(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Past 15 digits a float has changed the number itself, so those are left to differ."""
    if not pc.any(pc.ends_with(values, ".0")).as_py():
        return values
    return pc.replace_substring_regex(values, r"^(\s*-?\d{1,15})\.0$", r"\1")
