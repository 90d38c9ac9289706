"""A live setting in the tick: it glides to the value that was ordered, and the kernels' parameters follow it."""

import numpy as np
from numba import carray

from experiment.compiled import compiled
from experiment.controller.pointers import pointer
from experiment.controller.records import GLIDE_S
from experiment.controller.safety import MAX_FADE_TICK_S
from hardware.device import Record


@compiled
def set_parameters(plan: Record, value: float) -> None:
    """Between those of the two nearest knots. `knots.knot_table` lays out the table."""
    live = plan.live
    table = carray(pointer(plan, live.table), (live.parameter_count, 2 + live.knot_count), np.float64)
    upper = 1
    while upper < live.knot_count - 1 and live.knots[upper] < value:
        upper += 1
    share = (value - live.knots[upper - 1]) / (live.knots[upper] - live.knots[upper - 1])
    for row in table:
        place, size = pointer(plan, int(row[0])), row[1]
        parameter = (1 - share) * row[1 + upper] + share * row[2 + upper]
        if size == 4:
            carray(place, 1, np.float32)[0] = parameter
        else:
            carray(place, 1, np.float64)[0] = parameter


@compiled
def restart_glide(state: Record, plan: Record) -> None:
    state.live_value = state.glide.goal = state.glide.value = plan.live.first_value
    state.glide.applied = np.nan


@compiled
def glide(state: Record, plan: Record, order: Record, dt_s: float) -> None:
    """The value is rounded as it is stored, so that a replay finds the very same parameters."""
    motion = state.glide
    if not np.isnan(order.live_value):
        if order.live_value != motion.goal:
            motion.goal, motion.per_s = order.live_value, abs(order.live_value - motion.value) / GLIDE_S
        step = motion.per_s * min(max(dt_s, 0.0), MAX_FADE_TICK_S)
        motion.value = min(max(motion.goal, motion.value - step), motion.value + step)
        state.live_value = motion.value
    if state.live_value != motion.applied:
        motion.applied = state.live_value
        set_parameters(plan, float(state.live_value))
