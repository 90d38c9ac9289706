"""The report's methods, from what was recorded. Each statement says of whom it is true."""

from collections.abc import Iterable, Iterator
from functools import partial

import pandas as pd

from experiment.analysis.apparatus import apparatus
from experiment.analysis.attribution import as_held, of_conditions, of_people, paragraphs, whom
from experiment.analysis.cohort import Cohort
from experiment.analysis.decision_report import decision_sentences
from experiment.analysis.design_wording import phase_sentences, task_sentences
from experiment.analysis.findings import Findings
from experiment.analysis.forms import subscales
from experiment.analysis.statistics_methods import statistics_methods
from experiment.analysis.versions import Version
from experiment.analysis.wording import counted, level, listed, subjects
from protocols.condition import Condition
from protocols.schedule import TRAINING

PEOPLE = {"participant": "participant", "pilot": "pilot participant", "simulated": "virtual participant"}


def methods(findings: Findings) -> dict[str, list[str]]:
    """Paragraphs by heading."""
    cohort = findings.cohort
    parts = {
        "Participants and design": [f"{_people(cohort)} {_design(cohort)}", *_phases(cohort)],
        "Task": paragraphs(of_conditions(cohort, partial(task_sentences, cohort.report))),
        "Conditions": [*_conditions(cohort), *paragraphs(of_people(cohort, _phase_settings)), _skips(cohort)],
        "What results decided": [" ".join(decision_sentences(cohort))],
        "Questionnaires": paragraphs(of_people(cohort, lambda version, _: _questionnaires(cohort, version))),
        "Apparatus": apparatus(cohort),
        "Measures": [_processing(cohort), *cohort.report.methods(cohort).splitlines(), _meanings(cohort)],
        "Statistics": statistics_methods(findings),
    }
    return {heading: list(filter(None, texts)) for heading, texts in parts.items() if any(texts)}


def _conditions(cohort: Cohort) -> list[str]:
    alike: dict[tuple[str, str, str], list[str]] = {}
    for words, place, who in as_held(cohort, _in_words):
        alike.setdefault((place.partition(" (")[0], words, who), []).append(place)  # a condition's phases together
    said = (f"{listed(own)}{f', {who},' if who else ''} had {words}." for (_, words, who), own in alike.items())
    return [" ".join(said)]


def _in_words(condition: Condition) -> list[str]:
    """Without the procedure, which has its sentences under Task: its range is not that of the levels shown."""
    return [condition.in_words(with_procedure=False)]


def _phase_settings(version: Version, group: str) -> Iterator[str]:
    return phase_sentences(version.protocol, group)


def _either(values: Iterable[float]) -> str:
    """Settings can differ between people, after an amendment or among pilots."""
    return " or ".join(f"{value:g}" for value in sorted(set(values)))


def _people(cohort: Cohort) -> str:
    people, first = cohort.people, cohort.people.iloc[0]
    facts = []
    if "age" in people and people.age.dtype.kind in "if" and people.age.count() > 1:
        facts.append(f"age {people.age.mean():.1f} years, SD {people.age.std():.1f}")
    for key in ("gender", "handedness"):
        if key in people and people[key].count():
            counts = people[key].astype(object).fillna("not given").value_counts()
            facts.append(f"{key}: " + ", ".join(f"{count} {answer}" for answer, count in counts.items()))
    described = f" ({'; '.join(facts)})" if facts and not cohort.simulated else ""
    return (
        f"The analysis is of {counted(len(people), PEOPLE[first.kind])}{described} who completed the study "
        f"(device: {first.device}; operator: {first.operator})."
    )


def _design(cohort: Cohort) -> str:
    groups = [f"{name} (n = {len(people)})" for name, people in cohort.groups.items()]
    mirrored = cohort.people.index[cohort.people.mirrored.eq(True)]
    levels = {name: cohort.trials[name].dropna().drop_duplicates().sort_values() for name in cohort.factors}
    factors = [f"{name} ({', '.join(map(level, own))})" for name, own in levels.items() if len(own)]
    training = cohort.recorded_trials[cohort.recorded_trials.condition == TRAINING].groupby("subject").size()
    who = "" if len(training) == len(cohort.people) else f" for {subjects(training.index)}"
    sentences = [
        f"The groups were {listed(groups)}." if groups else "",
        f"The task was mirrored left to right for {subjects(mirrored)}." if len(mirrored) else "",
        *(
            f"The texts were in the language “{name}” for {subjects(own.index)}."
            for name, own in cohort.people.groupby("language")
        ),
        f"The factors were {listed(factors)}." if factors else "",
        f"A training block of {_either(training)} trials came first{who}, and is left out of all tests."
        if len(training)
        else "",
    ]
    return " ".join(filter(None, sentences))


