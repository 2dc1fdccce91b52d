"""Training from Python: the pipeline's own steps, with no test split and no tracking."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matching.api import Model
from matching.labels.reading import read_truth
from matching.labels.splits import Splits, make_splits
from matching.labels.truth import Truth
from matching.proposal.proposing import propose
from matching.records.inputs import IdColumns, Inputs, read_inputs
from matching.schema.similarity_map import SimilarityMap
from matching.selection.development import Development, choose_candidates, develop
from matching.selection.final_fit import fit_winner
from matching.selection.search import run_search
from matching.selection.settings import TrainingSettings
from matching.settings_base import validated
from matching.tables import TableLike


@dataclass(frozen=True)
class Study:
    """The user's tables and labels, read, split and turned into features."""

    inputs: Inputs
    truth: Truth
    splits: Splits
    development: Development
    settings: TrainingSettings


def study(
    left: TableLike,
    right: TableLike | None = None,
    matches: TableLike | None = None,
    *,
    labels: TableLike | None = None,
    labels_col: str | None = None,
    checked: TableLike | None = None,
    similarity_map: SimilarityMap | Mapping[str, Sequence[str]] | None = None,
    ids: IdColumns = None,
    **training: Any,
) -> Study:
    settings = validated(TrainingSettings, training, "The settings")
    inputs = read_inputs(left, right, ids=ids, ignore=labels_col).in_id_order()
    truth = read_truth(inputs, matches=matches, labels=labels, labels_col=labels_col, checked=checked)
    splits = make_splits(inputs, truth, settings.splits.model_copy(update={"test": 0}), seed=settings.seed)
    if similarity_map is None:
        similarity_map = propose(inputs, truth, ignore=[labels_col] if labels_col else []).similarity_map
    elif not isinstance(similarity_map, SimilarityMap):
        similarity_map = SimilarityMap(similarity_map)
    candidates = choose_candidates(inputs, similarity_map, truth, splits, settings)
    return Study(inputs, truth, splits, develop(inputs, candidates, settings.seed), settings)


def fit(left: TableLike, right: TableLike | None = None, matches: TableLike | None = None, **options: Any) -> Model:
    """Train a model to link two tables, or to de-duplicate one, on every label given.

    The truth is `matches` (complete, or with `checked`), `labels` or `labels_col`. `similarity_map` is proposed
    from the data when left out. The other options are the project file's: `seed`, `relation`, `splits`,
    `blocking`, `search`, `network` and `decision`, as in `network={"loss": "combined"}, search={"trials": 1}`.
    """
    own = study(left, right, matches, **options)
    searching = own.settings.search.trials > 1
    recipe = run_search(own.development, own.settings).winner.recipe if searching else own.settings.network
    fitted = fit_winner(own.inputs, own.truth, own.splits, own.development, recipe, own.settings)
    for warning in fitted.warnings:
        warnings.warn(warning, stacklevel=2)
    return Model(fitted.matcher)
