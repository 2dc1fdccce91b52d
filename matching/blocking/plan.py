"""Which blockers a model runs. A plan names fields and sizes, never a value."""

from typing import Literal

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


class Blocking(Settings):
    required: tuple[Key | Neighbours, ...]
    """The cheapest union that kept 99.5% of the matches that any blocker kept."""
    spare: tuple[Key | Neighbours, ...] = ()
    """Further blockers, run on tables small enough for their cost not to matter."""
    screen: Screen | None = None

    def blockers(self, record_count: int) -> tuple[Key | Neighbours, ...]:
        return self.required + (self.spare if record_count <= SPARE_UP_TO_RECORDS else ())
