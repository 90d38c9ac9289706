"""A Kalman estimate of how the task frames are off, from the operator's cross-track error.

It sees the tool's position and its own reference, and nothing else. Everything goes by distance
travelled, so a still hand changes nothing and the loop's rate does not matter.
"""

import math

from experiment.compiled import compiled
from experiment.controller.curve import WINDOW, blend, nearest, point
from experiment.controller.records import FRAME_PARAMETERS, POINTS
from hardware.device import Record

STRIDE_M = 0.001
TANGENT_POINTS = 10


@compiled
def reset_frames(state: Record, settings: Record) -> None:
    adapting = state.adapting
    adapting.updated_at.x_m, adapting.updated_at.y_m = state.sample.slave_x_m, state.sample.slave_y_m
    adapting.nearest, adapting.triggered, adapting.unspent_m = state.index[0], False, 0.0
    for m in range(FRAME_PARAMETERS):
        adapting.estimate[m] = 0.0
        for n in range(FRAME_PARAMETERS):
            adapting.covariance[m, n] = settings.prior[m, n]


@compiled
def measure(state: Record, guide: Record, x: float, y: float) -> float:
    """The tool's distance to the left of the estimated reference. Also sets how each parameter would change it."""
    adapting = state.adapting
    i = adapting.nearest = nearest(state, guide, 0, adapting.nearest, WINDOW, x, y)
    x0, y0 = point(state, guide, 0, max(0, i - TANGENT_POINTS))
    x1, y1 = point(state, guide, 0, min(POINTS - 1, i + TANGENT_POINTS))
    length = max(math.hypot(x1 - x0, y1 - y0), 1e-9)
    left_x, left_y = (y0 - y1) / length, (x1 - x0) / length
    error_m = left_x * (x - guide.curves_m[0, 0, i]) + left_y * (y - guide.curves_m[0, 1, i])
    for m in range(FRAME_PARAMETERS):
        adapting.sensitivity[m] = left_x * guide.basis[m, 0, i] + left_y * guide.basis[m, 1, i]
        error_m -= adapting.sensitivity[m] * adapting.estimate[m]
    return error_m


@compiled
def correct(adapting: Record, settings: Record, error_m: float) -> None:
    variance = settings.noise_sd_m**2
    for m in range(FRAME_PARAMETERS):
        adapting.covariance[m, m] += settings.drift[m]
        adapting.gain[m] = 0.0
        for n in range(FRAME_PARAMETERS):
            adapting.gain[m] += adapting.covariance[m, n] * adapting.sensitivity[n]
        variance += adapting.sensitivity[m] * adapting.gain[m]
    for m in range(FRAME_PARAMETERS):
        adapting.estimate[m] += adapting.gain[m] * error_m / variance
        for n in range(FRAME_PARAMETERS):
            adapting.covariance[m, n] -= adapting.gain[m] * adapting.gain[n] / variance


@compiled
def adapt_frames(state: Record, guide: Record, settings: Record, x: float, y: float, moved_m: float) -> None:
    adapting = state.adapting
    if (x - adapting.updated_at.x_m) ** 2 + (y - adapting.updated_at.y_m) ** 2 >= STRIDE_M**2:
        adapting.updated_at.x_m, adapting.updated_at.y_m = x, y
        error_m = measure(state, guide, x, y)
        adapting.triggered |= abs(error_m) > settings.trigger_m
        if adapting.triggered:
            correct(adapting, settings, math.copysign(max(0.0, abs(error_m) - settings.dead_band_m), error_m))
            adapting.unspent_m = settings.max_slope * STRIDE_M
    allowed_m = min(adapting.unspent_m, settings.max_slope * moved_m)
    if allowed_m > 0:
        adapting.unspent_m -= blend(state, guide, adapting.estimate, allowed_m)
