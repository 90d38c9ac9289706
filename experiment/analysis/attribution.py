"""Says of whom each statement is true, where groups, conditions or protocol versions differ."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, Generic, NamedTuple, TypeVar

import pandas as pd

from experiment.analysis.as_run import Say, Settings, as_written, in_order, said_of_trials, settings_of_trials
from experiment.analysis.cohort import Cohort
from experiment.analysis.labels import Labels
from experiment.analysis.versions import Version
from experiment.analysis.wording import capitalised, listed, subjects
from protocols.blocks import schedule
from protocols.condition import Condition
from protocols.condition_texts import differing_texts
from protocols.fields import why_unused
from protocols.meaning import why_overruled
from protocols.schedule import TRAINING, Slot
from protocols.schema import Differences, Protocol
from protocols.texts import Texts

T = TypeVar("T", bound=Hashable)
Visit = tuple[int, int]  # a subject, and the number of one of their visits
LISTED_ELSEWHERE = {"plugins", "conditions", "groups", "training", "analysis", "hypotheses"}
CHOSEN_AT_THE_START = {"setup.device", "setup.operator", "setup.port"}  # the methods say which were really used
OUTSIDE_SESSIONS = {"free_practice", "teaching_title", "teaching", "teaching_progress"}  # texts


def of_people(cohort: Cohort, say: Callable[[Version, str], Iterable[T]]) -> dict[T, str]:
    """Each thing that is said of a version and a group, with whom it holds for; "" for everyone."""
    holders: dict[T, set[Visit]] = {}
    unchanged: dict[T, set[Visit]] = {}  # also the visits whose version says it of a phase in another visit
    for version, group, trials in _alike(cohort):
        visits = set(zip(trials.subject, trials.visit, strict=True))
        for statement in say(_as_far_as_run(version, set(trials.phase)), group):
            holders.setdefault(statement, set()).update(visits)
        for statement in say(version, group):
            unchanged.setdefault(statement, set()).update(visits)
    found = {}
    for statement, visits in holders.items():
        people = {subject for subject, _ in visits}
        visits |= {visit for visit in unchanged.get(statement, ()) if visit[0] in people}
        found[statement] = whom_and_when(cohort, visits)
    return found


def whom_and_when(cohort: Cohort, visits: set[Visit]) -> str:
    if _partly(cohort, visits):
        return f"for {in_visits(cohort, visits)}"
    return whom(cohort, {subject for subject, _ in visits})


def in_visits(cohort: Cohort, visits: set[Visit]) -> str:
    """Names the people, and the visits of those for whom these are not all."""
    partly = _partly(cohort, visits)
    together: dict[tuple[int, ...], list[int]] = {}
    for subject in sorted({subject for subject, _ in visits}):
        numbers = sorted(visit for who, visit in visits if who == subject and who in partly)
        together.setdefault(tuple(numbers), []).append(subject)
    return ", and ".join(
        subjects(people) + (f" in visit {listed(list(map(str, numbers)))}" if numbers else "")
        for numbers, people in sorted(together.items())
    )


def _partly(cohort: Cohort, visits: set[Visit]) -> set[int]:
    """The people who made one of these visits, and also another."""
    return {subject for subject, _ in visits} & {subject for subject, _ in cohort.visits - visits}


def _as_far_as_run(version: Version, phases: set[str]) -> Version:
    """Somebody who went on under an amendment did some phases under each version."""
    run = tuple(phase for phase in version.protocol.phases if phase.name in phases)
    if not run or len(run) == len(version.protocol.phases):
        return version
    return replace(version, protocol=version.protocol.model_copy(update={"phases": run}))


class Place(NamedTuple):
    condition: str
    phase: str = ""  # if not all of its phases

    def label(self, labels: Labels) -> str:
        condition = labels.condition(self.condition)
        return f"{condition} ({labels.name(self.phase)})" if self.phase else condition


class Held(NamedTuple, Generic[T]):
    statement: T
    place: Place
    who: str  # and when; "" for everyone, always


class Trials(NamedTuple):
    """Of one condition in one phase."""

    protocol: Protocol
    name: str
    phase: str
    condition: Condition
    differences: Iterable[Differences]  # each way in which any of them differed from it


OfTrials = Callable[[Trials], Iterable[tuple[T, str]]]  # each statement, and when it held


def _said(say: Say, trials: Trials) -> Iterator[tuple[str, str]]:
    return said_of_trials(trials.protocol, trials.condition, trials.differences, say)


def as_held(cohort: Cohort, say: Say, names: Iterable[str]) -> list[Held[str]]:
    """What is said of the settings that trials really ran under, in each of these conditions."""
    return [held for name in names for held in _held_in(cohort, name, partial(_said, say))]


def _held_in(cohort: Cohort, name: str, of_trials: OfTrials[T]) -> Iterator[Held[T]]:
    trials = cohort.recorded_trials[cohort.recorded_trials.condition == name]
    did = {phase: set(people) for phase, people in trials.groupby("phase", sort=False).subject}
    for (statement, when), phases in _holders(cohort, name, of_trials).items():
        people = set().union(*phases.values())
        if all(phases.get(phase, set()) == people & everyone for phase, everyone in did.items()):
            places = {Place(name): whom(cohort, people, set(trials.subject))}
        else:
            places = {Place(name, phase): whom(cohort, holders, did[phase]) for phase, holders in phases.items()}
        for place, who in places.items():
            yield Held(statement, place, ", ".join(filter(None, [who, when])))


def _holders(cohort: Cohort, name: str, of_trials: OfTrials[T]) -> dict[tuple[T, str], dict[str, set[int]]]:
    """By statement about a condition, and then by phase: the people of whom it is true."""
    holders: dict[tuple[T, str], dict[str, set[int]]] = {}
    sequences = []
    for version, group, alike in _alike(cohort, name):
        for phase, people_of_trials in alike.groupby("phase", sort=False).subject:
            people = sorted(set(people_of_trials))
            distinct = {key: way for who in people for key, way in cohort.differences[who, phase, name].items()}
            condition = version.protocol.condition(name, group)
            sequences.append(list(of_trials(Trials(version.protocol, name, phase, condition, distinct.values()))))
            for said in sequences[-1]:
                holders.setdefault(said, {}).setdefault(phase, set()).update(people)
    return {said: holders[said] for said in in_order(sequences)}


def of_conditions(cohort: Cohort, say: Say) -> dict[str, str]:
    """Each statement about any condition, with where it holds; "" for everywhere."""
    return _of_conditions(cohort, partial(_said, say))


def _of_conditions(cohort: Cohort, of_trials: OfTrials[T]) -> dict[T, str]:
    labels, names = Labels(cohort), _conditions(cohort)

    def in_words(places: list[Place]) -> str:
        if any(place.phase for place in places):
            return listed(place.label(labels) for place in places)
        return labels.conditions([place.condition for place in places])

    return _where_held([held for name in names for held in _held_in(cohort, name, of_trials)], names, in_words)


def of_protocol(protocol: Protocol, say: Say) -> dict[str, str]:
    """The same before anybody has come, of the trials that are planned."""
    ways: dict[tuple[str, str], list[Differences]] = {}
    for group in protocol.listed:
        for block in schedule(protocol, Slot(group, 1), 0, 1):
            for trial in block.trials:
                ways.setdefault((trial.condition, group), []).append(trial.settings)
    said = {key: list(said_of_trials(protocol, protocol.condition(*key), ways[key], say)) for key in ways}
    holders: dict[tuple[str, str, str], list[str]] = {}
    for (name, group), statements in said.items():
        for statement, when in statements:
            holders.setdefault((statement, when, name), []).append(group)
    names, held = list(dict.fromkeys(name for name, _ in ways)), []
    for (statement, when, name), groups in sorted(holders.items(), key=lambda item: names.index(item[0][2])):
        everyone = groups == [group for condition, group in ways if condition == name]
        limits = ["" if everyone else f"for group {listed(groups)}", when]
        held.append(Held(statement, Place(name), ", ".join(filter(None, limits))))
    where = _where_held(held, names, lambda places: listed(place.condition for place in places))
    return {statement: where[statement] for statement, _ in in_order(said.values())}


def _where_held(held: list[Held[T]], conditions: list[str], in_words: Callable[[list[Place]], str]) -> dict[T, str]:
    everywhere = [Place(name) for name in conditions]
    holders: dict[T, dict[str, list[Place]]] = {}
    for statement, place, who in held:
        holders.setdefault(statement, {}).setdefault(who, []).append(place)

    def where(who: str, places: list[Place]) -> str:
        return ", ".join(filter(None, ["" if places == everywhere else f"in {in_words(places)}", who]))

    of_each = groupby(held, lambda said: said.place.condition)
    return {
        statement: "; ".join(where(who, places) for who, places in holders[statement].items())
        for statement in in_order([said.statement for said in alike] for _, alike in of_each)
    }


def paragraphs(statements: dict[str, str]) -> list[str]:
    """One for each set of people and conditions, beginning with what holds for all."""
    together: dict[str, list[str]] = {"": []}
    for statement, where in statements.items():
        together.setdefault(where, []).append(statement)
    return [(f"{capitalised(where)}: " if where else "") + " ".join(said) for where, said in together.items()]


def running_paragraphs(statements: dict[str, str]) -> list[str]:
    """In their own order, since a sentence may lean on the one before. A paragraph ends where the conditions change."""
    runs = groupby(statements, lambda statement: statements[statement])
    return [(f"{capitalised(where)}: " if where else "") + " ".join(said) for where, said in runs]


def _conditions(cohort: Cohort) -> list[str]:
    done = set(cohort.recorded_trials.condition)
    return [name for name in (TRAINING, *cohort.conditions) if name in done]


def _alike(cohort: Cohort, condition: str | None = None) -> Iterator[tuple[Version, str, pd.DataFrame]]:
    for version, group, trials in cohort.run_alike:
        if len(of_condition := trials if condition is None else trials[trials.condition == condition]):
            yield version, group, of_condition


def whom(cohort: Cohort, people: set[int], everyone: set[int] | None = None) -> str:
    everyone = everyone or set(cohort.people.index)
    if people == everyone:
        return ""
    groups = [name for name, members in cohort.groups.items() if people & set(members)]
    if groups and people == everyone & {subject for name in groups for subject in cohort.groups[name]}:
        return f"for {'groups' if len(groups) > 1 else 'group'} {listed(map(Labels(cohort).group, groups))}"
    return f"for {subjects(people)}"


def every_setting(cohort: Cohort) -> list[tuple[str, str, str]]:
    """Rows of setting, value and where it holds. Settings without effect are left out."""
    found = _of_conditions(cohort, _settings_in_use)
    found |= of_people(cohort, lambda version, group: _outside_conditions(cohort, version.protocol, group))
    order = {name: place for place, name in enumerate(dict.fromkeys(name for name, _ in found))}
    return sorted(((name, value, where) for (name, value), where in found.items()), key=lambda row: order[row[0]])


def _settings_in_use(trials: Trials) -> Iterator[tuple[tuple[str, str], str]]:
    phase = next((phase for phase in trials.protocol.phases if phase.name == trials.phase), None)

    def in_use(condition: Condition) -> Settings:
        return {
            setting: value
            for setting, value in _flat(condition.model_dump(mode="json"))
            if not why_unused(condition, setting) and not why_overruled(setting, condition, trials.name, phase)
        }

    return settings_of_trials(trials.protocol, trials.condition, trials.differences, in_use)


def _outside_conditions(cohort: Cohort, protocol: Protocol, group: str) -> list[tuple[str, str]]:
    settings = protocol.model_dump(mode="json", exclude={*protocol.condition_type.model_fields, *LISTED_ELSEWHERE})
    names = [name for name in _conditions(cohort) if (group, name) in protocol.resolved]
    settings["texts"] = _texts(cohort, protocol, [protocol.condition(name, group) for name in names])
    settings["conditions"] = {name: {"texts": differing_texts(protocol, group, name)} for name in names}
    if not cohort.had_forces:
        del settings["safety"]
    settings["phases"] = {phase.pop("name"): phase | {"rows": None} for phase in settings["phases"]}
    settings["plugins"] = {
        name: f"SHA-256 {hashlib.sha256(text.encode()).hexdigest()}" if text else "installed"
        for name, text in protocol.plugins.items()
    }
    return [(name, as_written(value)) for name, value in _flat(settings) if name not in CHOSEN_AT_THE_START]


def _texts(cohort: Cohort, protocol: Protocol, conditions: list[Condition]) -> dict[str, str]:
    """The first pages, the questions, and all that the study words itself. Most of munin's others it never shows."""
    texts = protocol.texts_in("")
    wanted = {"welcome", "instructions"} | {name for name, text in texts if text != Texts.model_fields[name].default}
    wanted |= {name for condition in conditions for name in condition.procedure.usual_texts(condition)}
    if cohort.people.operator.iloc[0] == "mouse":
        texts = texts.for_a_mouse()
    return texts.model_dump(include=wanted - OUTSIDE_SESSIONS)


def _flat(settings: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(settings, list) and any(isinstance(entry, dict) for entry in settings):
        settings = dict(enumerate(settings, 1))
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from _flat(value, f"{place}.{key}" if place else key)
    elif settings not in (None, "", []):
        yield place, settings
