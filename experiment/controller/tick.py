"""The controller's one step: estimate, supervise, the task's kernel, the sum of the forces, limit.

A live session, a simulation and a replay all call it.
"""

import math
import sys
from functools import partial
from typing import Any

import numpy as np
from numba import carray

from experiment.compiled import compiled
from experiment.controller.codes import AttemptState, Carry, MovementEnd, Outcome
from experiment.controller.glide import glide, restart_glide
from experiment.controller.kernel import bytes_of
from experiment.controller.lag import lagged
from experiment.controller.pointers import call, pointer
from experiment.controller.records import ORDER, PLAN, STATE
from experiment.controller.safety import (
    hold_in_plane,
    is_armed,
    issue,
    ramp,
    released,
    supervise,
    watch_force,
    watch_speed,
)
from experiment.controller.states import advance, enter, interrupt
from hardware.device import COMMAND, HOLD_CHANNEL, READING, Record, blank

COLUMNS_AT = STATE.fields["columns"][1]  # type: ignore[index]


@compiled
def take_reading(sample: Record, reading: Record, dt_s: float, filter_hz: float) -> None:
    if dt_s > 0:
        share = -math.expm1(-math.tau * filter_hz * dt_s)
        vx = sample.master_vx_m_s + share * ((reading.master_x_m - sample.master_x_m) / dt_s - sample.master_vx_m_s)
        vy = sample.master_vy_m_s + share * ((reading.master_y_m - sample.master_y_m) / dt_s - sample.master_vy_m_s)
        sample.master_vx_m_s, sample.master_vy_m_s = vx, vy
        if not math.isfinite(sample.master_vx_m_s + sample.master_vy_m_s):
            sample.master_vx_m_s = sample.master_vy_m_s = 0
    sample.t_us = reading.t_us
    sample.master_x_m, sample.master_y_m = reading.master_x_m, reading.master_y_m
    sample.slave_x_m, sample.slave_y_m = reading.slave_x_m, reading.slave_y_m
    sample.late_us, sample.round_trip_us = reading.late_us, reading.round_trip_us
    sample.lost_frames = reading.lost_frames


@compiled
def restart_kernels(state: Record, plan: Record, from_word: int) -> None:
    for word in range(from_word, plan.state_words):
        state.memory[word] = plan.memory[word]
    for term in range(plan.term_count):
        state.forces_n[term, 0] = state.forces_n[term, 1] = 0


@compiled
def take_order(state: Record, plan: Record, order: Record) -> None:
    state.serial, state.away_us = order.serial, state.sample.t_us
    state.io.follows_on = state.sample.outcome == Outcome.completed.value and state.arming != 0
    state.sample.attempt, state.sample.outcome = order.attempt, Outcome.pending.value
    state.sample.movement_end = MovementEnd.pending.value
    if state.sample.state != AttemptState.collided.value:
        enter(state, AttemptState.returning.value)
    restart_kernels(state, plan, 0)
    restart_glide(state, plan)
    state.is_between = False
    for column in range(plan.column_count):
        state.columns[column] = plan.blank_columns[column]


@compiled
def take_input(state: Record, order: Record, reading: Record, is_new: bool) -> None:
    """What happens only once waits for a new reading, since a sample without one may not be kept."""
    sample = state.sample
    sample.buttons, sample.keys = reading.buttons | order.buttons, order.keys | state.virtual_keys
    state.marked, state.turned = state.marked | order.events, state.turned + order.wheel
    order.events = order.wheel = sample.events = sample.wheel = 0
    if is_new:
        sample.events, sample.wheel = state.marked, state.turned
        state.marked = state.turned = 0


