"""The model as users hold it: tables in, DataFrames out."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from matching.decisions.clustering import LOWEST_LEVEL
from matching.model.index import Index, build_index, load_index, look_up
from matching.model.matcher import Matcher
from matching.model.results import asked_table, cluster_table, link_table, suggestion_table
from matching.model.scoring import score_tables
from matching.model.storage import load_matcher, model_id, save_matcher
from matching.problems import InputError
from matching.records.inputs import IdColumns, Inputs, read_inputs
from matching.schema.similarity_map import SimilarityMap
from matching.tables import TableLike, read_table

if TYPE_CHECKING:
    import pandas as pd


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
        return link_table(inputs, score_tables(self.matcher, inputs), threshold).to_pandas()

    def dedupe(self, table: TableLike, *, threshold: float | None = None, ids: IdColumns = None) -> "pd.DataFrame":
        """`unique_id` and `cluster_id` for every record."""
        threshold, inputs = self.threshold_or(threshold), self.read(table, ids=ids)
        return cluster_table(inputs, score_tables(self.matcher, inputs), threshold).to_pandas()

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
        ends = inputs.pair_ends(read_table(pairs, name="the pairs"))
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

    def save(self, path: str | Path) -> None:
        """Write the model as one folder, whole or not at all."""
        save_matcher(self.matcher, Path(path))

    def read(self, left: TableLike, right: TableLike | None = None, *, ids: IdColumns = None) -> Inputs:
        return read_inputs(left, right, ids=ids, usual=self.matcher.id_columns)

    def threshold_or(self, threshold: float | None) -> float:
        """The threshold asked for, checked, or else the model's own."""
        lowest = 0 if self.matcher.two_tables else LOWEST_LEVEL
        if threshold is not None and not lowest <= threshold <= 1:
            raise InputError(f"The threshold is {threshold}. It is a probability, from {lowest} to 1.")
        return self.threshold if threshold is None else threshold


def load(path: str | Path, *, allow_code: bool = False) -> Model:
    """Open a saved model. One that names a user's own measures runs them only with `allow_code`."""
    return Model(load_matcher(Path(path), allow_code=allow_code))
