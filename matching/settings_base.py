"""The base of every group of settings: frozen, and strict about keys that it does not know."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from matching.problems import InputError, did_you_mean


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"{key!r} is not a setting. {did_you_mean(str(key), cls.model_fields)}")
        return given


Kind = TypeVar("Kind", bound=Settings)


def validated(kind: type[Kind], given: Any, where: str) -> Kind:
    """Settings from plain data. A mistake is reported with its place and the value that was given."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(step) for step in first["loc"] if str(step).isidentifier() or " " in str(step))
        own = first["type"] in ("value_error", "missing")
        cause = first["msg"].removeprefix("Value error, ") + ("" if own else f", not {first['input']!r}.")
        raise InputError(f"{where}{f', at {place}' if place else ''}: {cause}") from None
