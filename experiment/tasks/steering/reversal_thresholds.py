"""Whether the findings on y-reversals depend on how much travel makes a reversal."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from experiment.plugins.metric import TrialData
from experiment.plugins.task_report import ReportTable, Row
from experiment.reporting import Cohort
from experiment.reporting.statistics import Result, cell_sets, contrast, overall_tests
from experiment.tasks.steering.metrics import reversals, y_turns_m

THRESHOLDS_MM = (0.1, 0.3, 1.0)
METRIC = "y_reversals"
PLACE = ["subject", "block", "trial"]


def _counts(trial: TrialData) -> list[int]:
    return [reversals(y_turns_m(trial), threshold_mm / 1000) for threshold_mm in THRESHOLDS_MM]


class ReversalThresholds:
    def __init__(self) -> None:
        self._counts: list[dict] = []
        self._cohorts: dict[float, Cohort] = {}

    def add(self, row: Row, trial: TrialData) -> None:
        counts = trial.extract("reversals", _counts)
        self._counts.append({name: row[name] for name in PLACE} | dict(zip(THRESHOLDS_MM, counts, strict=True)))

    def _recounted(self, cohort: Cohort) -> dict[float, Cohort]:
        """By threshold, the cohort with that one metric."""
        if self._counts and not self._cohorts and METRIC in cohort.measures:
            trials = cohort.recorded_trials.join(pd.DataFrame(self._counts).set_index(PLACE), on=PLACE)
            alone = replace(cohort, records={METRIC: cohort.records[METRIC]}, subscales={})
            self._cohorts = {
                mm: replace(alone, recorded_trials=trials.assign(**{METRIC: trials[mm]})) for mm in THRESHOLDS_MM
            }
        return self._cohorts

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        rows = [
            {"least_travel": f"{mm:g} mm"}
            | ({"group": group} if group else {})
            | recounted.means[METRIC].loc[people].mean().to_dict()
            for mm, recounted in self._recounted(cohort).items()
            for group, people in (cohort.groups or {"": cohort.people.index}).items()
        ]
        headings = {name: name for name in cohort.cells.index}
        yield ReportTable("reversal_thresholds", "Mean y-reversals at several thresholds", rows, headings)

    def tests(self, cohort: Cohort) -> Iterator[Result]:
        """The overall tests and the hypotheses' contrasts, the latter not corrected."""
        for mm, recounted in self._recounted(cohort).items():
            overall = [test for cell_set in cell_sets(recounted, METRIC) for test in overall_tests(cell_set)]
            planned = [
                contrast(recounted, claim, METRIC) for claim in cohort.plan.hypotheses if METRIC in claim.metrics
            ]
            for test in overall + planned:
                if test.tested and "path" not in test.effect.split(":"):
                    yield replace(test, effect=f"{test.effect} | {mm:g} mm", family="at several thresholds")
