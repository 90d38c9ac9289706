"""The rows of trials.csv: each trial of a session, measured by its task's metrics."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from experiment.analysis.dataset import Dataset
from experiment.analysis.layout import condition_of, position
from experiment.analysis.recordings import Channels, Ticks, running_rows
from experiment.analysis.task_lookup import task_of
from experiment.plugins.metric import Metric, TrialData, metric_row
from experiment.plugins.task_report import Row, TaskReport
from experiment.storage.progress import Attempt
from experiment.storage.study import Session
from protocols.schedule import TRAINING

THREADS = min(os.cpu_count() or 1, 4)  # unpacking and filtering leave Python's lock free

Place = tuple[int, int]  # block and trial


@dataclass
class TrialReader:
    """Learns the metrics and reports of the tasks as it meets them."""

    dataset: Dataset
    observing: bool = False  # whether the tasks' reports see the samples
    metrics: dict[str, Metric] = field(default_factory=dict)
    reports: dict[str, TaskReport] = field(default_factory=dict)  # by task
    conditions: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by task
    channels: set[str] = field(default_factory=set)

    @property
    def measures(self) -> dict[str, Metric]:
        """Those of a person in a condition."""
        return {each.name: each for report in self.reports.values() for each in report.measures}

    def trials(self, session: Session, attempts: list[Attempt]) -> list[Row]:
        """Those that were completed or skipped, in order."""
        tried: dict[Place, list[Attempt]] = defaultdict(list)
        for attempt in attempts:
            tried[attempt.block, attempt.trial].append(attempt)
        rows = {}
        for place, reason in session.progress.skipped.items():
            row, trial = self._measure(session, place, tried[place], None)
            rows[place] = self._note(row | {"status": "skipped", "reason": reason}, trial)
        with ThreadPoolExecutor(THREADS) as pool:
            for completed in pool.map(partial(self._completed, session, tried), session.progress.recordings):
                rows |= {(row["block"], row["trial"]): self._note(row, trial) for row, trial in completed}
        return [rows[place] for place in sorted(rows)]

    def by_report(self, session: Session, trials: list[Row]) -> Iterator[tuple[TaskReport, pd.DataFrame]]:
        """Each report that has tables or measures of its own, with the trials of its task."""
        tasks = {name: task_of(session.condition(name)).name for name in {row["condition"] for row in trials}}
        for task, report in self.reports.items():
            own = [row for row in trials if tasks[row["condition"]] == task]
            if own and (report.exported or report.measures):
                yield report, pd.DataFrame(own)

    def _completed(self, session: Session, tried: dict[Place, list[Attempt]], file: str) -> list[tuple[Row, TrialData]]:
        channels, measured = Channels(session, file, self.channels), []
        for place, attempts in tried.items():
            for attempt in (each for each in attempts if each.file == file and each.outcome == "completed"):
                running = running_rows(channels["t_us"], attempt)
                row, trial = self._measure(session, place, attempts, running and Ticks(channels, running))
                measured.append((row | {"attempt": attempt.number, "status": "completed"}, trial))
        return measured

    def _measure(
        self, session: Session, place: Place, attempts: list[Attempt], ticks: Ticks | None
    ) -> tuple[Row, TrialData]:
        (block, number), name, settings = place, condition_of(session, *place), self.dataset.plan.settings
        condition, path = session.condition(name), session.progress.blocks[block].paths[number - 1]
        trial = TrialData(ticks, attempts, condition, path, settings, session.protocol.setup.rate_hz, number)
        row = {"subject": session.subject, "trial": number, "path": path} | position(session, block, name)
        row["excluded"] = self.dataset.is_excluded(session.subject, place)
        if ticks:
            row["longest_gap_s"] = float(np.diff(ticks["t_us"]).max(initial=0)) / 1e6
            row["has_gap"] = row["longest_gap_s"] > settings.max_gap_s
        return row | metric_row(trial, task_of(condition).metrics), trial

    def _note(self, row: Row, trial: TrialData) -> Row:
        """Meet the trial's task, and show the trial to its report."""
        task = task_of(trial.condition)
        if task.name not in self.reports:
            self.reports[task.name] = task.report()
        self.metrics |= {metric.name: metric for metric in task.metrics}
        self.conditions[task.name].add(row["condition"])
        if self.observing and trial.samples and row["condition"] != TRAINING and not row["excluded"]:
            self.reports[task.name].observe(row, trial)
        return row
