"""Three ways to move a model of the handle under a plan's kernels: along a path, to where it would rest, and freely.

The kernels get their readings from the tick's own functions. The attempt stays in one state, whatever its task says.
"""

import math
from enum import IntEnum

from experiment.compiled import compiled
from experiment.controller.codes import AttemptState, Carry, Outcome
from experiment.controller.kernel import Kernel, record
from experiment.controller.lag import lagged
from experiment.controller.records import MAX_TERMS, ORDER, PLAN, STATE
from experiment.controller.safety import squared
from experiment.controller.tick import prepare, run_term, take_reading
from hardware.device import READING, Record
from hardware.limits import limited
from hardware.physics import COUPLING_N_M, COUPLING_NS_M, DAMPING_NS_M

MAX_TICKS = 2**16  # of one movement
ON_THE_EDGE_M, FAR_AWAY_M = 0.01, 0.2  # beyond the task's area
FELT_N = 0.05
FIRST_SETTLING_M_S, LAST_SETTLING_M_S = 0.4, 0.005
LONGEST_LAG_S = 0.15  # that settling waits for a force


class Ending(IntEnum):
    """Why a movement stopped."""

    in_time = 0
    far_away = 1
    not_finite = 2
    raised = 3


BENCH = record(
    "dt_s",
    "handle_kg",
    "handle_damping_ns_m",
    "slave_kg",
    "limit_n",
    "lasts_s",  # the longest that an attempt runs. The kernels' clock stops there.
    delay_ticks="i8",
    area_middle_m="c16",
    area_half_m="c16",
    order=ORDER,
    reading=READING,
    # Now
    hand_m="c16",
    nudge_m_s="c16",
    press_n="c16",  # steady, from outside
    downhill="c16",  # the way that the force pushed when settling last felt it
    creeps="?",  # so slowly that kernels see no velocity
    lags="?",  # forces come as late as they are set to. Where the handle is only led somewhere, they do not
    carry="i8",  # the furthest that a kernel has got with carrying the hand, as a `Carry`
    is_timed="?",  # the handle rests at the start, so an attempt that ends does so by the clock
    began="?",
    has_ended="?",  # the task has ended the attempt at least once
    term="i8",  # whose kernel was called last
    calls="i8",  # it stands still while a kernel does not return
    # One movement
    ticks="i8",  # wanted, and afterwards done
    ending="i8",
    path_m=("c16", MAX_TICKS),
    forces_n=("c16", (MAX_TICKS, MAX_TERMS)),
    held_n=("c16", MAX_TICKS),  # the force on a handle that is held still instead
    commands_n=("c16", MAX_TICKS),
    energy_j=("f8", MAX_TICKS),
)


@compiled
def is_outside(bench: Record, margin_m: float) -> bool:
    away_m, half_m = bench.hand_m - bench.area_middle_m, bench.area_half_m
    return not (abs(away_m.real) <= half_m.real + margin_m and abs(away_m.imag) <= half_m.imag + margin_m)


@compiled
def is_excused(bench: Record, io: Record) -> bool:
    """Whether the kernel that has just failed was called where or when no session would call it."""
    has_collided = io.outcome in (Outcome.collision.value, Outcome.false_start.value)
    is_over = has_collided or io.t_s > bench.lasts_s or (bench.term == 0 and bench.has_ended)
    return (io.running and is_over) or is_outside(bench, ON_THE_EDGE_M)


@compiled
def time_attempt(bench: Record, io: Record) -> None:
    if io.running and io.outcome in (Outcome.completed.value, Outcome.timeout.value):
        bench.lasts_s = min(bench.lasts_s, io.t_s - bench.dt_s / 2)


@compiled
def acts(plan: Record, term: int, attempt_state: int) -> bool:
    if term == 0:
        return True
    if plan.terms[term].between_attempts:
        return attempt_state == AttemptState.returning.value
    return attempt_state == AttemptState.running.value


