"""The reports of a study's tasks and procedures as one. Each sees only the trials that are its own."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import pandas as pd

from experiment.plugins.metric import NO_LIMITS, Metric, TrialData
from experiment.plugins.task_report import Column, Plot, ReportTable, Row, TaskReport
from experiment.storage.session import Session
from protocols.condition import Condition

if TYPE_CHECKING:
    from experiment.analysis.cohort import Cohort

Named = TypeVar("Named", Plot, ReportTable)
Summaries = dict[int, Any]  # by the place of each part that the trials belong to


class Part(NamedTuple):
    kind: Literal["task", "procedure", "study"]  # the first two have their name in the trials' KIND_name
    name: str
    report: TaskReport

    def among(self, trials: pd.DataFrame) -> pd.DataFrame:
        return trials if self.kind == "study" else trials[trials[f"{self.kind}_name"] == self.name]


class JoinedReport(TaskReport):
    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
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
        for part in self.parts:
            if len(of_part := part.among(trials)):
                for name, rows in part.report.rows(session, of_part).items():
                    tables.setdefault(name, []).extend(rows)
        return tables

    def summarise(self, session: Session, trials: pd.DataFrame) -> Summaries:
        summaries = {}
        for place, part in enumerate(self.parts):
            if part.report.measures and len(of_part := part.among(trials)):
                summaries[place] = part.report.summarise(session, of_part)
        return summaries

    def observe(self, row: Row, trial: TrialData) -> None:
        for part in self.parts:
            if row.get(f"{part.kind}_name") == part.name:
                part.report.observe(row, trial)

    def figures(self, cohort: "Cohort") -> Iterator[Plot]:
        return _named_apart((part, plot) for part, view in self._views(cohort) for plot in part.report.figures(view))

    def further_figures(self, cohort: "Cohort") -> Iterator[Plot]:
        views = self._views(cohort)
        return _named_apart((part, plot) for part, view in views for plot in part.report.further_figures(view))

    def tables(self, cohort: "Cohort") -> Iterator[ReportTable]:
        return _named_apart((part, table) for part, view in self._views(cohort) for table in part.report.tables(view))

    def tests(self, cohort: "Cohort") -> Iterator[Any]:
        return (result for part, view in self._views(cohort) for result in part.report.tests(view))

    def described_by(self, kind: Literal["task", "procedure"], condition: Condition) -> str:
        name = getattr(condition, kind).name
        return "\n".join(part.report.describe(condition) for part in self.parts if part[:2] == (kind, name))

    def methods(self, cohort: "Cohort") -> str:
        return "\n".join(filter(None, (part.report.methods(view) for part, view in self._views(cohort))))

    def explained(self, cohort: "Cohort") -> set[str]:
        """The metrics and measures of the parts that say in their `methods` how they are worked out."""
        explained: set[str] = set()
        unexplained: set[str] = set()
        for part, view in self._views(cohort):
            names = {measure.name for measure in part.report.measures}
            if part.kind == "task" and (task := view.protocol.tasks.get(part.name)):
                names |= {metric.name for metric in task.metrics}
            (explained if part.report.methods(view) else unexplained).update(names)
        return explained - unexplained

    def _views(self, cohort: "Cohort") -> Iterator[tuple[Part, "Cohort"]]:
        """The parts that have analysed trials, each with those alone."""
        for part in self.parts:
            if part.kind == "study":
                yield part, cohort
            elif view := cohort.only(part.kind, part.name):
                yield part, view


def _named_apart(found: Iterable[tuple[Part, Named]]) -> Iterator[Named]:
    """A name is that of a file, which a later part must not overwrite."""
    owners: dict[str, Part] = {}
    for part, item in found:
        is_taken = owners.setdefault(item.name, part) is not part
        yield item._replace(name=f"{part.name}_{item.name}") if is_taken else item


def _joined(by_part: list[Sequence[Metric]]) -> list[Metric]:
    """Two parts may have a measure of one name, as two procedures that each give a PSE."""
    measures: dict[str, Metric] = {}
    functions: dict[str, dict[int, Callable[[Any], float | str | None]]] = {}
    for place, of_part in enumerate(by_part):
        for measure in of_part:
            if measures.setdefault(measure.name, measure).unit != measure.unit:
                measures[measure.name] = replace(measures[measure.name], unit="")  # each condition has its own
            if measures[measure.name].limits != measure.limits:
                measures[measure.name] = replace(measures[measure.name], is_share=False, **NO_LIMITS._asdict())
            functions.setdefault(measure.name, {})[place] = measure.function
    return [replace(measure, function=partial(_measured, functions[name])) for name, measure in measures.items()]


def _measured(functions: dict[int, Callable[[Any], float | str | None]], summaries: Summaries) -> float | str | None:
    return next((functions[place](summary) for place, summary in summaries.items() if place in functions), None)
