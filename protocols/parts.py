"""The parts that a protocol's file states, such as its conditions and phases, and what goes with one that is removed.

This reads the settings as they are written, so it serves while they are not yet valid.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from protocols.editing import Edit, value_at
from protocols.factors import level_name
from protocols.setup import Forms
from protocols.source import dotted, written
from protocols.statements import Key

Settings = dict[str, Any]

NAMED = {"conditions": "Condition", "factors": "Factor", "groups": "Group"}
LISTED = {"phases": "Phase", "hypotheses": "Hypothesis"}
FORM_TIMES: dict[Key, str] = {
    ("forms", "before"): "at the start",
    ("block", "trial_questionnaires"): "after each trial",
    ("block", "questionnaires"): "after each block",
    ("forms", "after"): "at the end",
}


class Part(NamedTuple):
    kind: str
    name: str
    key: Key
    words: str


def parts_of(settings: Settings, procedures: tuple[str, ...] = ()) -> list[Part]:
    parts = []
    for table, kind in NAMED.items():
        parts += [Part(kind, name, (table, name), _in_words(stated)) for name, stated in _tables(settings, (table,))]
    for table, kind in LISTED.items():
        for number, stated in _tables(settings, (table,)):
            parts.append(
                Part(kind, str(stated.get("name", "")), (table, number), stated.get("text") or _in_words(stated))
            )
    for place, where in _places(settings):
        for name, stated in _tables(settings, (*place, "forces")):
            if "law" in stated:
                parts.append(Part("Force", name, (*place, "forces", name), where + _in_words(stated)))
        for name, stated in _tables(settings, place):
            if name in procedures:
                parts.append(Part("Procedure", name, (*place, name), where + _in_words(stated)))
    return parts + [Part("Questionnaire", name, (*key, at), when) for key, when, at, name in _forms(settings)]


def forms_at(settings: Settings, key: Key) -> list[str]:
    """Those that are asked there, be it by default."""
    stated = value_at(settings, key)
    if isinstance(stated, list):
        return stated
    return list(getattr(Forms(), str(key[1]))) if key[0] == "forms" else []


def with_form_renamed(settings: Settings, old: str, new: str) -> list[Edit]:
    keys = dict.fromkeys(key for key, _, _, name in _forms(settings) if name == old)
    edits = [Edit(key, [new if name == old else name for name in forms_at(settings, key)]) for key in keys]
    for language, stated in _tables(settings, ("languages",)):
        if translation := value_at(stated, ("questionnaires", old)):
            table = ("languages", language, "questionnaires")
            edits += [Edit((*table, new), translation), Edit((*table, old))]
    return edits


def kept_table(key: Key) -> Key:
    """A condition or group stays when its last difference goes."""
    return key[:2] if key[0] in ("conditions", "groups") and len(key) > 2 else ()


def removal(settings: Settings, part: Part) -> tuple[list[Edit], list[str]]:
    """The edits, and in words what else they remove because it names this part."""
    if part.kind == "Questionnaire":
        key = part.key[:-1]
        return [Edit(key, [name for at, name in enumerate(forms_at(settings, key)) if at != part.key[-1]])], []
    if part.kind == "Force":  # with what other places say of it
        keys = [(*place, "forces", part.name) for place, _ in _places(settings)] if len(part.key) == 2 else [part.key]
        return [Edit(key, keep=kept_table(key)) for key in keys], []
    if part.kind not in (*NAMED.values(), "Phase"):
        return [Edit(part.key, keep=kept_table(part.key))], []
    levels = value_at(settings, (*part.key, "levels")) if part.kind == "Factor" else None
    names = {part.name, *map(level_name, levels or ())}
    edits, gone = _phases_without(settings, part)
    names |= set(gone.values())
    gone = {key: f"the phase {name}" for key, name in gone.items()}
    for name, window in _tables(settings, ("analysis", "windows")):
        if _mentions(window, names):
            gone["analysis", "windows", name] = f"the window {name}"
            names.add(name)
    for number, hypothesis in _tables(settings, ("hypotheses",)):
        if _mentions(hypothesis, names):
            gone["hypotheses", number] = f"the hypothesis {hypothesis.get('name')}"
    if _mentions({"pair": value_at(settings, ("analysis", "order_pair"))}, names):
        gone["analysis", "order_pair"] = "the analysis of the order"
    # From the back, so that the numbers of those before still hold.
    return [*edits, *map(Edit, reversed(gone)), Edit(part.key)], list(gone.values())


def _phases_without(settings: Settings, part: Part) -> tuple[list[Edit], dict[Key, str]]:
    """Edits that take a condition or a group out of each phase, and the phases that had no other."""
    edits: list[Edit] = []
    emptied: dict[Key, str] = {}
    table = str(part.key[0])
    for number, phase in _tables(settings, ("phases",)):
        listed = phase.get(table)
        if listed == [part.name]:
            emptied["phases", number] = str(phase.get("name"))
        elif isinstance(listed, list) and part.name in listed:
            edits.append(Edit(("phases", number, table), [name for name in listed if name != part.name]))
            edits += [Edit(("phases", number, counts, part.name)) for counts in ("repetitions", "max_run")]
    return edits, emptied


def _mentions(table: Settings, names: set[str]) -> bool:
    values = (value for key, value in table.items() if key not in ("name", "text", "metrics", "than", "within"))
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return any(level_name(item) in names for item in items)


def _tables(settings: Settings, key: Key) -> list[tuple[Any, Settings]]:
    """Those at this key, by name or by number."""
    found = value_at(settings, key)
    pairs = found.items() if isinstance(found, dict) else enumerate(found if isinstance(found, list) else ())
    return [(name, table) for name, table in pairs if isinstance(table, dict)]


def _places(settings: Settings) -> Iterator[tuple[Key, str]]:
    """Where a condition's settings can be stated."""
    yield (), ""
    yield ("training",), "in training: "
    for table in ("conditions", "groups"):
        for name, _ in _tables(settings, (table,)):
            yield (table, name), f"in {name}: "
    for number, phase in _tables(settings, ("phases",)):
        yield ("phases", number, "settings"), f"in {phase.get('name')}: "


def _forms(settings: Settings) -> Iterator[tuple[Key, str, int, str]]:
    for place, where in _places(settings):
        for key, when in FORM_TIMES.items():
            for at, name in enumerate(forms_at(settings, (*place, *key))):
                yield (*place, *key), where + when, at, str(name)


def _in_words(table: Settings) -> str:
    stated = {name: value for name, value in dotted(table).items() if name != "name"}
    return ", ".join(f"{name} = {written(value)}" for name, value in stated.items()) or "no settings of its own"
