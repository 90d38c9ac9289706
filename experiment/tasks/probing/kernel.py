"""One interval of probing. It begins and ends clear of the surface, where that makes no force."""

import math

from experiment.plugins import Outcome, Record, kernel, record
from experiment.plugins.plane import within

INTERVAL = record(
    "start_radius_m",
    "jitter_m",
    "min_depth_m",
    "duration_s",
    "min_duration_s",
    probes="i8",
    start_m="c16",
    presses="?",
    shows_depth="?",
)
EVENTS, PROBE = ("probe",), 0
STATE = record("surface_y_m", "depth_m", probes="i8", deep="?", done="?")


@kernel(INTERVAL, STATE)
def probe(io: Record, interval: Record, state: Record) -> None:
    io.at_start, io.go, io.cursor_m = within(interval.start_m, interval.start_radius_m, io.hand_m), True, io.hand_m
    inside = interval.presses and io.hand_m.imag < 0  # of the surface as it is drawn
    if interval.presses:
        state.surface_y_m = -interval.jitter_m * io.random[0]
        io.hand_m -= 1j * state.surface_y_m  # the force laws come after, so they all move with the surface
        state.depth_m = max(0.0, -io.hand_m.imag)
    if io.running:
        was_deep, state.deep = state.deep, inside and (state.deep or state.depth_m >= interval.min_depth_m)
        state.probes += state.deep and not was_deep
        io.events[PROBE] = state.deep
        state.done |= not inside and state.probes >= interval.probes
        time_is_up = io.t_s >= interval.duration_s
        if not inside and (time_is_up or (state.done and io.t_s >= interval.min_duration_s)):
            io.outcome = Outcome.completed.value
        if time_is_up or (state.done and not io.outcome):
            io.target_m = interval.start_m
        if inside and not interval.shows_depth:
            io.cursor_m = complex(math.nan, math.nan)
    if interval.shows_depth:  # a visual gain scales only the depth, so the dot meets the surface when the hand does
        io.gain_from_m = complex(io.cursor_m.real, max(0.0, io.cursor_m.imag))
