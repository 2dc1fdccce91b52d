"""A project's folder: its settings, where things are kept in it, and its lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from matching.problems import InputError
from matching.settings_base import Settings, validated
from matching.tables.atomic import atomic_file
from orchestration.own_code import make_importable
from orchestration.project.settings import FORMAT_VERSION, ProjectSettings

PROJECT_FILE = "samewise.yaml"


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: ProjectSettings

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def file(self) -> Path:
        return self.folder / PROJECT_FILE

    @property
    def model(self) -> Path:
        """The champion."""
        return self.folder / "model"

    @property
    def reviewed(self) -> Path:
        return self.folder / "reviewed.csv"

    @property
    def store(self) -> Path:
        """What samewise keeps for itself."""
        return self.folder / "store"


def open_project(folder: Path) -> Project:
    folder = folder.expanduser().resolve()
    try:
        written = yaml.load((folder / PROJECT_FILE).read_bytes(), _Loader)
    except OSError as error:
        raise InputError(
            f"{folder} is not a project: {PROJECT_FILE} cannot be read ({error.strerror}). Start with `samewise init`."
        ) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {error.problem}" if mark else "save it as UTF-8"  # type: ignore[attr-defined]
        raise InputError(f"{folder / PROJECT_FILE} is not valid YAML: {cause}.") from None
    if not isinstance(written, dict):
        raise InputError(f"{folder / PROJECT_FILE} holds no settings. Restore it, or start again with `samewise init`.")
    if isinstance(version := written.get("format"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{PROJECT_FILE} has format {version}, but this samewise reads up to {FORMAT_VERSION}. Upgrade samewise."
        )
    settings = validated(ProjectSettings, written, PROJECT_FILE)
    if settings.map().outside_code:
        make_importable(folder)
    return Project(folder, settings)


@contextmanager
def locked(project: Project, on_wait: Callable[[str], None] | None) -> Iterator[None]:
    """Lets one process change the project at a time. The system frees the lock of a process that dies.

    With no `on_wait`, a project that is in use raises `filelock.Timeout`.
    """
    project.store.mkdir(exist_ok=True)
    lock = FileLock(project.store / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if on_wait is None:
            raise
        on_wait(f"Waiting for another run of {project.name} to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def write_json(path: Path, value: Settings) -> None:
    with atomic_file(path) as draft:
        draft.write_text(value.model_dump_json(indent=1), encoding="utf-8")


class _Loader(yaml.SafeLoader):
    """Keys are text as written, so a column may be called `no` or `2020`, and none may silently replace another."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)
