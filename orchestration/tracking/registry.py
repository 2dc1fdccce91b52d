"""The model registry, whose `champion` alias decides what is in the project's `model` folder."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from matching.model.storage import model_id
from matching.problems import InputError
from matching.report.run import Promotion
from orchestration.project.champion import Export, install, read_export, whole_export
from orchestration.project.folder import Project, locked
from orchestration.tracking.connection import Connection, connect, tracking_uri
from orchestration.tracking.runs import TrackedRun
from orchestration.tracking.serving import EXPORT_PATH, package

ALIAS = "champion"


@dataclass(frozen=True)
class Version:
    number: int
    created: datetime
    source: str
    tags: dict[str, str]
    """`model_id`, `test_f1`, the run's `verdict` and `reason`, and the champion that it `replaced`."""

    @classmethod
    def of(cls, version: ModelVersion) -> "Version":
        created = datetime.fromtimestamp(version.creation_timestamp / 1000, UTC)
        return cls(int(version.version), created, str(version.source), version.tags)


class Registry:
    """Whoever opens it holds the project's lock. Opening it brings the `model` folder into line with it."""

    def __init__(self, project: Project, connection: Connection) -> None:
        self.project, self.connection, self.client, self.name = project, connection, connection.client, project.name
        try:
            self.client.get_registered_model(self.name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            self.client.create_registered_model(self.name, description="Looks records up in a reference table.")
        self.mended = self._reconcile()

    def versions(self) -> list[Version]:
        """Newest first."""
        found = self.client.search_model_versions(f"name = '{self.name}'")
        return sorted(map(Version.of, found), key=lambda version: -version.number)

    def version(self, number: int) -> Version:
        for version in (version for version in self.versions() if version.number == number):
            return version
        raise InputError(f"{self.name} has no version {number}. List them with `samewise models`.")

    def champion(self) -> Version | None:
        number = self.client.get_registered_model(self.name).aliases.get(ALIAS)
        return Version.of(self.client.get_model_version(self.name, number)) if number else None

    def register(self, run: TrackedRun, export: Export, tags: dict[str, str]) -> int:
        with tempfile.TemporaryDirectory() as scratch:
            package(export, self.project.folder, Path(scratch))
            self.client.log_artifacts(run.id, str(Path(scratch) / "model"), "model")
        tags = {"model_id": model_id(export.matcher), **tags}
        return int(self.client.create_model_version(self.name, f"{run.artifact_uri}/model", run.id, tags).version)

    def note_verdict(self, number: int, verdict: Promotion) -> None:
        for tag, value in {"verdict": verdict.outcome, "reason": verdict.reason}.items():
            self.client.set_model_version_tag(self.name, str(number), tag, value)

    def promote(self, number: int) -> None:
        version, champion = self.version(number), self.champion()
        export = self._fetch(version)
        if champion and champion.number != number:
            self.client.set_model_version_tag(self.name, str(number), "replaced", str(champion.number))
        self._crown(number, export)

    def roll_back(self) -> int:
        """To the champion that the present one replaced. Done again, it goes further back."""
        champion = self.champion()
        if champion is None or "replaced" not in champion.tags:
            raise InputError(f"{self.name} has no earlier champion. Choose a version with `samewise promote`.")
        earlier = self.version(int(champion.tags["replaced"]))
        self._crown(earlier.number, self._fetch(earlier))
        return earlier.number

    def _reconcile(self) -> str | None:
        """Makes the folder and the alias agree, and says what that took."""
        champion, local = self.champion(), whole_export(self.project)
        if champion and (local is None or model_id(local.matcher) != champion.tags.get("model_id")):
            try:
                export = self._fetch(champion)
            except InputError:
                # Training and `promote` must still work, since they are the way out.
                return f"Version {champion.number}, the registry's champion, cannot be used. Promote another."
            install(self.project, export)
            return f"The folder model now holds version {champion.number}, the registry's champion."
        if local and not champion:
            number = self._known_as(local) or self._adopt(local)
            self.client.set_registered_model_alias(self.name, ALIAS, str(number))
            return f"The registry had no champion, so the model in the folder became it, as version {number}."
        return None

    def _known_as(self, export: Export) -> int | None:
        wanted = model_id(export.matcher)
        return next((version.number for version in self.versions() if version.tags.get("model_id") == wanted), None)

    def _adopt(self, export: Export) -> int:
        run = TrackedRun(self.connection, "adopted champion", {})
        number = self.register(run, export, {"verdict": "promoted", "reason": "It was live before this registry."})
        run.end("FINISHED")
        return number

    def _crown(self, number: int, export: Export) -> None:
        # The alias goes first. If the process dies in between, `_reconcile` finishes the move.
        self.client.set_registered_model_alias(self.name, ALIAS, str(number))
        install(self.project, export)

    def _fetch(self, version: Version) -> Export:
        with tempfile.TemporaryDirectory() as scratch:
            source, uri = f"{version.source}/{EXPORT_PATH}", tracking_uri(self.project)
            export = read_export(Path(download_artifacts(source, dst_path=scratch, tracking_uri=uri)))
        if export.matcher.diagnostic:
            raise InputError(f"Version {version.number} is a diagnostic model, which never goes live.")
        return export


@contextmanager
def open_registry(project: Project, tell: Callable[[str], None] | None) -> Iterator[Registry]:
    """For work outside a run. With nobody to `tell`, it does not wait for the lock."""
    with locked(project, tell):
        registry = Registry(project, connect(project))
        if registry.mended and tell:
            tell(registry.mended)
        yield registry
