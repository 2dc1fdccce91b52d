"""The model as users hold it: tables in, DataFrames out."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from matching.decisions.clustering import LOWEST_LEVEL
from matching.evaluation.examination import Examination
from matching.features.matrix import PAIRS_AT_A_TIME
from matching.labels.parts import Part
from matching.labels.reading import read_truth
from matching.labels.truth import Truth
from matching.model.deciding import score_to_decide
from matching.model.index import Index, build_index, load_index, look_up
from matching.model.matcher import Matcher
from matching.model.results import asked_table, cluster_table, link_table, suggestion_table
from matching.model.scoring import score_tables
from matching.model.storage import load_matcher, model_id, save_matcher
from matching.problems import InputError
from matching.records.inputs import IdColumns, Inputs, read_inputs
from matching.records.listed import read_list
from matching.schema.similarity_map import SimilarityMap
from matching.tables import TableLike

if TYPE_CHECKING:
    import pandas as pd

    from matching.evaluation.comparing import ModelComparison
    from matching.evaluation.evaluating import Evaluation
    from matching.explanation.pair import Explanation
    from matching.explanation.reliance import Reliance


class Labelling(TypedDict, total=False):
    """The truth, where it is not a complete list of matches, and the id columns."""

    labels: TableLike | None
    labels_col: str | None
    checked: TableLike | None
    ids: IdColumns


class Model:
    """A trained matcher. A table is a DataFrame or a path; ids come back as text, exactly as written.

    `ids` names the id columns, where they are not those of training. `threshold` overrules the model's own.
    """

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher

    @cached_property
    def id(self) -> str:
        """A checksum of the whole model."""
        return model_id(self.matcher)

    @property
    def similarity_map(self) -> SimilarityMap:
        return self.matcher.similarity_map

    @property
    def threshold(self) -> float:
        return self.matcher.decision.threshold

    def __repr__(self) -> str:
        return f"<Model {self.id}: {self.matcher.relation or 'de-duplicates'}, threshold {self.threshold:g}>"

    def link(
        self, left: TableLike, right: TableLike, *, threshold: float | None = None, ids: IdColumns = None
    ) -> "pd.DataFrame":
        """The matches: `unique_id_l`, `unique_id_r`, `match_weight` (log2 odds) and `match_probability`."""
        threshold, inputs = self.threshold_or(threshold), self.read(left, right, ids=ids)
        return link_table(inputs, score_to_decide(self.matcher, inputs, threshold), threshold).to_pandas()

    def dedupe(self, table: TableLike, *, threshold: float | None = None, ids: IdColumns = None) -> "pd.DataFrame":
        """`unique_id` and `cluster_id` for every record."""
        threshold, inputs = self.threshold_or(threshold), self.read(table, ids=ids)
        return cluster_table(inputs, score_to_decide(self.matcher, inputs, threshold), threshold).to_pandas()

    def score(
        self,
        left: TableLike,
        right: TableLike | None,
        pairs: TableLike,
        *,
        threshold: float | None = None,
        ids: IdColumns = None,
    ) -> "pd.DataFrame":
        """The columns of `link`, and `is_match`, for each pair asked. `right` is None for one table."""
        threshold, inputs = self.threshold_or(threshold), self.read(left, right, ids=ids)
        ends = inputs.pair_ends(read_list(inputs, pairs, "the pairs"))
        return asked_table(inputs, score_tables(self.matcher, inputs), ends, threshold).to_pandas()

    def index(self, right: TableLike, *, ids: str | None = None) -> Index:
        """A reference table made ready for `suggest`. Keep it with `Index.save`."""
        return build_index(self.matcher, read_inputs(right, ids=ids, usual=self.matcher.id_columns[-1:]))

    def suggest(
        self,
        left: TableLike,
        right: TableLike | Index | None = None,
        count: int = 3,
        *,
        index: Index | str | Path | None = None,
        ids: IdColumns = None,
    ) -> "pd.DataFrame":
        """Each left record's best candidates in a table or an index: the columns of `link`, and `rank`."""
        if count < 1:
            raise InputError(f"count is {count}. Ask for one candidate or more.")
        if index is not None and right is not None:
            raise InputError("Give a right table or an index, not both.")
        if index is not None:
            right = index if isinstance(index, Index) else load_index(index)
        if not isinstance(right, Index):
            inputs = self.read(left, right, ids=ids)
            return suggestion_table(inputs, score_tables(self.matcher, inputs), count).to_pandas()
        if right.model_id != self.id:
            raise InputError(f"The index was made with the model {right.model_id}, not {self.id}. Make it again.")
        return look_up(self.matcher, right, self.read(left, ids=ids), count).to_pandas()

    def evaluate(
        self,
        left: TableLike,
        right: TableLike | None = None,
        matches: TableLike | None = None,
        *,
        threshold: float | None = None,
        only: Part | None = None,
        exhaustive: bool = False,
        satisfiability_weight: float | None = None,
        batch_size: int = PAIRS_AT_A_TIME,
        **labelling: Unpack[Labelling],
    ) -> "Evaluation":
        """The decisions of `link` or `dedupe`, counted over every pair of the tables whose label is known.

        Pairs that blocking skipped are predicted non-matches, unless `exhaustive` scores them all. `only` counts
        one part of a `split`, whose records still face their look-alikes in the full tables.
        """
        from matching.evaluation.evaluating import evaluate
        from matching.evaluation.sweep import pair_count

        inputs, truth = self.read_labelled(left, right, matches, **labelling)
        if exhaustive:
            pair_count(inputs)  # refuses a product that is too large, before any work
        examination = self.examine(inputs, truth, threshold, only)
        return evaluate(
            examination, exhaustive=exhaustive, satisfiability_weight=satisfiability_weight, batch_size=batch_size
        )

    def errors(
        self,
        left: TableLike,
        right: TableLike | None = None,
        matches: TableLike | None = None,
        *,
        threshold: float | None = None,
        only: Part | None = None,
        **labelling: Unpack[Labelling],
    ) -> "pd.DataFrame":
        """Every wrong decision, worst first: `link`'s columns, `true_label`, `error_type`, `cause`, both records."""
        from matching.evaluation.errors import error_table

        return error_table(
            self.examine(*self.read_labelled(left, right, matches, **labelling), threshold, only)
        ).to_pandas()

    def explain(
        self,
        left: TableLike,
        right: TableLike | None = None,
        *,
        pair: tuple[object, object],
        threshold: float | None = None,
        ids: IdColumns = None,
    ) -> "Explanation":
        """The match weight of the records with these two ids, as steps that add up to it."""
        from matching.explanation.pair import explain_pair, locate_pair

        threshold, inputs = self.threshold_or(threshold), self.read(left, right, ids=ids)
        ends = locate_pair(inputs, pair)
        return explain_pair(inputs, score_tables(self.matcher, inputs), ends, threshold)

    def reliance(
        self,
        left: TableLike,
        right: TableLike | None = None,
        matches: TableLike | None = None,
        **labelling: Unpack[Labelling],
    ) -> "Reliance":
        """The importance of fields, and partial dependence on each measure, over matches and their nearest rivals.

        With no truth, the model's own matches are used.
        """
        from matching.explanation.reliance import reliance

        if matches is None and labelling.keys() <= {"ids"}:
            scored = score_tables(self.matcher, self.read(left, right, ids=labelling.get("ids")))
            return reliance(scored, scored.decided(self.threshold).pairs)
        examination = self.examine(*self.read_labelled(left, right, matches, **labelling))
        return reliance(examination.scored, examination.truth.matches)

    def save(self, path: str | Path) -> None:
        """Write the model as one folder, whole or not at all."""
        save_matcher(self.matcher, Path(path))

    def read(self, left: TableLike, right: TableLike | None = None, *, ids: IdColumns = None) -> Inputs:
        return read_inputs(left, right, ids=ids, usual=self.matcher.id_columns)

    def read_labelled(
        self,
        left: TableLike,
        right: TableLike | None,
        matches: TableLike | None,
        *,
        labels: TableLike | None = None,
        labels_col: str | None = None,
        checked: TableLike | None = None,
        ids: IdColumns = None,
    ) -> tuple[Inputs, Truth]:
        inputs = read_inputs(left, right, ids=ids, usual=self.matcher.id_columns, ignore=labels_col)
        return inputs, read_truth(inputs, matches=matches, labels=labels, labels_col=labels_col, checked=checked)

    def examine(
        self, inputs: Inputs, truth: Truth, threshold: float | None = None, only: Part | None = None
    ) -> Examination:
        threshold, held_out = self.threshold_or(threshold), only.records_in(inputs) if only else None
        return Examination.of(inputs, score_tables(self.matcher, inputs), truth, threshold, held_out)

    def threshold_or(self, threshold: float | None) -> float:
        """The threshold asked for, checked, or else the model's own."""
        lowest = 0 if self.matcher.two_tables else LOWEST_LEVEL
        if threshold is not None and not lowest <= threshold <= 1:
            raise InputError(f"The threshold is {threshold}. It is a probability, from {lowest} to 1.")
        return self.threshold if threshold is None else threshold


def compare(
    first: Model,
    second: Model,
    left: TableLike,
    right: TableLike | None = None,
    matches: TableLike | None = None,
    *,
    only: Part | None = None,
    **labelling: Unpack[Labelling],
) -> "ModelComparison":
    """Two models, each at its own threshold, on the same labelled data. Neither should have trained on it."""
    from matching.evaluation.comparing import compare_examinations

    inputs, truth = first.read_labelled(left, right, matches, **labelling)
    return compare_examinations(*(model.examine(inputs, truth, only=only) for model in (first, second)))


def load(path: str | Path, *, allow_code: bool = False) -> Model:
    """Open a saved model. One that names a user's own measures runs them only with `allow_code`."""
    return Model(load_matcher(Path(path), allow_code=allow_code))
