"""The result of a SQL query."""

import os
from pathlib import Path

import sqlalchemy

from matching.problems import InputError
from matching.tables.limits import check_column_count
from matching.tables.rendering import BATCH_ROWS, render_rows
from matching.tables.table import Table
from matching.tables.tidying import tidy_table

_READ_ONLY = {"sqlite": "PRAGMA query_only = ON", "postgresql": "SET TRANSACTION READ ONLY"}


def read_query(url: str, query: str, password_env: str | None, name: str) -> Table:
    """Rows are streamed, in a transaction that is never committed, and read-only where the database has a way."""
    password = _password(password_env, name)
    try:
        address = sqlalchemy.make_url(url).set(password=password)
        _refuse_a_missing_file(address)
        engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
        with engine.connect() as connection:
            if read_only := _READ_ONLY.get(address.get_backend_name()):
                connection.exec_driver_sql(read_only)
            # With no parameters, % and : in the query stay what they are.
            streaming = connection.execution_options(yield_per=BATCH_ROWS, no_parameters=True)
            with streaming.exec_driver_sql(query) as result:
                header = list(result.keys())
                check_column_count(len(header), name)
                return tidy_table(name, header, render_rows(result, len(header)), first_row=1)
    except ImportError as error:
        problem = f"its driver is missing ({error}). For PostgreSQL, install samewise[postgres]."
    except sqlalchemy.exc.SQLAlchemyError as error:
        problem = f"{str(getattr(error, 'orig', error)).strip()}\nCheck the source's `url`, `query` and `password_env`."
    # Raised out here so that the driver's error, which may know the password, is not attached.
    raise InputError(f"Could not read {name} from {url}: {problem.replace(password, '***') if password else problem}")


def _password(variable: str | None, name: str) -> str | None:
    if variable is not None and variable not in os.environ:
        # The name is not quoted, in case it is the password itself, put there by mistake.
        raise InputError(
            f"The environment variable that `password_env` names for {name} is not set. Set it to the password."
        )
    return variable and os.environ[variable]


def _refuse_a_missing_file(address: sqlalchemy.URL) -> None:
    """SQLite would create it."""
    file = address.database if address.get_backend_name() == "sqlite" else None
    if file and not file.startswith((":memory:", "file:")) and not Path(file).exists():
        raise InputError(f"The database {file} does not exist. Check the source's `url`.")
