"""What a model's training data looked like, in figures that quote no record."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from matching.decisions.decision import probability
from matching.model.scoring import Scored
from matching.settings_base import Settings
from matching.tables import Table
from matching.tables.dates import share_of_dates
from matching.tables.numbers import share_of_numbers

_SAMPLE = 2000
_LIKELY, _SURE = 0.1, 0.9


class DriftSettings(Settings):
    fewest_rows: float = Field(default=0.8, ge=0, le=1)
    """A table with under this share of the rows that the champion was trained on stops the run."""
    least_filled: float = Field(default=0.5, ge=0, le=1)
    """So does a column with under this share of its former values, or of its former numbers and dates."""
    mild_shift: float = Field(default=0.1, gt=0, le=1)
    """A share that moves by more than this is reported."""


class ColumnProfile(Settings):
    filled: float
    length: float
    typed: float
    """The share of the values that are numbers or dates."""


class TableProfile(Settings):
    rows: int
    columns: dict[str, ColumnProfile]


class ScoreProfile(Settings):
    matched: float
    """The share of the records that are in a likely pair."""
    doubtful: float
    """The share of the likely pairs that are not sure."""


class Profile(Settings):
    tables: tuple[TableProfile, ...]
    scores: ScoreProfile


def profile_table(table: Table, columns: Iterable[str]) -> TableProfile:
    profiles = {name: _profile_column(table.column(name)) for name in columns if table.find(name)}
    return TableProfile(rows=len(table), columns=profiles)


def _profile_column(column: pa.ChunkedArray) -> ColumnProfile:
    values = column.drop_null()
    if not len(values):
        return ColumnProfile(filled=0, length=0, typed=0)
    sample = values.take(np.arange(0, len(values), -(-len(values) // _SAMPLE)))
    return ColumnProfile(
        filled=len(values) / len(column),
        length=pc.mean(pc.utf8_length(values)).as_py(),
        typed=max(share_of_numbers(sample), share_of_dates(sample)),
    )


def profile_scores(scored: Scored) -> ScoreProfile:
    probabilities = probability(scored.log_odds)
    likely = scored.candidates[probabilities >= _LIKELY]
    doubtful = ((probabilities >= _LIKELY) & (probabilities < _SURE)).sum()
    return ScoreProfile(
        matched=len(np.union1d(likely.left, likely.right)) / len(scored.records),
        doubtful=doubtful / max(len(likely), 1),
    )
