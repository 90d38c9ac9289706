"""The one way from a wanted force to a command, for every device."""

import math

from experiment.compiled import compiled
from experiment.controller.codes import Fault, Phase
from hardware.device import WATCHDOG_US, Record, Status
from hardware.limits import limited

STALE_US = WATCHDOG_US - 5_000  # noticed a little early, so that the force is gone within the watchdog's time
ROUNDING = 1 - 1e-6  # a command at the limit stays under it as float32
SPEED_FILTER_HZ = 50.0  # of the overspeed check. No protocol can slow it.
MAX_SLAVE_OFFSET_M = 0.5
RELEASE_M_S = 0.05  # a slave that went on its own comes back to the master at this speed

MAX_STEP_N = 0.45  # that a change of state may make at once
FADE_S_N2 = 1 / 30  # a fade lasts this times the square of the rest: 7 ms after a step of 0.9 N, 0.3 s after 3.5 N
MAX_FADE_S = 0.4
MAX_FADE_TICK_S = 0.004  # so that missed ticks make no step either


@compiled
def smoothed(velocity: complex, moved_m: complex, dt_s: float) -> complex:
    velocity -= math.expm1(-math.tau * SPEED_FILTER_HZ * dt_s) * (moved_m / dt_s - velocity)
    return velocity if math.isfinite(velocity.real + velocity.imag) else 0j


@compiled
def watch_speed(state: Record, reading: Record, dt_s: float) -> None:
    """Before the reading replaces the last sample."""
    last = state.sample
    master_m = complex(reading.master_x_m - last.master_x_m, reading.master_y_m - last.master_y_m)
    slave_m = complex(reading.slave_x_m - last.slave_x_m, reading.slave_y_m - last.slave_y_m)
    state.master_m_s = smoothed(state.master_m_s, master_m, dt_s)
    state.slave_m_s = smoothed(state.slave_m_s, slave_m, dt_s)


@compiled
def fault_in(state: Record, limits: Record, order: Record, reading: Record) -> int:
    if reading.age_us >= STALE_US:
        return Fault.stale.value
    if not math.isfinite(reading.master_x_m + reading.master_y_m + reading.slave_x_m + reading.slave_y_m):
        return Fault.not_finite.value
    if reading.status == Status.EMERGENCY.value:
        return Fault.emergency.value
    if reading.status == Status.TRIPPED.value:
        return Fault.watchdog.value
    if reading.status != Status.RUNNING.value:
        return Fault.not_running.value
    for velocity in (state.master_m_s, state.slave_m_s):
        if not velocity.real**2 + velocity.imag**2 <= limits.max_speed_m_s**2:
            return Fault.overspeed.value
    if state.kernel_failed:
        return Fault.kernel.value
    sample = state.sample
    at_stake = sample.state in (Phase.ready.value, Phase.running.value) or sample.command_fx_n or sample.command_fy_n
    return Fault.engine_silent.value if order.engine_silent and at_stake else Fault.none.value


@compiled
def supervise(state: Record, limits: Record, order: Record, reading: Record) -> bool:
    """Whether forces may act. A fault latches until the engine arms anew."""
    sample = state.sample
    if order.arming != state.arming:
        state.arming, state.armed_us, sample.fault = order.arming, reading.t_us, Fault.none.value
        state.kernel_failed = False
    if (state.arming or sample.fading) and not sample.fault:
        sample.fault = fault_in(state, limits, order, reading)
    return state.arming != 0 and not sample.fault


@compiled
def ramp(state: Record, limits: Record) -> float:
    """From 0 on arming to 1."""
    return min(1.0, max(0.0, (state.sample.t_us - state.armed_us) * 1e-6 / limits.ramp_s))


@compiled
def released(offset_m: complex, dt_s: float) -> complex:
    if not offset_m:
        return 0j
    x_m, y_m = limited(offset_m.real, offset_m.imag, abs(offset_m) - RELEASE_M_S * max(dt_s, 0.0))
    return complex(x_m, y_m)


@compiled
def begin_fade(fade: Record, sample: Record, fx_n: float, fy_n: float) -> None:
    fade.fx_n, fade.fy_n = sample.command_fx_n, sample.command_fy_n
    rest_n = math.hypot(fx_n - fade.fx_n, fy_n - fade.fy_n) - MAX_STEP_N
    fade.share = rest_n / (rest_n + MAX_STEP_N) if rest_n > 0 else 0.0
    fade.per_s = fade.share / min(MAX_FADE_S, FADE_S_N2 * rest_n**2) if rest_n > 0 else 0.0


@compiled
def issue(
    state: Record, limits: Record, order: Record, wanted_n: complex, changed: bool, dt_s: float, command: Record
) -> None:
    """Limit the force, ramp it after arming, and fade it over where the state has `changed`."""
    sample, fade = state.sample, state.fade
    armed = state.arming != 0 and not sample.fault
    level = ramp(state, limits) if armed else 0.0
    x_n, y_n = limited(wanted_n.real, wanted_n.imag, limits.max_force_n * ROUNDING)
    x_n, y_n = level * x_n, level * y_n
    if sample.fault or not (armed or order.gently):
        fade.share = 0.0
    elif changed:
        begin_fade(fade, sample, x_n, y_n)
    else:
        fade.share = max(0.0, fade.share - fade.per_s * min(max(dt_s, 0.0), MAX_FADE_TICK_S))
    sample.fading = fade.share > 0
    if sample.fading:
        x_n, y_n = x_n + fade.share * (fade.fx_n - x_n), y_n + fade.share * (fade.fy_n - y_n)
        x_n, y_n = limited(x_n, y_n, limits.max_force_n * ROUNDING)
    command.fx_n, command.fy_n = limited(x_n, y_n, limits.max_force_n)
    command.armed = armed or sample.fading
    offset_m = state.io.slave_offset_m
    command.slave_offset_x_m, command.slave_offset_y_m = limited(offset_m.real, offset_m.imag, MAX_SLAVE_OFFSET_M)
    sample.command_fx_n, sample.command_fy_n = command.fx_n, command.fy_n
    sample.wanted_n = wanted_n
    sample.saturated = 0 < limits.max_force_n**2 < wanted_n.real**2 + wanted_n.imag**2
