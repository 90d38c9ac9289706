"""Starts, walls and targets, tested along the whole move between two ticks, and the cues that are felt."""

import math

from experiment.compiled import compiled
from experiment.plugins import Outcome, Record, kernel, record
from experiment.plugins.plane import closest_on_segment, within
from protocols.corridor import MAX_PIECES

WALL_STEP_M = 1e-4
MAX_WALL_STEPS = 2000
BACK_AT_START = 0.75  # of the start's radius, so that an encoder step on its edge is no false start


COURSE = record(
    "start_radius_m",
    "target_radius_m",
    "false_start_radius_m",
    start_m="c16",
    target_m="c16",
    cues=record("heartbeat_n", "heartbeat_hz", "buzz_n", "buzz_hz"),
    capsule_count="i8",  # 0: no walls
    capsules=("f8", (MAX_PIECES, 5)),
)
STATE = record(capsule="i8", outside="?")  # the capsule that last held the tool


@compiled
def in_capsule(course: Record, number: int, point_m: complex) -> bool:
    pieces = course.capsules
    from_m, to_m = complex(pieces[number, 0], pieces[number, 1]), complex(pieces[number, 2], pieces[number, 3])
    return within(closest_on_segment(from_m, to_m, point_m), pieces[number, 4], point_m)


@compiled
def in_corridor(course: Record, state: Record, point_m: complex) -> bool:
    if course.capsule_count == 0 or in_capsule(course, state.capsule, point_m):
        return True
    for number in range(course.capsule_count):
        if in_capsule(course, number, point_m):
            state.capsule = number
            return True
    return False


@compiled
def crosses_wall(course: Record, state: Record, from_m: complex, to_m: complex) -> bool:
    move_m = to_m - from_m
    steps = 1 + int(min((abs(move_m.real) + abs(move_m.imag)) / WALL_STEP_M, MAX_WALL_STEPS))
    for step in range(1, steps + 1):  # noqa: SIM110
        if not in_corridor(course, state, from_m + move_m * (step / steps)):
            return True
    return False


@compiled
def follow_attempt(io: Record, course: Record, state: Record) -> None:
    from_m, to_m = io.last_tool_m, io.tool_m
    near_m = closest_on_segment(from_m, to_m, course.target_m)
    if within(course.target_m, course.target_radius_m, near_m) and not crosses_wall(course, state, from_m, near_m):
        io.outcome = Outcome.completed.value
    elif crosses_wall(course, state, from_m, to_m):
        early = within(course.start_m, course.false_start_radius_m, to_m)
        io.outcome, io.failed = Outcome.false_start.value if early else Outcome.collision.value, True
    elif within(
        course.start_m, BACK_AT_START * course.start_radius_m, closest_on_segment(from_m, to_m, course.start_m)
    ):
        io.outcome = Outcome.false_start.value


@compiled
def cue_force(io: Record, cues: Record, outside: bool) -> complex:
    """The heartbeat at the start, or the buzz outside the walls. Both are whole sine waves, so they push nowhere."""
    if outside and not io.outcome:
        return 1j * cues.buzz_n * math.sin(math.tau * cues.buzz_hz * io.t_s)
    waves = io.t_s % 1.0 * cues.heartbeat_hz
    if io.ready and io.at_start and (waves < 3 or 6 <= waves < 8):  # lub-dub
        return cues.heartbeat_n * math.sin(math.tau * waves) + 0j
    return 0j


@kernel(COURSE, STATE)
def detect(io: Record, course: Record, state: Record) -> None:
    io.at_start = within(course.start_m, course.start_radius_m, io.tool_m)
    io.go = not io.at_start
    if io.running:
        follow_attempt(io, course, state)
    outside = not in_corridor(course, state, io.tool_m)
    io.switched, state.outside = outside != state.outside, outside
    io.force_n = cue_force(io, course.cues, outside)
