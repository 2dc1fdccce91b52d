"""Sources whose columns have types: Arrow tables, DataFrames and Parquet."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from matching.problems import InputError
from matching.tables.limits import check_column_count
from matching.tables.rendering import render_column, render_value, render_values
from matching.tables.table import Table
from matching.tables.tidying import tidy_table

if TYPE_CHECKING:
    import pandas as pd


def read_arrow(typed: pa.Table, name: str, *, first_row: int = 0) -> Table:
    cells = _as_text(typed, name)
    return tidy_table(name, cells.column_names, cells.columns, first_row=first_row)


def read_frame(frame: "pd.DataFrame", name: str) -> Table:
    """Named levels of the index come first, as columns."""
    check_column_count(frame.shape[1], name)
    index = frame.index
    levels = [level for level, title in enumerate(index.names) if title is not None and title not in frame.columns]
    named = [(index.names[level], index.get_level_values(level)) for level in levels] + list(frame.items())
    columns = [column_to_arrow(values) for _, values in named]
    return read_arrow(pa.table(columns, names=[render_value(title) or "" for title, _ in named]), name)


def column_to_arrow(values: "pd.Series | pd.Index") -> pa.Array | pa.ChunkedArray:
    """A pandas column with its own type, or as text if Arrow has no such type or would have to guess one."""
    import pandas as pd

    kind = values.dtype
    if isinstance(kind, pd.CategoricalDtype):
        codes = values.array.codes
        return column_to_arrow(kind.categories).take(pa.array(codes, mask=codes < 0))
    if isinstance(kind, pd.StringDtype | pd.ArrowDtype) or (
        kind.kind in "biufM" and not isinstance(kind, pd.SparseDtype)
    ):
        return pa.array(values.array, from_pandas=True)
    return render_values(np.where(values.isna(), None, values.to_numpy(dtype=object)))


def read_parquet(path: Path) -> Table:
    """One file, or every part in a folder. Folders such as `zip=01234` give a column, with the value as written."""
    files = _parts(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} is a folder with no Parquet files in it. Name a file, or a folder of Parquet parts.")
    parts = [_read_part(file, file.relative_to(path).parts[:-1]) for file in files]
    return read_arrow(pa.concat_tables(parts, promote_options="permissive"), path.name, first_row=1)


def _parts(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(part.startswith(("_", ".")) for part in file.relative_to(folder).parts)
    )


def _read_part(file: Path, folders: tuple[str, ...]) -> pa.Table:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file) as parquet:
            check_column_count(len(parquet.schema_arrow), file.name)
            part = _as_text(_with_named_index(parquet.read()), file.name)
    except pa.ArrowInvalid:
        raise InputError(f"{file} is damaged or is not a Parquet file. Export it again, or move it away.") from None
    for key, _, value in (map(unquote, folder.partition("=")) for folder in folders if "=" in folder):
        if key not in part.column_names:
            text = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
            part = part.append_column(key, pa.repeat(text, len(part)))
    return part


def _with_named_index(part: pa.Table) -> pa.Table:
    """As for a DataFrame: pandas keeps a range index in the metadata alone, and stores an unnamed one as a column."""
    indexes: list[Any] = (part.schema.pandas_metadata or {}).get("index_columns", [])
    for index in indexes:
        if isinstance(index, dict) and index["name"] not in (None, *part.column_names):
            numbers = np.arange(index["start"], index["stop"], index["step"])
            if len(numbers) == len(part):
                part = part.add_column(0, str(index["name"]), pa.array(numbers))
    return part.drop_columns([title for title in part.column_names if re.fullmatch(r"__index_level_\d+__", title)])


def _as_text(typed: pa.Table, name: str) -> pa.Table:
    while any(pa.types.is_struct(kind) for kind in typed.schema.types):
        typed = typed.flatten()
    check_column_count(typed.num_columns, name)
    return pa.table([render_column(column) for column in typed.columns], names=typed.column_names)
