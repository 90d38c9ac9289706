"""The building blocks of the protocol's tables."""

import re
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

Positive = Annotated[float, Field(gt=0, strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True)]
Coordinate = Annotated[float, Field(ge=-2, le=2, strict=True)]  # past 2 m, someone typed millimetres
Point = tuple[Coordinate, Coordinate]

NO_KEY = re.compile(r"float|int|str|bool|constrained-\w+|\[key\]|[\w-]+\[.*\]")  # pydantic names the type that it tried
PLAIN_CAUSES = {"missing": "this setting is missing", "extra_forbidden": "there is no such setting; check its spelling"}
ONE_DEVICE = "munin cannot run two devices in one session. It has one handle and one person"
FLAT = "munin cannot run a task in three dimensions. Tasks are flat, so a point is [x, y]"
SILENT = "munin cannot play sound. Play masking noise from another program"
IMPOSSIBLE_KEYS = {
    re.compile(r"second|devices|(second|other|slave)_device|device_?2"): ONE_DEVICE,
    re.compile(r"dimensions|axes|(\w+_)?z_m"): FLAT,
    re.compile(r"(sounds?|audio|tones?|beep)(_\w+)?"): SILENT,
}


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                if limit := next((why for keys, why in IMPOSSIBLE_KEYS.items() if keys.fullmatch(key)), None):
                    raise ValueError(f"unknown key '{key}' ({limit})")
                near = get_close_matches(key.lower(), cls.model_fields, 1)
                hint = f"did you mean '{near[0]}'" if near else f"the keys here are {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key '{key}' ({hint})")
        return given

    def unused_keys(self) -> dict[str, str]:
        """The keys that have no effect under this table's other values, each with the reason."""
        if getattr(self, "enabled", True) is False:
            return {key: "enabled is false" for key in type(self).model_fields if key != "enabled"}
        return {}


def value_of(settings: Table, setting: str) -> object:
    """By its dotted name. None if there is no such setting, as of a force that only other conditions have."""
    value: object = settings
    for key in setting.split("."):
        value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
    return value


def why_unused(settings: Table, setting: str) -> str:
    """Why a setting has no effect under these settings, or "" if it has."""
    keys = setting.split(".")
    for depth, key in enumerate(keys):
        above = ".".join(keys[:depth])
        table = value_of(settings, above) if above else settings
        if isinstance(table, Table) and (reason := table.unused_keys().get(key)):
            return f"{above}.{reason}" if above else reason
    return ""


def explain(error: ValidationError) -> str:
    """One fault, as its place and its cause. It serves any pydantic model of what a user typed."""
    # A misspelt key also makes the right one go missing, so it comes first.
    fault = min(
        error.errors(), key=lambda found: "unknown key" not in found["msg"] and found["type"] != "extra_forbidden"
    )
    keys = (part for part in fault["loc"] if not NO_KEY.fullmatch(str(part)))
    place = ".".join(str(part + 1) if isinstance(part, int) else part for part in keys)
    cause = PLAIN_CAUSES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    if _is_point_in_space(fault):
        cause = FLAT
    if fault["type"] not in PLAIN_CAUSES and isinstance(fault["input"], str | int | float):
        cause += f", not {fault['input']!r}"
    if place.endswith("_m") and fault["type"].startswith("less_than") and fault["input"] >= 1:
        cause += f". That is in metres: {fault['input']:g} mm is {fault['input'] / 1000:g}"
    return f"{place}: {cause}" if place else cause


def _is_point_in_space(fault: ErrorDetails) -> bool:
    if fault["type"] != "too_long" or not any(str(key).endswith("_m") for key in fault["loc"]):
        return False
    return (fault["ctx"]["max_length"], fault["ctx"]["actual_length"]) == (2, 3)
