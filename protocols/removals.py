"""The edits that remove a part of a protocol, with whatever cannot do without it."""

from typing import NamedTuple

from protocols.editing import Edit, key_of, value_at
from protocols.errors import ProtocolError
from protocols.factors import level_name
from protocols.parts import NAMED, Part, Settings, forms_at, kept_table, places_of, tables_at
from protocols.source import dotted
from protocols.statements import Key

ONLY_CONDITION = "Main"
NOT_NAMES_OF_PARTS = ("name", "text", "metrics", "than", "within", "first", "last")


class Removal(NamedTuple):
    edits: list[Edit]
    others: list[str]  # in words, what goes with it


def removal(settings: Settings, part: Part) -> Removal:
    """Raises ProtocolError."""
    if part.kind == "Questionnaire":
        key = part.key[:-1]
        kept = [name for at, name in enumerate(forms_at(settings, key)) if at != part.key[-1]]
        return Removal([Edit(key, kept)], [])
    if part.kind in ("Force", "Procedure"):
        return Removal(_without_plugin(settings, part), [])
    if part.kind == "Hypothesis":
        return Removal([Edit(part.key)], [])
    edits, emptied = _taken_out_of_lists(settings, part)
    gone = emptied | _analysis_of(settings, part, list(emptied))
    # From the back, so that the numbers of those before still hold.
    edits += [*_for_heirs(settings, part), *map(Edit, reversed(gone)), *_for_a_condition_left(settings, part)]
    return Removal([*edits, Edit(part.key)], list(gone.values()))


def _without_plugin(settings: Settings, part: Part) -> list[Edit]:
    """That of the base goes with what other places say of it."""
    inner = ("forces", part.name) if part.kind == "Force" else (part.name,)
    if part.key != inner:
        return [Edit(part.key, keep=kept_table(part.key))]
    for name, value in dotted(settings).items():
        if name.endswith(".setting") and f"forces.{part.name}." in str(value):
            raise ProtocolError(f"This force is what {name} varies. Change or remove that first.")
    keys = [(*place, *inner) for place, _ in places_of(settings)]
    return [Edit(key, keep=kept_table(key)) for key in keys]


def _taken_out_of_lists(settings: Settings, part: Part) -> tuple[list[Edit], dict[Key, str]]:
    """Edits that take a condition or a group out of each phase and group, and those of these that had no other."""
    edits: list[Edit] = []
    emptied: dict[Key, str] = {}
    listing = str(part.key[0])
    for kind in ("group", "phase"):
        for place, table in tables_at(settings, (f"{kind}s",)):
            key, listed = (f"{kind}s", place), table.get(listing)
            if listed == [part.name]:
                emptied[key] = f"the {kind} {table.get('name', place)}"
            elif isinstance(listed, list) and part.name in listed:
                edits.append(Edit((*key, listing), [name for name in listed if name != part.name]))
            if part.kind == "Condition" and key not in emptied:
                edits += _without_counts(key, table, part.name)
    return edits, emptied


def _without_counts(key: Key, phase: Settings, condition: str) -> list[Edit]:
    edits = [Edit((*key, counts, condition)) for counts in ("repetitions", "max_run")]
    listed = phase.get("conditions")
    if isinstance(listed, list) and len(listed) == 2 and condition in listed:
        edits.append(Edit((*key, "max_run")))  # the one that is left has nothing to break its run
    return edits


def _analysis_of(settings: Settings, part: Part, emptied: list[Key]) -> dict[Key, str]:
    """The windows and hypotheses that name the part, or a phase or group that goes with it."""
    names = {part.name, *(str(value_at(settings, (*key, "name")) or key[-1]) for key in emptied)}
    levels = value_at(settings, (*part.key, "levels")) if part.kind == "Factor" else None
    level_names = set(map(level_name, levels if isinstance(levels, list | dict) else ()))
    gone: dict[Key, str] = {}
    for name, window in tables_at(settings, NAMED["Window"]):
        if _mentions(window, names):
            gone[*NAMED["Window"], name] = f"the window {name}"
            names.add(name)
    for number, hypothesis in tables_at(settings, ("hypotheses",)):
        if _mentions(hypothesis, names if "factor" in hypothesis else names | level_names):
            gone["hypotheses", number] = f"the hypothesis {hypothesis.get('name')}"
    if _mentions({"pair": value_at(settings, ("analysis", "order_pair"))}, names):
        gone["analysis", "order_pair"] = "the analysis of the order"
    return gone


def _mentions(table: Settings, names: set[str]) -> bool:
    values = (value for key, value in table.items() if key not in NOT_NAMES_OF_PARTS)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return any(level_name(item) in names for item in items)


def _for_heirs(settings: Settings, part: Part) -> list[Edit]:
    """A condition that was `like` this one now states those values itself."""
    edits = []
    for name, table in tables_at(settings, ("conditions",)):
        if part.kind == "Condition" and table.get("like") == part.name:
            stated = dotted(table).keys() - {"like"}
            for setting, value in ({"like": None} | dotted(value_at(settings, part.key))).items():
                if setting not in stated:
                    key = key_of(settings, ("conditions", name), setting)
                    edits.append(Edit(key, value, kept_table(key)))
    return edits


def _for_a_condition_left(settings: Settings, part: Part) -> list[Edit]:
    """Raises ProtocolError."""
    makers = [(table, name) for table in ("conditions", "factors") for name, _ in tables_at(settings, (table,))]
    if makers != [part.key]:
        return []
    if part.kind == "Condition":
        raise ProtocolError("A study needs at least one condition. Add another first.")
    return [Edit(("conditions", ONLY_CONDITION), {})]
