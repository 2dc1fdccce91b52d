"""Entity matching: `fit` a model on tables and known matches, then link, de-duplicate or look up records."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matching.api import Model, load
    from matching.fitting import fit
    from matching.model.index import Index, load_index
    from matching.network.recipe import Recipe
    from matching.problems import InputError
    from matching.schema.similarity_map import SimilarityMap
    from matching.tables import Source

__all__ = ["Index", "InputError", "Model", "Recipe", "SimilarityMap", "Source", "fit", "load", "load_index"]
# Each name is imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "Index": "model.index",
    "InputError": "problems",
    "Model": "api",
    "Recipe": "network.recipe",
    "SimilarityMap": "schema.similarity_map",
    "Source": "tables",
    "fit": "fitting",
    "load": "api",
    "load_index": "model.index",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'matching' has no attribute {name!r}")
    return getattr(importlib.import_module(f"matching.{_HOMES[name]}"), name)
