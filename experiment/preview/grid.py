"""The settings that will really run, as a table in which each value knows where it is stated."""

from collections.abc import Iterator
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from experiment.preview.settings import attempts_by_place, values_in_words
from protocols.catalogue import NUMBERS, Setting, settings_of
from protocols.condition import Condition
from protocols.editing import key_of, value_at
from protocols.factors import level_name
from protocols.fields import value_of, why_unused
from protocols.layers import Layer
from protocols.parts import Settings
from protocols.phases import Phase
from protocols.plugins import TASKS
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from protocols.source import dotted, written
from protocols.statements import Key, pairs_text
from protocols.units import unit_of
from protocols.variants import Variant, of_condition

OF_THE_STUDY = ("title", "setup", "safety", "recorders", "forms", "texts", "analysis")
REPETITIONS = "block.repetitions"
UNUSED = "–"
WINDOWS = "analysis.windows"  # they are parts of the study, as its hypotheses are
IN_THE_VARIED_UNIT = ("reference", "standard", "range", "levels")  # of a procedure


class Place(NamedTuple):
    """Where a value can be stated."""

    words: str
    key: Key

    @property
    def is_level(self) -> bool:
        """Such a value cannot be taken out, since the level would go with it."""
        return self.key[:1] == ("factors",) and len(self.key) == 4


class Column(NamedTuple):
    """The base has no condition."""

    group: str
    phase: str
    condition: str
    heading: str
    trials: str
    tables: list[Place]  # that reach it; a change goes to the first, unless the value has an origin


class Cell(NamedTuple):
    text: str = ""
    value: Any = None
    origin: Place | None = None  # above the base
    remark: str = ""
    is_fixed: bool = False  # it cannot be changed here


class Row(NamedTuple):
    setting: Setting
    cells: list[Cell]
    is_stated: bool
    differs: bool  # from one condition or phase to another


class Grid(NamedTuple):
    columns: list[Column]
    rows: list[Row]


EVERYWHERE = Place("the base, for every condition without a value of its own", ())
ABSENT = Cell(remark="It does not apply here.", is_fixed=True)


def grid_of(protocol: Protocol, stated: Settings) -> Grid:
    """`stated` are the settings as the file has them."""
    attempts = list(_attempts_by_column(protocol))
    of_base = _settings_by_name(protocol, tuple(protocol.condition_type.model_fields))
    of_study = _settings_by_name(protocol, OF_THE_STUDY)
    of_columns = [
        _settings_by_name(first.condition, tuple(type(first.condition).model_fields)) for first, *_ in attempts
    ]
    settings = _united([of_base, *of_columns, of_study])
    stated_above = [[_names_in(layer) for layer in first.layers] for first, *_ in attempts]
    rows = []
    for name, setting in settings.items():
        value = _plain_value(protocol, name)
        cells = [Cell(_in_words(value), value) if name in of_base or name in of_study else ABSENT]
        for column, own, names in zip(attempts, of_columns, stated_above, strict=True):
            layers = [layer for layer, keys in zip(column[0].layers, names, strict=True) if name in keys]
            cells.append(_cell(protocol, stated, column, name, layers) if name in own else ABSENT)
        analysed = (cell for cell, (first, *_) in zip(cells[1:], attempts, strict=True) if first.name != TRAINING)
        differs = len({cell.text for cell in analysed} - {UNUSED, ""}) > 1
        is_stated = value_at(stated, key_of(stated, (), name)) is not None or any(cell.origin for cell in cells)
        rows.append(Row(setting, cells, is_stated, differs))
    variable = variable_settings(rows)
    rows = [row._replace(setting=_with_suggestions(protocol, row.setting, variable)) for row in rows]
    base = Column("", "", "", "Base", "", [EVERYWHERE])
    return Grid([base, *(_column(protocol, stated, first) for first, *_ in attempts)], rows)


def places_for(name: str, column: Column, cell: Cell, stated: Settings) -> list[Place]:
    """Where a new value for this cell can be stated. The first is where it is sure to take effect."""
    tables = [Place(table.words, key_of(stated, table.key, name)) for table in column.tables]
    if cell.origin is None:
        return tables
    return [cell.origin, *(place for place in tables if place.words != cell.origin.words)]


