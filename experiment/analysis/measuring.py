"""Measuring each of a person's attempts once. The samples are read only for what is not known yet."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from experiment.analysis.code_digest import code_digest, is_bundled
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.recordings import Channels, Ticks, running_rows, unread_trial
from experiment.analysis.trial_metrics import TrialMetrics
from experiment.plugins.metric import TrialData, metric_row
from experiment.plugins.task_report import Row
from experiment.storage.measured import read_measured, write_measured
from experiment.storage.progress import Attempt
from experiment.storage.samples import intact_checksum
from experiment.storage.session import Session

MEASURED_OUTCOMES = ("completed", "reference")
WITHOUT_EFFECT = {"labels"}  # of the analysis plan


class Measurement(TypedDict):
    key: str  # of all that it depends on
    rows: list[int] | None  # the first and the end of those in its recording; None if they are lost
    longest_gap_s: float | None
    metrics: Row
    filtered_channels: list[str]
    extracts: dict[str, Any]  # see `TrialData.extract`


Measurements = dict[str, Measurement]  # by the attempt's number


class MeasuredAttempt(NamedTuple):
    attempt: Attempt
    trial: TrialData
    measurement: Measurement


@dataclass
class Measurer:
    session: Session
    plan: AnalysisPlan
    channels: set[str]  # that metrics have asked for, of anybody
    given: Measurements | None = None
    """Of a rehearsal, whose samples are never written. They take the place of the cache, and are believed."""

    def __post_init__(self) -> None:
        self.metrics = TrialMetrics(self.plan, self.session.protocol)
        self._known: Measurements = read_measured(self.session) if self.given is None else self.given
        self._used: Measurements = {}
        self._size = self._size_of(self._known)
        protocols = [plan.protocol for plan in self.session.progress.plans.values()]
        settings = self.plan.settings.model_dump(mode="json", exclude=WITHOUT_EFFECT)
        metrics = [metric for of_kind in self.metrics.by_kind.values() for metric in of_kind]
        self._of_labs = {metric.name for metric in metrics if not is_bundled(metric)}
        self._key = _key(protocols, settings, code_digest(metrics), [metric.name for metric in metrics])

    def of_recording(self, file: str, attempts: list[Attempt]) -> list[MeasuredAttempt]:
        """Those of `attempts` that are in this file and count. Threads may call it for different files."""
        due = [attempt for attempt in attempts if attempt.file == file and attempt.outcome in MEASURED_OUTCOMES]
        checksum = intact_checksum(self.session, file) if due and self.given is None else None
        channels = Channels(self.session, file, self.channels)
        return [self._measured(attempt, channels, checksum) for attempt in due]

    def keep(self) -> None:
        """With the extracts that reports have made since."""
        is_new = any(self._known.get(number) is not measurement for number, measurement in self._used.items())
        if self.given is None and (is_new or self._size_of(self._used) != self._size):
            write_measured(self.session, self._used)

    def _measured(self, attempt: Attempt, channels: Channels, checksum: str | None) -> MeasuredAttempt:
        trial, number = unread_trial(self.session, attempt, channels, self.plan.settings), str(attempt.number)
        key = _key(self._key, checksum, [vars(tried) for tried in trial.attempts], trial.answers)
        measurement = self._known.get(number)
        if measurement and (self.given is not None or measurement["key"] == key):
            rows = measurement["rows"]
            trial.samples = Ticks(channels, slice(*rows)) if rows else None
            trial.extracts = measurement["extracts"]
            if self.given is None:
                self._used[number] = measurement
                return MeasuredAttempt(attempt, trial, self._with_labs_metrics_anew(trial, measurement))
        else:
            measurement = self._measure(trial, attempt, channels, key)
        if self.given is not None:
            self.given[number] = measurement
        elif checksum:  # a damaged or open file is read every time, so that each time its damage is told
            self._used[number] = measurement
        return MeasuredAttempt(attempt, trial, measurement)

    def _with_labs_metrics_anew(self, trial: TrialData, measurement: Measurement) -> Measurement:
        """One may read a file, such as a sensor's calibration, and no key could tell that this has changed."""
        of_labs = [metric for metric in self.metrics.of(trial.condition) if metric.name in self._of_labs]
        return (
            {**measurement, "metrics": measurement["metrics"] | metric_row(trial, of_labs)} if of_labs else measurement
        )

    def _measure(self, trial: TrialData, attempt: Attempt, channels: Channels, key: str) -> Measurement:
        rows = running_rows(channels["t_us"], attempt)
        trial.samples = Ticks(channels, rows) if rows else None
        metrics = metric_row(trial, self.metrics.of(trial.condition))
        return Measurement(
            key=key,
            rows=[int(rows.start), int(rows.stop)] if rows else None,
            longest_gap_s=float(np.diff(trial.recorded["t_us"]).max(initial=0)) / 1e6 if rows else None,
            metrics=metrics,
            filtered_channels=sorted(trial.filtered_channels),
            extracts=trial.extracts,
        )

    @staticmethod
    def _size_of(measurements: Measurements) -> int:
        return sum(1 + len(measurement["extracts"]) for measurement in measurements.values())


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
