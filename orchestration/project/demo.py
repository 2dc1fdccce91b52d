"""The demo project, on generated tables of companies."""

from pathlib import Path

from matching.problems import InputError
from matching.tables import Source
from matching.tables.writing import write_table
from orchestration.project.folder import PROJECT_FILE, Project, open_project

DEMO_FOLDER = Path("samewise-demo")
_SIZE = 1000
_TABLES = ("left", "right", "matches")


def demo_project(folder: Path) -> Project:
    """The demo in this folder, which is made first if it is not there."""
    data = folder / "demo-data"
    if (folder / PROJECT_FILE).exists():
        if not data.is_dir():
            raise InputError(f"{folder} holds a project that is not the demo. Choose another folder.")
        return open_project(folder)
    if folder.exists() and not data.is_dir() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Give the demo a new or an empty folder.")
    from matching.examples import companies
    from orchestration.project.creation import create_project

    data.mkdir(parents=True, exist_ok=True)
    example = companies(_SIZE)
    for name in _TABLES:
        write_table(getattr(example, name), data / f"{name}.csv")
    left, right, matches = (Source(path=data / f"{name}.csv") for name in _TABLES)
    return create_project(folder, left, right, {"matches": matches})[0]
