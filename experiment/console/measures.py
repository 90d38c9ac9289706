"""Each trial's metrics while a session runs. They are read from its files, so the session spends no time on them."""

from typing import Any, NamedTuple

from experiment.analysis.recordings import Channels, noting_damage, recorded_trial
from experiment.plugins import Charts
from experiment.plugins.metric import metric_row
from experiment.storage.progress import Attempt
from experiment.storage.session import Session


class Measured(NamedTuple):
    attempt: Attempt  # that completed the trial
    values: dict[str, Any]  # by the metric's caption


class TrialMeasures:
    """Of one person. A trial is measured once."""

    def __init__(self) -> None:
        self._known: dict[int, dict[str, Any]] = {}
        self._channels: set[str] = set()

    def read(self, session: Session) -> list[Measured]:
        done = [each for each in session.progress.attempts.values() if each.outcome == "completed"]
        due = [each for each in done if each.number not in self._known]
        with noting_damage([]):  # the end of an open file may be half written
            for file in dict.fromkeys(each.file for each in due):
                channels = Channels(session, file, self._channels)
                self._known |= {each.number: _values(session, channels, each) for each in due if each.file == file}
        return [Measured(each, self._known[each.number]) for each in done]


def _values(session: Session, channels: Channels, attempt: Attempt) -> dict[str, Any]:
    trial = recorded_trial(session, attempt, channels, session.protocol.analysis)
    reported = (metric for metric in session.protocol.metrics_of(trial.condition) if metric.reported)
    metrics = [metric for metric in reported if metric.test != "none" and not metric.in_context]
    row = metric_row(trial, metrics)
    return {metric.caption: row[metric.name] for metric in metrics}


def learning_curves(trials: list[Measured]) -> Charts:
    """A chart for each metric that has a value, with a line for each condition."""
    charts: Charts = {}
    for number, (attempt, values) in enumerate(trials, 1):
        for caption, value in values.items():
            if value is not None:
                lines = charts.setdefault(caption, {})
                lines.setdefault(attempt.condition, []).append((number, float(value)))
    return charts
