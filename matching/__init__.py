"""Entity matching: `fit` a model on tables and known matches, then link, de-duplicate or look up records."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matching.api import Model, compare, load
    from matching.compute.cluster import on_cluster
    from matching.fitting import fit, refute
    from matching.model.index import Index, load_index
    from matching.network.recipe import Recipe
    from matching.problems import InputError
    from matching.schema.similarity_map import SimilarityMap
    from matching.tables import Source
    from matching.validation import cross_val_predict, cross_validate, split

__all__ = [
    "Index",
    "InputError",
    "Model",
    "Recipe",
    "SimilarityMap",
    "Source",
    "compare",
    "cross_val_predict",
    "cross_validate",
    "fit",
    "load",
    "load_index",
    "on_cluster",
    "refute",
    "split",
]
# Each name is imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "Index": "model.index",
    "InputError": "problems",
    "Model": "api",
    "Recipe": "network.recipe",
    "SimilarityMap": "schema.similarity_map",
    "Source": "tables",
    "compare": "api",
    "cross_val_predict": "validation",
    "cross_validate": "validation",
    "fit": "fitting",
    "load": "api",
    "load_index": "model.index",
    "on_cluster": "compute.cluster",
    "refute": "fitting",
    "split": "validation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'matching' has no attribute {name!r}")
    return getattr(importlib.import_module(f"matching.{_HOMES[name]}"), name)
