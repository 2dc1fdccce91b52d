"""A model as one folder: `model.json` and `weights.safetensors`."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load, save

from matching.blocking.plan import Blocking
from matching.decisions.decision import Decision
from matching.features.layout import feature_layout
from matching.model.matcher import Matcher
from matching.network.recipe import Recipe
from matching.network.trained import TrainedNetwork
from matching.problems import InputError, some
from matching.schema.similarity_map import SimilarityMap
from matching.tables.atomic import atomic_folder

FORMAT_VERSION = 1
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"
_OWN_FILES = re.compile(r"(model|index)\.json|weights\.safetensors|\d+\.npy|\.DS_Store")


def serialise(matcher: Matcher) -> tuple[dict[str, Any], bytes]:
    """The description, whose `id` is a checksum of everything else, and the weights."""
    network = matcher.network
    weights = save({"weights": network.weights, "means": network.means.copy(), "scales": network.scales.copy()})
    described = {
        "format_version": FORMAT_VERSION,
        "two_tables": matcher.two_tables,
        "diagnostic": matcher.diagnostic,
        "id_columns": list(matcher.id_columns),
        "similarity_map": matcher.similarity_map.to_dict(),
        "training_record_count": matcher.training_record_count,
        "blocking": matcher.blocking.model_dump(mode="json"),
        "recipe": network.recipe.model_dump(mode="json"),
        "decision": matcher.decision.model_dump(mode="json"),
    }
    return {"id": _checksum(described, weights), **described}, weights


def model_id(matcher: Matcher) -> str:
    return serialise(matcher)[0]["id"]


def save_matcher(matcher: Matcher, folder: Path) -> None:
    refuse_to_replace(folder, DESCRIPTION, "a model")
    described, weights = serialise(matcher)
    with atomic_folder(folder) as staged:
        (staged / DESCRIPTION).write_text(json.dumps(described, indent=1, ensure_ascii=False), encoding="utf-8")
        (staged / WEIGHTS).write_bytes(weights)


def refuse_to_replace(folder: Path, marker: str, what: str) -> None:
    """Saving replaces a whole folder, so it must hold nothing but what an earlier save wrote."""
    folder = folder.expanduser()
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / marker).is_file() or b'"format_version"' not in (folder / marker).read_bytes():
        raise InputError(f"{folder} exists and is not {what}, so it is left as it is. Choose another path.")
    if others := sorted(path.name for path in folder.iterdir() if not _OWN_FILES.fullmatch(path.name)):
        raise InputError(f"Replacing {folder} would delete {some(others)}. Move that away, or choose another path.")


def load_matcher(folder: Path, *, allow_code: bool = False) -> Matcher:
    folder = folder.expanduser()
    if not (folder / DESCRIPTION).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / DESCRIPTION).is_file() else ""
        raise InputError(f"{folder} is not a samewise model: it has no {DESCRIPTION}.{hint}")
    try:
        matcher = _read(folder)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Restore a copy, or train again.") from error
    if (code := matcher.similarity_map.outside_code) and not allow_code:
        raise InputError(
            f"The model in {folder} runs code from outside samewise: {some(code)}. If you trust that code,"
            " allow it with --allow-code, or with allow_code=True in Python."
        )
    return matcher


def _read(folder: Path) -> Matcher:
    described = json.loads((folder / DESCRIPTION).read_bytes())
    if (version := described["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"The model in {folder} has format {version}, but this samewise reads up to {FORMAT_VERSION}."
            " Upgrade samewise."
        )
    weights = (folder / WEIGHTS).read_bytes()
    if described.pop("id") != _checksum(described, weights):
        raise ValueError("its files do not match their checksum")
    similarity_map = SimilarityMap(**described["similarity_map"])
    layout = feature_layout(similarity_map, symmetric=not described["two_tables"])
    return Matcher(
        similarity_map=similarity_map,
        two_tables=described["two_tables"],
        diagnostic=described["diagnostic"],
        id_columns=tuple(described["id_columns"]),
        training_record_count=described["training_record_count"],
        blocking=Blocking.model_validate(described["blocking"]),
        network=TrainedNetwork(layout, Recipe.model_validate(described["recipe"]), **load(weights)),
        decision=Decision.model_validate(described["decision"]),
    )


def _checksum(described: dict[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(described).encode() + weights).hexdigest()[:16]
