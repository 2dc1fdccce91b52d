"""Tables in and out: every source becomes columns of text, and every output is written whole or not at all."""

from matching.tables.reading import TableLike, read_table
from matching.tables.source import Source
from matching.tables.table import Table

__all__ = ["Source", "Table", "TableLike", "read_table"]
