"""Measuring how often the screen refreshes."""

import time
from collections.abc import Callable

import numpy as np

USUAL_PERIOD_S = 1 / 60
PERIODS_S = (1 / 400, 1 / 23)  # that real screens have
FLIPS = 8


def refresh_period_s(flip: Callable[[], object]) -> float:
    """The time between flips if they wait for the screen (vsync), and otherwise a 60th of a second."""
    busy = _intervals_s(flip, 0.0)
    if not PERIODS_S[0] < (period_s := float(np.median(busy))) < PERIODS_S[1]:
        return USUAL_PERIOD_S
    # A flip that is merely slow comes later after a pause. One that waits for the screen does not.
    intervals_s = np.concatenate([busy, _intervals_s(flip, period_s / 2)])
    regular_s = intervals_s[np.abs(intervals_s / period_s - 1) < 0.1]
    return float(regular_s.mean()) if len(regular_s) >= 0.75 * len(intervals_s) else USUAL_PERIOD_S


def _intervals_s(flip: Callable[[], object], pause_s: float) -> np.ndarray:
    times_s = []
    for _ in range(FLIPS + 1):
        time.sleep(pause_s)
        flip()
        times_s.append(time.perf_counter())
    return np.diff(times_s)
