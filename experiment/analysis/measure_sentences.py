"""The sentences on a main measure, with which a study without hypotheses opens."""

from collections.abc import Iterator
from math import isfinite
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup, escape

from experiment.analysis import apa, wording
from experiment.analysis.against_reference import AGAINST_REFERENCE, cell_tested
from experiment.analysis.cell_sets import in_words
from experiment.analysis.findings import Findings
from experiment.analysis.inference import Result
from experiment.analysis.intervals import half_interval
from experiment.analysis.labels import Labels
from experiment.plugins.metric import NO_LIMITS, Limits
from protocols.units import Unit

MAX_EFFECTS = 7  # that one paragraph lists


class Place(NamedTuple):
    """A cell in a group, and its people's values."""

    words: str
    values: pd.Series


def of_measure(measure: str, findings: Findings) -> list[Markup]:
    """For a study without hypotheses: its means, and the tests of whether anything in the design matters."""
    if not findings.cohort.means[measure].notna().any(axis=None):
        return [_nobody(measure, findings)]
    overall = _overall_tests(measure, findings)
    sentences = [_means(measure, places, unit, findings) for unit, places in _by_unit(measure, findings).items()]
    sentences += _flagged(measure, findings)
    for result in overall[:MAX_EFFECTS]:
        of_result = _against_reference if result.family == AGAINST_REFERENCE else _effect
        sentences.append(of_result(result, findings))
    if overall[MAX_EFFECTS:]:
        sentences.append(escape(f"statistics.csv has {wording.counted(len(overall) - MAX_EFFECTS, 'more test')}."))
    return sentences


def _means(measure: str, places: list[Place], unit: Unit, findings: Findings) -> Markup:
    name, limits = wording.capitalised(findings.labels.measure(measure)), findings.cohort.limits(measure)
    if len(places) > apa.MAX_MEANS:
        lowest, *_, highest = sorted(places, key=lambda place: place.values.mean())
        return Markup("{} {} lowest {} ({}) and highest {} ({}).").format(
            name,
            apa.was(name),
            lowest.words,
            _mean(lowest.values, unit, limits),
            highest.words,
            _mean(highest.values, unit, limits),
        )
    said = [Markup("{}, {}").format(place, _mean(values, unit, limits)) for place, values in places]
    return Markup("{}: {}.").format(name, Markup("; ").join(said))


def _by_unit(measure: str, findings: Findings) -> dict[Unit, list[Place]]:
    cohort, labels, found = findings.cohort, findings.labels, dict[Unit, list[Place]]()
    for cell in cohort.cells_with(measure):
        for group, people in (cohort.groups or {"": cohort.people.index}).items():
            values = cohort.means[measure][cell].loc[people].dropna()
            if len(values):
                unit = labels.unit(measure, cohort.bases(measure).get((group, cell)))
                found.setdefault(unit, []).append(Place(_in_cell(labels, cell, group), values))
    return found


def _in_cell(labels: Labels, cell: str, group: str) -> str:
    return f"in {labels.cell(cell)}" + (f" {apa.at_level(labels, 'group', group)}" if group else "")


def _nobody(measure: str, findings: Findings) -> Markup:
    words = f"Nobody has a value of {wording.in_sentence(findings.labels.measure(measure))}."
    if any(_flagged(measure, findings)):
        words += " Every fit was flagged. The table of each person's fit says why."
    return escape(words)


def _flagged(measure: str, findings: Findings) -> Iterator[Markup]:
    flagged = findings.cohort.flagged
    if measure in flagged and (count := int(flagged[measure].sum())):
        yield escape(f"That is without {wording.counted(count, 'flagged fit')}.")


def _mean(values: pd.Series, unit: Unit, limits: Limits) -> Markup:
    mean, half = values.mean(), half_interval(values)
    said = apa.with_interval(Markup("<i>M</i>"), [mean, mean - half, mean + half], unit, limits)
    return Markup("{}, <i>n</i> = {}").format(said, len(values))


def _overall_tests(measure: str, findings: Findings) -> list[Result]:
    """With block position in the model where there is such a test, and then the task's own."""
    found: dict[tuple, Result] = {}
    for result in findings.results:
        is_overall = result.family in ("factors", "omnibus", "period") and result.metric == measure
        is_incidental = result.effect in ("position", "carry_over") or "path" in result.effect.split(":")
        if is_overall and result.tested and not result.group and not is_incidental:
            found[result.phase, result.condition, result.effect, result.basis] = result
    of_task = [result for result in findings.task_tests if result.metric == measure and result.tested]
    return sorted(found.values(), key=lambda result: result.effect.count(":")) + of_task


def _effect(result: Result, findings: Findings) -> Markup:
    labels, effect = findings.labels, wording.effect(result, findings.labels)
    said = [apa.statistics(result)]
    if isfinite(result.difference):
        name = apa.taken_from(*map(labels.cell, result.levels)) if len(result.levels) == 2 else "difference"
        limits = findings.cohort.limits(result.metric) if len(result.levels) == 2 else NO_LIMITS
        said.insert(0, apa.difference(name, result, labels.unit(result.metric, result.basis), limits))
    if result.basis and any(result.basis):
        effect += f" on the values {in_words(result.basis)}"
    outcome = "significant" if result.p < findings.cohort.alpha else "not significant"
    return Markup("The effect of {} was {}, {} ({}).").format(
        effect, outcome, Markup(", ").join(said), apa.method(result)
    )


def _against_reference(result: Result, findings: Findings) -> Markup:
    labels, reference = findings.labels, result.mean_b
    unit = labels.unit(result.metric, result.basis)
    ends = [reference + value for value in (result.difference, result.difference_low, result.difference_high)]
    relation = "above" if result.favours_first else "below"
    return Markup("{} {} was {} the reference of {}, {}, {} ({}).").format(
        wording.capitalised(labels.measure(result.metric)),
        _in_cell(labels, cell_tested(result), result.group),
        relation if result.p < findings.cohort.alpha else "not significantly different from",
        unit.quantity(reference).replace("-", "−"),
        apa.with_interval(
            "geometric mean" if result.of_logs else Markup("<i>M</i>"),
            ends,
            unit,
            findings.cohort.limits(result.metric),
        ),
        apa.statistics(result),
        apa.method(result),
    )
