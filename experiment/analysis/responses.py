"""The answers to procedures' questions: a row of responses.csv for each, and their columns in trials.csv."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from experiment.analysis.columns import BLOCK, EXCLUDED, Column, Columns, count, measure
from experiment.analysis.layout import add_columns
from experiment.analysis.recordings import Channels, recorded_trial
from experiment.plugins.metric import Metric, metric_row
from experiment.plugins.procedure import Procedure, procedure_of
from experiment.plugins.task_report import Row
from experiment.storage.session import Session
from protocols.analysis import Analysis

PLACE = BLOCK | {"trial": count("Counts up within a block")}
OF_AN_ANSWER = {
    "correct": count("1 or 0; empty where no answer was right"),
    "response_time_s": measure("s", "From when the question was shown until it was answered"),
}
INTERVALS = {"level": "In the interval with the level", "reference": "In the interval with the reference"}


@dataclass
class ResponseReader:
    procedures: Mapping[str, Sequence[Procedure]]  # the study's tables, by name
    analysis: Analysis
    _recorded: Columns = field(default_factory=dict)
    _of_intervals: Columns = field(default_factory=dict)
    _channels: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        for tables in self.procedures.values():
            self._recorded |= tables[0].columns(tables)

    @property
    def columns(self) -> Columns:
        return PLACE | self._recorded | OF_AN_ANSWER | EXCLUDED | self._of_intervals

    def rows(self, session: Session, trials: list[Row], metrics: Sequence[Metric]) -> Iterator[Row]:
        of_trial = {(row["block"], row["trial"]): row for row in trials}
        metrics = [metric for metric in metrics if not metric.in_context]
        recording = lru_cache(1)(partial(Channels, session, wanted=self._channels))
        self._add_intervals(metrics)
        for place, record in session.progress.records.items():
            trial, procedure = of_trial[place], procedure_of(session.trial_condition(*place))
            recorded = procedure.row(record)
            undeclared = {name: value for name, value in recorded.items() if name not in self._recorded}
            add_columns(self._recorded, undeclared, "Recorded by the procedure")
            row = {name: trial.get(name) for name in PLACE}
            row |= {f"level_{name}": trial.get(name) for name in ("attempt", *(metric.name for metric in metrics))}
            if record.references:  # it has no row in trials.csv
                attempt = session.progress.attempts[record.references[-1]]
                interval = recorded_trial(session, attempt, recording(attempt.file), self.analysis)
                measured = metric_row(interval, metrics) | {"attempt": attempt.number}
                row |= {f"reference_{name}": value for name, value in measured.items()}
            for answer in record.answers:
                yield vars(answer) | recorded | row | {"excluded": trial["excluded"]}

    def _add_intervals(self, metrics: Sequence[Metric]) -> None:
        for name, where in INTERVALS.items():
            self._of_intervals[f"{name}_attempt"] = count(f"{where}: the attempt that completed it")
            for metric in metrics:
                column = Column(metric.dtype, metric.unit, f"{where}: {metric.label}")
                self._of_intervals[f"{name}_{metric.name}"] = column
