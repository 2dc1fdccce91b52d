"""The splits that a project keeps, and the runs that were tested on them."""

from pyarrow import parquet

from matching.labels.truth import Truth
from matching.records.inputs import Inputs
from matching.settings_base import Settings
from matching.tables.atomic import atomic_file
from matching.upkeep.lasting_splits import Renewed, renew_splits
from orchestration.project.folder import Project, write_json

_TABLE, _LEDGER = "splits.parquet", "splits.json"


class _Ledger(Settings):
    dealt_with: tuple[float, float, int] | None = None
    """The validation share, the test share and the seed."""
    tested_by: tuple[str, ...] = ()


def current_splits(project: Project, inputs: Inputs, truth: Truth) -> Renewed:
    """The stored splits, extended to new records. Until a model is tested, new shares deal them afresh."""
    settings, ledger, path = project.settings, _ledger(project), project.store / _TABLE
    binding = path.exists() and (ledger.tested_by or ledger.dealt_with in (None, _dealing(project)))
    previous, labels_col = parquet.read_table(path) if binding else None, settings.truth.labels_col
    return renew_splits(inputs, truth, settings.splits, seed=settings.seed, previous=previous, labels_col=labels_col)


def store_splits(project: Project, renewed: Renewed) -> None:
    with atomic_file(project.store / _TABLE) as draft:
        parquet.write_table(renewed.table, draft)
    write_json(project.store / _LEDGER, _ledger(project).model_copy(update={"dealt_with": _dealing(project)}))


def count_test_use(project: Project, run_id: str) -> int:
    """Notes that a run was tested, and returns how many have been."""
    ledger = _ledger(project)
    runs = tuple(dict.fromkeys([*ledger.tested_by, run_id]))
    write_json(project.store / _LEDGER, ledger.model_copy(update={"tested_by": runs}))
    return len(runs)


def _dealing(project: Project) -> tuple[float, float, int]:
    return project.settings.splits.validation, project.settings.splits.test, project.settings.seed


def _ledger(project: Project) -> _Ledger:
    path = project.store / _LEDGER
    return _Ledger.model_validate_json(path.read_bytes()) if path.exists() else _Ledger()
