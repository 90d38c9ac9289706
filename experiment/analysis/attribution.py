"""Says of whom each statement is true, where groups, conditions or protocol versions differ."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

from experiment.analysis.cohort import Cohort
from experiment.analysis.versions import Version
from experiment.analysis.wording import listed, subjects
from protocols.condition import Condition
from protocols.schedule import TRAINING

T = TypeVar("T", bound=Hashable)


def of_people(cohort: Cohort, say: Callable[[Version, str], Iterable[T]]) -> dict[T, str]:
    """Each thing that is said of a version and a group, with whom it holds for; "" for everyone."""
    holders: dict[T, set[int]] = {}
    for version, group, people in _alike(cohort):
        for statement in say(version, group):
            holders.setdefault(statement, set()).update(people)
    return {statement: whom(cohort, people) for statement, people in holders.items()}


def of_conditions(cohort: Cohort, say: Callable[[str, Condition], Iterable[T]]) -> dict[T, str]:
    """Each thing that is said of a condition's name and settings, with where it holds; "" for everywhere."""
    did = {name: set(own) for name, own in cohort.recorded_trials.groupby("condition").subject}
    did = {name: did[name] for name in dict.fromkeys([TRAINING, *cohort.conditions]) if name in did}
    holders: dict[T, dict[str, set[int]]] = {}
    for name, everyone in did.items():
        for version, group, people in _alike(cohort):
            for statement in say(name, version.protocol.condition(name, group)) if people & everyone else ():
                holders.setdefault(statement, {}).setdefault(name, set()).update(people & everyone)
    return {statement: _where(cohort, own, did) for statement, own in holders.items()}


def _alike(cohort: Cohort) -> Iterator[tuple[Version, str, set[int]]]:
    people = cohort.people
    for (_, group), own in people.groupby([people.protocol_version, people.group.fillna("")]):
        yield cohort.versions[own.index[0]], group, set(own.index)


def _where(cohort: Cohort, holders: dict[str, set[int]], did: dict[str, set[int]]) -> str:
    conditions: dict[str, list[str]] = {}
    for name, people in holders.items():
        conditions.setdefault(whom(cohort, people, did[name]), []).append(name)
    places = [("" if len(names) == len(did) else f"in {listed(names)}", who) for who, names in conditions.items()]
    return "; ".join(", ".join(filter(None, place)) for place in places)


def whom(cohort: Cohort, people: set[int], everyone: set[int] | None = None) -> str:
    everyone = everyone or set(cohort.people.index)
    if people == everyone:
        return ""
    groups = [name for name, members in cohort.groups.items() if people & set(members)]
    if groups and people == everyone & {subject for name in groups for subject in cohort.groups[name]}:
        return f"for group{'s' * (len(groups) > 1)} {listed(groups)}"
    return f"for {subjects(people)}"


def every_setting(cohort: Cohort) -> list[tuple[str, str, str]]:
    """Rows of setting, value and where it holds."""

    def own(_: str, condition: Condition) -> Iterator[tuple[str, str]]:
        return _flat(condition.model_dump(mode="json"))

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
        settings["phases"] = {each.pop("name"): each | {"rows": None} for each in settings["phases"]}
        sums = {
            name: hashlib.sha256(text.encode()).hexdigest() for name, text in version.protocol.plugins.items() if text
        }
        settings["plugins"] = {
            name: f"SHA-256 {sums[name]}" if name in sums else "installed" for name in version.protocol.plugins
        }
        # The command line may have chosen others; those that were used are in the first paragraph.
        return (each for each in _flat(settings) if each[0] not in ("setup.device", "setup.operator", "setup.port"))

    found = of_conditions(cohort, own) | of_people(cohort, shared)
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
