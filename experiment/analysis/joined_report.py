"""The reports of a study's tasks and procedures as one. Each sees only the trials that are its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import pandas as pd

from experiment.plugins.metric import Metric, TrialData
from experiment.plugins.task_report import Column, Plot, ReportTable, Row, TaskReport
from experiment.storage.session import Session
from protocols.condition import Condition

Summaries = dict[int, Any]  # by the place of each part that the trials belong to


class Part(NamedTuple):
    kind: Literal["task", "procedure"]  # also the trials' column that has its name
    name: str
    report: TaskReport

    def among(self, trials: pd.DataFrame) -> pd.DataFrame:
        return trials[trials[self.kind] == self.name]


class JoinedReport(TaskReport):
    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        exported: dict[str, dict[str, Column]] = {}
        for part in parts:
            for name, columns in part.report.exported.items():
                exported[name] = {**exported.get(name, {}), **columns}
        self.exported = exported
        self.main_measures = [name for part in parts for name in part.report.main_measures]
        self.measures = _joined([part.report.measures for part in parts])
        self.at_bounds = _joined([part.report.at_bounds for part in parts])

    def rows(self, session: Session, trials: pd.DataFrame) -> Mapping[str, list[Row]]:
        tables: dict[str, list[Row]] = {}
        for part in self._parts:
            if len(of_part := part.among(trials)):
                for name, rows in part.report.rows(session, of_part).items():
                    tables.setdefault(name, []).extend(rows)
        return tables

    def summarise(self, session: Session, trials: pd.DataFrame) -> Summaries:
        summaries = {}
        for place, part in enumerate(self._parts):
            if part.report.measures and len(of_part := part.among(trials)):
                summaries[place] = part.report.summarise(session, of_part)
        return summaries

    def observe(self, row: Row, trial: TrialData) -> None:
        for part in self._parts:
            if row[part.kind] == part.name:
                part.report.observe(row, trial)

    def figures(self, cohort: Any) -> Iterator[Plot]:
        return (plot for part in self._parts for plot in part.report.figures(cohort))

    def tables(self, cohort: Any) -> Iterator[ReportTable]:
        return (table for part in self._parts for table in part.report.tables(cohort))

    def tests(self, cohort: Any) -> Iterator[Any]:
        return (result for part in self._parts for result in part.report.tests(cohort))

    def describe(self, condition: Condition) -> str:
        reports = (part.report for part in self._parts if getattr(condition, part.kind).name == part.name)
        return "\n".join(filter(None, (report.describe(condition) for report in reports)))

    def methods(self, cohort: Any) -> str:
        return "\n".join(filter(None, (part.report.methods(cohort) for part in self._parts)))


def _joined(by_part: list[Sequence[Metric]]) -> list[Metric]:
    """Two parts may have a measure of one name, as two procedures that each give a PSE."""
    measures: dict[str, Metric] = {}
    functions: dict[str, dict[int, Callable[[Any], float | None]]] = {}
    for place, of_part in enumerate(by_part):
        for measure in of_part:
            measures.setdefault(measure.name, measure)
            functions.setdefault(measure.name, {})[place] = measure.function
    return [replace(measure, function=partial(_measured, functions[name])) for name, measure in measures.items()]


def _measured(functions: dict[int, Callable[[Any], float | None]], summaries: Summaries) -> float | None:
    return next((functions[place](summary) for place, summary in summaries.items() if place in functions), None)
