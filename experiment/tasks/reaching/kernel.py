"""A reach at every tick: the hold, the cursor that is shown for the hand, and the end."""

import math
from enum import IntEnum

from experiment.compiled import compiled
from experiment.plugins import Outcome, Record, kernel, record

STILL_M, STILL_S = 0.001, 0.15  # a hand that stays this near for this long has stopped
NOWHERE = complex(math.nan, math.nan)
EVENTS, HIT = ("hit",), 0


class Stage(IntEnum):
    """The `reach_stage` column."""

    waiting = 0
    moving = 1
    ended = 2
    awaiting_click = 3  # before the attempt runs


COURSE = record(
    "start_radius_m",
    "target_radius_m",
    "return_radius_m",
    "hold_s",
    "jitter_s",
    "feedback_s",
    "onset_m",
    "pull",
    "pull_radius_m",
    start_m="c16",
    target_m="c16",
    turn="c16",  # multiplies the hand's movement: the gain, and the rotation or the clamp's direction
    mirrored="?",
    clamped="?",
    shows_way="?",
    shows_end="?",
    is_ring="?",
    follows_on="?",  # straight after the last reach, it starts wherever that ended
    starts_on_click="?",  # unless it follows on
    ends_on_crossing="?",
    ends_on_stopping="?",
    ends_on_click="?",
)
REACH = record(
    "began_s",
    "rested_s",
    "ended_s",
    "moved_s",  # from the onset to the end; 0 until then
    reach_stage="i8",
    released="?",  # the button, so that one that is still down makes no click
    origin_m="c16",
    rest_m="c16",
    cursor_m="c16",  # also while it is hidden
)


@compiled
def pulled(course: Record, point_m: complex, middle_m: complex) -> complex:
    nearness = max(0.0, 1 - abs(point_m - middle_m) / course.pull_radius_m)
    return point_m + course.pull * nearness * (middle_m - point_m)


@compiled
def cursor_for(course: Record, hand_m: complex) -> complex:
    moved_m = hand_m - course.start_m
    if course.clamped:
        moved_m = complex(abs(moved_m))
    elif course.mirrored:
        moved_m = moved_m.conjugate()
    cursor_m = pulled(course, course.start_m + course.turn * moved_m, course.target_m)
    # On a ring the start was the last target. If it let go at the click, the cursor would jump.
    return pulled(course, cursor_m, course.start_m) if course.is_ring else cursor_m


@compiled
def wait(io: Record, course: Record, reach: Record, clicked: bool) -> None:
    """Off the ring, the way back shows the true hand or nothing, so that it teaches no rotation."""
    reach.cursor_m = cursor_for(course, io.hand_m) if course.is_ring else io.hand_m
    reach.origin_m, away_m = io.hand_m, abs(reach.cursor_m - course.start_m)
    io.cursor_m = reach.cursor_m if away_m <= course.return_radius_m else NOWHERE
    # A procedure may ask for the same reach again, and the last one then ended at this one's target.
    is_at_target = abs(reach.cursor_m - course.target_m) < abs(course.start_m - course.target_m) / 4
    follows_on = course.follows_on and io.follows_on
    io.at_start = away_m <= course.start_radius_m or (follows_on and not is_at_target)
    if course.starts_on_click and not follows_on:  # after a pause, somebody else may have the mouse
        io.go, reach.reach_stage = clicked, Stage.waiting.value if clicked else Stage.awaiting_click.value
    else:
        io.go = io.t_s >= course.hold_s + course.jitter_s * io.random[0]


@compiled
def move(io: Record, course: Record, reach: Record, clicked: bool) -> None:
    reach.cursor_m = cursor_for(course, io.hand_m)
    if reach.reach_stage == Stage.waiting.value and abs(io.hand_m - reach.origin_m) >= course.onset_m:
        reach.reach_stage, reach.began_s = Stage.moving.value, io.t_s
    if abs(io.hand_m - reach.rest_m) > STILL_M:
        reach.rest_m, reach.rested_s = io.hand_m, io.t_s
    from_m = reach.origin_m if course.is_ring else course.start_m
    gone_m, distance_m = abs(reach.cursor_m - from_m), abs(course.target_m - from_m)
    if reach.reach_stage != Stage.moving.value or gone_m < distance_m / 2:
        return  # a double click or a pause at the start ends nothing
    stopped = course.ends_on_stopping and io.t_s - reach.rested_s >= STILL_S
    crossed = course.ends_on_crossing and gone_m >= distance_m
    if crossed:  # a mouse jumps, and would show the end well beyond the target
        reach.cursor_m = from_m + (reach.cursor_m - from_m) * distance_m / gone_m
    if stopped or crossed or (course.ends_on_click and clicked):
        reach.reach_stage, reach.ended_s = Stage.ended.value, io.t_s
        reach.moved_s = (reach.rested_s if stopped else io.t_s) - reach.began_s


@kernel(COURSE, REACH)
def reach_out(io: Record, course: Record, reach: Record) -> None:
    clicked, reach.released = reach.released and io.buttons != 0, io.buttons == 0
    if not io.running:
        wait(io, course, reach, clicked)
        return
    io.target_m = course.target_m
    if reach.reach_stage == Stage.awaiting_click.value:  # a replay starts without one
        reach.reach_stage = Stage.waiting.value
    if reach.reach_stage == Stage.ended.value:
        io.finished, io.missed = True, abs(reach.cursor_m - course.target_m) > course.target_radius_m
        io.events[HIT] = not io.missed
        if io.t_s - reach.ended_s >= course.feedback_s:
            io.outcome = Outcome.completed.value
    else:
        move(io, course, reach, clicked)
    ended = reach.reach_stage == Stage.ended.value
    io.cursor_m = reach.cursor_m if course.shows_way or (ended and course.shows_end) else NOWHERE