@compiled
def prepare(io: Record, sample: Record, order: Record, reading: Record, dt_s: float) -> None:
    io.dt_s, io.buttons, io.keys, io.wheel = dt_s, sample.buttons, sample.keys, sample.wheel
    io.hand_m = complex(sample.master_x_m, sample.master_y_m)
    io.hand_m_s = complex(sample.master_vx_m_s, sample.master_vy_m_s)
    io.tool_m = io.cursor_m = complex(sample.slave_x_m, sample.slave_y_m)
    io.target_m = complex(math.nan, math.nan)
    io.switched = io.at_start = io.go = io.finished = io.missed = io.failed = io.began = False
    io.outcome, io.carry = Outcome.pending.value, Carry.none.value
    for i in range(len(io.random)):
        io.random[i] = order.random[i]
    for i in range(len(io.message)):
        io.message[i] = order.message[i]
    for i in range(len(io.sensors)):
        io.sensors[i] = reading.channels[i]


@compiled
def run_term(state: Record, plan: Record, number: int) -> complex:
    io, term, now = state.io, plan.terms[number], state.sample.state
    io.t_s, io.force_n = (state.sample.t_us - state.entered_us) * 1e-6, 0j
    io.ready, io.running = now == AttemptState.ready.value, now == AttemptState.running.value
    if number < plan.term_count and term.address and not state.kernel_failed:
        for event in range(term.event_count):
            io.events[event] = False
        call(term.address, io, pointer(plan, term.parameters), pointer(state, term.state))
        for event in range(term.event_count):
            if io.events[event]:
                state.raised |= term.event_bits[event]
    return io.force_n


@compiled
def run_task(state: Record, plan: Record) -> complex:
    sample, io = state.sample, state.io
    io.gain_from_m = plan.start_m
    force_n = run_term(state, plan, 0)
    watch_force(state, 0, force_n)
    sample.cursor_m, sample.target_m = io.cursor_m, io.target_m
    if plan.visual_gain != 1:
        sample.cursor_m = io.gain_from_m + plan.visual_gain * (io.cursor_m - io.gain_from_m)
    return force_n


@compiled
def run_forces(state: Record, plan: Record, is_running: bool, is_between: bool) -> complex:
    """Each acts either while an attempt runs, or between two."""
    io, total_n = state.io, 0j
    for number in range(1, plan.term_count):
        term, force_n = plan.terms[number], 0j
        if is_between if term.between_attempts else is_running:
            switched, io.switched = io.switched, False
            force_n = run_term(state, plan, number)
            if term.lag_s or plan.live.parameter_count:  # a live setting may yet give it a lag
                force_n = lagged(state.histories[number], state.sample.t_us, force_n, term.lag_s, io.began, io)
            io.switched |= switched
        state.forces_n[number, 0], state.forces_n[number, 1] = force_n.real, force_n.imag
        recorded_n = complex(state.forces_n[number, 0], state.forces_n[number, 1])
        watch_force(state, number, recorded_n)
        total_n += recorded_n
    return total_n


@compiled
def run_kernels(state: Record, plan: Record, order: Record, was_running: bool) -> None:
    """The task, the state that follows from what it says, and the forces."""
    sample, io = state.sample, state.io
    state.raised_before, state.raised = state.raised, 0
    state.wanted_n = run_task(state, plan)
    is_at_full_force = is_armed(state) and ramp(state, plan.limits) >= 1
    if is_armed(state):
        advance(state, plan, order, is_at_full_force and not sample.fading)

    is_running = sample.state == AttemptState.running.value
    is_between = is_at_full_force and not (is_running or sample.state == AttemptState.ready.value or sample.outcome)
    io.began = (is_running and not was_running) or (is_between and not state.is_between)
    state.is_between = is_between
    if is_between:  # a task may have shifted the hand for its force laws
        io.hand_m = complex(sample.master_x_m, sample.master_y_m)
    state.wanted_n += run_forces(state, plan, is_running, is_between)

    sample.events |= state.raised & ~state.raised_before
    if io.carry != sample.carry:
        sample.carry = io.carry
        sample.events |= plan.carry_event_bits[io.carry]
        io.switched |= io.carry in (Carry.none.value, Carry.resisted.value)


