"""A new project: its splits, and a samewise.yaml proposed from the data."""

import os
import re
import secrets
import unicodedata
from pathlib import Path
from typing import Any

import yaml

from matching.labels.reading import read_truth
from matching.problems import InputError
from matching.proposal.proposing import Proposal, propose
from matching.records.inputs import IdColumns, Inputs, read_inputs
from matching.selection.settings import TrainingSettings
from matching.settings_base import validated
from matching.tables import Source
from matching.tables.atomic import atomic_file
from matching.upkeep.lasting_splits import renew_splits
from orchestration.project.folder import PROJECT_FILE, Project
from orchestration.project.settings import FORMAT_VERSION, ProjectSettings
from orchestration.project.splits import store_splits

_OWN_NAMES = (
    PROJECT_FILE,
    "store",
    "model",
    "report.html",
    "metrics.json",
    "figures.csv",
    "summary.md",
    "reviewed.csv",
)
_OPTIONAL = """\
# Every other setting has a default. The most used ones:
# private: [email]                  # masked in the report, in MLflow and in Dagster
# search: {trials: 20}
# splits: {validation: 0.15, test: 0.2, folds: 5}
# decision: {precision: 0.99}       # the most recall at this precision, in place of the best F1
# promotion: {min_f1: 0.3, approval: false}
# schedule: {cron: "0 3 * * *", timezone: Europe/Berlin}
# watch: {quiet_seconds: 60}        # retrain when an input file changes
"""


def create_project(
    folder: Path, left: Source, right: Source | None, truth: dict[str, Any], *, ids: IdColumns = None
) -> tuple[Project, Proposal]:
    """`truth` holds the keywords of `read_truth`. Nothing is written unless the data can be read."""
    folder, labels_col = folder.expanduser().resolve(), truth.get("labels_col")
    _refuse_to_overwrite(folder)
    inputs = read_inputs(left, right, ids=ids, ignore=labels_col)
    for table in (table for table in inputs.tables if not len(table)):
        raise InputError(f"{table.name} has no records, so there is nothing to learn from.")
    inputs = inputs.in_id_order()
    known, defaults = read_truth(inputs, **truth), TrainingSettings()
    renewed = renew_splits(inputs, known, defaults.splits, seed=defaults.seed, previous=None, labels_col=labels_col)
    proposal = propose(inputs, known.seen_from(renewed.splits.development), ignore=[labels_col] if labels_col else [])
    text = _project_file(folder, [left, right], inputs, truth, proposal)
    project = Project(folder, validated(ProjectSettings, yaml.safe_load(text), PROJECT_FILE))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The file comes first: without stored splits, training deals the same ones again.
        with atomic_file(project.file) as draft:
            draft.write_text(text, encoding="utf-8")
        project.store.mkdir()
    except OSError as error:
        raise InputError(f"Could not make a project in {folder}: {error.strerror}. Choose another folder.") from None
    store_splits(project, renewed)
    return project, proposal


def _refuse_to_overwrite(folder: Path) -> None:
    if (folder / PROJECT_FILE).exists():
        raise InputError(f"{folder} is a project already. Edit its {PROJECT_FILE}, or choose another folder.")
    for name in (name for name in _OWN_NAMES if (folder / name).exists()):
        raise InputError(f"{folder} holds {name}, which training would replace. Choose another folder.")


def _project_file(
    folder: Path, tables: list[Source | None], inputs: Inputs, truth: dict[str, Any], proposal: Proposal
) -> str:
    def written(source: Source) -> dict[str, str]:
        path = Path(source.path or "").expanduser()
        relative = Path(os.path.relpath(path.parent.resolve() / path.name, folder)).as_posix()
        return {"path": f"./{relative}" if relative.startswith("~") else relative} | source.model_dump(
            exclude={"path"}, exclude_none=True
        )

    roles = ("left", "right") if inputs.two_tables else ("table",)
    sources = {
        role: written(source) | {"id": column}
        for role, source, column in zip(roles, filter(None, tables), inputs.id_columns, strict=True)
    }
    labels = {role: written(value) if isinstance(value, Source) else value for role, value in truth.items()}
    described = proposal.similarity_map.to_dict()
    left_out = "".join(f"# Left out: {name!r}, because {reason}.\n" for name, reason in proposal.left_out.items())
    relation = "How many partners a record can have: one_to_one, many_to_one, one_to_many or many_to_many."
    sections = [
        _section(
            "A samewise project. Paths are relative to this file. Edit it, then run `samewise train`.",
            {"format": FORMAT_VERSION, "name": _name_of(folder), "uid": secrets.token_hex(6)},
        ),
        _section(
            "A source is a `path`, or a `url` with a `query`. With `id: null`, ids are row numbers.",
            {"sources": sources},
        ),
        _section(
            "`matches` (every true pair), `labels` (some pairs, with is_match) or `labels_col`.", {"truth": labels}
        ),
        _section(relation, {"relation": proposal.relation}) if inputs.two_tables else "",
        _section("How each field is read. `a ~ b` pairs columns of different names.", {"fields": described["fields"]}),
        _section("The measures of each field. '*' is the whole record.", {"similarity_map": described["measures"]})
        + left_out,
        _OPTIONAL,
    ]
    return "\n".join(filter(None, sections))


def _section(comment: str, settings: dict[str, Any]) -> str:
    """Block style at the top, and flow style for the innermost lists and mappings."""
    node = yaml.SafeDumper(None, default_flow_style=None, sort_keys=False).represent_data(settings)  # type: ignore[arg-type]
    node.flow_style = False  # type: ignore[attr-defined]
    return f"# {comment}\n{yaml.serialize(node, Dumper=yaml.SafeDumper, allow_unicode=True, width=100)}"


def _name_of(folder: Path) -> str:
    plain = unicodedata.normalize("NFKD", folder.name).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[A-Za-z0-9]+", plain))[:50]
    return name if name[:1].isalpha() else f"project_{name}".rstrip("_")
