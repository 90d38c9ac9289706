"""What each condition was, in short: for the methods, and for where the report first names it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from experiment.analysis.as_run import designed_parts
from experiment.analysis.attribution import Held, Place, as_held
from experiment.analysis.cohort import Cohort
from experiment.analysis.estimates import Estimate
from experiment.analysis.findings import Findings
from experiment.analysis.labels import Labels
from experiment.analysis.wording import listed
from protocols.condition import Condition
from protocols.schedule import TRAINING

RANGE = re.compile(r"\S*\d\S*(?:–| to | or )-?\d\S*")


def conditions_paragraph(cohort: Cohort, labels: Labels) -> str:
    """What they all had is said once."""
    typical = _typical(cohort, labels)
    names = [name for name in (TRAINING, *typical) if name in set(cohort.recorded_trials.condition)]
    shared = _shared(cohort, names, with_ranges=True)
    sentences = []
    if shared:
        everyone = listed(_named(Place(name), labels) for name in names)
        sentences.append(f"{everyone} had {labels.terms.worded(listed(shared))}.")
    had = "also had" if shared else "had"
    for (places, who), words in _by_subject(_apart_from(shared, cohort, names, with_ranges=True), labels).items():
        sentences.append(f"{places}, {who}, {had} {words}." if who else f"{places} {had} {words}.")
    if len(typical) < len(cohort.conditions):
        sentences.append(f"The other conditions differed only in {listed(map(labels.factor, _of_settings(cohort)))}.")
    return " ".join(sentences)


def first_mentions(findings: Findings) -> list[list[str]]:
    """For each answer, what sets apart each condition that no earlier one has named. Levels explain themselves."""
    cohort, labels = findings.cohort, findings.labels
    held = list(_setting_apart(cohort, labels))
    by_answer = [_named_in(estimates, held) for estimates in findings.estimates]
    if not findings.verdicts:
        by_answer = [set(cohort.cells.condition[cohort.cells_with(name)]) for name in findings.main_measures]
    explained: set[str] = set()
    mentions = []
    for named in by_answer:
        due = _by_subject((said for said in held if said.place.condition in named - explained), labels)
        mentions.append([f"{', '.join(filter(None, subject))}: {words}." for subject, words in due.items()])
        explained |= named
    return mentions


def _setting_apart(cohort: Cohort, labels: Labels) -> Iterator[Held[str]]:
    """From the other conditions of the same task, or else from all others."""
    typical = _typical(cohort, labels)
    for task in dict.fromkeys(cohort.tasks[name] for name in typical):
        of_task = [name for name in typical if cohort.tasks[name] == task]
        if plain := [name for name in of_task if not labels.is_crossed(name)]:
            shared = _shared(cohort, of_task if len(of_task) > 1 else typical, with_ranges=False)
            yield from _apart_from(shared, cohort, plain, with_ranges=False)


def _of_settings(cohort: Cohort) -> list[str]:
    return [name for name, factor in cohort.protocol.factors.items() if factor.setting and not factor.between]


def _typical(cohort: Cohort, labels: Labels) -> list[str]:
    """Of conditions that differ only in the values of factors' settings, the first stands for all."""
    first: dict[object, str] = {}
    of_settings = _of_settings(cohort)
    for name in cohort.conditions:
        others = tuple(level for factor, level in cohort.protocol.levels(name).items() if factor not in of_settings)
        first.setdefault(others if labels.is_crossed(name) else name, name)
    return list(first.values())


def _parts(cohort: Cohort, condition: Condition, with_ranges: bool) -> dict[str, str]:
    """Each by what it is compared as. The range over which a procedure varies a force is in its own words too."""
    parts = designed_parts(cohort.protocol, condition)
    if with_ranges:
        return {part: part for part in parts}
    fixed = condition.parts_in_words()
    return {part if part in fixed else RANGE.sub("", part): part for part in parts}


def _shared(cohort: Cohort, names: list[str], with_ranges: bool) -> list[str]:
    """What held in each of these conditions, always and for everyone."""
    held = as_held(cohort, lambda condition: _parts(cohort, condition, with_ranges), names)
    counts = Counter(said.statement for said in held if not said.who and not said.place.phase)
    return [part for part, count in counts.items() if count == len(names)]


def _apart_from(shared: list[str], cohort: Cohort, names: list[str], with_ranges: bool) -> list[Held[str]]:
    def in_words(condition: Condition) -> list[str]:
        parts = _parts(cohort, condition, with_ranges)
        return [cohort.terms.worded(", ".join(part for key, part in parts.items() if key not in shared))]

    return as_held(cohort, in_words, names)


def _named(place: Place, labels: Labels) -> str:
    return f"“{place.label(labels)}”" if labels.is_crossed(place.condition) else place.label(labels)


def _by_subject(held: Iterable[Held[str]], labels: Labels) -> dict[tuple[str, str], str]:
    """By places and people. Places that had the same come together, and so do the kinds of trial in one place."""
    alike: dict[tuple[str, str], list[str]] = {}
    for words, place, who in held:
        alike.setdefault((words, who), []).append(_named(place, labels))
    kinds: dict[tuple[str, str], list[str]] = {}
    for (words, who), places in alike.items():
        kinds.setdefault((listed(places), who), []).append(words)
    return {subject: "; and in others ".join(said) for subject, said in kinds.items()}


def _named_in(estimates: list[Estimate], held: list[Held]) -> set[str]:
    """What tells groups apart is the conditions that were not the same for them."""
    named = set()
    for contrast in (estimate.contrast for estimate in estimates if estimate.contrast):
        named |= {name for side in contrast.sides for name in side.names("condition")}
        if contrast.between:
            named |= {said.place.condition for said in held if said.who}
    return named