@compiled
def gather(state: Record, plan: Record) -> None:
    """Copy the channels into the sample's columns."""
    floats = carray(pointer(state, COLUMNS_AT), len(state.columns), np.float32)
    for number in range(plan.source_count):
        source = plan.sources[number]
        if source.kind == 0:
            floats[source.column] = carray(pointer(state, source.offset), 1, np.float32)[0]
        elif source.kind == 1:
            floats[source.column] = carray(pointer(state, source.offset), 1, np.float64)[0]
        else:
            state.columns[source.column] = carray(pointer(state, source.offset), 1, np.int64)[0]


@compiled
def tick(state: Record, plan: Record, order: Record, reading: Record, command: Record) -> bool:
    """Turn a reading into a command and into `state.sample`. Returns whether that sample is news."""
    sample, io = state.sample, state.io
    dt_s = (reading.t_us - sample.t_us) * 1e-6 if state.started else 0.0
    state_before, fault_before, arming_before = sample.state, sample.fault, state.arming
    state.started, io.last_tool_m = True, complex(sample.slave_x_m, sample.slave_y_m)
    if dt_s > 0:
        watch_speed(state, reading, dt_s)
    take_reading(sample, reading, dt_s, plan.velocity_filter_hz)
    state.master_z_m = reading.master_z_m
    take_input(state, order, reading, dt_s > 0)
    if order.serial != state.serial:
        take_order(state, plan, order)
    armed = supervise(state, plan.limits, order, reading)
    if not armed:
        interrupt(state)

    prepare(io, sample, order, reading, dt_s)
    if plan.live.parameter_count:
        glide(state, plan, order, dt_s)
    if dt_s > 0:  # without a new reading, the force stays as it was
        run_kernels(state, plan, order, state_before == AttemptState.running.value)
    if sample.state != AttemptState.running.value:
        io.slave_offset_m = released(io.slave_offset_m, dt_s)
        if state_before == AttemptState.running.value:
            restart_kernels(state, plan, plan.task_words)

    changed = sample.state != state_before or io.switched or state.arming < arming_before
    issue(state, plan.limits, order, state.wanted_n + order.probe_n if armed else 0j, changed, dt_s, command)
    if plan.hold.max_force_n:
        hold_in_plane(state, plan, order, dt_s, command)
        io.sensors[HOLD_CHANNEL] = command.fz_n
    gather(state, plan)
    return dt_s > 0 or sample.state != state_before or sample.fault != fault_before


@compiled
def copy_sample(state: Record, row: np.ndarray) -> None:
    """With its further columns, into a row of 32-bit words."""
    words = carray(pointer(state, 0), len(row), np.int32)
    for word in range(len(row)):
        row[word] = words[word]


@compiled
def _tick_in(state: np.ndarray, plan: np.ndarray, order: np.ndarray, reading: np.ndarray, command: np.ndarray) -> bool:
    return tick(state[0], plan[0], order[0], reading[0], command[0])


def _kernel_raised(state: Record, usual: Any, unraisable: Any) -> None:
    """An error cannot leave a kernel, so Numba hands it to Python's hook for such errors."""
    state["kernel_failed"] |= "numba" in repr(unraisable.object)
    usual(unraisable)


class Controller:
    """The tick and its records, for calling from Python."""

    def __init__(self) -> None:
        records = [blank(dtype) for dtype in (STATE, PLAN, ORDER, READING, COMMAND)]
        self.state, self.plan, self.order, self.reading, self.command = records
        self.order["message"] = self.order["live_value"] = math.nan
        self.plan["visual_gain"] = 1
        # Numba takes in an array thirty times as fast as a bare record.
        self.tick = partial(_tick_in, *(record.base for record in records))
        sys.unraisablehook = partial(_kernel_raised, self.state, sys.__unraisablehook__)

    def latest(self, dtype: np.dtype) -> Record:
        """The latest tick, kept up to date. `dtype` is the plan's."""
        return bytes_of(self.state)[: dtype.itemsize].view(dtype)[0]
