"""A samewise model as an MLflow pyfunc, which looks records up in an index of the reference table."""

import os
import warnings
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from mlflow import pyfunc
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.pyfunc.model import PythonModel
from mlflow.types import ParamSchema, ParamSpec

from matching.api import load
from matching.model.index import Index, build_index, load_index
from matching.problems import InputError, some
from matching.records.inputs import Inputs
from matching.tables import Table, read_table
from orchestration.project.champion import Export
from orchestration.project.folder import open_project
from orchestration.project.sources import read_tables

EXPORT_PATH = "artifacts/export"
_DEFAULT_COUNT = 3


def package(export: Export, project_folder: Path, scratch: Path) -> None:
    """Writes the MLflow model to `scratch/model`: code and the export, with no pickle and no record."""
    export.write(scratch / "export")
    warnings.filterwarnings("ignore", ".*An input example was not provided")  # An example would be a record.
    pyfunc.save_model(
        str(scratch / "model"),
        python_model=str(Path(__file__).with_name("served_model.py")),
        artifacts={"export": str(scratch / "export")},
        # Inputs have no schema: one of strings would refuse a column of numbers, or an empty one.
        signature=ModelSignature(params=ParamSchema([ParamSpec("count", "long", _DEFAULT_COUNT)])),
        model_config={"index": "", "project": str(project_folder), "allow_code": False},
        pip_requirements=[f"samewise=={version('samewise')}"],
    )


class LookUp(PythonModel):
    """The index is `SAMEWISE_INDEX` or the `index` of the model's config, or else is built from the project."""

    def load_context(self, context: Any) -> None:
        self.config = context.model_config
        allowed = self.config["allow_code"] or os.environ.get("SAMEWISE_ALLOW_CODE") == "1"
        self.model = load(context.artifacts["export"], allow_code=allowed)

    @cached_property
    def index(self) -> Index:
        if path := self.config["index"] or os.environ.get("SAMEWISE_INDEX"):
            return load_index(path)
        if not Path(self.config["project"]).is_dir():
            raise InputError("There is no reference table. Run `samewise index`, and set SAMEWISE_INDEX to its folder.")
        project = open_project(Path(self.config["project"]))
        inputs = read_tables(project, project.settings.production or project.settings.sources)
        return build_index(self.model.matcher, Inputs(inputs.tables[-1:], inputs.id_columns[-1:]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            count = (params or {}).get("count", _DEFAULT_COUNT)
            return self.model.suggest(self._records(model_input), count=count, index=self.index)
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None

    def _records(self, given: Any) -> Table:
        """A column that no record of the request has is missing, as it would be if only some lacked it."""
        table = read_table(pd.DataFrame(given), name="the request")
        wanted = self.model.similarity_map.columns(0)
        absent = [name for name in wanted if not table.find(name)]
        if absent == wanted:
            raise InputError(f"The request has none of the columns that the model compares: {some(wanted, shown=30)}.")
        cells = table.cells
        for name in absent:
            cells = cells.append_column(name, pa.nulls(len(table), pa.large_string()))
        return replace(table, cells=cells)
