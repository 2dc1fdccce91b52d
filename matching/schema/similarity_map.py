"""The similarity map: which columns are compared, how they are cleaned, and by which measures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from matching.problems import InputError, did_you_mean
from matching.schema.measures import Family, Group, Measure, measure_named
from matching.settings_base import Settings, validated

Kind = Literal["name", "text", "code", "category", "number", "money", "date", "coordinates"]
DateOrder = Literal["day_first", "month_first"]
Decimal = Literal[".", ","]
WHOLE_RECORD = "*"
_KINDS_FOR: dict[Family, tuple[Kind, ...]] = {
    "place": ("coordinates",),
    "date": ("date",),
    "number": ("number", "money", "date"),
}


class FieldSettings(Settings):
    """How one field's values are read and cleaned."""

    type: Kind | None = None
    """Inferred from the field's measures when left out."""
    stop_words: tuple[str, ...] = ()
    """Words that are removed before comparing."""
    replacements: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """Whole words or phrases, and what each becomes."""
    date_order: DateOrder | tuple[DateOrder | None, DateOrder | None] | None = None
    """Settles dates such as 01/02/2024: one value, or one for each table."""
    decimal: Decimal | tuple[Decimal | None, Decimal | None] | None = None
    """Settles numbers such as 1.234: one value, or one for each table."""


@dataclass(frozen=True)
class Field:
    """One comparison. A side with several columns is those columns joined by a space."""

    key: str
    sides: tuple[tuple[str, ...], tuple[str, ...]]
    kind: Kind
    measures: tuple[Measure, ...]
    settings: FieldSettings


class SimilarityMap:
    """Measures for each field: `{"title": ["jaro_winkler"], "developer ~ dev": ["levenshtein"]}`.

    `"first + last ~ name"` joins columns, and `"*"` is the whole record. `fields` gives `FieldSettings` by key.
    """

    def __init__(
        self,
        measures: Mapping[str, Sequence[str]],
        *,
        fields: Mapping[str, FieldSettings | Mapping[str, Any]] | None = None,
    ) -> None:
        settings = {key: validated(FieldSettings, value, f"The field {key!r}") for key, value in (fields or {}).items()}
        for key in settings.keys() - measures.keys():
            raise InputError(f"There are settings for {key!r}, which is not compared. {did_you_mean(key, measures)}")
        parsed = {key: _field(key, names, settings.get(key, FieldSettings())) for key, names in measures.items()}
        whole = parsed.pop(WHOLE_RECORD, None)
        if not parsed:
            raise InputError("The similarity map compares no column. Add one, such as {'name': ['jaro_winkler']}.")
        if whole and whole.kind != "text":
            raise InputError(f"{WHOLE_RECORD!r} is the whole record as text, so it takes only measures of text.")
        self.fields: tuple[Field, ...] = tuple(parsed.values())
        self.record_measures: tuple[Measure, ...] = whole.measures if whole else ()

    @property
    def measures(self) -> dict[str, list[str]]:
        listed = {field.key: field.measures for field in self.fields}
        whole = {WHOLE_RECORD: self.record_measures} if self.record_measures else {}
        return {key: [measure.name for measure in measures] for key, measures in (listed | whole).items()}

    @property
    def settings(self) -> dict[str, FieldSettings]:
        return {field.key: field.settings.model_copy(update={"type": field.kind}) for field in self.fields}

    @property
    def outside_code(self) -> list[str]:
        """The import paths of the user's own measures."""
        return sorted({name for names in self.measures.values() for name in names if ":" in name})

    def columns(self, side: int) -> list[str]:
        """The columns that the left (0) or right (1) table must have."""
        return list(dict.fromkeys(column for field in self.fields for column in field.sides[side]))

    def position(self, key: str) -> int:
        """A field's position, by its key or by a column in it. The whole record comes last."""
        if key == WHOLE_RECORD:
            return len(self.fields)
        keys = [field.key for field in self.fields]
        if key in keys:
            return keys.index(key)
        for position, field in enumerate(self.fields):
            if (key,) in field.sides:
                return position
        raise InputError(f"{key!r} is not in the similarity map. {did_you_mean(key, keys)}")

    def without(self, groups: Collection[Group]) -> "SimilarityMap":
        """The map less some groups of measures. A field keeps its measures rather than lose them all."""
        kept = {
            key: [name for name in names if measure_named(name).group not in groups] or names
            for key, names in self.measures.items()
            if key != WHOLE_RECORD or "whole_record" not in groups
        }
        return SimilarityMap(kept, fields=self.settings)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, from which `SimilarityMap(**data)` makes the same map."""
        fields = {key: value.model_dump(mode="json", exclude_defaults=True) for key, value in self.settings.items()}
        return {"measures": self.measures, "fields": fields}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SimilarityMap) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"SimilarityMap({self.measures})"


def _field(key: str, names: Sequence[str], settings: FieldSettings) -> Field:
    if not isinstance(key, str):
        raise InputError(f"{key!r} is not a field. Write a column's name as text, in quotes.")
    sides = [tuple(column.strip() for column in side.split(" + ")) for side in key.split("~")]
    if len(sides) > 2 or not all(column for side in sides for column in side):
        raise InputError(f"{key!r} is not a field. Write 'column', or 'left_column ~ right_column'.")
    if not isinstance(names, list | tuple) or not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"{key!r} needs a list of measures, such as ['jaro_winkler'], not {names!r}.")
    measures = tuple(measure_named(name) for name in dict.fromkeys(names))
    families = {measure.family for measure in measures}
    kind = settings.type or next((kinds[0] for family, kinds in _KINDS_FOR.items() if family in families), "text")
    for measure in measures:
        if kind not in (kinds := _KINDS_FOR.get(measure.family, (kind,))):
            raise InputError(f"{key!r} has the type {kind}, but {measure.name} needs {' or '.join(kinds)}.")
    return Field(key, (sides[0], sides[-1]), kind, measures, settings)
