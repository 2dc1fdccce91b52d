"""Which blockers a model runs. A plan names fields and sizes, never a value."""

from typing import Literal

import numpy as np

from matching.settings_base import Settings

SPARE_UP_TO_RECORDS = 100_000
Cut = Literal["value", "prefix", "suffix", "first_word", "last_word", "window", "ratio_window"]


class Part(Settings):
    """A piece of a field's value. A window is a range of numbers or days, `size` wide (or wide in log ratio)."""

    field: str
    cut: Cut = "value"
    size: float = 0
    shifted: bool = False
    """Windows moved by half their width, which catch the neighbours that a boundary parts."""

    def __str__(self) -> str:
        size = f", {self.size:g}" if self.size else ""
        return self.field if self.cut == "value" else f"{self.cut}({self.field}{size}{', shifted' * self.shifted})"


class Key(Settings):
    """Records are candidates when they agree on every part, unless their block is too large."""

    parts: tuple[Part, ...]
    screened: bool = True

    def __str__(self) -> str:
        return " and ".join(map(str, self.parts))


class Neighbours(Settings):
    """Each record's nearest records by the rare tokens of one field, or of the whole record."""

    field: str
    count: int = 10

    def __str__(self) -> str:
        return f"{self.count} text neighbours by {self.field}"


class Screen(Settings):
    """A cheap first pass that drops the hopeless pairs of a key: see `matching.blocking.screen`."""

    weights: tuple[tuple[float, ...], ...]
    floors: tuple[float, float]
    """The lowest passing score in the smallest and in the largest tables."""
    gaps: tuple[float | None, float | None] = (None, None)
    """How far a pair may trail its left, and its right, record's best; None where a record can have many partners."""
    sure: float = 0
    """A score that no known rival of a true pair reached."""


class Shortlist(Settings):
    """A linear score of the rival measures, which every pair needs anyway. Pairs below `floor` are only rivals."""

    weights: tuple[float, ...]
    floor: float

    def scores(self, figures: np.ndarray, margins: np.ndarray) -> np.ndarray:
        # Summed column by column, so that a pair's score is the same in any batch.
        terms = zip(self.weights, (*figures.T, *margins.T), strict=True)
        return sum((weight * column for weight, column in terms), np.zeros(len(figures)))


class Blocking(Settings):
    required: tuple[Key | Neighbours, ...]
    """The cheapest union that kept 99.5% of the matches that any blocker kept."""
    spare: tuple[Key | Neighbours, ...] = ()
    """Further blockers, run where their cost does not matter."""
    screen: Screen | None = None
    shortlist: Shortlist | None = None

    def shortlist_for(self, record_count: int) -> Shortlist | None:
        return self.shortlist if record_count > SPARE_UP_TO_RECORDS else None

    def blockers(self, record_count: int) -> tuple[Key | Neighbours, ...]:
        if record_count <= SPARE_UP_TO_RECORDS:
            return self.required + self.spare
        # Neighbours keep fewer matches as tables grow, and beside their cost that of a key is slight.
        searches_text = any(isinstance(blocker, Neighbours) for blocker in self.required)
        return self.required + tuple(key for key in self.spare if searches_text and isinstance(key, Key))
