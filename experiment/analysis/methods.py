"""The report's methods, from what was recorded. Each statement says of whom it is true."""

from collections.abc import Iterable, Iterator
from functools import partial

import pandas as pd

from experiment.analysis.apparatus import apparatus
from experiment.analysis.attribution import of_conditions, of_people, paragraphs, whom
from experiment.analysis.cohort import Cohort
from experiment.analysis.condition_wording import conditions_paragraph
from experiment.analysis.decision_report import decision_sentences
from experiment.analysis.design_wording import phase_sentences, trial_paragraphs
from experiment.analysis.findings import Findings
from experiment.analysis.forms import subscales
from experiment.analysis.labels import Labels
from experiment.analysis.orders import orders_in_words
from experiment.analysis.statistics_methods import statistics_methods
from experiment.analysis.versions import Version
from experiment.analysis.wording import capitalised, counted, listed, subjects
from experiment.engine.wording import needs_handle
from protocols.schedule import TRAINING

PEOPLE = {"participant": "participant", "pilot": "pilot participant", "simulated": "virtual participant"}


def methods(findings: Findings) -> dict[str, list[str]]:
    """Paragraphs by heading."""
    cohort, labels, terms = findings.cohort, findings.labels, findings.labels.terms
    parts = {
        "Participants and design": [
            f"{_people(cohort)} {' '.join(_design(cohort, labels))}",
            " ".join(_phases(cohort, labels)),
        ],
        **trial_paragraphs(cohort.report, terms, partial(of_conditions, cohort)),
        "Conditions": [
            conditions_paragraph(cohort, labels),
            *paragraphs(of_people(cohort, lambda version, group: phase_sentences(version.protocol, group, terms))),
            _skips(cohort, labels),
        ],
        "What results decided": [" ".join(decision_sentences(cohort, terms))],
        "Questionnaires": paragraphs(of_people(cohort, lambda version, _: _questionnaires(cohort, labels, version))),
        "Apparatus": apparatus(cohort),
        "Measures": [
            _processing(cohort),
            *terms.worded(cohort.report.methods(cohort)).splitlines(),
            _meanings(cohort, labels),
        ],
        "Statistics": statistics_methods(findings),
    }
    return {heading: list(filter(None, texts)) for heading, texts in parts.items() if any(texts)}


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


def _design(cohort: Cohort, labels: Labels) -> Iterator[str]:
    if groups := [f"{labels.group(name)} (n = {len(people)})" for name, people in cohort.groups.items()]:
        yield f"The groups were {listed(groups)}."
    if len(mirrored := cohort.people.index[cohort.people.mirrored.eq(True)]):
        yield f"The task was mirrored left to right for {subjects(mirrored)}."
    for language, people in cohort.people.groupby("language"):
        yield f"The texts were in the language “{language}” for {subjects(people.index)}."
    for factor in cohort.factors:
        levels = cohort.tidy_means[factor].dropna().drop_duplicates().tolist()
        if levels:
            named = listed(labels.level(factor, level) for level in levels)
            yield f"The factor {labels.factor(factor)} had the level{'s' if levels[1:] else ''} {named}."
    training = cohort.recorded_trials[cohort.recorded_trials.condition == TRAINING].groupby("subject").size()
    if len(training):
        who = "" if len(training) == len(cohort.people) else f" for {subjects(training.index)}"
        trials = "trial" if training.max() == 1 else "trials"
        yield f"A training block of {_either(training)} {trials} came first{who}, and is left out of all tests."


def _phases(cohort: Cohort, labels: Labels) -> Iterator[str]:
    """What each person did in each phase, as it was recorded."""
    trials = cohort.recorded_trials[cohort.recorded_trials.condition != TRAINING]
    by_order: dict[str, list[str]] = {}
    for phase, cells in cohort.cells.groupby("phase", sort=False):
        of_phase = trials[trials.phase == phase]
        counts = of_phase.groupby(["subject", "condition"]).size().unstack().reindex(columns=cells.condition)
        plans: dict[str, set[int]] = {}
        for subject, row in counts.iterrows():
            plans.setdefault(_trials_done(row.dropna().astype(int), labels), set()).add(subject)
        text = "; ".join(
            f"{whom(cohort, people).removeprefix('for ') or 'everyone'} did {plan}" for plan, people in plans.items()
        )
        if phase:
            visit = f" (visit {_either(of_phase.visit)})" if trials.visit.max() > 1 else ""
            text = f"in the phase {labels.name(phase)}{visit}, {text}"
        yield f"{capitalised(text)}."
        if order := orders_in_words(of_phase):
            by_order.setdefault(order, []).append(labels.name(phase))
    for order, phases in by_order.items():
        yield f"In {listed(phases)}, {order}" if len(phases) < cohort.cells.phase.nunique() else capitalised(order)


def _trials_done(counts: pd.Series, labels: Labels) -> str:
    """`counts` is by condition."""
    if len(counts) > 1 and counts.nunique() == 1:
        return f"{counted(counts.iloc[0], 'trial')} of each of {labels.conditions(list(counts.index))}"
    return listed(f"{counted(count, 'trial')} of {labels.condition(name)}" for name, count in counts.items())


def _skips(cohort: Cohort, labels: Labels) -> str:
    skips = cohort.trials[cohort.trials.status == "skipped"].cell.value_counts()
    counts = ", ".join(f"{count} in {labels.cell(name)}" for name, count in skips.items())
    return (
        counts and f"Trials were skipped ({counts}). These count only towards metrics that need no completed attempt."
    )


def _questionnaires(cohort: Cohort, labels: Labels, version: Version) -> Iterator[str]:
    of_version = cohort.answers[cohort.answers.protocol_version == version.number]
    originals = {form.name: form for form in reversed(version.questionnaires.values())}  # a translation keeps the name
    for form in reversed(originals.values()):
        answers = of_version[of_version.questionnaire == form.name]
        if answers.empty:
            continue
        if cells := [cell for cell in cohort.cells.index if cell in set(answers.cell)]:
            when = f"after {'each trial of ' if answers.trial.notna().any() else ''}{labels.cells(cells)}"
        else:
            when = _outside_blocks(version, form.name)
        scales = subscales(form, version.questionnaires.values(), cohort.records)
        scored = listed(f"{name} ({scale.meaning})" for name, scale in scales.items())
        about = "; ".join(filter(None, [form.name, counted(len(form.items), "item"), form.source]))
        yield f"“{form.title}” ({about}) was asked {when}" + (f", and scored as {scored}." if scales else ".")


def _outside_blocks(version: Version, name: str) -> str:
    forms = version.protocol.forms
    times = {"before the trials": forms.before, "after the trials": forms.after}
    return listed(when for when, keys in times.items() if any(version.questionnaires[key].name == name for key in keys))


def _processing(cohort: Cohort) -> str:
    if not needs_handle(cohort.protocol):
        return ""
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


def _meanings(cohort: Cohort, labels: Labels) -> str:
    """Of the measures that the tasks' own text leaves out."""
    told = cohort.report.explained(cohort)
    records = (cohort.records[name] for name in cohort.measures if name in cohort.records.keys() - told)
    return " ".join(
        f"{labels.measure(record.name)}: {record.meaning.rstrip('.')}." for record in records if record.meaning
    )