def _names_in(layer: Layer) -> set[str]:
    """With those of the tables around them, since a setting's value may be a table."""
    parts = (name.split(".") for name in dotted(layer.differences))
    return {".".join(names[:depth]) for names in parts for depth in range(1, len(names) + 1)}


def variable_settings(rows: list[Row]) -> dict[str, str]:
    """Those that a factor or a procedure can vary, each with its meaning. The stated ones come first."""
    found = {}
    for setting in (row.setting for row in sorted(rows, key=lambda row: not row.is_stated)):
        is_simple = setting.choices or setting.types & NUMBERS
        if is_simple and setting.name.partition(".")[0] not in OF_THE_STUDY:
            found[setting.name] = setting.meaning
    return found


def _attempts_by_column(protocol: Protocol) -> Iterator[list[Variant]]:
    """A procedure's levels stand for its trial. They come after its reference."""
    for group in protocol.design:
        if not protocol.condition(TRAINING, group).block.repetitions:  # so that it can be switched on again
            yield [of_condition(protocol, group, TRAINING)]
        places = attempts_by_place(protocol, group, every_step=False)
        yield from {(phase, name): attempts for (phase, name, _), attempts in places.items()}.values()


def _settings_by_name(condition: Condition, tables: tuple[str, ...]) -> dict[str, Setting]:
    lacking = {"forces", *condition.procedure_names}  # where there is one, its keys stand in place of its name
    listed = (setting for setting in settings_of(condition, only=tables) if not setting.name.startswith(WINDOWS))
    settings = {setting.name: setting for setting in listed if setting.name not in lacking}
    for procedure in condition.procedure_tables:
        units = {unit_of(name) or condition.task.setting_units().get(name, "") for name in procedure.varied}
        for name in (f"{procedure.name}.{key}" for key in IN_THE_VARIED_UNIT):
            if name in settings and len(units) == 1:
                settings[name] = settings[name]._replace(borrowed_unit=next(iter(units)))
    return settings


def _united(of_columns: list[dict[str, Setting]]) -> dict[str, Setting]:
    """A row has a unit only if its columns agree on it."""
    settings: dict[str, Setting] = {}
    for of_column in of_columns:
        for name, setting in of_column.items():
            if settings.setdefault(name, setting).unit != setting.unit:
                settings[name] = settings[name]._replace(borrowed_unit="")
    return settings


def _with_suggestions(protocol: Protocol, setting: Setting, variable: dict[str, str]) -> Setting:
    if setting.name == "task.kind":
        return setting._replace(choices=(), suggestions=dict.fromkeys(protocol.found_plugins.names(TASKS), ""))
    if setting.name.endswith(".setting"):
        return setting._replace(suggestions=variable)
    if setting.name == "setup.device":
        return setting._replace(choices=tuple(sorted(entry_points(group="munin.devices").names)))
    return setting


def _column(protocol: Protocol, stated: Settings, attempt: Variant) -> Column:
    group, name, phase = attempt.group, attempt.name, attempt.phase
    tables = [table] if (table := _condition_table(stated, name)) else []
    if phase and phase.name:
        tables.append(Place(f"the phase {phase.name}", (*_phase_key(protocol, phase), "settings")))
    if value_at(stated, ("groups", group)) is not None:
        tables.append(Place(f"the group {group}", ("groups", group)))
    tables.insert(len(tables) if table else 0, EVERYWHERE)
    levels = protocol.levels(name) if value_at(stated, ("conditions", name)) is None else {}
    words = [f"{factor} {level_name(level)}" for factor, level in levels.items()] or [name]
    heading = [group, f"{phase.name}:" if phase and phase.name else "", *words]
    trials = str(attempt.condition.trial_count())
    if phase:
        count = protocol.trial_counts(phase, group)[name]
        trials = " to ".join(dict.fromkeys(str(count * sets) for sets in (phase.sets, phase.most_sets)))
    return Column(group, phase.name if phase else "", name, "\n".join(filter(None, heading)), trials, tables)


