"""The base of every group of settings: frozen, and strict about keys that it does not know."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from matching.problems import did_you_mean


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"{key!r} is not a setting. {did_you_mean(str(key), cls.model_fields)}")
        return given
