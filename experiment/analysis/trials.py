"""The rows of trials.csv: each trial of a session, measured by its task's metrics."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain

from experiment.analysis.columns import TABLES, Columns
from experiment.analysis.dataset import Dataset
from experiment.analysis.decision_report import DecisionReport
from experiment.analysis.joined_report import JoinedReport, Part
from experiment.analysis.layout import position, widened
from experiment.analysis.measuring import Measurement, Measurements, Measurer
from experiment.analysis.trial_answers import add_recorded, trial_answers
from experiment.analysis.trial_metrics import TrialMetrics
from experiment.plugins.metric import Metric, TrialData, metric_row, shared_record
from experiment.plugins.procedure import Procedure, procedure_tables, report_among
from experiment.plugins.task_report import Row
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
    of_tasks: dict[str, dict[str, Metric]] = field(default_factory=dict)  # metrics and measures, by task and name
    of_responses: list[Metric] = field(default_factory=list)  # the metrics of the last person's trials with answers
    report: JoinedReport = field(default_factory=lambda: JoinedReport([]))
    channels: set[str] = field(default_factory=set)
    filtered_channels: set[str] = field(default_factory=set)
    answer_columns: Columns = field(default_factory=dict)
    references: dict[int, Row] = field(default_factory=dict)  # the metrics of the last person's, by attempt

    @property
    def measures(self) -> dict[str, Metric]:
        """Those of a person in a condition."""
        return {measure.name: self._shared(measure) for measure in self.report.measures}

    def _shared(self, metric: Metric) -> Metric:
        by_task = {task: records[metric.name] for task, records in self.of_tasks.items() if metric.name in records}
        return shared_record(by_task) if len(by_task) > 1 else metric

    @cached_property
    def procedures(self) -> dict[str, list[Procedure]]:
        """The tables of everybody's protocols, by name."""
        versions = (version for visits in self.dataset.visit_versions.values() for version in visits.values())
        return procedure_tables({version.number: version.protocol for version in versions}.values())

    def trials(self, session: Session, attempts: list[Attempt]) -> list[Row]:
        """Those that were completed or skipped, in order."""
        measurer = Measurer(session, self.dataset.plan, self.channels, self.rehearsed.get(session.subject))
        metrics = measurer.metrics
        self._meet_tasks(session)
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
                    self.report.observe(row, trial)
        measurer.keep()
        for place, reason in session.progress.skipped.items():
            row = self._without_samples(session, metrics, attempts, place)
            rows.setdefault(place, row | {"status": "skipped", "reason": reason})
        for place, record in session.progress.records.items():
            if record.counted_attempt is None:
                rows[place] = self._without_samples(session, metrics, attempts, place) | {"status": "completed"}
        self._meet_metrics(metrics)
        return metrics.in_context([rows[place] for place in sorted(rows)])

    def _meet_tasks(self, session: Session) -> None:
        parts = self.report.parts or [
            *(Part("procedure", name, report_among(name, self.procedures)) for name in self.procedures),
            self._decisions(),
        ]
        for version in reversed(self.dataset.visit_versions[session.subject].values()):
            for name, task in version.protocol.tasks.items():
                if name not in self.of_tasks:
                    report = task.report()
                    self.of_tasks[name] = {measure.name: measure for measure in report.measures}
                    parts = [*parts, Part("task", name, report)]
                    self.report = JoinedReport(parts)

    def _meet_metrics(self, metrics: TrialMetrics) -> None:
        for (task, _), of_kind in metrics.by_kind.items():
            self.of_tasks[task] |= {metric.name: metric for metric in of_kind}
        self.metrics |= {metric.name: self._shared(metric) for metric in metrics.everything}
        with_answers = (name for name, tables in self.procedures.items() if tables[0].keeps_records)
        self.of_responses = [self.metrics[metric.name] for metric in metrics.of_procedures(with_answers)]

    def _decisions(self) -> Part:
        versions = (version for visits in self.dataset.visit_versions.values() for version in visits.values())
        return Part("study", "decisions", DecisionReport(version.protocol for version in versions))

    @cached_property
    def declared_columns(self) -> Columns:
        """What the procedures say that they record."""
        columns: Columns = {}
        for tables in self.procedures.values():
            for name, column in tables[0].columns(tables).items():
                columns[name] = widened(columns.get(name, column), column.type)
        return columns

    def _without_samples(self, session: Session, metrics: TrialMetrics, attempts: list[Attempt], place: Place) -> Row:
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
        return self._row(session, place, trial) | metric_row(trial, metrics.of(trial.condition))

    def _completed(self, session: Session, attempt: Attempt, trial: TrialData, measurement: Measurement) -> Row:
        row = self._row(session, (attempt.block, attempt.trial), trial) | measurement["metrics"]
        if (gap_s := measurement["longest_gap_s"]) is not None:
            row |= {"longest_gap_s": gap_s, "has_gap": gap_s > trial.analysis.max_gap_s}
        return row | {"attempt": attempt.number, "status": "completed"}

    def _row(self, session: Session, place: Place, trial: TrialData) -> Row:
        planned = session.progress.trial(*place)
        row = (
            {"subject": session.subject, "trial": trial.number, "path": trial.path}
            | {"task_name": trial.condition.task.name, "procedure_name": trial.condition.procedure.name}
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
