"""Says of whom each statement is true, where groups, conditions or protocol versions differ."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from experiment.analysis.as_run import Say, said_of_trials
from experiment.analysis.cohort import Cohort
from experiment.analysis.versions import Version
from experiment.analysis.wording import listed, subjects
from protocols.blocks import schedule
from protocols.condition import Condition
from protocols.fields import why_unused
from protocols.schedule import TRAINING, Slot
from protocols.schema import Differences, Protocol

T = TypeVar("T", bound=Hashable)
Visit = tuple[int, int]  # a subject, and the number of one of their visits
EQUALS = " = "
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
        own = sorted(visit for who, visit in visits if who == subject and who in partly)
        together.setdefault(tuple(own), []).append(subject)
    return ", and ".join(
        subjects(people) + (f" in visit {listed(list(map(str, own)))}" if own else "")
        for own, people in sorted(together.items())
    )


def _partly(cohort: Cohort, visits: set[Visit]) -> set[int]:
    """The people who made one of these visits, and also another."""
    made = cohort.recorded_trials[["subject", "visit"]].drop_duplicates().itertuples(index=False, name=None)
    return {subject for subject, _ in visits} & {subject for subject, _ in set(made) - visits}


def _as_far_as_run(version: Version, phases: set[str]) -> Version:
    """Somebody who went on under an amendment did some phases under each version."""
    run = tuple(phase for phase in version.protocol.phases if phase.name in phases)
    if not run or len(run) == len(version.protocol.phases):
        return version
    return replace(version, protocol=version.protocol.model_copy(update={"phases": run}))


class Held(NamedTuple):
    statement: str
    place: str  # a condition, with its phase unless the statement held in all of them
    who: str  # and when; "" for everyone, always


def as_held(cohort: Cohort, say: Say) -> list[Held]:
    """What is said of the settings that trials really ran under, condition by condition."""
    found = []
    for name in _conditions(cohort):
        trials = cohort.recorded_trials[cohort.recorded_trials.condition == name]
        did = {phase: set(own) for phase, own in trials.groupby("phase", sort=False).subject}
        holders: dict[tuple[str, str], dict[str, set[int]]] = {}
        for version, group, alike in _alike(cohort):
            for phase, people_of_trials in alike[alike.condition == name].groupby("phase", sort=False).subject:
                own = sorted(set(people_of_trials))
                distinct = {key: each for who in own for key, each in cohort.differences[who, phase, name].items()}
                base = version.protocol.condition(name, group)
                for said in said_of_trials(version.protocol, base, distinct.values(), say):
                    holders.setdefault(said, {}).setdefault(phase, set()).update(own)
        for (statement, when), phases in holders.items():
            people = set().union(*phases.values())
            if all(phases.get(phase, set()) == people & everyone for phase, everyone in did.items()):
                places = {name: whom(cohort, people, set(trials.subject))}
            else:
                places = {f"{name} ({phase})": whom(cohort, own, did[phase]) for phase, own in phases.items()}
            found += [Held(statement, place, ", ".join(filter(None, [who, when]))) for place, who in places.items()]
    return found


def of_conditions(cohort: Cohort, say: Say) -> dict[str, str]:
    """Each of those statements, with where it holds; "" for everywhere."""
    return _where_held(as_held(cohort, say), _conditions(cohort))


def of_protocol(protocol: Protocol, say: Say) -> dict[str, str]:
    """The same before anybody has come, of the trials that are planned."""
    ways: dict[tuple[str, str], list[Differences]] = {}
    for group in protocol.listed:
        for block in schedule(protocol, Slot(group, 1), 0, 1):
            for trial in block.trials:
                ways.setdefault((trial.condition, group), []).append(trial.settings)
    holders: dict[tuple[str, str, str], list[str]] = {}
    for (name, group), differences in ways.items():
        for statement, when in said_of_trials(protocol, protocol.condition(name, group), differences, say):
            holders.setdefault((statement, when, name), []).append(group)
    names, held = list(dict.fromkeys(name for name, _ in ways)), []
    for (statement, when, name), groups in sorted(holders.items(), key=lambda item: names.index(item[0][2])):
        everyone = groups == [group for condition, group in ways if condition == name]
        limits = ["" if everyone else f"for group {listed(groups)}", when]
        held.append(Held(statement, name, ", ".join(filter(None, limits))))
    return _where_held(held, names)


def _where_held(held: list[Held], everywhere: list[str]) -> dict[str, str]:
    holders: dict[str, dict[str, list[str]]] = {}
    for statement, place, who in held:
        holders.setdefault(statement, {}).setdefault(who, []).append(place)

    def where(who: str, places: list[str]) -> str:
        return ", ".join(filter(None, ["" if places == everywhere else f"in {listed(places)}", who]))

    return {statement: "; ".join(where(*each) for each in own.items()) for statement, own in holders.items()}


def paragraphs(statements: dict[str, str]) -> list[str]:
    """One for each set of people and conditions, beginning with what holds for all."""
    together: dict[str, list[str]] = {"": []}
    for statement, where in statements.items():
        together.setdefault(where, []).append(statement)
    return [(f"{where[0].upper()}{where[1:]}: " if where else "") + " ".join(own) for where, own in together.items()]


def _conditions(cohort: Cohort) -> list[str]:
    done = set(cohort.recorded_trials.condition)
    return [name for name in (TRAINING, *cohort.conditions) if name in done]


def _alike(cohort: Cohort) -> Iterator[tuple[Version, str, pd.DataFrame]]:
    """Each version and group, with the trials of the people who ran the same visits under them."""
    trials = cohort.recorded_trials
    visits = trials.groupby(["subject", "protocol_version"]).visit
    keys = [trials.protocol_version, trials.group.fillna(""), visits.transform("min"), visits.transform("max")]
    for (number, group, _, _), own in trials.groupby(keys):
        yield cohort.numbered_versions[number], group, own


def whom(cohort: Cohort, people: set[int], everyone: set[int] | None = None) -> str:
    everyone = everyone or set(cohort.people.index)
    if people == everyone:
        return ""
    groups = [name for name, members in cohort.groups.items() if people & set(members)]
    if groups and people == everyone & {subject for name in groups for subject in cohort.groups[name]}:
        return f"for group{'s' * (len(groups) > 1)} {listed(groups)}"
    return f"for {subjects(people)}"


def every_setting(cohort: Cohort) -> list[tuple[str, str, str]]:
    """Rows of setting, value and where it holds. Settings without effect are left out."""

    phases = (phase for version in cohort.numbered_versions.values() for phase in version.protocol.phases)
    is_overruled = any(phase.repetitions or phase.rows for phase in phases)

    def own(condition: Condition) -> Iterator[str]:
        unused = {"block": {"repetitions"}} if is_overruled or condition.procedure.stated_trials else None
        settings = _flat(condition.model_dump(mode="json", exclude=unused))
        return (f"{name}{EQUALS}{value}" for name, value in settings if not why_unused(condition, name))

    def shared(version: Version, _: str) -> Iterator[tuple[str, str]]:
        elsewhere = {
            *version.protocol.condition_type.model_fields,
            "plugins",
            "conditions",
            "groups",
            "training",
            "analysis",
            "hypotheses",
        }
        settings = version.protocol.model_dump(mode="json", exclude=elsewhere)
        texts = version.protocol.texts
        shown = texts.for_a_mouse() if cohort.people.operator.iloc[0] == "mouse" else texts
        settings["texts"] = shown.model_dump(exclude=OUTSIDE_SESSIONS)
        if not cohort.had_forces:
            del settings["safety"]
        settings["phases"] = {each.pop("name"): each | {"rows": None} for each in settings["phases"]}
        sums = {
            name: hashlib.sha256(text.encode()).hexdigest() for name, text in version.protocol.plugins.items() if text
        }
        settings["plugins"] = {
            name: f"SHA-256 {sums[name]}" if name in sums else "installed" for name in version.protocol.plugins
        }
        # The command line may have chosen others; those that were used are in the first paragraph.
        return (each for each in _flat(settings) if each[0] not in ("setup.device", "setup.operator", "setup.port"))

    found = {line.partition(EQUALS)[::2]: where for line, where in of_conditions(cohort, own).items()}
    found |= of_people(cohort, shared)
    order = {name: place for place, name in enumerate(dict.fromkeys(name for name, _ in found))}
    return sorted(((name, value, where) for (name, value), where in found.items()), key=lambda row: order[row[0]])


def _flat(settings: Any, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(settings, list) and any(isinstance(each, dict) for each in settings):
        settings = dict(enumerate(settings, 1))
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from _flat(value, f"{place}.{key}" if place else key)
    elif settings not in (None, "", []):
        yield place, settings if isinstance(settings, str) else json.dumps(settings, ensure_ascii=False)
