"""Factors: conditions, or groups, as every combination of some settings' levels."""

import itertools
import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from protocols.fields import Table
from protocols.source import merged, nested

MAX_CONDITIONS = 32
VARIANT = "variant"  # the factor that tells named conditions apart once they are crossed
COLUMNS = (
    "subject", "kind", "group", "row", "phase", "visit", "block", "condition", "trial", "attempt", "path", "status",
    "reason", "excluded", "simulated", "outcome", "questionnaire", "item", "answer", "score", "order", "code",
)  # fmt: skip

Level = bool | int | float | str
FactorName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]  # it names a column


class Factor(Table):
    setting: str | None = None
    """Such as "guidance.stiffness_n_m". Without it, each level is a table of differences, or just a label."""
    levels: list[Level] | dict[str, Any] = Field(min_length=1, max_length=MAX_CONDITIONS)
    """The setting's values, or a table that gives each a name."""
    between: bool = False
    """Each person gets one level, so the levels make groups."""

    @model_validator(mode="after")
    def _levels_can_be_applied(self) -> Self:
        if len(set(self.levels)) < len(self.levels):
            raise ValueError("a level is listed twice")
        named = self.levels.values() if isinstance(self.levels, dict) else ()
        if not self.setting and not all(isinstance(each, dict) for each in named):
            raise ValueError("name the `setting` that these levels are values of")
        return self

    def differences(self, level: Level) -> dict[str, Any]:
        value = self.levels[str(level)] if isinstance(self.levels, dict) else level
        if self.setting:
            return nested({self.setting: value})
        return value if isinstance(value, dict) else {}


def inherited(tables: Mapping[str, dict[str, Any]], own: dict[str, Any], visited: tuple[str, ...]) -> dict[str, Any]:
    """The differences `own` of the condition `visited[-1]`, on top of those of the one that it is `like`."""
    own = dict(own)
    if (like := own.pop("like", None)) is None:
        return own
    if not isinstance(like, str) or like not in tables or like in visited:
        raise ValueError(
            f"condition '{visited[-1]}' is like '{like}', which is not under [conditions] or leads back to it"
        )
    return merged(inherited(tables, tables[like], (*visited, like)), own)


def crossed(settings: dict[str, Any]) -> dict[str, Any]:
    """With every condition and group spelt out with its `levels`, and every factor that these name under `factors`.

    Doing it again changes nothing. What is malformed is left for the schema to refuse.
    """
    parts = {key: settings.get(key, {}) for key in ("factors", "conditions", "groups")}
    if not all(isinstance(part, dict) and all(isinstance(t, dict) for t in part.values()) for part in parts.values()):
        return settings
    factors = parts["factors"]
    if not all(isinstance(each.get("levels"), list | dict) and each["levels"] for each in factors.values()):
        return {"conditions": {"Main": {}}} | settings
    for key, between in (("conditions", False), ("groups", True)):
        for name, table in parts[key].items():
            if not isinstance(table.get("levels", {}), dict):
                raise ValueError(f'{key}.{name}.levels must be a table, as in levels = {{ reference = "wrong" }}')
        own = {name: list(each["levels"]) for name, each in factors.items() if bool(each.get("between")) == between}
        parts[key] = _crossing(parts[key], own, key)
        stated = [each for table in parts[key].values() for each in table.get("levels", {}).items()]
        for name in dict(stated):
            levels = [level for factor, level in stated if factor == name]
            unique = [level for index, level in enumerate(levels) if level not in levels[:index]]
            factors = factors if name in factors else factors | {name: {"levels": unique, "between": between}}
    if not factors:
        return settings
    return settings | parts | {"factors": factors, "conditions": parts["conditions"] or {"Main": {}}}


def _crossing(tables: dict[str, Any], factors: dict[str, list[Level]], key: str) -> dict[str, Any]:
    """Each table, once for every combination of the factors whose level it does not state."""
    whole = {name: inherited(tables, table, (name,)) for name, table in tables.items()} or {"": {}}
    unstated = {stem: [name for name in factors if name not in own.get("levels", {})] for stem, own in whole.items()}
    if not any(unstated.values()):
        return tables
    if (count := sum(math.prod(len(factors[name]) for name in names) for names in unstated.values())) > MAX_CONDITIONS:
        raise ValueError(f"factors: their crossing makes {count} {key}, and the limit is {MAX_CONDITIONS}")
    labelled = len(whole) > 1 and not any("levels" in own for own in whole.values())
    crossing = {}
    for stem, own in whole.items():
        for combination in itertools.product(*(factors[name] for name in unstated[stem])):
            levels = dict(zip(unstated[stem], combination, strict=True))
            words = (f"{factor}_{level_name(level)}" for factor, level in levels.items())
            name = "_".join(filter(None, [stem, *words]))
            label = {VARIANT if key == "conditions" else f"group_{VARIANT}": stem} if labelled else {}
            crossing[name] = merged(own, {"levels": label | levels})
    return crossing


def level_name(level: Level) -> str:
    return (
        str(level).lower() if isinstance(level, bool) else f"{level:.12g}" if isinstance(level, float) else str(level)
    )


def with_levels_applied(table: dict[str, Any], factors: Mapping[str, Factor], place: str) -> dict[str, Any]:
    """The differences of a condition or group, with those of its levels in place of `levels`."""
    differences = dict(table)
    for name, level in differences.pop("levels", {}).items():
        if name not in factors or level not in list(factors[name].levels):
            raise ValueError(f"{place} has {name} = {level!r}, which is not one of that factor's levels")
        differences = merged(differences, factors[name].differences(level))
    return differences
