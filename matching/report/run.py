"""What a pipeline run hands to its report."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from matching.evaluation.holdout import Holdout
from matching.labels.splits import Splits
from matching.labels.truth import Truth
from matching.records.inputs import Inputs
from matching.selection.development import Development
from matching.selection.settings import TrainingSettings
from matching.settings_base import Settings

if TYPE_CHECKING:  # These import torch, which reading a project's settings must not.
    from matching.selection.final_fit import Fitted
    from matching.selection.verdict import SearchResult


class CheckResult(Settings):
    stage: Literal["sources", "splits", "drift"]
    name: str
    """What was expected, in plain words."""
    outcome: Literal["passed", "warning", "failed"]
    detail: str = ""
    """What was found, in which rows, and what to do. It holds no value of a private column."""


class Comparison(Settings):
    """The new model and the champion on the same test entities, which neither was trained on."""

    champion: str
    champion_f1: float | None
    challenger_f1: float | None
    lead_low: float | None
    """With `lead_high`, a 95% interval of the challenger's F1 less the champion's."""
    lead_high: float | None


class Promotion(Settings):
    outcome: Literal["promoted", "turned_down", "awaiting_approval"]
    reason: str
    version: int | None = None
    """In the model registry."""
    comparison: Comparison | None = None
    test_uses: int = 1
    """How many runs, this one included, have used these test entities."""


class Provenance(Settings):
    project: str
    started: str
    command: str
    """Reproduces the run."""
    fingerprints: dict[str, str]
    """By source."""
    settings: dict[str, Any]
    """The project file's, with no secret."""
    run_ids: dict[str, str]
    """By system, such as Dagster and MLflow."""


class ReportSettings(Settings):
    refute: tuple[str, ...] = ()
    """Fields to test for whether the model needs them."""


@dataclass(frozen=True, kw_only=True)
class Run:
    inputs: Inputs
    truth: Truth
    splits: Splits
    settings: TrainingSettings
    development: Development
    search: "SearchResult"
    fitted: "Fitted"
    holdout: Holdout
    checks: tuple[CheckResult, ...]
    promotion: Promotion
    provenance: Provenance
    report: ReportSettings
    private_columns: tuple[str, ...] = ()
