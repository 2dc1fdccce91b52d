"""What Dagster loads: the projects listed in SAMEWISE_PROJECTS, as in PATH, or else the demo."""

import os

from filelock import FileLock

from orchestration.pipeline.definitions import definitions
from orchestration.project.demo import DEMO_FOLDER, demo_project


def _folders() -> list[str]:
    if listed := os.environ.get("SAMEWISE_PROJECTS"):
        return [folder for folder in listed.split(os.pathsep) if folder]
    # Several of Dagster's processes may load this module at once.
    with FileLock(DEMO_FOLDER / "demo-data" / ".lock"):
        return [str(demo_project(DEMO_FOLDER).folder)]


defs = definitions(*_folders())
