"""The metrics of one attempt, from its running samples."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from protocols.analysis import Analysis

Samples = Mapping[str, np.ndarray] | np.ndarray  # columns by name, or the controller's sample records

COLUMNS = ("t_us", "slave_y_m", "guidance_fx_n", "guidance_fy_n")
STILL_M = 1e-12  # a smaller step is the filter's own rounding


class Metrics(NamedTuple):
    completion_time_s: float
    y_reversals: int
    y_reversals_literal: int
    max_conflict_force_n: float  # NaN without guidance
    mean_conflict_force_n: float
    longest_gap_s: float


def attempt_metrics(running: Samples, settings: "Analysis", rate_hz: float, guided: bool = True) -> Metrics:
    """`running` holds COLUMNS for the ticks that one attempt spent running, and for no others."""
    t_us, period_us = running["t_us"], 1e6 / rate_hz
    signals = np.array([running[name] for name in COLUMNS[1 : None if guided else 2]], float)
    steps_us = np.diff(t_us)
    if (steps_us != period_us).any():
        grid_us = t_us[0] + period_us * np.arange(round((t_us[-1] - t_us[0]) / period_us) + 1)
        signals = np.array([np.interp(grid_us, t_us, signal) for signal in signals])
    y_m, *force_n = low_pass(signals, settings.filter_hz / rate_hz, settings.filter_order)
    conflict_n = np.sqrt(force_n[0] ** 2 + force_n[1] ** 2) if guided else np.array([np.nan])
    turns_m = turning_points(y_m)
    return Metrics(
        completion_time_s=float(t_us[-1] - t_us[0] + period_us) / 1e6,  # the next tick is the finish
        y_reversals=reversals(turns_m, settings.reversal_travel_m),
        y_reversals_literal=len(turns_m) - 2,
        max_conflict_force_n=float(conflict_n.max()),
        mean_conflict_force_n=float(conflict_n.mean()),
        longest_gap_s=float(steps_us.max(initial=0)) / 1e6,
    )


def turning_points(y_m: np.ndarray) -> list[float]:
    """The first value, each one at which the direction changes, and the last."""
    steps_m = np.diff(y_m)
    moving = np.flatnonzero(np.abs(steps_m) > STILL_M)
    rising = steps_m[moving] > 0
    return [float(y_m[0]), *y_m[moving[1:][rising[1:] != rising[:-1]]].tolist(), float(y_m[-1])]


def reversals(turns_m: list[float], travel_m: float) -> int:
    """Changes of direction that are followed by at least `travel_m` of travel."""
    legs, direction = 0, 0
    lowest = highest = turns_m[0]
    for y_m in turns_m:
        if direction <= 0 and y_m - lowest >= travel_m:
            legs, direction, highest = legs + 1, 1, y_m
        elif direction >= 0 and highest - y_m >= travel_m:
            legs, direction, lowest = legs + 1, -1, y_m
        lowest, highest = min(lowest, y_m), max(highest, y_m)
    return max(legs - 1, 0)


def low_pass(signals: np.ndarray, cycles_per_sample: float, order: int) -> np.ndarray:
    """A Butterworth filter, forwards and backwards along each row.

    It gives the result of scipy.signal.sosfiltfilt, edges included. Importing that module takes
    longer than filtering a whole study.
    """
    length = signals.shape[1]
    edge = min(3 * (order + 1), length - 1)
    padded = np.pad(signals, ((0, 0), (edge, edge)), "reflect", reflect_type="odd")
    slowest_decay = math.sin(2 * math.pi * cycles_per_sample) * math.sin(math.pi / (2 * order))
    size = _fast_size(padded.shape[1] + math.ceil(30 / slowest_decay))  # the ringing dies before it wraps
    response = _response(size, cycles_per_sample, order)
    for _ in range(2):
        at_rest = padded[:, :1]
        filtered = np.fft.irfft(np.fft.rfft(padded - at_rest, size) * response, size)
        padded = (filtered[:, : padded.shape[1]] + at_rest)[:, ::-1]
    return padded[:, edge : edge + length]


def _fast_size(least: int) -> int:
    return min(factor << (math.ceil(least / factor) - 1).bit_length() for factor in (2, 6, 10))


@lru_cache(32)
def _response(size: int, cycles_per_sample: float, order: int) -> np.ndarray:
    """The analogue prototype at the bilinear transform's frequencies."""
    s = 1j * np.tan(np.pi * np.fft.rfftfreq(size)) / np.tan(np.pi * cycles_per_sample)
    poles = np.exp(1j * np.pi * (2 * np.arange(order) + order + 1) / (2 * order))
    return 1 / np.prod(s[:, None] - poles, axis=1)
