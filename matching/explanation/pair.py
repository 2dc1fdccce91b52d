"""One pair explained: a waterfall as a table, as text and as a chart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from matching.decisions.decision import probability
from matching.explanation.charts import figure, waterfall_chart
from matching.explanation.contributions import START, contributions, spans
from matching.model.scoring import Scored
from matching.problems import InputError
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs
from matching.schema.similarity_map import Field

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

_BAR_WIDTH, _VALUE_WIDTH = 24, 26


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation:
    """`start` and the `steps` add up to `match_weight`. Print it for a waterfall in text."""

    ids: tuple[str, str]
    start: float
    """The match weight of a typical training pair."""
    steps: list[tuple[str, float]]
    values: list[tuple[str, str]]
    """Both records' values for the first steps, which are the fields."""
    match_weight: float
    match_probability: float
    is_candidate: bool
    is_match: bool
    """As `link` or `dedupe` decides."""

    def table(self) -> "pd.DataFrame":
        """`step`, `value_l`, `value_r` and `contribution`, which adds up to the match weight."""
        names, sizes = zip((START, self.start), *self.steps, strict=True)
        left, right = zip(("", ""), *self.values, *[("", "")] * (len(self.steps) - len(self.values)), strict=True)
        return pa.table({"step": names, "value_l": left, "value_r": right, "contribution": sizes}).to_pandas()

    def chart(self) -> "Figure":
        return figure(waterfall_chart([(START, self.start), *self.steps]))

    def __repr__(self) -> str:
        rows = [*self.table().itertuples(index=False), ("match weight", "", "", self.match_weight)]
        bars = spans(self.start, [size for _, size in self.steps])
        width = min(max(len(row[0]) for row in rows), 32)
        lines = [
            f"{_fitted(name, width)}  {_fitted(left)}  {_fitted(right)} {size:+7.2f}  {_bar(*span)}"
            for (name, left, right, size), span in zip(rows, bars, strict=True)
        ]
        header = f"{'':{width}}  {_fitted(self.ids[0])}  {_fitted(self.ids[1])}    bits"
        decision = "a match" if self.is_match else "not a match" + ", and never a candidate" * (not self.is_candidate)
        return "\n".join([header, *lines, f"Probability {self.match_probability:.4f}: {decision}."])


def explain_pair(inputs: Inputs, scored: Scored, ends: tuple[int, int], threshold: float) -> Explanation:
    pairs, fields = Pairs.of(*np.array(ends)[:, None]), scored.matcher.similarity_map.fields
    parts, ids = contributions(scored, pairs), inputs.pair_ids(Pairs(*np.array(ends)[:, None]))
    return Explanation(
        ids=(ids["unique_id_l"][0].as_py(), ids["unique_id_r"][0].as_py()),
        start=parts.start,
        steps=parts.shown(0, len(fields)),
        values=[(written(inputs, field, 0, ends[0]), written(inputs, field, 1, ends[1])) for field in fields],
        match_weight=float(parts.weights[0]),
        match_probability=float(probability(scored.log_odds_of(pairs))[0]),
        is_candidate=bool(scored.candidates.holds(pairs)[0]),
        is_match=bool(scored.decided(threshold).pairs.holds(pairs)[0]),
    )


def locate_pair(inputs: Inputs, pair: tuple[object, object]) -> tuple[int, int]:
    """The positions of the records with these two ids."""
    if isinstance(pair, str) or len(pair) != 2:
        raise InputError(f"The pair is {pair!r}. Give two ids, such as ('L1', 'R7').")
    left, right = (int(inputs.positions(-side, pa.array([str(pair[side])]))[0]) for side in (0, 1))
    for side, position in enumerate((left, right)):
        if position < 0:
            order = " The left table's id comes first." * inputs.two_tables
            raise InputError(f"{inputs.tables[-side].name} has no id {str(pair[side])!r}. Check the pair.{order}")
    if left == right:
        raise InputError(f"The pair names {str(pair[0])!r} twice. Give two different records.")
    return left, right


def written(inputs: Inputs, field: Field, side: int, position: int) -> str:
    """A record's value of a field, as the user wrote it."""
    table, row = inputs.tables[-side], position - inputs.first_position(side)
    return " ".join(filter(None, (table.column(name)[row].as_py() for name in field.sides[side])))


def _fitted(text: str, width: int = _VALUE_WIDTH) -> str:
    # A record's control characters must not reach the terminal.
    plain = "".join(character if character.isprintable() else " " for character in text[: width + 1])
    return plain.ljust(width) if len(plain) <= width else plain[: width - 3] + "..."


def _bar(begin: float, end: float) -> str:
    low, high = sorted(round(place * _BAR_WIDTH) for place in (begin, end))
    return " " * low + (("+" if end > begin else "-") * (high - low) or "|")
