"""Thresholds, for any task."""

import math
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from experiment.plugins import Condition
from experiment.plugins.metric import Metric
from experiment.plugins.results import LOG_JND, by_cell, log_jnd_label
from experiment.plugins.task_report import Column, Plot, ReportTable, Row, TaskReport
from experiment.plugins.varied import shared_unit
from experiment.procedures.comparison import wording
from experiment.procedures.comparison.answers import Answers, People
from experiment.procedures.comparison.settings import ENDINGS, Comparison
from experiment.procedures.comparison.shifts import against_reference
from experiment.procedures.comparison.threshold_columns import threshold_columns
from experiment.procedures.comparison.thresholds import Threshold
from experiment.reporting import Cohort, Session, position
from experiment.reporting.statistics import Result
from protocols.units import for_people

LABELS = {
    "jnd": "JND",
    "log_jnd": "Log JND",
    "weber_fraction": "Weber fraction",
    "pse": "PSE",
    "order_bias": "Order bias",
    "d_prime": "Sensitivity d′",
    "criterion": "Criterion",
}
TESTED_ON_REQUEST = ("log_jnd", "order_bias")
ENDING_LABELS = {ending: f" ({ending[1:].replace('_', ' ')})" for ending in ENDINGS} | {
    "": "",
    "_yes_no": " (yes or no)",
}
HEADINGS = {"pse_low": "95% from", "pse_high": "to", "jnd_low": "95% from", "jnd_high": "to", "flag": "Flag"}
HEADINGS |= {"subject": "Subject", "phase": "Phase", "condition": "Condition", "force_limited": "Cut by force limit"}
PLACE = ("subject", "phase", "condition", "answers", "force_limited")
ESTIMATES = tuple(name for name in Threshold._fields if name not in ("lapse", "flag"))


class ComparisonReport(TaskReport):
    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self._comparisons, self._unit = comparisons, shared_unit(comparisons)
        columns = threshold_columns(self._unit)
        self.exported = {"thresholds": columns}
        columns = columns | {"log_jnd": LOG_JND}
        names = [comparison.names_among(self._comparisons) for comparison in self._comparisons]
        measured = dict.fromkeys((kind, named[kind]) for kind in LABELS for named in names if kind in named)
        self.measures = [self._measure(kind, name, columns[kind], at_bounds=False) for kind, name in measured]
        self.at_bounds = [self._measure(kind, name, columns[kind], at_bounds=True) for kind, name in measured]
        self.main_measures = [name for kind, name in measured if kind in ("jnd", "d_prime")]
        self._answers: dict[tuple[int, str, str], Answers] = {}  # by subject, phase and condition

    def rows(self, session: Session, trials: pd.DataFrame) -> Mapping[str, list[Row]]:
        thresholds = []
        for cell, of_cell in by_cell(trials.fillna({"phase": ""})):
            phase, condition = cell["phase"], cell["condition"]
            answers = self._answers[session.subject, phase, condition] = Answers.of(session, of_cell)
            row = position(session, int(of_cell.block.min()), condition) | answers.threshold._asdict()
            row |= {"reference": answers.comparison.reference, "intervals": answers.comparison.intervals}
            row |= {"oddity": int(answers.comparison.oddity)}
            row |= {"answers": len(answers.fitted), "flag": row["flag"] or None}
            row |= {"force_limited": sum(answer.force_limited for answer in answers.given)}
            thresholds.append(row)
        return {"thresholds": thresholds}

    def summarise(self, session: Session, trials: pd.DataFrame) -> Answers:
        """Each fit is made once, unless trials that are excluded have been put back."""
        answers = Answers.of(session, trials)
        known = self._answers.get((session.subject, trials.phase.iloc[0], trials.condition.iloc[0]))
        return known if known and known == answers else answers

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        table = cohort.exported["thresholds"]
        table = table.assign(place=table.condition.map(cohort.conditions.index)).sort_values(["subject", "place"])
        due = {kind for comparison in self._comparisons for kind in comparison.measures}
        shown = table[[name for name in (*PLACE, *ESTIMATES) if name in due or table[name].notna().any()]]
        if not cohort.had_forces:
            shown = shown.drop(columns="force_limited")
        rows = shown.assign(flag=table.flag.fillna("")).to_dict("records")
        unit = for_people(self._unit)
        with_unit = {kind: unit.caption(LABELS[kind]) for kind in ("pse", "jnd")}
        units = {f"{kind}{end}": unit for kind in with_unit for end in ("", "_low", "_high")}
        yield ReportTable("thresholds", wording.caption(table), rows, LABELS | HEADINGS | with_unit, units)

    def tests(self, cohort: Cohort) -> Iterator[Result]:
        return against_reference(cohort, self._people(cohort))

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        from experiment.procedures.comparison import figures  # an export needs no Matplotlib

        return figures.plots(self._people(cohort), cohort, [measure.name for measure in self.measures])

    def describe(self, condition: Condition) -> str:
        comparison = Comparison.of(condition)
        return "\n".join(wording.procedure(comparison, comparison.asks_side(condition)))

    def methods(self, cohort: Cohort) -> str:
        are_pses_tested = any(result.tested and result.metric == "pse" for result in self.tests(cohort))
        comparisons = [answers.comparison for answers in self._answers.values()]
        return wording.fitting(comparisons, are_pses_tested, cohort.had_forces)

    def _measure(self, kind: str, name: str, column: Column, at_bounds: bool) -> Metric:
        def value(answers: Answers) -> float | None:
            if answers.comparison.names_among(self._comparisons).get(kind) != name:
                return None
            return getattr(answers.at_bounds if at_bounds else answers.threshold, kind)

        label = log_jnd_label(self._unit) if kind == "log_jnd" else LABELS[kind]
        label += ENDING_LABELS[name.removeprefix(kind)]
        is_log = all(comparison.fitted_scale == "log" for comparison in self._comparisons)
        lowest = 0 if kind in ("jnd", "weber_fraction") or (kind == "pse" and is_log) else -math.inf
        reported = kind not in TESTED_ON_REQUEST
        return Metric(name, label, column.unit, value, meaning=column.meaning, reported=reported, lowest=lowest)

    def _people(self, cohort: Cohort) -> People:
        people: People = {}
        for subject in cohort.people.index:
            for cell, place in cohort.cells.iterrows():
                if (answers := self._answers.get((subject, place.phase, place.condition))) and answers.given:
                    people.setdefault(subject, {})[cell] = answers
        return people
