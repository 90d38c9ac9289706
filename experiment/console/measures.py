"""Each trial's metrics while a session runs. They are read from its files, so the session spends no time on them."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from experiment.analysis.layout import position
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.recordings import Channels, noting_damage, recorded_trial
from experiment.analysis.trial_metrics import TrialMetrics
from experiment.analysis.trial_words import TrialWords
from experiment.engine.numbering import Numbering, TrialNumber
from experiment.plugins import Charts, Metric, Procedure, Row
from experiment.plugins.metric import metric_row
from experiment.plugins.procedure import report_among
from experiment.storage.progress import Attempt
from experiment.storage.session import Session
from protocols.condition import Condition
from protocols.source import dotted


class Measured(NamedTuple):
    number: TrialNumber
    block: int
    condition: str
    words: TrialWords
    values: dict[Metric, float]  # in the unit that each is shown in


@dataclass
class Measurements:
    trials: list[Measured] = field(default_factory=list)  # in the order of their numbers
    of_procedure: list[str] = field(default_factory=list)  # the names of the latest trial's main measures
    of_task: list[str] = field(default_factory=list)
    has_answers: bool = False  # the latest trial

    def charts(self, of_session: Charts) -> Charts:
        """The main one first. A threshold is no number of one trial, so the procedure's own chart stands for it."""
        charts = self._curves(self.of_procedure)
        if self.has_answers:
            charts |= of_session
        return charts | self._curves(self.of_task) | self._curves(self.names) | of_session

    @property
    def names(self) -> list[str]:
        """Of the metrics that have a value, the main ones first."""
        measured = dict.fromkeys(metric.name for trial in reversed(self.trials) for metric in trial.values)
        return [name for name in dict.fromkeys([*self.of_procedure, *self.of_task, *measured]) if name in measured]

    def _curves(self, names: list[str]) -> Charts:
        """A line for each condition, over the trials' places in `trials`, from 1. NaN breaks it between blocks."""
        charts: Charts = {}
        for name in names:
            last_block: dict[str, int] = {}
            for place, trial in enumerate(self.trials, 1):
                for metric in (metric for metric in trial.values if metric.name == name):
                    points = charts.setdefault(caption(metric), {}).setdefault(trial.condition, [])
                    if last_block.get(trial.condition, trial.block) != trial.block:
                        points.append((math.nan, math.nan))
                    points.append((place, trial.values[metric]))
                    last_block[trial.condition] = trial.block
        return charts


def caption(metric: Metric) -> str:
    return metric.shown_unit.caption(metric.label)


class _Known(NamedTuple):
    row: Row  # as in trials.csv, before the metrics that depend on other trials
    words: TrialWords
    condition: Condition


class TrialMeasures:
    """Of one person. A trial is measured once."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int, int | None], _Known] = {}  # by block, trial and the attempt that counts
        self._channels: set[str] = set()

    def read(self, session: Session) -> Measurements:
        progress, metrics = session.progress, TrialMetrics(AnalysisPlan.of(session.protocol), session.protocol)
        done = [(*place, progress.counted_attempt(*place)) for place in sorted(progress.completed_trials)]
        if not done:
            return Measurements()
        files: dict[str, Channels] = {}
        with noting_damage([]):  # the end of an open file may be half written
            for block, trial, number in (key for key in done if key not in self._known):
                condition = session.trial_condition(block, trial)
                row = _design_row(session, block, trial, condition)
                row |= dict.fromkeys(metric.name for metric in metrics.of(condition))
                if number is not None:
                    attempt = progress.attempts[number]
                    if attempt.file not in files:
                        files = {attempt.file: Channels(session, attempt.file, self._channels)}
                    row |= _measured_row(session, files[attempt.file], attempt, metrics.of(condition))
                self._known[block, trial, number] = _Known(row, TrialWords.of(session, block, trial), condition)
        return _measurements(session, [self._known[key] for key in done], metrics)


def _design_row(session: Session, block: int, trial: int, condition: Condition) -> Row:
    planned = session.progress.trial(block, trial)
    row = {"subject": session.subject, "trial": trial, "path": planned.path, "status": "completed", "excluded": False}
    row |= {"task_name": condition.task.name, "procedure_name": condition.procedure.name}
    labels = session.progress.blocks[block].trials[trial - 1].labels
    return row | position(session, block, planned.condition) | dotted(planned.settings) | labels


def _measured_row(session: Session, channels: Channels, attempt: Attempt, metrics: list[Metric]) -> Row:
    trial = recorded_trial(session, attempt, channels, session.protocol.analysis)
    return {**trial.answers, "attempt": attempt.number} | metric_row(trial, metrics)


def _measurements(session: Session, known: list[_Known], metrics: TrialMetrics) -> Measurements:
    numbering, trials = Numbering.of(session), []
    rows = metrics.in_context([dict(trial.row) for trial in known])
    for row, (_, words, condition) in zip(rows, known, strict=True):
        shown = (metric for metric in metrics.of(condition) if metric.reported and metric.test != "none")
        values = {
            metric: float(row[metric.name]) * metric.shown_unit.scale
            for metric in shown
            if row.get(metric.name) is not None
        }
        number = numbering.number(row["block"], row["trial"])
        trials.append(Measured(number, row["block"], row["condition"], words, values))
    task, procedure = known[-1].condition.task, Procedure.of(known[-1].condition)
    of_procedure = report_among(procedure.name, {procedure.name: [procedure]}).main_measures
    return Measurements(trials, list(of_procedure), list(task.report().main_measures), procedure.keeps_records)
