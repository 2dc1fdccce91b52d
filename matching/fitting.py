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
from matching.selection.final_fit import Fitted, fit_winner
from matching.selection.refutation import Claim, Refutation, refute_claim
from matching.selection.search import run_search
from matching.selection.settings import TrainingSettings
from matching.settings_base import validated
from matching.tables import TableLike


@dataclass(frozen=True)
class Study:
    """The user's tables, labels and settings, read and checked."""

    inputs: Inputs
    truth: Truth
    splits: Splits
    settings: TrainingSettings
    similarity_map: SimilarityMap | None
    labels_col: str | None

    def develop(self) -> Development:
        similarity_map, ignore = self.similarity_map, [self.labels_col] if self.labels_col else []
        if similarity_map is None:
            visible = self.truth.seen_from(self.splits.development)
            similarity_map = propose(self.inputs, visible, ignore=ignore).similarity_map
        candidates = choose_candidates(self.inputs, similarity_map, self.truth, self.splits, self.settings)
        return develop(self.inputs, candidates, self.settings.seed)

    def fit(self) -> Fitted:
        development, settings = self.develop(), self.settings
        recipe = run_search(development, settings).winner.recipe if settings.search.trials > 1 else settings.network
        return fit_winner(self.inputs, self.truth, self.splits, development, recipe, settings)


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
    if similarity_map is not None and not isinstance(similarity_map, SimilarityMap):
        similarity_map = SimilarityMap(similarity_map)
    return Study(inputs, truth, splits, settings, similarity_map, labels_col)


def fit(left: TableLike, right: TableLike | None = None, matches: TableLike | None = None, **options: Any) -> Model:
    """Train a model to link two tables, or to de-duplicate one, on every label given.

    The truth is `matches` (complete, or with `checked`), `labels` or `labels_col`. `similarity_map` is proposed
    from the data when left out. The other options are the project file's: `seed`, `relation`, `splits`,
    `blocking`, `search`, `network` and `decision`, as in `network={"loss": "combined"}, search={"trials": 1}`.
    """
    fitted = study(left, right, matches, **options).fit()
    for warning in fitted.warnings:
        warnings.warn(warning, stacklevel=2)
    return Model(fitted.matcher)


def refute(
    left: TableLike, right: TableLike | None = None, matches: TableLike | None = None, **options: Any
) -> Refutation:
    """Ask whether `field` is needed, by training against the claim that a match is similar in it.

    `measures`, `threshold`, `scale` and `alpha` shape the claim and the penalty. The other options are those of
    `fit`, with no search. `Model(refutation.matcher)` can be evaluated, but is never promoted.
    """
    given = {name: options.pop(name) for name in Claim.model_fields if name in options}
    claim, own = validated(Claim, given, "The claim"), study(left, right, matches, **options)
    return refute_claim(own.develop(), own.settings.network, own.settings, claim)
