"""Factors: conditions, or groups, as every combination of some settings' levels."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from protocols.fields import Table
from protocols.source import merged, nested
from protocols.task_kinds import TaskKinds

MAX_CONDITIONS = 32
VARIANT = "variant"  # the factor that tells named conditions apart once they are crossed
# Of the tables that every study has. A factor becomes a column beside them.
COLUMNS = (
    "subject", "protocol_version", "cohort", "simulated", "group", "phase", "visit", "block", "position", "condition",
    "trial", "set_number", "trial_in_set", "path", "task_name", "procedure_name", "attempt", "interval",
    "outcome", "status", "reason", "excluded", "exclusion_reason",
    "started_t_s", "ended_t_s", "end_x_m", "end_y_m", "longest_gap_s", "has_gap", "response_time_s",
    "questionnaire", "item", "answer", "score", "text", "synthetic", "usefulness", "satisfying", "declined",
    "code", "language", "mirrored", "kind", "device", "operator", "order", "row", "withdrawal_reason", "erased",
    "file", "ticks", "missed_ticks", "max_late_s", "saturated_ticks", "round_trip_s", "lost_frames", "frame_age_s",
    "frames", "dropped_frames", "mouse_rate_hz", "damaged", "screen_concerns", "pixels_per_m", "width_px", "height_px",
    "screen_width_px", "screen_height_px", "screen_width_m",
)  # fmt: skip

Level = bool | int | float | str


def _as_column_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
        raise ValueError("a factor names a column, so give it up to 40 letters, digits or _, with a letter first")
    return name


FactorName = Annotated[str, AfterValidator(_as_column_name)]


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
        if not self.setting and not all(isinstance(level, dict) for level in named):
            raise ValueError("name the `setting` that these levels are values of")
        return self

    def differences(self, level: Level) -> dict[str, Any]:
        value = self.levels[str(level)] if isinstance(self.levels, dict) else level
        if self.setting:
            return nested({self.setting: value})
        return value if isinstance(value, dict) else {}


def check_factor_names(names: Iterable[str], measures: Iterable[str]) -> None:
    """Raises ValueError."""
    taken = {*COLUMNS, *(name.casefold() for name in measures)}
    for name in names:
        if name.casefold() in taken:
            raise ValueError(f"factors.{name}: the tables have a column of that name already. Rename the factor")
        taken.add(name.casefold())


def lineage(tables: Mapping[str, dict[str, Any]], table: dict[str, Any], name: str) -> list[tuple[str, dict[str, Any]]]:
    """The name and table of the condition that this one is `like`, and so on. The condition itself comes last."""
    found = {name: table}
    while (like := table.get("like")) is not None:
        if not isinstance(like, str) or like not in tables or like in found:
            raise ValueError(
                f"condition '{name}' is like '{like}', which is not under [conditions] or leads back to it"
            )
        name, table = like, tables[like]
        found[name] = table
    return list(reversed(found.items()))


def inherited(
    tables: Mapping[str, dict[str, Any]], table: dict[str, Any], name: str, kinds: TaskKinds
) -> dict[str, Any]:
    """A condition's differences, on top of those of the one that it is `like`."""
    differences: dict[str, Any] = {}
    for stated in kinds.for_last([stated for _, stated in lineage(tables, table, name)]):
        differences = merged(differences, stated)
    differences.pop("like", None)
    return differences


def crossed(settings: dict[str, Any], kinds: TaskKinds) -> dict[str, Any]:
    """With every condition and group spelt out with its `levels`, and every factor that these name under `factors`.

    Doing it again changes nothing. What is malformed is left for the schema to refuse.
    """
    parts = {key: settings.get(key, {}) for key in ("factors", "conditions", "groups")}
    if not all(isinstance(part, dict) and all(isinstance(t, dict) for t in part.values()) for part in parts.values()):
        return settings
    factors = parts["factors"]
    if not all(isinstance(factor.get("levels"), list | dict) and factor["levels"] for factor in factors.values()):
        return {"conditions": {"Main": {}}} | settings
    for key, between in (("conditions", False), ("groups", True)):
        for name, table in parts[key].items():
            if not isinstance(table.get("levels", {}), dict):
                raise ValueError(f'{key}.{name}.levels must be a table, as in levels = {{ reference = "wrong" }}')
        crossed_here = {
            name: list(factor["levels"]) for name, factor in factors.items() if bool(factor.get("between")) == between
        }
        parts[key] = _crossing(parts[key], crossed_here, key, kinds)
        stated = [pair for table in parts[key].values() for pair in table.get("levels", {}).items()]
        for name in dict(stated):
            levels = [level for factor, level in stated if factor == name]
            unique = [level for index, level in enumerate(levels) if level not in levels[:index]]
            if name not in factors:
                factors = factors | {name: {"levels": unique, "between": between}}
    if not factors:
        return settings
    return settings | parts | {"factors": factors, "conditions": parts["conditions"] or {"Main": {}}}


def _crossing(tables: dict[str, Any], factors: dict[str, list[Level]], key: str, kinds: TaskKinds) -> dict[str, Any]:
    """Each table, once for every combination of the factors whose level it does not state."""
    whole = {name: inherited(tables, table, name, kinds) for name, table in tables.items()} or {"": {}}
    unstated = {
        stem: [name for name in factors if name not in table.get("levels", {})] for stem, table in whole.items()
    }
    if not any(unstated.values()):
        return tables
    if (count := sum(math.prod(len(factors[name]) for name in names) for names in unstated.values())) > MAX_CONDITIONS:
        raise ValueError(f"factors: their crossing makes {count} {key}, and the limit is {MAX_CONDITIONS}")
    labelled = len(whole) > 1 and not any("levels" in table for table in whole.values())
    crossing = {}
    for stem, table in whole.items():
        for combination in itertools.product(*(factors[name] for name in unstated[stem])):
            levels = dict(zip(unstated[stem], combination, strict=True))
            words = (f"{factor}_{level_name(level)}" for factor, level in levels.items())
            name = "_".join(filter(None, [stem, *words]))
            label = {VARIANT if key == "conditions" else f"group_{VARIANT}": stem} if labelled else {}
            crossing[name] = merged(table, {"levels": label | levels})
    return crossing


def level_name(level: Level) -> str:
    return (
        str(level).lower() if isinstance(level, bool) else f"{level:.12g}" if isinstance(level, float) else str(level)
    )
