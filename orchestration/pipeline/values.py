"""An asset's value as a folder of JSON, safetensors and Parquet. Nothing is pickled."""

import dataclasses
import importlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from matching.problems import InputError
from matching.schema.similarity_map import SimilarityMap
from matching.tables.atomic import atomic_folder

_TREE, _ARRAYS = "value.json", "arrays.safetensors"
_OWN_PACKAGES = ("matching.", "data_checks.", "orchestration.")


def save_value(value: Any, folder: Path) -> None:
    """For our dataclasses, named tuples and settings, and the arrays, tables and plain data in them."""
    with atomic_folder(folder) as draft:
        writer = _Writer(draft)
        (draft / _TREE).write_text(json.dumps(writer.encode(value)), encoding="utf-8")
        try:
            save_file(writer.arrays, draft / _ARRAYS)
        except SafetensorError as error:
            raise OSError(str(error)) from None


def load_value(folder: Path) -> Any:
    arrays = load_file(folder / _ARRAYS)

    def decode(node: Any) -> Any:
        match node:
            case list():
                return [decode(item) for item in node]
            case {"tuple": items}:
                return tuple(decode(items))
            case {"dict": items}:
                return dict(decode(items))
            case {"array": name}:
                return arrays[name]
            case {"table": name}:
                return parquet.read_table(folder / name)
            case {"similarity_map": data}:
                return SimilarityMap(**data)
            case {"class": name, "settings": data}:
                return _own_class(name).model_validate_json(data)
            case {"class": name, "fields": fields}:
                return _own_class(name)(**{field: decode(item) for field, item in fields.items()})
        return node

    return decode(json.loads((folder / _TREE).read_bytes()))


class _Writer:
    def __init__(self, folder: Path) -> None:
        self.folder, self.table_count = folder, 0
        self.arrays: dict[str, np.ndarray] = {}

    def encode(self, value: Any) -> Any:
        kind = f"{type(value).__module__}:{type(value).__name__}"
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray():
                self.arrays[name := str(len(self.arrays))] = np.require(value, requirements="C")
                return {"array": name}
            case pa.Table():
                self.table_count += 1
                parquet.write_table(value, self.folder / (name := f"table-{self.table_count}.parquet"))
                return {"table": name}
            case SimilarityMap():
                return {"similarity_map": value.to_dict()}
            case BaseModel():
                return {"class": kind, "settings": value.model_dump_json()}
            case list():
                return [self.encode(item) for item in value]
            case dict():
                return {"dict": [self.encode(list(item)) for item in value.items()]}
            case tuple() if not hasattr(value, "_fields"):
                return {"tuple": self.encode(list(value))}
            case tuple():
                names = value._fields  # type: ignore[attr-defined]
            case _:
                names = [field.name for field in dataclasses.fields(value) if field.init]
        return {"class": kind, "fields": {name: self.encode(getattr(value, name)) for name in names}}


def _own_class(name: str) -> Any:
    module, _, attribute = name.partition(":")
    kind = getattr(importlib.import_module(module), attribute, None) if module.startswith(_OWN_PACKAGES) else None
    if not (isinstance(kind, type) and kind.__module__ == module):
        raise InputError(f"A stored value names {name}, which this samewise lacks. Launch the whole job.")
    return kind
