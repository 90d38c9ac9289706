"""Checking a driver's options against a dataclass."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from hardware.errors import DeviceError

Settings = TypeVar("Settings")


def checked(kind: type[Settings], options: Mapping[str, object]) -> Settings:
    """`options` as an instance of the dataclass `kind`. Unknown keys and wrong types are refused."""
    from pydantic import TypeAdapter, ValidationError  # not at the top: a driver's `zero` cannot wait for it

    dataclass: Any = kind
    known = [field.name for field in fields(dataclass)]
    for name in options:
        if name not in known:
            raise DeviceError(f"The device has no option '{name}'. It takes {', '.join(known)}.")
    try:
        return TypeAdapter(kind).validate_python(dict(options))
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        raise DeviceError(f"The device option {name} = {options[name]!r} is wrong: {problem['msg']}.") from None


def require(name: str, value: object, holds: bool, rule: str) -> None:
    if not holds:
        raise DeviceError(f"The device option {name} = {value!r} is wrong: it must be {rule}.")
