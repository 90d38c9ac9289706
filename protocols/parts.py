"""The parts that a protocol's file states, such as its conditions and phases.

This reads the settings as they are written, so it serves while they are not yet valid.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from protocols.editing import Edit, value_at
from protocols.setup import Forms
from protocols.source import dotted, written
from protocols.statements import Key

Settings = dict[str, Any]

NAMED: dict[str, Key] = {
    "Condition": ("conditions",),
    "Factor": ("factors",),
    "Group": ("groups",),
    "Window": ("analysis", "windows"),
}
LISTED: dict[str, Key] = {"Phase": ("phases",), "Hypothesis": ("hypotheses",)}
KINDS = ("Condition", "Factor", "Group", "Phase", "Force", "Procedure", "Questionnaire", "Window", "Hypothesis")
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
    for kind, key in NAMED.items():
        parts += [Part(kind, name, (*key, name), _in_words(stated)) for name, stated in tables_at(settings, key)]
    for kind, key in LISTED.items():
        for number, stated in tables_at(settings, key):
            words = str(stated.get("text") or _in_words(stated))
            parts.append(Part(kind, str(stated.get("name", "")), (*key, number), words))
    for place, where in places_of(settings):
        for name, stated in tables_at(settings, (*place, "forces")):
            if "law" in stated:
                parts.append(Part("Force", name, (*place, "forces", name), where + _in_words(stated)))
        for name, stated in tables_at(settings, place):
            if name in procedures:
                parts.append(Part("Procedure", name, (*place, name), where + _in_words(stated)))
    parts += [Part("Questionnaire", name, (*key, at), when) for key, when, at, name in _forms(settings)]
    return sorted(parts, key=lambda part: KINDS.index(part.kind))


def forms_at(settings: Settings, key: Key) -> list[str]:
    """Those that are asked there, be it by default."""
    stated = value_at(settings, key)
    if isinstance(stated, list):
        return stated
    return list(getattr(Forms(), str(key[1]))) if key[0] == "forms" else []


def with_form_renamed(settings: Settings, old: str, new: str) -> list[Edit]:
    keys = dict.fromkeys(key for key, _, _, name in _forms(settings) if name == old)
    edits = [Edit(key, [new if name == old else name for name in forms_at(settings, key)]) for key in keys]
    for language, stated in tables_at(settings, ("languages",)):
        if translation := value_at(stated, ("questionnaires", old)):
            table = ("languages", language, "questionnaires")
            edits += [Edit((*table, new), translation), Edit((*table, old))]
    return edits


def kept_table(key: Key) -> Key:
    """A condition or group stays when its last difference goes."""
    return key[:2] if key[0] in ("conditions", "groups") and len(key) > 2 else ()


def tables_at(settings: Settings, key: Key) -> list[tuple[Any, Settings]]:
    """Those at this key, by name or by number."""
    found = value_at(settings, key)
    pairs = found.items() if isinstance(found, dict) else enumerate(found if isinstance(found, list) else ())
    return [(name, table) for name, table in pairs if isinstance(table, dict)]


def places_of(settings: Settings) -> Iterator[tuple[Key, str]]:
    """Where a condition's settings can be stated."""
    yield (), ""
    yield ("training",), "in training: "
    for table in ("conditions", "groups"):
        for name, _ in tables_at(settings, (table,)):
            yield (table, name), f"in {name}: "
    for number, phase in tables_at(settings, ("phases",)):
        yield ("phases", number, "settings"), f"in {phase.get('name')}: "


def _forms(settings: Settings) -> Iterator[tuple[Key, str, int, str]]:
    for place, where in places_of(settings):
        for key, when in FORM_TIMES.items():
            for at, name in enumerate(forms_at(settings, (*place, *key))):
                yield (*place, *key), where + when, at, str(name)


def _in_words(table: Settings) -> str:
    stated = {name: value for name, value in dotted(table).items() if name != "name"}
    return ", ".join(f"{name} = {written(value)}" for name, value in stated.items()) or "no settings of its own"
