"""The reference as the tick sees it: a fixed curve, plus a basis weighted by the adapter's parameters."""

import math

import numpy as np

from experiment.compiled import compiled
from experiment.plugins import Record
from protocols.steering import POINTS

WINDOW = 80  # points each side. Walking downhill from the last index instead would stick at corners.
PROBE_SPACING = 100
# A distance's bits sort as it does. With the index behind them, the nearest point is a minimum, which vectorises.
NO_DISTANCE = int(np.float32(np.inf).view(np.uint32)) << 16


@compiled
def point(guide: Record, parameters: np.ndarray, curve: int, index: int) -> tuple[float, float]:
    x, y = guide.curves_m[curve, 0, index], guide.curves_m[curve, 1, index]
    for m in range(guide.parameter_count):
        x += parameters[m] * guide.basis[m, 0, index]
        y += parameters[m] * guide.basis[m, 1, index]
    return float(x), float(y)


@compiled
def nearest(
    state: Record, guide: Record, parameters: np.ndarray, curve: int, around: int, reach: int, x: float, y: float
) -> int:
    """The index of the point nearest to (x, y), within `reach` points of `around`."""
    # Unsigned indices and float32 throughout let these loops be vectorised.
    first, end = np.uint64(max(0, around - reach)), np.uint64(min(POINTS, around + reach + 1))
    gap, x32, y32 = state.window_m, np.float32(x), np.float32(y)
    for i in range(first, end):
        gap[0, i] = guide.curves_m[curve, 0, i] - x32
        gap[1, i] = guide.curves_m[curve, 1, i] - y32
    for m in range(guide.parameter_count):
        weight = parameters[m]
        for i in range(first, end):
            gap[0, i] += weight * guide.basis[m, 0, i]
            gap[1, i] += weight * guide.basis[m, 1, i]
    least = NO_DISTANCE
    for i in range(first, end):
        distance2 = np.float32(gap[0, i] * gap[0, i] + gap[1, i] * gap[1, i])
        least = min(least, int(np.int64(distance2.view(np.uint32)) << 16 | np.int64(i)))
    return least & 0xFFFF if least < NO_DISTANCE else around


@compiled
def blend(state: Record, guide: Record, goal: np.ndarray, allowed_m: float) -> float:
    """Take the parameters towards `goal`, moving the reference by at most `allowed_m`. Returns how far it moved."""
    parameters, largest2 = state.parameters, 0.0
    for i in range(state.index[0] % PROBE_SPACING, POINTS, PROBE_SPACING):
        dx = dy = 0.0
        for m in range(guide.parameter_count):
            dx += (goal[m] - parameters[m]) * guide.basis[m, 0, i]
            dy += (goal[m] - parameters[m]) * guide.basis[m, 1, i]
        largest2 = max(largest2, dx * dx + dy * dy)
    largest_m = math.sqrt(largest2)
    share = allowed_m / largest_m if largest_m > allowed_m else 1.0
    for m in range(guide.parameter_count):
        parameters[m] += share * (goal[m] - parameters[m])
    return share * largest_m
