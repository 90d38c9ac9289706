"""The controller's one step. A live session, a simulation and a replay all call it."""

import math
from functools import partial

import numpy as np

from experiment.compiled import compiled
from experiment.controller.codes import Outcome, Phase
from experiment.controller.detection import cue_force, detect, enter, interrupt
from experiment.controller.guidance import adapt, begin_guidance, clear_guidance, pull
from experiment.controller.intent import complete, recognise, release_slave
from experiment.controller.records import ORDER, PLAN, STATE
from experiment.controller.safety import issue, ramp, supervise, watch_speed
from hardware.device import COMMAND, READING, Record, blank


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
    sample.late_us, sample.round_trip_us, sample.lost_frames = (
        reading.late_us,
        reading.round_trip_us,
        reading.lost_frames,
    )


@compiled
def take_order(state: Record, order: Record) -> None:
    state.serial, state.away_us = order.serial, state.sample.t_us
    state.sample.attempt, state.sample.outcome = order.attempt, Outcome.pending.value
    if state.sample.state != Phase.collided.value:
        enter(state, Phase.returning)


@compiled
def tick(state: Record, plan: Record, order: Record, reading: Record, command: Record) -> bool:
    """Turn a reading into a command and into `state.sample`. Returns whether that sample is news."""
    sample = state.sample
    dt_s = (reading.t_us - sample.t_us) * 1e-6 if state.started else 0.0
    x0, y0, phase_before, fault_before = (
        float(sample.slave_x_m),
        float(sample.slave_y_m),
        sample.state,
        sample.fault,
    )
    state.started, arming_before, recognised_before = True, state.arming, sample.recognised_path
    if dt_s > 0:
        watch_speed(state, reading, dt_s)

    take_reading(sample, reading, dt_s, plan.guide.velocity_filter_hz)
    if order.serial != state.serial:
        take_order(state, order)
    armed = supervise(state, plan.limits, order, reading)
    if not armed:
        interrupt(state)
    elif dt_s > 0:
        detect(state, plan.course, order.last != 0, ramp(state, plan.limits) >= 1 and not sample.fading, x0, y0)

    if sample.state != Phase.running.value or not plan.guide.curve_count:
        clear_guidance(state)
        release_slave(command, dt_s)
    elif dt_s > 0:
        if phase_before != Phase.running.value:
            begin_guidance(state, plan)
        moved_m = math.sqrt((sample.slave_x_m - x0) ** 2 + (sample.slave_y_m - y0) ** 2)
        adapt(state, plan, order, moved_m, dt_s)
        pull(state, plan.guide)
        if plan.recogniser.completion:
            recognise(state, plan)
            complete(state, plan, dt_s, command)

    cue_x, cue_y = cue_force(state, plan.course, plan.cues) if armed else (0.0, 0.0)
    fx_n, fy_n = (
        sample.guidance_fx_n + cue_x + order.probe_fx_n,
        sample.guidance_fy_n + cue_y + order.probe_fy_n,
    )
    changed = sample.state != phase_before or sample.recognised_path != recognised_before
    issue(state, plan.limits, order, complex(fx_n, fy_n), changed or arming_before > state.arming, dt_s, command)
    return dt_s > 0 or sample.state != phase_before or sample.fault != fault_before


@compiled
def _tick_in(state: np.ndarray, plan: np.ndarray, order: np.ndarray, reading: np.ndarray, command: np.ndarray) -> bool:
    return tick(state[0], plan[0], order[0], reading[0], command[0])


class Controller:
    """The tick and its records, for calling from Python."""

    def __init__(self) -> None:
        records = [blank(dtype) for dtype in (STATE, PLAN, ORDER, READING, COMMAND)]
        self.state, self.plan, self.order, self.reading, self.command = records
        self.sample = self.state["sample"]
        # Numba takes in an array thirty times as fast as a bare record.
        self.tick = partial(_tick_in, *(record.base for record in records))
