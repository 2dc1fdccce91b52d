"""JSON Lines, and a JSON list of records."""

import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from matching.problems import InputError
from matching.tables.decoding import open_text
from matching.tables.limits import check_column_count
from matching.tables.rendering import render_rows
from matching.tables.table import Table
from matching.tables.tidying import tidy_table

# Numbers never pass through a float, which would round a long id.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=Decimal, strict=False)


def read_json_lines(path: Path, encoding: str) -> Table:
    """Each key is a column, and the keys of a nested object are columns such as `address.city`."""
    header: dict[str, None] = {}

    def rows() -> Iterator[list[Any]]:
        for record in _records(path, encoding):
            flat = dict(_flattened(record))
            if not flat.keys() <= header.keys():
                header.update(dict.fromkeys(flat))
                check_column_count(len(header), path.name)
            yield [flat.get(key) for key in header]

    columns = render_rows(rows(), 0)
    if not header:
        raise InputError(f"{path.name} is empty. It needs a JSON object on each line.")
    return tidy_table(path.name, list(header), columns, first_row=1)


def _records(path: Path, encoding: str) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, start=1):
            is_list = line.lstrip().startswith("[")
            try:
                found = _DECODER.decode(line + text.read() if is_list else line.strip() or "{}")
            except (json.JSONDecodeError, RecursionError) as error:
                raise InputError(
                    f"Line {number + getattr(error, 'lineno', 1) - 1} of {path.name} is not valid JSON "
                    f"({getattr(error, 'msg', 'nested too deeply')}). Write one whole object on each line."
                ) from None
            for record in found if is_list else [found]:
                if not isinstance(record, dict):
                    raise InputError(f"Line {number} of {path.name} is not a record. Write one object on each line.")
                yield record


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
