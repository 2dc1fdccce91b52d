"""Where a table comes from: a file, or a query on a database."""

import codecs
import os
import re
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, field_validator, model_validator

from matching.settings_base import Settings

_PASSWORD_IN_URL = re.compile(r"://[^:/]*:.*@|(password|passwd|pwd)(=|%3D)", re.IGNORECASE)
_SQLITE_FILE = re.compile(r"(sqlite[^:]*:///)(?!:memory:|file:)(.+)")


class Source(Settings):
    """A file `path`, or a SQL `url` with a `query`. A bare path stands for `{path: ...}`."""

    # A refused url may hold a password, which pydantic would otherwise quote.
    model_config = ConfigDict(hide_input_in_errors=True)

    path: Path | None = None
    """A CSV, TSV or JSON Lines file (gzipped or not), an xlsx workbook, or a Parquet file or folder."""
    url: str | None = None
    """A SQLAlchemy address without its password, such as `postgresql://reader@localhost/crm`."""
    query: str | None = None
    """The SELECT statement that gives the table."""
    password_env: str | None = None
    """The name of the environment variable that holds the database password."""
    encoding: str | None = None
    """The encoding of a text file, if it is not UTF-8, UTF-16 with a mark, or Windows-1252."""
    sheet: str | None = None
    """The sheet of a workbook that holds several tables."""
    separator: str | None = None
    """The character between values, if the one found in the file is wrong."""

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_path(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str | os.PathLike) else given

    @field_validator("path", "url", mode="before")
    @classmethod
    def _refuse_a_password(cls, given: Any) -> Any:
        if isinstance(given, str) and "://" in given and _PASSWORD_IN_URL.search(given):
            raise ValueError(
                "The database address holds a password. Take it out, put it in an environment variable, "
                "and give that variable's name as `password_env`."
            )
        return given

    @field_validator("sheet", mode="before")
    @classmethod
    def _accept_a_year_as_a_name(cls, given: Any) -> Any:
        return str(given) if isinstance(given, int) else given

    @field_validator("encoding")
    @classmethod
    def _know_the_encoding(cls, given: str | None) -> str | None:
        try:
            return given and codecs.lookup(given).name
        except LookupError:
            raise ValueError(f"{given!r} is not an encoding. Use a name such as utf-8, cp1251 or shift_jis.") from None

    @field_validator("separator")
    @classmethod
    def _need_one_character(cls, given: str | None) -> str | None:
        separator = "\t" if given in ("tab", r"\t") else given
        if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n'):
            raise ValueError(f"{given!r} cannot be a separator. Give one ASCII character, or the word tab.")
        return separator

    @model_validator(mode="after")
    def _need_a_file_or_a_query(self) -> Self:
        is_file = self.path is not None and not (self.url or self.query or self.password_env)
        is_query = self.path is None and self.url and self.query
        if not (is_file or is_query):
            raise ValueError("A source is either a `path`, or a `url` with a `query`.")
        return self

    def resolved(self, base: Path) -> "Source":
        """The same source with a relative file, also that of a SQLite database, taken from `base`."""
        if self.path is not None:
            return self.model_copy(update={"path": (base / self.path.expanduser()).absolute()})
        if sqlite := _SQLITE_FILE.fullmatch(self.url or ""):
            return self.model_copy(update={"url": f"{sqlite[1]}{(base / sqlite[2]).absolute()}"})
        return self
