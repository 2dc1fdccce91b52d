"""Which figure stands in which column of the feature matrix."""

from dataclasses import dataclass
from typing import Literal

from matching.schema.measures import Measure
from matching.schema.similarity_map import WHOLE_RECORD, SimilarityMap

# Every field tells the network whether it is filled, so that "missing" is never read as "different".
FILLED = Measure("filled", "filled", "value", "basic", sided=True)
HAS_RIVAL = Measure("has_rival", "filled", "value", "rivals", sided=True, rival=True)


@dataclass(frozen=True)
class Feature:
    """One column. A sided measure takes two adjacent ones: left then right or, in one table, lower then higher."""

    field: int
    key: str
    measure: Measure
    side: Literal["left", "right", "lower", "higher"] | None

    @property
    def name(self) -> str:
        return f"{self.key}: {self.measure.name}" + (f" ({self.side})" if self.side else "")

    @property
    def second(self) -> bool:
        return self.side in ("right", "higher")


def feature_layout(similarity_map: SimilarityMap, *, symmetric: bool) -> tuple[Feature, ...]:
    """The columns for a map, field by field, with those of the whole record last."""
    listed = [(field.key, (*field.measures, FILLED)) for field in similarity_map.fields]
    listed.append((WHOLE_RECORD, similarity_map.record_measures))
    if any(measure.rival for _, measures in listed for measure in measures):
        listed[-1] = (WHOLE_RECORD, (*similarity_map.record_measures, HAS_RIVAL))
    sides: tuple[Literal["left", "right", "lower", "higher"], ...] = (
        ("lower", "higher") if symmetric else ("left", "right")
    )
    return tuple(
        Feature(position, key, measure, side)
        for position, (key, measures) in enumerate(listed)
        for measure in measures
        for side in (sides if measure.sided else (None,))
    )