def _phases(cohort: Cohort) -> list[str]:
    """What each person did in each phase, as it was recorded."""
    trials, texts = cohort.recorded_trials[cohort.recorded_trials.condition != TRAINING], []
    for phase, cells in cohort.cells.groupby("phase", sort=False):
        own = trials[trials.phase == phase]
        counts = own.groupby(["subject", "condition"]).size().unstack().reindex(columns=cells.condition)
        plans: dict[str, set[int]] = {}
        for subject, row in counts.iterrows():
            done = row.dropna().astype(int)
            same = len(done) > 1 and done.nunique() == 1
            each = [f"{counted(count, 'trial')} of {name}" for name, count in done.items()]
            plan = f"{counted(done.iloc[0], 'trial')} of each of {listed(done.index)}" if same else listed(each)
            plans.setdefault(plan, set()).add(subject)
        did = [
            f"{whom(cohort, people).removeprefix('for ') or 'everyone'} did {plan}" for plan, people in plans.items()
        ]
        visit = f" (visit {_either(own.visit)})" if trials.visit.max() > 1 else ""
        text = f"in the phase {phase}{visit}, " * bool(phase) + "; ".join(did)
        texts.append(f"{text[0].upper()}{text[1:]}. {_orders(own)}".strip())
    return texts


def _orders(trials: pd.DataFrame) -> str:
    blocks = trials[["subject", "block", "condition"]].drop_duplicates()
    if blocks.duplicated(["subject", "block"]).any():
        return "The conditions were mixed trial by trial."
    if not blocks.drop_duplicates(["subject", "condition"]).duplicated("subject").any():
        return ""
    orders = blocks.groupby("subject").condition.agg(tuple).value_counts()
    if len({frozenset(order) for order in orders.index}) == len(orders):
        return "The conditions came in blocks, in one order, so their differences include practice and fatigue."
    return (
        "The conditions came in blocks. The orders were rows of a Williams square: "
        f"{counted(len(orders), 'order')}, with n = {_either(orders)} each."
    )


def _skips(cohort: Cohort) -> str:
    skips = cohort.trials[cohort.trials.status == "skipped"].cell.value_counts()
    counts = ", ".join(f"{count} in {name}" for name, count in skips.items())
    return (
        counts and f"Trials were skipped ({counts}). These count only towards metrics that need no completed attempt."
    )


def _questionnaires(cohort: Cohort, version: Version) -> Iterator[str]:
    answers = cohort.answers[cohort.answers.protocol_version == version.number]
    originals = {form.name: form for form in reversed(version.questionnaires.values())}  # a translation keeps the name
    for form in reversed(originals.values()):
        if len(own := answers[answers.questionnaire == form.name]):
            cells = [cell for cell in cohort.cells.index if cell in set(own.cell)]
            when = "each trial of " if own.trial.notna().any() else ""
            when = f"after {when}{listed(cells)}" if cells else _outside_blocks(version, form.name)
            scales = [
                f"{name} ({scale.meaning})"
                for name, scale in subscales(form, version.questionnaires.values(), cohort.records).items()
            ]
            about = "; ".join(filter(None, [form.name, counted(len(form.items), "item"), form.source]))
            yield f"“{form.title}” ({about}) was asked {when}" + (
                f", and scored as {listed(scales)}." if scales else "."
            )


def _outside_blocks(version: Version, name: str) -> str:
    forms = version.protocol.forms
    times = {"before the trials": forms.before, "after the trials": forms.after}
    return listed(when for when, keys in times.items() if any(version.questionnaires[key].name == name for key in keys))


def _processing(cohort: Cohort) -> str:
    sentences = ["Everyone's samples were put on a uniform grid of device time."]
    if cohort.filtered_channels:
        sentences.append(
            f"For the metrics of filtered signals, {listed(sorted(cohort.filtered_channels))} passed a low-pass "
            f"Butterworth filter (order {cohort.analysis.filter_order}, {cohort.analysis.filter_hz:g} Hz) forwards and "
            "backwards, over each trial alone."
        )
    else:
        sentences.append("The analysis applied no filter to them.")
    if any(cohort.records[name].period for name in cohort.measures if name in cohort.records):
        sentences.append("Angles were averaged within half a turn of their circular mean.")
    return " ".join(sentences)


def _meanings(cohort: Cohort) -> str:
    """Of the metrics that the task's own text leaves out."""
    told = (
        {metric.name for metric in (*cohort.protocol.task.metrics, *cohort.report.measures)}
        if cohort.report.methods(cohort)
        else set()
    )
    records = (cohort.records[name] for name in cohort.measures if name in cohort.records.keys() - told)
    return " ".join(f"{each.label}: {each.meaning.rstrip('.')}." for each in records if each.meaning)
