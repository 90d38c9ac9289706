"""The rows of trials.csv: each trial of a session, measured by its task's metrics."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain

from experiment.analysis.columns import TABLES, Columns
from experiment.analysis.dataset import Dataset
from experiment.analysis.joined_report import JoinedReport, Part
from experiment.analysis.layout import position, widened
from experiment.analysis.measuring import Measurement, Measurements, Measurer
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
    rehearsed: Mapping[int, Measurements] = field(default_factory=dict)  # by subject; see `Measurer.given`
    metrics: dict[str, Metric] = field(default_factory=dict)
    reports: dict[str, TaskReport] = field(default_factory=dict)  # by task
    channels: set[str] = field(default_factory=set)
    filtered_channels: set[str] = field(default_factory=set)
    answer_columns: Columns = field(default_factory=dict)
    references: dict[int, Row] = field(default_factory=dict)  # the metrics of the last person's, by attempt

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
        measurer = Measurer(session, self.dataset.plan, self.channels, self.rehearsed.get(session.subject))
        metrics, report = measurer.metrics, self.report(session)
        self.metrics |= {metric.name: metric for metric in metrics}
        rows: dict[Place, Row] = {}
        with ThreadPoolExecutor(THREADS) as pool:
            by_file = pool.map(partial(measurer.of_recording, attempts=attempts), session.progress.recordings)
            for attempt, trial, measurement in chain.from_iterable(by_file):
                if attempt.outcome == "reference":
                    self.references[attempt.number] = measurement["metrics"]
                    continue
                row = rows[attempt.block, attempt.trial] = self._completed(session, attempt, trial, measurement)
                self.filtered_channels.update(measurement["filtered_channels"])
                if self.observing and trial.samples and row["condition"] != TRAINING and not row["excluded"]:
                    report.observe(row, trial)
        measurer.keep()
        for place, reason in session.progress.skipped.items():
            row = self._without_samples(session, metrics, attempts, place)
            rows.setdefault(place, row | {"status": "skipped", "reason": reason})
        for place, record in session.progress.records.items():
            if record.counted_attempt is None:
                rows[place] = self._without_samples(session, metrics, attempts, place) | {"status": "completed"}
        return in_context([rows[place] for place in sorted(rows)], metrics)

    def report(self, session: Session) -> TaskReport:
        if (task := session.protocol.task).name not in self.reports:
            parts = [Part("procedure", name, tables[0].report(tables)) for name, tables in self.procedures.items()]
            self.reports[task.name] = JoinedReport([*parts, Part("task", task.name, task.report())])
        return self.reports[task.name]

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
        return self._row(session, place, trial) | metric_row(trial, metrics)

    def _completed(self, session: Session, attempt: Attempt, trial: TrialData, measurement: Measurement) -> Row:
        row = self._row(session, (attempt.block, attempt.trial), trial) | measurement["metrics"]
        if (gap_s := measurement["longest_gap_s"]) is not None:
            row |= {"longest_gap_s": gap_s, "has_gap": gap_s > trial.analysis.max_gap_s}
        return row | {"attempt": attempt.number, "status": "completed"}

    def _row(self, session: Session, place: Place, trial: TrialData) -> Row:
        planned = session.progress.trial(*place)
        row = (
            {"subject": session.subject, "trial": trial.number, "path": trial.path}
            | {"task": trial.condition.task.name, "procedure": trial.condition.procedure.name}
            | position(session, place[0], planned.condition)
            | dotted(planned.settings)
            | session.progress.blocks[place[0]].trials[place[1] - 1].labels
        )
        row["excluded"] = self.dataset.is_excluded(session.subject, place)
        answers = {_apart_from(name, row): value for name, value in trial.answers.items()}
        add_recorded(self.answer_columns, answers, self.declared_columns)
        return answers | row


def _apart_from(name: str, row: Row) -> str:
    """A procedure may record something under the name of a factor, such as `reference`."""
    return f"recorded_{name}" if name in row or name in TABLES["trials"] else name
