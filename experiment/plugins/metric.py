"""A metric is one number for each trial. Its record gives it a column, a caption, figures and tests.

def rms_error(trial):
    return np.sqrt(np.mean((trial["slave_x_m"] - trial["target_x_m"]) ** 2))

RMS_ERROR = Metric("rms_error_m", "RMS error", "m", rms_error)
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, cast

import numpy as np

from experiment.controller.events import event_column
from experiment.errors import Refusal
from experiment.storage.trial_progress import Attempt
from experiment.storage.trial_records import AnswerValue
from protocols.analysis import Analysis
from protocols.condition import Condition
from protocols.plugins import METRICS
from protocols.units import Unit, for_people


class Samples(Protocol):
    """Samples by channel. A stored channel is read only when it is asked for."""

    def __getitem__(self, channel: str, /) -> np.ndarray: ...


class Limits(NamedTuple):
    lowest: float = -math.inf
    highest: float = math.inf

    @property
    def of_difference(self) -> "Limits":
        return Limits(self.lowest - self.highest, self.highest - self.lowest)


NO_LIMITS = Limits()


@dataclass(frozen=True)
class Metric:
    group: ClassVar[str] = METRICS

    name: str  # of its column, ending in its unit
    label: str  # in figures and tables
    unit: str
    function: Callable[[Any], float | str | None]
    """Of a TrialData or, for a report's measure, of what `summarise` returns. None or NaN where there is no value."""
    test: Literal["means", "ranks", "none"] = "means"  # ranks: for counts that are mostly zero. none: only a column
    meaning: str = ""
    reported: bool = True  # otherwise it is in the tables, and in the report only if the plan names it
    dtype: type = float  # or int, bool or str
    in_context: Callable[[Sequence[dict[str, Any]]], Sequence[Any]] | None = None
    """Gets all of one person's rows of trials.csv, and gives a new value for each: less a baseline, for example."""
    period: float | None = None
    """Of an angle, the size of a whole turn: 360 for degrees. Then 179 and -179 average to 180, and not to 0."""
    shown_in: Unit | None = None
    """The unit that people think of it in, such as `Unit("ms", 1000)`. The report uses it, and the tables never do.
    Without it, metres are shown as millimetres, and everything else as it is."""
    is_share: bool = False
    """Whether it lies between 0 and 1, so that `check` can refuse a criterion that is written as a percentage."""
    lowest: float = -math.inf
    highest: float = math.inf
    """What it can be at all, such as no time below 0. The report lets the interval of a mean stop there."""

    @property
    def limits(self) -> Limits:
        return Limits(0, 1) if self.is_share else Limits(self.lowest, self.highest)

    @property
    def shown_unit(self) -> Unit:
        return self.shown_in or for_people(self.unit)

    @property
    def caption(self) -> str:
        return Unit(self.unit).caption(self.label)


class NoSamples(Exception):
    """The trial was skipped, or its samples are lost. A metric that needs them has no value."""