def _condition_table(stated: Settings, name: str) -> Place | None:
    """Its own, or that from which factors have made it."""
    if name == TRAINING:
        return Place("training", ("training",))
    stems = [stem for stem in stated.get("conditions", {}) if f"{name}_".startswith(f"{stem}_")]
    return Place(f"the condition {max(stems, key=len)}", ("conditions", max(stems, key=len))) if stems else None


def _phase_key(protocol: Protocol, phase: Phase) -> Key:
    return "phases", [other.name for other in protocol.phases].index(phase.name)


def _cell(protocol: Protocol, stated: Settings, attempts: list[Variant], name: str, layers: list[Layer]) -> Cell:
    """`layers` are those of the first attempt that state this setting."""
    first = attempts[0]
    value, top = _plain_value(first.condition, name), layers[-1] if layers else None
    if name == REPETITIONS and (count := _repetitions(protocol, first)):
        return count
    if reason := why_unused(first.condition, name):
        return Cell(UNUSED, value, None, f"It has no effect here, because {reason}.")
    if top and top.kind == "gradual" and first.phase:
        key = key_of(stated, (*_phase_key(protocol, first.phase), "gradual"), name)
        ends = value_at(stated, key)
        if isinstance(ends, list):
            origin = Place(f"the first and the last trial of {first.phase.name}", key)
            return Cell(" to ".join(map(written, ends)), ends, origin)
    text = values_in_words(attempts, name) if isinstance(value, int | float) else _in_words(value)
    if top and top.kind in ("gradual", "table", "results", "procedure", "at_rest"):
        return Cell(text, value, remark=f"It is set by {top.source.rstrip(',')}.", is_fixed=True)
    return Cell(text, value, _origin(protocol, stated, first, name, top) if top else None)


def _repetitions(protocol: Protocol, attempt: Variant) -> Cell | None:
    """Where something else than the block says how many trials there are."""
    phase, procedure = attempt.phase, attempt.condition.procedure
    if phase and phase.rows:
        return Cell(UNUSED, remark=f"The trials are listed in {phase.trials}.", is_fixed=True)
    if phase and (count := phase.repetitions_of(attempt.name)):
        key = (*_phase_key(protocol, phase), "repetitions")
        own = (*key, attempt.name) if isinstance(phase.repetitions, dict) else key
        return Cell(str(count), count, Place(f"the phase {phase.name}", own))
    if procedure.stated_trials and attempt.name != TRAINING:
        return Cell(UNUSED, remark=f"{procedure.name}.trials takes its place.", is_fixed=True)
    return None


def _origin(protocol: Protocol, stated: Settings, attempt: Variant, name: str, top: Layer) -> Place | None:
    """The place in the file that its top layer comes from. What a condition only inherits has none."""
    tables = {table.key[0]: table for table in _column(protocol, stated, attempt).tables if table.key}
    places = {kind: Place(table.words, key_of(stated, table.key, name)) for kind, table in tables.items()}
    levels = [_level(stated, *level, name) for level in protocol.levels(attempt.name, attempt.group).items()]
    own = places.get("conditions") or places.get("training")
    by_kind = {"phase": [places.get("phases")], "factor": levels, "condition": [own], "group": [places.get("groups")]}
    in_order = reversed(by_kind.get(top.kind, []))
    return next((place for place in in_order if place and value_at(stated, place.key) is not None), None)


def _level(stated: Settings, factor: str, level: Any, name: str) -> Place | None:
    table = value_at(stated, ("factors", factor)) or {}
    levels, words = table.get("levels", []), f"the level {level_name(level)} of the factor {factor}"
    if level not in levels:
        return None
    key = ("factors", factor, "levels", levels.index(level) if isinstance(levels, list) else level)
    if "setting" not in table:
        return Place(words, key_of(stated, key, name))
    return Place(words, key) if table["setting"] == name else None


def _plain_value(condition: Condition, name: str) -> Any:
    """With no class of a plug-in in it."""
    return to_jsonable_python(value_of(condition, name), fallback=str)


def _in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(written, value)) or "none"
    if isinstance(value, dict) and value:
        return pairs_text(value)
    return "not set" if value in (None, "", {}) else " ".join(written(value).split())
