"""The one reader, for training and prediction alike."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import pyarrow as pa

from matching.problems import InputError, did_you_mean
from matching.tables.decoding import find_encoding, wrong_encoding
from matching.tables.delimited import read_delimited
from matching.tables.formulas import without_guards
from matching.tables.json_lines import read_json_lines
from matching.tables.source import Source
from matching.tables.table import Table
from matching.tables.typed import read_arrow, read_frame, read_parquet

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = Union[Table, Source, str, Path, "pd.DataFrame", pa.Table]

_NOT_READ = {
    ".xls",
    ".xlsb",
    ".ods",
    ".numbers",
    ".dta",
    ".sav",
    ".rds",
    ".sas7bdat",
    ".feather",
    ".pkl",
    ".zip",
    ".xz",
}


def read_table(data: TableLike, *, name: str = "the table", from_people: bool = False) -> Table:
    """Any source as columns of text. Messages call a file by its own name, and anything else by `name`.

    `from_people` is for a sheet that `write_table` wrote for people: it takes the guards off its values again.
    """
    table = _read(data, name)
    return replace(table, cells=without_guards(table.cells)) if from_people else table


def _read(data: TableLike, name: str) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, pa.Table):
        return read_arrow(data, name)
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        return read_frame(data, name)
    if isinstance(data, str) and "://" in data:
        raise InputError(f"{name} is given as an address. Name a local file, or a source with a `url` and a `query`.")
    source = Source(path=Path(data)) if isinstance(data, str | os.PathLike) else data
    if not isinstance(source, Source):
        raise InputError(f"{name} is a {type(data).__name__}. Give a path, a Source, a DataFrame or an Arrow table.")
    if source.path is None:
        from matching.tables.database import read_query

        return read_query(str(source.url), str(source.query), source.password_env, name)
    path = source.path.expanduser()
    try:
        return _read_file(path, source)
    except (OSError, EOFError) as error:
        reason = os.strerror(number) if (number := getattr(error, "errno", None)) else error
        raise InputError(f"Could not read {path}: {reason}. Check that the file is whole and readable.") from None


def _read_file(path: Path, source: Source) -> Table:
    if not path.exists():
        neighbours = [file.name for file in path.parent.glob("*.*")]
        hint = did_you_mean(path.name, neighbours) if neighbours else "Check its folder."
        raise InputError(f"{path} does not exist. {hint}")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir() or suffix in (".parquet", ".pq"):
        return read_parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        from matching.tables.workbook import read_workbook

        return read_workbook(path, source.sheet)
    if suffix in _NOT_READ:
        raise InputError(f"{path.name} is a {suffix} file, which is not read. Save it as CSV, xlsx or Parquet.")
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device, which can be read only once. Save the table to a file first.")
    encoding = source.encoding or find_encoding(path)
    try:
        if suffix in (".jsonl", ".ndjson", ".json"):
            return read_json_lines(path, encoding)
        return read_delimited(path, encoding, source.separator)
    except UnicodeError:
        raise wrong_encoding(path, encoding) from None
