"""The edits that add a part to a protocol. Each function raises ProtocolError."""

from itertools import chain, count

from protocols.editing import Edit, value_at
from protocols.errors import ProtocolError
from protocols.parts import FORM_TIMES, LISTED, NAMED, Settings, forms_at, parts_of, tables_at
from protocols.removals import ONLY_CONDITION
from protocols.source import nested
from protocols.statements import Key


def new_part(settings: Settings, kind: str, values: Settings) -> list[Edit]:
    """`values` are by dotted name, and have its `name`."""
    name = values["name"].strip()
    if any((part.kind, part.name) == (kind, name) for part in parts_of(settings)):
        raise ProtocolError(f"There is a {kind.lower()} {name} already. Choose another name.")
    table = nested({key: value for key, value in values.items() if key != "name"})
    if kind in NAMED:
        return [Edit((*NAMED[kind], name), table)]
    return [Edit((*LISTED[kind], len(tables_at(settings, LISTED[kind]))), {"name": name} | table)]


def new_condition(settings: Settings, values: Settings, phase: str | None) -> list[Edit]:
    """Every group does it. Where there are phases, it joins that `phase`, or else gets one at the end."""
    name, edits = values["name"].strip(), new_part(settings, "Condition", values)
    if not settings.get("conditions") and name != ONLY_CONDITION:  # or it would replace those of the factors
        edits.insert(0, Edit(("conditions", ONLY_CONDITION), {}))
    phases = tables_at(settings, ("phases",))
    joined = [("groups", group) for group, _ in tables_at(settings, ("groups",))]
    joined += [("phases", number) for number, table in phases if table.get("name") == phase]
    for key in joined:
        if listed := value_at(settings, (*key, "conditions")):
            edits.append(Edit((*key, "conditions"), [*listed, name]))
    if phases and phase is None:
        edits += new_part(settings, "Phase", {"name": name, "conditions": [name]} | last_visit(settings))
    return edits


def last_visit(settings: Settings) -> Settings:
    """What a new phase must state to come after the last."""
    visits = [phase["visit"] for _, phase in tables_at(settings, ("phases",)) if "visit" in phase]
    return {"visit": visits[-1]} if visits else {}


def new_force(settings: Settings, place: Key, law: str, values: Settings) -> list[Edit]:
    """It is named after its law."""
    taken = {part.name for part in parts_of(settings) if part.kind == "Force"}
    name = next(name for name in chain([law], (f"{law}_{number}" for number in count(2))) if name not in taken)
    return [Edit((*place, "forces", name), {"law": law} | nested(values))]


def new_procedure(settings: Settings, place: Key, name: str, values: Settings) -> list[Edit]:
    if isinstance(value_at(settings, (*place, name)), dict):
        raise ProtocolError(f"The procedure {name} is there already. Change that one.")
    return [Edit((*place, name), nested(values))]


def form_asked(settings: Settings, place: Key, time: Key, form: str) -> list[Edit]:
    """`time` is one of FORM_TIMES. A list replaces the base's, so a condition that has its own gets the form too."""
    if place and time[0] == "forms":
        raise ProtocolError(f"A form {FORM_TIMES[time]} belongs to the whole study, and not to one condition.")
    stated = value_at(settings, (*place, *time))
    lists = {place: stated if isinstance(stated, list) else forms_at(settings, time)}
    if form in lists[place]:
        raise ProtocolError(f"{form} is asked {FORM_TIMES[time]} already.")
    for name, table in tables_at(settings, ("conditions",)):
        if not place and isinstance(asked := value_at(table, time), list) and form not in asked:
            lists["conditions", name] = asked
    return [Edit((*key, *time), [*asked, form]) for key, asked in lists.items()]
