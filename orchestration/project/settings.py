"""What samewise.yaml may hold."""

from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator, model_validator

from matching.report.run import ReportSettings
from matching.schema.similarity_map import FieldSettings, SimilarityMap
from matching.selection.settings import TrainingSettings
from matching.settings_base import Settings
from matching.tables import Source
from matching.upkeep.profile import DriftSettings
from matching.upkeep.promotion import PromotionSettings

FORMAT_VERSION = 1


class TableSource(Source):
    id: str | None = None
    """The id column. It is looked for when left out, and `null` makes row numbers the ids."""


class Tables(Settings):
    left: TableSource | None = None
    right: TableSource | None = None
    table: TableSource | None = None

    @model_validator(mode="after")
    def _need_one_table_or_two(self) -> Self:
        if list(self.tables) not in (["left", "right"], ["table"]):
            raise ValueError("Give two tables as `left` and `right`, or one as `table`.")
        return self

    @property
    def tables(self) -> dict[str, TableSource]:
        return {role: source for role in ("left", "right", "table") if (source := getattr(self, role))}


class TruthSettings(Settings):
    matches: Source | None = None
    labels: Source | None = None
    labels_col: str | None = None
    checked: Source | None = None

    @model_validator(mode="after")
    def _need_one_kind(self) -> Self:
        if sum(given is not None for given in (self.matches, self.labels, self.labels_col)) != 1:
            raise ValueError("Give the truth in exactly one way: as `matches`, as `labels` or as `labels_col`.")
        return self

    @property
    def lists(self) -> dict[str, Source]:
        return {role: source for role in ("matches", "labels", "checked") if (source := getattr(self, role))}


class Production(Tables):
    out: Path
    """Where the champion's links or clusters go."""


class Schedule(Settings):
    cron: str
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _know_the_zone(cls, given: str) -> str:
        try:
            return ZoneInfo(given).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{given!r} is not a time zone. Use a name such as Europe/Berlin.") from None

    @field_validator("cron")
    @classmethod
    def _know_the_fields(cls, given: str) -> str:
        from dagster._utils.schedules import is_valid_cron_schedule

        if not is_valid_cron_schedule(given):
            raise ValueError(f"{given!r} is not a cron schedule. Give five fields, as in '0 3 * * *'.")
        return given


class Watch(Settings):
    quiet_seconds: int = Field(default=60, ge=1)
    """A changed file counts as fully written once it has stayed the same for this long."""


class Cluster(Settings):
    scheduler: str
    """The address of a Dask scheduler, whose workers then do the heavy work of every run."""
    shared_folder: Path | None = None


class ProjectSettings(TrainingSettings):
    format: int = FORMAT_VERSION
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=64)
    """Names the Dagster job, the MLflow experiment and the registered model."""
    uid: str = ""
    """Tells this project from another of the same name on a shared MLflow server."""
    sources: Tables
    truth: TruthSettings
    similarity_map: dict[str, list[str]]
    fields: dict[str, FieldSettings] = {}  # noqa: RUF012 (pydantic copies it)
    private: tuple[str, ...] = ()
    report: ReportSettings = ReportSettings()
    promotion: PromotionSettings = PromotionSettings()
    drift: DriftSettings = DriftSettings()
    schedule: Schedule | None = None
    watch: Watch | None = None
    production: Production | None = None
    cluster: Cluster | None = None
    keep_runs: int = Field(default=2, ge=1)
    """Earlier runs lose their copies of the tables and their features."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        similarity_map = self.map()
        for key in self.report.refute:
            similarity_map.position(key)
        entity = self.truth.labels_col
        if entity in (*similarity_map.columns(0), *similarity_map.columns(1)):
            raise ValueError(f"{entity!r} holds the labels, so it cannot be compared. Take it out of the map.")
        if self.production and self.production.table and not self.sources.table:
            raise ValueError("The project links two tables, so `production` needs `left` and `right`.")
        return self

    def map(self) -> SimilarityMap:
        return SimilarityMap(self.similarity_map, fields=self.fields)

    def training(self, trials: int = 0) -> TrainingSettings:
        """The parts are shared, not copied, so the search still knows which keys of `network` were set."""
        parts = {name: getattr(self, name) for name in TrainingSettings.model_fields}
        search = self.search.model_copy(update={"trials": trials}) if trials else self.search
        return TrainingSettings.model_validate(parts | {"search": search})

    def of_training(self) -> dict[str, Any]:
        """As written, less what has no bearing on a model or its promotion."""
        return self.model_dump(
            mode="json", exclude_unset=True, exclude={"schedule", "watch", "production", "cluster", "keep_runs"}
        )
