"""The rows of trials.csv: each trial of a session, measured by its task's metrics."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from experiment.analysis.recordings import Channels, Ticks, running_rows
from experiment.analysis.task_lookup import task_of
from experiment.plugins.metric import Metric, TrialData, metric_row
from experiment.plugins.task_report import Row, TaskReport
from experiment.storage.progress import Attempt
from experiment.storage.study import Session
from protocols.condition import Condition
from protocols.schedule import TRAINING

Place = tuple[int, int]  # block and trial


@dataclass
class TrialReader:
    """Learns the metrics and reports of the tasks as it meets them."""

    observing: bool = False  # whether the tasks' reports see the samples
    metrics: dict[str, Metric] = field(default_factory=dict)
    reports: dict[str, TaskReport] = field(default_factory=dict)  # by task
    conditions: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by task
    channels: set[str] = field(default_factory=set)

    def measure(self, session: Session, attempts: list[Attempt], file: str) -> dict[Place, Row]:
        """The trials that were completed in one recording."""
        channels, measured = Channels(session, file, self.channels), {}
        for attempt in attempts:
            if attempt.file == file and attempt.outcome == "completed":
                rows = running_rows(channels["t_us"], attempt)
                row = {"attempt": attempt.number, "status": "completed"}
                place = attempt.block, attempt.trial
                measured[place] = self._row(session, attempts, place, row, rows and Ticks(channels, rows))
        return measured

    def trials(self, session: Session, attempts: list[Attempt], measured: dict[Place, Row]) -> list[Row]:
        """Those that were measured and those that were skipped, in order."""
        skipped = {
            place: self._row(session, attempts, place, {"status": "skipped", "reason": reason}, None)
            for place, reason in session.progress.skipped.items()
        }
        return [row for _, row in sorted((skipped | measured).items())]

    def by_report(self, session: Session, trials: list[Row]) -> Iterator[tuple[TaskReport, pd.DataFrame]]:
        """Each task's report, with the trials of that task."""
        tasks = {name: task_of(session.condition(name)).name for name in {row["condition"] for row in trials}}
        for task, report in self.reports.items():
            if own := [row for row in trials if tasks[row["condition"]] == task]:
                yield report, pd.DataFrame(own).assign(excluded=False)

    def _row(self, session: Session, attempts: list[Attempt], place: Place, row: Row, ticks: Ticks | None) -> Row:
        block, number, protocol = session.progress.blocks[place[0]], place[1], session.protocol
        condition, path = session.condition(block.condition), block.paths[number - 1]
        own = [each for each in attempts if (each.block, each.trial) == place]
        trial = TrialData(ticks, own, condition, path, protocol.analysis, protocol.setup.rate_hz, number)
        row |= {"subject": session.subject, "block": block.number, "condition": block.condition}
        row |= {"trial": number, "path": path} | metric_row(trial, task_of(condition).metrics)
        report = self._meet(block.condition, condition)
        if ticks:
            row["longest_gap_s"] = float(np.diff(ticks["t_us"]).max(initial=0)) / 1e6
            row["has_gap"] = row["longest_gap_s"] > protocol.analysis.max_gap_s
            if self.observing and block.condition != TRAINING:
                report.observe(row, trial)
        return row

    def _meet(self, name: str, condition: Condition) -> TaskReport:
        task = task_of(condition)
        if task.name not in self.reports:
            self.reports[task.name] = task.report()
        self.metrics |= {metric.name: metric for metric in task.metrics}
        self.conditions[task.name].add(name)
        return self.reports[task.name]
