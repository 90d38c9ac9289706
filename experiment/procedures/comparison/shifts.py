"""Whether, over people, the PSE differs from the reference, and whether they prefer one interval."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from experiment.procedures.comparison.answers import Answers, People
from experiment.reporting import Cohort, statistics
from experiment.reporting.statistics import Result, pses_against_reference


def against_reference(cohort: Cohort, people: People) -> Iterator[Result]:
    """In each cell and group, corrected over those by Holm's method."""
    for measure, test, family in (("pse", pse_test, "against the reference"), ("order_bias", bias_test, "against 0")):
        results = []
        for group, subjects in (cohort.groups or {"": cohort.people.index}).items():
            for cell, place in cohort.cells.iterrows():
                answers = [people[subject][cell] for subject in subjects if cell in people.get(subject, {})]
                if answers := [person for person in answers if measure in person.comparison.measures]:
                    result = test(answers, cell)
                    result = replace(result, test="one_sample_t", effect_size_name="cohens_d", metric=measure)
                    results.append(replace(result, family=family, group=group, phase=place.phase))
        yield from statistics.holm(results)


def pse_test(answers: list[Answers], cell: str) -> Result:
    """On the scale of the fit."""
    answers = [person for person in answers if not person.threshold.flag]
    pses = np.array([person.threshold.pse for person in answers])
    references = np.array([person.comparison.reference for person in answers])
    is_log = all(person.comparison.fitted_scale == "log" for person in answers)
    return pses_against_reference(pses, references, cell, is_log=is_log)


def bias_test(answers: list[Answers], cell: str) -> Result:
    biases = np.array([person.threshold.order_bias for person in answers])
    biases = biases[np.isfinite(biases)]
    return statistics.paired(biases, np.zeros_like(biases), f"{cell} vs 0", False)
