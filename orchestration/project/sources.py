"""A project's tables and labels as they are now, and the fingerprint that tells whether they have changed."""

import hashlib
import json
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from matching.compute.threads import in_threads
from matching.labels.reading import read_truth
from matching.labels.truth import Truth
from matching.records.inputs import Inputs, find_id_column
from matching.records.listed import read_list
from matching.tables import Source, Table, read_table
from orchestration.project.folder import Project
from orchestration.project.settings import Tables


@dataclass(frozen=True)
class Sources:
    """As read, before any check."""

    inputs: Inputs
    lists: dict[str, Table]
    """Those of `matches`, `labels`, `checked` and `reviewed` that the project has."""
    labels_col: str | None

    def labelled(self) -> tuple[Inputs, Truth]:
        """The tables in id order, and the truth. Reviewed pairs whose records have gone are left out."""
        inputs, lists = self.inputs.in_id_order(), dict(self.lists)
        if (reviewed := lists.get("reviewed")) is not None:
            ends = [inputs.positions(-at, reviewed.column(name)) for at, name in enumerate(reviewed.columns[:2])]
            lists["reviewed"] = reviewed.take(np.flatnonzero(np.min(ends, axis=0) >= 0))
        return inputs, read_truth(inputs, labels_col=self.labels_col, **lists)

    def fingerprints(self) -> dict[str, str]:
        return table_fingerprints(self.inputs) | {role: table.fingerprint() for role, table in self.lists.items()}


def read_sources(project: Project) -> Sources:
    truth = project.settings.truth
    inputs = read_tables(project, project.settings.sources)
    lists = {role: _read(project, role, source) for role, source in truth.lists.items()}
    # The checks report an id column that a table lacks, and until then no list can be held against it.
    if all(name in (None, *table.columns) for name, table in zip(inputs.id_columns, inputs.tables, strict=True)):
        lists = {role: read_list(inputs, own, role, id_count=2 - (role == "checked")) for role, own in lists.items()}
    if project.reviewed.exists():
        lists["reviewed"] = read_table(project.reviewed, from_people=True)
    return Sources(inputs, lists, truth.labels_col)


def read_tables(project: Project, given: Tables) -> Inputs:
    """An id column that a table lacks is kept as named, for the checks to report."""
    tables = tuple(in_threads(lambda item: _read(project, *item), given.tables.items()))
    ids = [
        source.id and (table.find(source.id) or source.id)
        if "id" in source.model_fields_set
        else find_id_column(table, project.settings.truth.labels_col)
        for source, table in zip(given.tables.values(), tables, strict=True)
    ]
    return Inputs(tables, tuple(ids))


def _read(project: Project, role: str, source: Source) -> Table:
    return read_table(source.resolved(project.folder), name=f"the source '{role}'")


def table_fingerprints(inputs: Inputs) -> dict[str, str]:
    """Row order counts only where row numbers are the ids."""
    prints = {}
    for side, role in enumerate(("left", "right") if inputs.two_tables else ("table",)):
        table = inputs.tables[side]
        if inputs.id_columns[side] is None:
            table = Table(table.name, table.cells.append_column("\0row", inputs.ids(side)))
        prints[role] = table.fingerprint()
    return prints


def training_fingerprint(project: Project, fingerprints: dict[str, str]) -> str:
    """Of all that a run's result depends on: the data, the settings, the user's own measures and samewise."""
    modules = sorted({path.partition(":")[0] for path in project.settings.map().outside_code})
    return digest(fingerprints, project.settings.of_training(), list(map(_code_of, modules)), version("samewise"))


def _code_of(module: str) -> str | None:
    try:
        origin = getattr(find_spec(module), "origin", None)
        return origin and hashlib.sha256(Path(origin).read_bytes()).hexdigest()
    except (ImportError, OSError, ValueError):
        return None  # Training says what is wrong with the module.


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def input_files(project: Project) -> list[Path]:
    """Every file or folder that a run reads. Databases are not among them."""
    settings = project.settings
    production = settings.production.tables if settings.production else {}
    sources = [*settings.sources.tables.values(), *settings.truth.lists.values(), *production.values()]
    paths = [source.resolved(project.folder).path for source in sources]
    return [project.file, project.reviewed, *filter(None, paths)]
