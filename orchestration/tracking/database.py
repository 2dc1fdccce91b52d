"""The project's own MLflow database. Run as a script, it creates one."""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from matching.tables.atomic import atomic_file

_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def team_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def database_in(store: Path) -> Path:
    return store / "mlflow" / "mlflow.db"


def artifact_root(database: Path) -> Path:
    return database.with_name("artifacts")


def sqlite_uri(database: Path) -> str:
    return f"sqlite:///{database}"


def prepare(database: Path) -> None:
    """Creates the database if it is missing, and mends its paths if the project has moved."""
    from mlflow import MlflowClient

    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_suffix(".lock")):
        if not database.exists():
            # A database whose migrations were cut short cannot be opened again, so it is made aside.
            with atomic_file(database) as draft:
                MlflowClient(sqlite_uri(draft)).search_experiments(max_results=1)
        _follow_a_move(database)


@contextmanager
def created_meanwhile(database: Path) -> Iterator[None]:
    """Creation takes seconds, which another core can spend while this process is still importing."""
    if team_uri() or database.exists():
        yield
        return
    # If it fails, `prepare` meets the same fault later, and reports it.
    with subprocess.Popen([sys.executable, "-P", "-m", __name__, database], stderr=subprocess.DEVNULL):
        yield


def _follow_a_move(database: Path) -> None:
    """MLflow stores absolute paths. They all move in one transaction."""
    root = artifact_root(database).as_uri()
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        locations = connection.execute("SELECT artifact_location FROM experiments WHERE experiment_id != 0")
        roots = {location.rpartition("/")[0] for (location,) in locations}
        for old in (old for old in roots - {root} if old.endswith("/store/mlflow/artifacts")):
            for table, column in _PATH_COLUMNS:
                connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, root))


if __name__ == "__main__":
    prepare(Path(sys.argv[1]))
