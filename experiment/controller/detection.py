"""Trial detection: starts, walls and targets, tested along the whole move between two ticks."""

import math

from experiment.compiled import compiled
from experiment.controller.codes import Outcome, Phase
from hardware.device import Record

WALL_STEP_M = 1e-4
MAX_WALL_STEPS = 2000
STILL_M = 0.002  # a tool that stays within this stands still
BACK_AT_START = 0.75  # of the start's radius, so that an encoder step on its edge is no false start


@compiled
def closest_on_segment(x0: float, y0: float, x1: float, y1: float, x: float, y: float) -> tuple[float, float]:
    dx, dy = x1 - x0, y1 - y0
    length2 = dx * dx + dy * dy
    along = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) / length2)) if length2 > 0 else 0.0
    return x0 + along * dx, y0 + along * dy


@compiled
def within(point: Record, radius_m: float, x: float, y: float) -> bool:
    return (x - point.x_m) ** 2 + (y - point.y_m) ** 2 <= radius_m**2


@compiled
def in_capsule(course: Record, number: int, x: float, y: float) -> bool:
    pieces = course.capsules
    x0, y0, x1, y1 = pieces[number, 0], pieces[number, 1], pieces[number, 2], pieces[number, 3]
    near_x, near_y = closest_on_segment(x0, y0, x1, y1, x, y)
    return (x - near_x) ** 2 + (y - near_y) ** 2 <= pieces[number, 4] ** 2


@compiled
def in_corridor(state: Record, course: Record, x: float, y: float) -> bool:
    if course.capsule_count == 0 or (state.capsule < course.capsule_count and in_capsule(course, state.capsule, x, y)):
        return True
    for number in range(course.capsule_count):
        if in_capsule(course, number, x, y):
            state.capsule = number
            return True
    return False


@compiled
def crosses_wall(state: Record, course: Record, x0: float, y0: float, x1: float, y1: float) -> bool:
    steps = 1 + int(min((abs(x1 - x0) + abs(y1 - y0)) / WALL_STEP_M, MAX_WALL_STEPS))
    for step in range(1, steps + 1):
        if not in_corridor(state, course, x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps):
            return True
    return False


@compiled
def enter(state: Record, phase: Phase) -> None:
    state.sample.state, state.entered_us = phase.value, state.sample.t_us


@compiled
def end(state: Record, outcome: Outcome, phase: Phase) -> None:
    state.sample.outcome = outcome.value
    enter(state, phase)


@compiled
def follow_attempt(state: Record, course: Record, last: bool, x0: float, y0: float) -> None:
    x1, y1 = float(state.sample.slave_x_m), float(state.sample.slave_y_m)
    near_x, near_y = closest_on_segment(x0, y0, x1, y1, course.target.x_m, course.target.y_m)
    arrived = within(course.target, course.target_radius_m, near_x, near_y)
    if arrived and not crosses_wall(state, course, x0, y0, near_x, near_y):
        end(state, Outcome.completed, Phase.done if last else Phase.returning)
    elif crosses_wall(state, course, x0, y0, x1, y1):
        early = within(course.start, course.false_start_radius_m, x1, y1)
        end(state, Outcome.false_start if early else Outcome.collision, Phase.collided)
    elif (state.sample.t_us - state.entered_us) * 1e-6 > course.time_limit_s:
        end(state, Outcome.timeout, Phase.collided)
    elif (state.sample.t_us - state.rest_us) * 1e-6 >= course.max_still_s:
        end(state, Outcome.interrupted, Phase.returning)
    else:
        near_x, near_y = closest_on_segment(x0, y0, x1, y1, course.start.x_m, course.start.y_m)
        if within(course.start, BACK_AT_START * course.start_radius_m, near_x, near_y):
            end(state, Outcome.false_start, Phase.returning)


@compiled
def detect(state: Record, course: Record, last: bool, may_start: bool, x0: float, y0: float) -> None:
    """Move the phase on, for a tool that has gone from (x0, y0) to where the sample says."""
    sample = state.sample
    at_start = within(course.start, course.start_radius_m, sample.slave_x_m, sample.slave_y_m)
    if not at_start:
        state.away_us = sample.t_us
    if sample.state != Phase.running.value or not within(state.rest, STILL_M, sample.slave_x_m, sample.slave_y_m):
        state.rest.x_m, state.rest.y_m, state.rest_us = sample.slave_x_m, sample.slave_y_m, sample.t_us
    if sample.state == Phase.running.value:
        follow_attempt(state, course, last, x0, y0)
    elif sample.state == Phase.ready.value:
        if not at_start:
            enter(state, Phase.running)
    elif at_start and may_start and not sample.outcome and (sample.t_us - state.away_us) * 1e-6 >= course.dwell_s:
        enter(state, Phase.ready)


@compiled
def interrupt(state: Record) -> None:
    if state.sample.state == Phase.running.value:
        end(state, Outcome.interrupted, Phase.returning)
    elif state.sample.state == Phase.ready.value:
        enter(state, Phase.returning)


@compiled
def cue_force(state: Record, course: Record, cues: Record) -> tuple[float, float]:
    """The heartbeat at the start, or the buzz outside the walls. Both are whole sine waves, so they push nowhere."""
    sample = state.sample
    t_s = (sample.t_us - state.entered_us) * 1e-6
    if not in_corridor(state, course, float(sample.slave_x_m), float(sample.slave_y_m)):
        return 0.0, cues.buzz_n * math.sin(math.tau * cues.buzz_hz * t_s)
    if sample.state == Phase.ready.value:
        waves = t_s % 1.0 * cues.heartbeat_hz
        if waves < 3 or 6 <= waves < 8:  # lub-dub
            return cues.heartbeat_n * math.sin(math.tau * waves), 0.0
    return 0.0, 0.0
