"""One attempt at every tick: the hand is carried to the start, rests there in sight, and goes unseen to its place."""

import cmath
import math
from enum import IntEnum

from experiment.compiled import compiled
from experiment.plugins import Outcome, Record, kernel, record
from experiment.plugins.carry import MOVE, WAY, Carry, carry, start_afresh
from experiment.tasks.localisation import detour

NOWHERE = complex(math.nan, math.nan)
TELLING_S = 3.0  # for which the person reads why the robot let go


class Stage(IntEnum):
    """The `carry_stage` column."""

    returning = 0
    at_start = 1
    setting_out = 2
    arrived = 3
    let_go = 4


JOURNEY = record(
    *("way_m", "jitter_m", "left_m", "start_s", "hold_s"),
    way=WAY,  # to the start
    start_m="c16",
    place_m="c16",
    shows_hand="?",
    shows_mark="?",
)
STATE = record("since_s", carry_stage="i8", mark_m="c16", way=WAY, move=MOVE)


corner = compiled(detour.corner)


@compiled
def enter(io: Record, state: Record, stage: int) -> None:
    state.carry_stage, state.since_s = stage, io.t_s


@compiled
def set_out(io: Record, journey: Record, state: Record) -> None:
    state.mark_m = journey.place_m + cmath.rect(journey.jitter_m * math.sqrt(io.random[0]), math.tau * io.random[1])
    end_m, way, given = state.mark_m - journey.left_m, state.way, journey.way
    way.speed_m_s, way.let_go_n = given.speed_m_s, given.let_go_n
    way.stiffness_n_m, way.damping_ns_m = given.stiffness_n_m, given.damping_ns_m
    way.stops_m[0] = corner(journey.start_m, end_m, journey.way_m, io.random[2])
    way.stops_m[1], way.stop_count = end_m, 2
    start_afresh(state.move)
    io.switched = True
    enter(io, state, Stage.setting_out.value)


@compiled
def lead(io: Record, journey: Record, state: Record) -> None:
    stage, waited_s = state.carry_stage, io.t_s - state.since_s
    if stage == Stage.at_start.value and waited_s >= journey.start_s:
        set_out(io, journey, state)
    if state.carry_stage <= Stage.at_start.value:
        has_arrived = carry(io, journey.way, state.move)
    else:
        has_arrived = carry(io, state.way, state.move)
    if io.carry == Carry.resisted.value:
        io.carry = Carry.none.value  # which would end the attempt before the person is told
        enter(io, state, Stage.let_go.value)
    elif has_arrived and stage in (Stage.returning.value, Stage.setting_out.value):
        enter(io, state, stage + 1)
    elif stage == Stage.arrived.value and waited_s >= journey.hold_s:
        io.outcome = Outcome.completed.value


@kernel(JOURNEY, STATE)
def carry_unseen(io: Record, journey: Record, state: Record) -> None:
    io.at_start = io.go = True
    io.cursor_m = NOWHERE
    if not io.running:
        return
    if state.carry_stage != Stage.let_go.value:
        lead(io, journey, state)
    elif io.t_s - state.since_s >= TELLING_S:
        io.carry = Carry.resisted.value
    if journey.shows_hand or state.carry_stage == Stage.at_start.value:
        io.cursor_m = io.hand_m
    if journey.shows_mark and state.carry_stage == Stage.arrived.value:
        io.target_m = state.mark_m
