"""Some whole entities of the user's tables, with their labels, as tables again."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from matching.labels.truth import MATCH, Truth
from matching.problems import InputError, some
from matching.records.inputs import Inputs, read_inputs
from matching.records.pairs import Pairs

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Part:
    """Tables of text, and their truth in the form in which it was given. An entity column stays in its table."""

    left: "pd.DataFrame"
    right: "pd.DataFrame | None"
    matches: "pd.DataFrame | None"
    labels: "pd.DataFrame | None"
    checked: "pd.DataFrame | None"
    id_columns: tuple[str, ...]

    def records_in(self, inputs: Inputs) -> np.ndarray:
        """A mask of this part's records in the full tables."""
        own, mask = read_inputs(self.left, self.right, ids=self.id_columns), np.zeros(len(inputs), bool)
        for side in range(len(own.tables)):
            positions = inputs.positions(side, own.ids(side))
            if len(absent := np.flatnonzero(positions < 0)):
                raise InputError(
                    f"The part has the ids {some(own.ids(side).take(absent).to_pylist())}, which"
                    f" {inputs.tables[-side].name} lacks. Give the tables that were split."
                )
            mask[positions] = True
        return mask


def part_of(inputs: Inputs, truth: Truth, records: np.ndarray) -> Part:
    """A labelled non-match between a record of the part and one outside it is left out."""
    frames, id_columns = [], tuple(column or "unique_id" for column in inputs.id_columns)
    for side, table in enumerate(inputs.tables):
        # Row numbers would change in a part, so a table with no ids gets them as a column.
        cells = table.cells if inputs.id_columns[side] else table.cells.add_column(0, "unique_id", inputs.ids(side))
        frames.append(cells.filter(records[inputs.first_position(side) :][: len(table)]).to_pandas())
    pairs = Pairs.union(truth.matches, truth.non_matches)
    pairs = pairs[pairs.both(records)]
    listed = pa.table(inputs.pair_ids(pairs)).to_pandas()
    checked = inputs.ids(0).filter((records & truth.covered)[: inputs.left_count])
    return Part(
        left=frames[0],
        right=frames[1] if inputs.two_tables else None,
        matches=listed if truth.kind in ("matches", "checked") else None,
        labels=listed.assign(is_match=(truth.fair_label(pairs) == MATCH) * 1) if truth.kind == "labels" else None,
        checked=pa.table({"unique_id": checked}).to_pandas() if truth.kind == "checked" else None,
        id_columns=id_columns,
    )
