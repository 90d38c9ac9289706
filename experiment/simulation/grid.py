"""A grid over protocol settings, as typed on the command line."""

import itertools
import math
import tomllib
from functools import reduce
from typing import Any

from experiment.errors import Refusal
from protocols.source import merged

MAX_CELLS = 2000

Cell = dict[str, Any]  # a value for each axis


def parse_axes(options: list[str]) -> dict[str, list[Any]]:
    """Each is KEY=VALUE,VALUE. Keys joined by + take the same value."""
    axes: dict[str, list[Any]] = {}
    for option in options:
        key, _, text = (part.strip() for part in option.partition("="))
        if not (key and text) or key in axes:
            raise Refusal(f"Cannot read --set {option}. Name each key once, as in guidance.stiffness_n_m=100,200.")
        try:
            axes[key] = tomllib.loads(f"values = [{text}]")["values"]
        except tomllib.TOMLDecodeError:
            axes[key] = [word.strip() for word in text.split(",")]
        if len(set(map(str, axes[key]))) < len(axes[key]):
            raise Refusal(f"--set {option} has a value twice. Commas separate values; decimals take a point.")
    if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise Refusal(f"That grid has {count} cells. The limit is {MAX_CELLS}.")
    return axes


def parse_smallest(options: list[str]) -> dict[str, float]:
    """Each is METRIC=VALUE."""
    smallest: dict[str, float] = {}
    for option in options:
        name, _, text = (part.strip() for part in option.partition("="))
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not 0 < value < math.inf or name in smallest:
            raise Refusal(
                f"Cannot read --smallest {option}. Give each metric one number above 0, as in completion_time_s=0.5."
            )
        smallest[name] = value
    return smallest


def cells(axes: dict[str, list[Any]]) -> list[Cell]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def settings_at(settings: dict[str, Any], cell: Cell) -> dict[str, Any]:
    for axis, value in cell.items():
        for key in axis.split("+"):
            table, *rest = names = key.strip().split(".")
            if table in ("conditions", "groups") and rest and rest[0] not in settings.get(table, {}):
                raise Refusal(f"--set {key}: the protocol has no '{rest[0]}' among its {table}.")
            settings = merged(settings, reduce(lambda inner, name: {name: inner}, reversed(names), value))
    return settings
