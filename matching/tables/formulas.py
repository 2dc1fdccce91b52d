"""Keeping text as text in a CSV file that a spreadsheet opens: a leading apostrophe, and its removal."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from matching.tables.rendering import is_text

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMULA = r"\s*[-=+@－＝＋＠].*|[\t\r\n].*"
_CONVERTED = rf"\s*([(.$€£]*\d[-+\d.,/:e%) ]*([ap]m?)?|true|false|(\d+[-/ ]?{_MONTH}[-/ \d]*|{_MONTH}[-/ ]?\d+))\s*"
_SURVIVES = r"^(0|[1-9]\d{0,10})$"


def with_guards(table: pa.Table, *, has_text_cells: bool = False) -> pa.Table:
    """An apostrophe before all text that would run as a formula, or turn into another number or a date.

    A format that `has_text_cells` is safe already, and needs one only where `without_guards` would take one off.
    """
    needs_guard = _looks_guarded if has_text_cells else _is_at_risk
    return _map_text(table, lambda text: pc.if_else(needs_guard(text), pc.utf8_replace_slice(text, 0, 0, "'"), text))


def without_guards(table: pa.Table) -> pa.Table:
    """The inverse of `with_guards`."""
    return _map_text(table, lambda text: pc.if_else(_looks_guarded(text), pc.utf8_slice_codeunits(text, 1), text))


def _is_at_risk(text: pa.Array) -> pa.Array:
    # Text that merely looks guarded is guarded too, so that taking guards off is never in doubt.
    bare = pc.utf8_ltrim(text, "'")
    risky = pc.match_substring_regex(bare, f"(?is)^({_FORMULA}|{_CONVERTED})$")
    return pc.and_not(risky, pc.match_substring_regex(bare, _SURVIVES))


def _looks_guarded(text: pa.Array) -> pa.Array:
    return pc.and_(pc.starts_with(text, "'"), _is_at_risk(text))


def _map_text(table: pa.Table, change: Callable[[pa.Array], pa.Array]) -> pa.Table:
    columns = [change(column) if is_text(column.type) else column for column in table.columns]
    return pa.table(columns, names=change(pa.array(table.column_names, pa.string())).to_pylist())
