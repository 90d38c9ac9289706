"""The rows of trials.csv: each trial of a session, measured by its task's metrics."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain

import numpy as np

from experiment.analysis.columns import TABLES, Columns
from experiment.analysis.dataset import Dataset
from experiment.analysis.joined_report import JoinedReport, Part
from experiment.analysis.layout import position, widened
from experiment.analysis.recordings import Channels, recorded_trial
from experiment.analysis.trial_answers import add_recorded, trial_answers
from experiment.plugins.metric import Metric, TrialData, in_context, metric_row
from experiment.plugins.procedure import Procedure, procedure_tables
from experiment.plugins.task_report import Row, TaskReport
from experiment.storage.progress import Attempt
from experiment.storage.study import Session
from protocols.schedule import TRAINING
from protocols.source import dotted

THREADS = min(os.cpu_count() or 1, 4)  # unpacking and filtering leave Python's lock free

Place = tuple[int, int]  # block and trial


@dataclass
class TrialReader:
    """Learns the metrics and reports of the tasks as it meets them."""

    dataset: Dataset
    observing: bool = False  # whether the tasks' reports see the samples
    metrics: dict[str, Metric] = field(default_factory=dict)
    reports: dict[str, TaskReport] = field(default_factory=dict)  # by task
    channels: set[str] = field(default_factory=set)
    filtered_channels: set[str] = field(default_factory=set)
    answer_columns: Columns = field(default_factory=dict)
    _answers: dict[Place, Row] = field(default_factory=dict)  # of the person being read

    @property
    def measures(self) -> dict[str, Metric]:
        """Those of a person in a condition."""
        return {each.name: each for report in self.reports.values() for each in report.measures}

    @cached_property
    def procedures(self) -> dict[str, list[Procedure]]:
        """The tables of everybody's protocols, by name."""
        versions = (version for visits in self.dataset.visit_versions.values() for version in visits.values())
        return procedure_tables({version.number: version.protocol for version in versions}.values())

    def trials(self, session: Session, attempts: list[Attempt]) -> list[Row]:
        """Those that were completed or skipped, in order."""
        metrics, report, rows = self.dataset.plan.metrics_for(session.protocol), self.report(session), {}
        self.metrics |= {metric.name: metric for metric in metrics}
        for place, reason in session.progress.skipped.items():
            row = self._without_samples(session, metrics, attempts, place)
            rows[place] = row | {"status": "skipped", "reason": reason}
        for place, record in session.progress.records.items():
            if record.counted_attempt is None:
                rows[place] = self._without_samples(session, metrics, attempts, place) | {"status": "completed"}
        with ThreadPoolExecutor(THREADS) as pool:
            measured = pool.map(partial(self._completed, session, metrics, attempts), session.progress.recordings)
            for row, trial in chain.from_iterable(measured):
                rows[row["block"], row["trial"]] = row
                self.filtered_channels |= trial.filtered_channels
                if self.observing and trial.samples and row["condition"] != TRAINING and not row["excluded"]:
                    report.observe(row, trial)
        for place in sorted(rows):
            self._add_answer_columns(self._answers.pop(place))
        return in_context([rows[place] for place in sorted(rows)], metrics)

    def report(self, session: Session) -> TaskReport:
        if (task := session.protocol.task).name not in self.reports:
            parts = [Part("procedure", name, tables[0].report(tables)) for name, tables in self.procedures.items()]
            self.reports[task.name] = JoinedReport([*parts, Part("task", task.name, task.report())])
        return self.reports[task.name]

    def _add_answer_columns(self, answers: Row) -> None:
        if answers:
            add_recorded(self.answer_columns, answers, self.declared_columns)

    @cached_property
    def declared_columns(self) -> Columns:
        """What the procedures say that they record."""
        columns: Columns = {}
        for tables in self.procedures.values():
            for name, column in tables[0].columns(tables).items():
                columns[name] = widened(columns.get(name, column), column.type)
        return columns

    def _without_samples(self, session: Session, metrics: list[Metric], attempts: list[Attempt], place: Place) -> Row:
        block, number = place
        trial = TrialData(
            samples=None,
            attempts=[attempt for attempt in attempts if (attempt.block, attempt.trial) == place],
            condition=session.trial_condition(*place),
            path=session.progress.trial(*place).path,
            analysis=self.dataset.plan.settings,
            rate_hz=session.during(block).protocol.setup.rate_hz,
            number=number,
            answers=trial_answers(session, *place),
        )
        return self._row(session, metrics, place, trial)

    def _completed(
        self, session: Session, metrics: list[Metric], attempts: list[Attempt], file: str
    ) -> list[tuple[Row, TrialData]]:
        channels, measured = Channels(session, file, self.channels), []
        for attempt in (each for each in attempts if each.file == file and each.outcome == "completed"):
            trial = recorded_trial(session, attempt, channels, self.dataset.plan.settings)
            row = self._row(session, metrics, (attempt.block, attempt.trial), trial)
            measured.append((row | {"attempt": attempt.number, "status": "completed"}, trial))
        return measured

    def _row(self, session: Session, metrics: list[Metric], place: Place, trial: TrialData) -> Row:
        planned = session.progress.trial(*place)
        row = (
            {"subject": session.subject, "trial": trial.number, "path": trial.path}
            | {"task": trial.condition.task.name, "procedure": trial.condition.procedure.name}
            | position(session, place[0], planned.condition)
            | dotted(planned.settings)
            | session.progress.blocks[place[0]].trials[place[1] - 1].labels
        )
        row["excluded"] = self.dataset.is_excluded(session.subject, place)
        if trial.samples:
            row["longest_gap_s"] = float(np.diff(trial.samples["t_us"]).max(initial=0)) / 1e6
            row["has_gap"] = row["longest_gap_s"] > trial.analysis.max_gap_s
        answers = {_apart_from(name, row): value for name, value in trial.answers.items()}
        self._answers[place] = answers
        return answers | row | metric_row(trial, metrics)


def _apart_from(name: str, row: Row) -> str:
    """A procedure may record something under the name of a factor, such as `reference`."""
    return f"recorded_{name}" if name in row or name in TABLES["trials"] else name