@compiled
def feel(bench: Record, state: Record, plan: Record, tool_m: complex, filter_hz: float, tick: int) -> complex:
    """One tick with the handle where it is. Returns the sum of the forces, before any limit."""
    reading, sample, io = bench.reading, state.sample, state.io
    reading.t_us = sample.t_us + round(bench.dt_s * 1e6)
    reading.master_x_m, reading.master_y_m = bench.hand_m.real, bench.hand_m.imag
    reading.slave_x_m, reading.slave_y_m = tool_m.real, tool_m.imag
    io.last_tool_m = complex(sample.slave_x_m, sample.slave_y_m)
    take_reading(sample, reading, bench.dt_s, filter_hz)
    prepare(io, sample, bench.order, reading, bench.dt_s)
    if (
        sample.state == AttemptState.running.value
        and (sample.t_us - state.entered_us) * 1e-6 > bench.lasts_s + bench.dt_s
    ):
        state.entered_us += round(bench.dt_s * 1e6)
    bench.path_m[tick] = bench.hand_m
    total_n = 0j
    for term in range(plan.term_count):
        bench.forces_n[tick, term] = 0j
        if not acts(plan, term, sample.state):
            continue
        if plan.terms[term].between_attempts:
            io.hand_m = bench.hand_m
        bench.term, bench.calls = term, bench.calls + 1
        io.began = term > 0 and not bench.began
        force_n = run_term(state, plan, term)
        if bench.is_timed and term == 0:
            time_attempt(bench, io)
        if state.kernel_failed or not math.isfinite(force_n.real + force_n.imag):
            if not is_excused(bench, io):
                bench.ending = Ending.raised.value if state.kernel_failed else Ending.not_finite.value
                return 0j
            force_n, state.kernel_failed = 0j, False
        if bench.lags:
            force_n = lagged(state.histories[term], sample.t_us, force_n, plan.terms[term].lag_s, tick == 0, io)
        bench.forces_n[tick, term] = force_n
        total_n += force_n
    bench.began, bench.carry = True, max(bench.carry, io.carry)
    bench.has_ended |= io.running and io.outcome != 0
    return total_n


def _follow(bench: Record, state: Record, plan: Record) -> None:
    """Along `path_m`, as if held by a hand that no force can move."""
    filter_hz = 0.0 if bench.creeps else plan.velocity_filter_hz
    for tick in range(bench.ticks):
        bench.hand_m = bench.path_m[tick]
        feel(bench, state, plan, bench.hand_m + state.io.slave_offset_m, filter_hz, tick)
        if bench.ending:
            return


def _settle(bench: Record, state: Record, plan: Record) -> None:
    """Give way to the force until it ends or turns, as at a wall's surface or a spring's anchor.

    The speed halves at every turn, so a late or unstable force is no hindrance. Kernels see no velocity.
    """
    state.sample.master_vx_m_s = state.sample.master_vy_m_s = 0
    speed_m_s, heading, bench.downhill = FIRST_SETTLING_M_S, 0j, 0j
    for tick in range(bench.ticks):
        force_n = feel(bench, state, plan, bench.hand_m + state.io.slave_offset_m, 0.0, tick)
        is_felt = squared(force_n) > FELT_N**2
        if is_felt:
            bench.downhill = force_n / abs(force_n)
        before, heading = heading, bench.downhill if is_felt else -bench.downhill
        if (heading * before.conjugate()).real < 0:
            speed_m_s /= 2
        is_free = heading == 0 and tick * bench.dt_s > LONGEST_LAG_S
        if bench.ending or is_free or speed_m_s < LAST_SETTLING_M_S or is_outside(bench, ON_THE_EDGE_M):
            return
        bench.hand_m += heading * speed_m_s * bench.dt_s


def _coast(bench: Record, state: Record, plan: Record) -> None:
    """Let go at the speed of the nudge. `held_n` is taken off the force, so only the answer to the movement acts."""
    dt_s, hand_m_s, tool_m_s = bench.dt_s, bench.nudge_m_s, bench.nudge_m_s
    tool_m = bench.hand_m + state.io.slave_offset_m
    for tick in range(bench.ticks):
        force_n = feel(bench, state, plan, tool_m, plan.velocity_filter_hz, tick) - bench.held_n[tick]
        if bench.ending:
            return
        x_n, y_n = limited(force_n.real, force_n.imag, bench.limit_n)
        bench.commands_n[tick] = complex(x_n, y_n)
        push_n = bench.commands_n[tick - bench.delay_ticks] if tick >= bench.delay_ticks else 0j
        push_n += bench.press_n - bench.handle_damping_ns_m * hand_m_s
        stretch_m = bench.hand_m + state.io.slave_offset_m - tool_m
        pull_n = COUPLING_N_M * stretch_m + COUPLING_NS_M * (hand_m_s - tool_m_s) if bench.slave_kg else 0j
        gained_m_s = dt_s / bench.handle_kg * (push_n - pull_n)
        bench.hand_m += dt_s * (hand_m_s + 0.5 * gained_m_s)
        hand_m_s += gained_m_s
        bench.energy_j[tick] = bench.handle_kg * squared(hand_m_s) / 2
        if bench.slave_kg:
            tool_m_s += dt_s / bench.slave_kg * (pull_n - DAMPING_NS_M * tool_m_s)
            tool_m += dt_s * tool_m_s
            bench.energy_j[tick] += (bench.slave_kg * squared(tool_m_s) + COUPLING_N_M * squared(stretch_m)) / 2
        else:
            tool_m = bench.hand_m + state.io.slave_offset_m
        if is_outside(bench, FAR_AWAY_M) and state.io.carry != Carry.carrying.value:
            bench.ending, bench.ticks = Ending.far_away.value, tick + 1
            return


# As C functions they run without Python's lock, so another thread can notice a kernel that never returns.
follow, settle, coast = (Kernel(function, BENCH, STATE, PLAN) for function in (_follow, _settle, _coast))
