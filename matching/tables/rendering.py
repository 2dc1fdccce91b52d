"""One spelling for each typed value, so that a number or a date is the same text from every source."""

import datetime as dt
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BATCH_ROWS = 20_000

_IDLE_ZEROS = r"(\.\d*[1-9])0+$|\.0*$"
_MIDNIGHT = " 00:00:00"


def render_value(value: Any) -> str | None:
    """48213.0 is "48213", a timestamp at midnight is its date, and a list is its items with commas between."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else np.format_float_positional(value + 0, trim="-")
    if isinstance(value, Decimal):
        # An exponent such as 1e999999999 would be spelled out as a gigabyte of zeros.
        spelled = format(value, "f" if abs(value.adjusted()) < 400 else "e")
        return None if value.is_nan() else re.sub(_IDLE_ZEROS, r"\1", spelled)
    if isinstance(value, dt.datetime):
        return re.sub(_IDLE_ZEROS, r"\1", value.replace(tzinfo=None).isoformat(" ")).removesuffix(_MIDNIGHT)
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, Mapping):
        return render_value([value[key] for key in sorted(value, key=str)])
    if isinstance(value, set | frozenset):
        return render_value(sorted(value, key=str))
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(filter(None, map(render_value, value)))
    return str(value)


def render_values(values: Iterable[Any]) -> pa.Array:
    return pa.array([render_value(value) for value in values], pa.large_string())


def render_rows(rows: Iterable[Sequence[Any]], width: int) -> list[pa.ChunkedArray]:
    """Columns of text from rows of Python values, a batch at a time. Rows may be of any length."""
    columns: list[list[pa.Array]] = [[] for _ in range(width)]
    remaining, done = iter(rows), 0
    while batch := list(islice(remaining, BATCH_ROWS)):
        fresh = [render_values(values) for values in zip_longest(*batch)]
        columns += [[pa.nulls(done, pa.large_string())] for _ in fresh[len(columns) :]]
        for chunks, chunk in zip_longest(columns, fresh, fillvalue=pa.nulls(len(batch), pa.large_string())):
            chunks.append(chunk)
        done += len(batch)
    return [pa.chunked_array(chunks, pa.large_string()) for chunks in columns]


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def render_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """`render_value` for a whole Arrow column, vectorised for the usual types."""
    kind, types = column.type, pa.types
    if is_text(kind):
        return column
    if types.is_dictionary(kind):
        return render_column(column.cast(kind.value_type))
    if types.is_timestamp(kind):
        text = (pc.local_timestamp(column) if kind.tz else column).cast(pa.string())
        return pc.replace_substring(without_idle_zeros(text), _MIDNIGHT, "")
    if types.is_floating(kind):
        return pa.chunked_array([render_floats(chunk) for chunk in column.chunks], pa.string())
    if any(test(kind) for test in (types.is_integer, types.is_boolean, types.is_date, types.is_string_view)):
        return column.cast(pa.large_string())
    return pa.chunked_array([render_values(chunk.to_pylist()) for chunk in column.chunks], pa.large_string())


def render_floats(floats: pa.Array) -> pa.Array:
    """The shortest plain decimal that reads back as each number."""
    floats = floats.cast(pa.float32()) if pa.types.is_float16(floats.type) else floats
    text = pc.if_else(pc.is_nan(floats), None, pc.add(floats, pa.scalar(0, floats.type))).cast(pa.string())
    scientific = pc.match_substring(text, "e").fill_null(False)
    spelled_out = render_values(floats.filter(scientific).to_numpy(zero_copy_only=False))
    return pc.replace_with_mask(text, scientific, spelled_out.cast(pa.string()))


def without_idle_zeros(text: pa.Array) -> pa.Array:
    """Drops the zeros that end a fraction, and the point if no fraction is left."""
    return pc.replace_substring_regex(text, _IDLE_ZEROS, r"\1")
