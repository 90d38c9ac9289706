"""The pages and forms that a participant reads: where their words are stated, and how they look."""

from collections.abc import Iterator
from typing import NamedTuple

from experiment.engine.screen import Form, Page
from experiment.engine.wording import Wording, uses_a_mouse
from hardware.drivers import declared_traits
from protocols.blocks import announced_sets, schedule
from protocols.editing import value_at
from protocols.parts import Settings
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from protocols.statements import Key
from questionnaires.schema import Questionnaire


class Reading(NamedTuple):
    """A page, with the words of it that can be edited."""

    name: str
    key: Key
    words: str
    shown: Page


class FormReading(NamedTuple):
    name: str  # as the protocol has it
    whole: Questionnaire
    asked: list[int]  # the items that apply to this study
    shown: Form


class Pages(NamedTuple):
    pages: list[Reading]
    forms: list[FormReading]
    wording: dict[str, str]  # of the buttons, among others


def pages_of(protocol: Protocol, stated: Settings, questionnaires: dict[str, Questionnaire]) -> Pages:
    traits, setup = declared_traits(protocol.setup.device), protocol.setup
    is_a_mouse = traits is not None and uses_a_mouse(setup.operator or "virtual", traits.renders_force)
    wording = Wording(protocol, questionnaires, mouse=is_a_mouse)
    forms = []
    for name in (name for name in protocol.asked_questionnaires() if name in questionnaires):
        shown, asked = wording.form(name)
        may_decline = not any(item.must_agree for item in shown.items)
        forms.append(FormReading(name, questionnaires[name], asked, Form(shown, 0, may_decline)))
    return Pages(list(_readings(protocol, stated, wording)), forms, dict(wording.texts))


def _readings(protocol: Protocol, stated: Settings, wording: Wording) -> Iterator[Reading]:
    def of_texts(label: str, name: str, **values: object) -> Reading:
        return Reading(label, ("texts", name), getattr(wording.texts, name), wording.page(name, **values))

    def before(label: str, key: Key, words: str) -> Reading:
        return Reading(label, key, words, wording.instructions([words]) or Page("", ""))

    blocks = schedule(protocol, next(iter(protocol.orders)), 0, 1)
    sets = [members for members in announced_sets(protocol, blocks) if members[0].number]
    yield of_texts("Welcome", "welcome", force_n=f"{protocol.safety.max_force_n:g}")
    yield from _instructions(protocol, stated, wording)
    if not blocks[0].number and blocks[0].trials:
        yield of_texts("Before training", "training", trials=len(blocks[0].trials))
    for number, phase in enumerate(protocol.phases):
        if phase.announced:
            yield before(f"Before the phase {phase.name}", ("phases", number, "instructions"), phase.instructions)
    for name, condition in {name: found for (_, name), found in protocol.resolved.items()}.items():
        if value_at(stated, ("conditions", name)) is not None and _is_announced(protocol, name):
            key = ("conditions", name, "block", "instructions")
            yield before(f"Before the condition {name}", key, condition.block.instructions)
    trials = sum(len(block.trials) for members in sets[:1] for block in members)
    yield of_texts("Before each set", "set", set=1, sets=len(sets), trials=trials)
    yield of_texts("Thanks", "thanks")


def _is_announced(protocol: Protocol, condition: str) -> bool:
    phases = (phase for group in protocol.design for phase, names in protocol.phases_of(group) if condition in names)
    return any(phase.announced for phase in phases)


def _of_procedure(stated: Settings, condition: str, procedure: str, words: str, page: Page) -> Reading:
    """In the condition's own table, if that states the words or is the only one."""
    key = ("training", procedure) if condition == TRAINING else ("conditions", condition, procedure)
    table = value_at(stated, key)
    if isinstance(table, dict) and ("instructions" in table or procedure not in stated):
        return Reading(f"How to answer in {condition}", (*key, "instructions"), words, page)
    return Reading("How to answer", (procedure, "instructions"), words, page)


def _instructions(protocol: Protocol, stated: Settings, wording: Wording) -> Iterator[Reading]:
    """Each distinct page, under the name of the first condition that has it."""
    seen: set[Page] = set()
    for (group, name), condition in sorted(protocol.resolved.items(), key=lambda item: item[0][1] == TRAINING):
        own, words = wording.of(name, group), protocol.texts_of(name, group).instructions
        page = own.instructions([own.texts.instructions, own.introduction(condition)]) or Page("", "")
        if page in seen or not condition.block.repetitions:
            continue
        table: Key = ()
        if words != protocol.texts.instructions or condition.task.kind != protocol.task.kind:
            table = ("training",) if name == TRAINING else ("conditions", name)
        if len(table) < 2 or value_at(stated, table) is not None:
            label = f"Instructions of {name}" if seen else "Instructions"
            yield Reading(label, (*table, "texts", "instructions"), words, page)
        if (introduction := getattr(condition.procedure, "instructions", None)) is not None:
            yield _of_procedure(stated, name, condition.procedure.name, introduction, page)
        seen.add(page)
