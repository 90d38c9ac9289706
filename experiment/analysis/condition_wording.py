"""What each condition was, in short: for the methods, and for where the report first names it."""

from collections.abc import Iterable

from experiment.analysis.as_run import designed_in_words
from experiment.analysis.attribution import Held, as_held
from experiment.analysis.cohort import Cohort
from experiment.analysis.estimates import Estimate
from experiment.analysis.findings import Findings
from experiment.analysis.labels import Labels
from experiment.analysis.wording import listed
from protocols.condition import Condition
from protocols.schedule import TRAINING


def _as_designed(cohort: Cohort, labels: Labels, names: Iterable[str]) -> list[Held[str]]:
    def in_words(condition: Condition) -> list[str]:
        return [labels.terms.worded(designed_in_words(cohort.protocol, condition))]

    return as_held(cohort, in_words, names)


def _sentences(held: Iterable[Held], labels: Labels) -> list[str]:
    """Places that had the same come together, and so do the kinds of trial in one place."""
    alike: dict[tuple[str, str], list[str]] = {}
    for words, place, who in held:
        name = place.label(labels)
        alike.setdefault((words, who), []).append(f"“{name}”" if labels.is_crossed(place.condition) else name)
    by_subject: dict[str, list[str]] = {}
    for (words, who), places in alike.items():
        by_subject.setdefault(f"{listed(places)}, {who}," if who else listed(places), []).append(words)
    return [f"{subject} had {'; and in others '.join(said)}." for subject, said in by_subject.items()]


def conditions_paragraph(cohort: Cohort, labels: Labels) -> str:
    """Of conditions that differ only in the values of factors' settings, the first stands for all."""
    protocol = cohort.protocol
    described: dict[object, str] = {}
    of_settings = [name for name, factor in protocol.factors.items() if factor.setting and not factor.between]
    for name in cohort.conditions:
        others = tuple(level for factor, level in protocol.levels(name).items() if factor not in of_settings)
        described.setdefault(others if labels.is_crossed(name) else name, name)
    sentences = _sentences(_as_designed(cohort, labels, [TRAINING, *described.values()]), labels)
    if len(described) < len(cohort.conditions):
        sentences.append(f"The other conditions differed only in {listed(map(labels.factor, of_settings))}.")
    return " ".join(sentences)


def first_mentions(findings: Findings) -> list[list[str]]:
    """For each answer, a sentence on each condition that no earlier one has named. Levels explain themselves."""
    cohort, labels = findings.cohort, findings.labels
    held = _as_designed(cohort, labels, [name for name in cohort.conditions if not labels.is_crossed(name)])
    by_answer = [_named_in(estimates, held) for estimates in findings.estimates]
    if not findings.verdicts:
        by_answer = [set(cohort.cells.condition[cohort.cells_with(name)]) for name in findings.main_measures]
    explained: set[str] = set()
    mentions = []
    for named in by_answer:
        mentions.append(_sentences((said for said in held if said.place.condition in named - explained), labels))
        explained |= named
    return mentions


def _named_in(estimates: list[Estimate], held: list[Held]) -> set[str]:
    """What tells groups apart is the conditions that were not the same for them."""
    named = set()
    for contrast in (estimate.contrast for estimate in estimates if estimate.contrast):
        named |= {name for side in contrast.sides for name in side.names("condition")}
        if contrast.between:
            named |= {said.place.condition for said in held if said.who}
    return named
