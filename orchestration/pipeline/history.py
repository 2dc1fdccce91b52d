"""What each run of a project saw and how it ended, and the values that it stored."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from data_checks.findings import Finding
from matching.settings_base import Settings
from orchestration.project.folder import Project, write_json

Status = Literal["running", "finished", "stopped", "failed", "killed"]


class RunRecord(Settings):
    number: int
    dagster_run: str
    started: str
    status: Status = "running"
    """A run is `stopped` by its inputs, and `failed` for any other reason."""
    origin: int | None = None
    """The run whose reading of the sources this one works on: itself, or an earlier one that it continues."""
    fingerprint: str | None = None
    fingerprints: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    findings: tuple[Finding, ...] = ()
    reported: bool = False
    """Whether it came to a verdict on its inputs, which another run on them would only repeat."""
    tracked: bool = False
    """Whether it may have left a run open in MLflow."""
    predicted: str | None = None
    """The fingerprint of the production tables and the champion that it applied to them."""


class History:
    def __init__(self, project: Project) -> None:
        self.folder = project.store / "runs"

    def records(self) -> Iterator[RunRecord]:
        """Newest first."""
        for path in sorted(self.folder.glob("[0-9]*.json"), key=lambda path: -int(path.stem)):
            yield RunRecord.model_validate_json(path.read_bytes())

    def write(self, record: RunRecord) -> None:
        self.folder.mkdir(exist_ok=True)
        write_json(self.folder / f"{record.number:06}.json", record)

    def values_of(self, number: int) -> Path:
        return self.folder / f"{number:06}"

    def prune(self, keep: int) -> None:
        """Removes the stored values of all but the last `keep` runs that have some."""
        folders = sorted((path for path in self.folder.iterdir() if path.name.isdigit()), key=lambda p: -int(p.name))
        for folder in folders[keep:]:
            shutil.rmtree(folder, ignore_errors=True)