@dataclass(eq=False)  # so that a function of a trial can be cached
class TrialData:
    """What a metric gets of one trial.

    `trial["name"]` is a channel while the completed attempt ran, and `trial["t_s"]` the time since it began.
    Missed ticks are filled in, so all channels are equally long and 1 / `rate_hz` apart.
    """

    samples: Samples | None  # the ticks as recorded, by channel, with t_us; None if there are none
    attempts: Sequence[Attempt]  # all at this trial, in order. Each has `outcome`, `started_t_s` and `ended_t_s`
    condition: Condition  # the settings that the trial ran under
    path: int  # the number of the trial's variant, from 1
    analysis: Analysis  # the protocol's [analysis] table
    rate_hz: float
    number: int = 1  # of the trial in its block
    answers: Mapping[str, AnswerValue | None] = field(default_factory=dict)
    """What was answered and recorded in it, and rated after it, by the names of their columns in trials.csv."""
    whole_attempt: Samples | None = None
    """Like `samples`, from the wait at the start to the tick that ended it. By default those."""
    extracts: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    _filtered: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, channel: str) -> np.ndarray:
        t_us, grid_us = self._t_us, self._grid_us
        if channel == "t_s":
            return (grid_us - t_us[0]) / 1e6
        values = self.recorded[channel]
        if values.dtype.kind != "f":  # codes and counts keep their last value
            return values[np.searchsorted(t_us, grid_us, side="right") - 1]
        return values.astype(float) if grid_us is t_us else np.interp(grid_us, t_us, values)

    def filtered(self, *channels: str) -> np.ndarray:
        """After the analysis plan's low-pass filter. Several channels give a row each, and take less time."""
        from experiment.plugins.low_pass import low_pass  # Numba is slow to import, and a cached study needs none

        if due := [name for name in channels if name not in self._filtered]:
            cutoff, signals = self.analysis.filter_hz / self.rate_hz, np.array([self[name] for name in due], float)
            self._filtered.update(zip(due, low_pass(signals, cutoff, self.analysis.filter_order), strict=True))
        rows = [self._filtered[name] for name in channels]
        return rows[0] if len(rows) == 1 else np.array(rows)

    @property
    def filtered_channels(self) -> set[str]:
        """Those that a metric has asked for so far."""
        return set(self._filtered)

    def events(self, name: str) -> np.ndarray:
        """When the event happened, in seconds like `trial["t_s"]`. One during the wait at the start is negative."""
        began_us, ticks = self._t_us[0], self.recorded if self.whole_attempt is None else self.whole_attempt
        try:
            happened = ticks[event_column(name)] != 0
        except KeyError:
            raise Refusal(f"A metric asks for the event '{name}', which this study does not record.") from None
        return (ticks["t_us"][happened] - began_us) / 1e6

    def extract(self, name: str, function: Callable[["TrialData"], Any]) -> Any:
        """What `function` takes from the samples for a figure, as plain lists and numbers. It is cached by its name."""
        if name not in self.extracts:
            self.extracts[name] = function(self)
        return self.extracts[name]

    def count(self, outcome: str) -> int:
        return sum(attempt.outcome == outcome for attempt in self.attempts)

    @property
    def duration_s(self) -> float:
        """Of the completed attempt. The journal knows it even if the samples are lost."""
        for attempt in self.attempts:
            if attempt.outcome == "completed" and attempt.started_t_s is not None and attempt.ended_t_s is not None:
                return round(attempt.ended_t_s - attempt.started_t_s, 6)
        return len(self._grid_us) / self.rate_hz

    @property
    def recorded(self) -> Samples:
        """`samples`, for a metric that has no value without them."""
        if self.samples is None:
            raise NoSamples
        return self.samples

    @cached_property
    def _t_us(self) -> np.ndarray:
        return self.recorded["t_us"]

    @cached_property
    def _grid_us(self) -> np.ndarray:
        t_us, period_us = self._t_us, 1e6 / self.rate_hz
        if (np.diff(t_us) == period_us).all():
            return t_us
        return t_us[0] + period_us * np.arange(round((t_us[-1] - t_us[0]) / period_us) + 1)


def metric_row(trial: object, metrics: Iterable[Metric]) -> dict[str, Any]:
    """Each metric's value by its name; None where it has none. `trial` is what their functions take."""
    row = {}
    for metric in metrics:
        try:
            value = metric.function(trial)
            absent = value is None or (metric.dtype is not str and not math.isfinite(cast(float, value)))
            row[metric.name] = None if absent else metric.dtype(value)
        except NoSamples:
            row[metric.name] = None
        except Refusal:
            raise
        except Exception as error:
            raise Refusal(f"The metric {metric.name} failed with {type(error).__name__}: {error}") from error
    return row


def in_context(rows: list[dict[str, Any]], metrics: Iterable[Metric]) -> list[dict[str, Any]]:
    """One person's rows, in order, with the values that depend on other trials."""
    for metric in metrics:
        if metric.in_context:
            rows = [row | {metric.name: value} for row, value in zip(rows, metric.in_context(rows), strict=True)]
    return rows


def shared_record(by_task: Mapping[str, Metric]) -> Metric:
    """For the column of a name that several tasks have a metric of. It says what that means in each."""
    first, *others = metrics = list(by_task.values())
    if not others or all(metric is first for metric in others):
        return first
    meanings = [(metric.meaning or metric.label).rstrip(".") for metric in metrics]
    if len(set(meanings)) > 1:
        meanings = [f"In {task}: {meaning}" for task, meaning in zip(by_task, meanings, strict=True)]
    return replace(
        first,
        label=" / ".join(dict.fromkeys(metric.label for metric in metrics)),
        unit=" / ".join(dict.fromkeys(metric.unit for metric in metrics)),
        meaning=". ".join(dict.fromkeys(meanings)),
        test=min((metric.test for metric in metrics), key=("ranks", "means", "none").index),
        reported=any(metric.reported for metric in metrics),
        is_share=all(metric.is_share for metric in metrics),
        lowest=min(metric.limits.lowest for metric in metrics),
        highest=max(metric.limits.highest for metric in metrics),
        dtype=min((metric.dtype for metric in metrics), key=(str, float, int, bool).index),
    )
