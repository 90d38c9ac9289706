"""The one way from a wanted force to a command, for every device."""

import math

from experiment.compiled import compiled
from experiment.controller.codes import AttemptState, Fault
from hardware.device import HOLD_DAMPING_S, SPEED_FILTER_HZ, WATCHDOG_US, Record, Status
from hardware.limits import limited

STALE_US = WATCHDOG_US - 5_000  # noticed a little early, so that the force is gone within the watchdog's time
ROUNDING = 1 - 1e-6  # a command at the limit stays under it as float32
MAX_SLAVE_OFFSET_M = 0.5
RELEASE_M_S = 0.05  # a slave that went on its own comes back to the master at this speed

MAX_STEP_N = 0.45  # that a change of state may make at once
FADE_S_N2 = 1 / 30  # a fade lasts this times the square of the rest: 7 ms after a step of 0.9 N, 0.3 s after 3.5 N
MAX_FADE_S = 0.4
MAX_FADE_TICK_S = 0.004  # so that missed ticks make no step either


@compiled
def smoothed(velocity: complex, measured: complex, share: float) -> complex:
    velocity += share * (measured - velocity)
    return velocity if math.isfinite(velocity.real + velocity.imag) else 0j


@compiled
def watch_speed(state: Record, reading: Record, dt_s: float) -> None:
    """Before the reading replaces the last sample."""
    last, share, per_s = state.sample, -math.expm1(-math.tau * SPEED_FILTER_HZ * dt_s), 1 / dt_s
    master_m = complex(reading.master_x_m - last.master_x_m, reading.master_y_m - last.master_y_m)
    slave_m = complex(reading.slave_x_m - last.slave_x_m, reading.slave_y_m - last.slave_y_m)
    state.master_m_s = smoothed(state.master_m_s, master_m * per_s, share)
    state.slave_m_s = smoothed(state.slave_m_s, slave_m * per_s, share)
    state.master_z_m_s = smoothed(state.master_z_m_s, (reading.master_z_m - state.master_z_m) * per_s, share).real


@compiled
def squared(vector: complex) -> float:
    return vector.real**2 + vector.imag**2


@compiled
def fault_in(state: Record, limits: Record, order: Record, reading: Record) -> int:
    if reading.age_us >= STALE_US:
        return Fault.stale.value
    master_m = reading.master_x_m + reading.master_y_m + reading.master_z_m
    if not math.isfinite(master_m + reading.slave_x_m + reading.slave_y_m):
        return Fault.not_finite.value
    if reading.status == Status.EMERGENCY.value:
        return Fault.emergency.value
    if reading.status == Status.TRIPPED.value:
        return Fault.watchdog.value
    if reading.status != Status.RUNNING.value:
        return Fault.not_running.value
    if not max(squared(state.master_m_s) + state.master_z_m_s**2, squared(state.slave_m_s)) <= limits.max_speed_m_s**2:
        return Fault.overspeed.value
    if state.kernel_failed:
        return Fault.kernel.value
    if order.engine_silent:
        sample = state.sample
        pushing = sample.command_fx_n or sample.command_fy_n or state.hold.force_n
        if pushing or sample.state in (AttemptState.ready.value, AttemptState.running.value):
            return Fault.engine_silent.value
    return Fault.none.value


@compiled
def is_armed(state: Record) -> bool:
    return state.arming != 0 and not state.sample.fault


@compiled
def supervise(state: Record, limits: Record, order: Record, reading: Record) -> bool:
    """Whether forces may act. A fault latches until the engine arms anew."""
    sample = state.sample
    if order.arming != state.arming:
        state.arming, state.armed_us, sample.fault = order.arming, reading.t_us, Fault.none.value
        state.kernel_failed = False
    if (state.arming or sample.fading) and not sample.fault:
        sample.fault = fault_in(state, limits, order, reading)
    return is_armed(state)


@compiled
def watch_force(state: Record, term: int, force_n: complex) -> None:
    """A force that cannot be rendered is a fault. Without it, the trial would not be the one that was designed."""
    if not math.isfinite(squared(force_n)) and is_armed(state):
        state.sample.fault, state.sample.faulty_term = Fault.force_not_finite.value, term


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
    armed = is_armed(state)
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
    sample.saturated = 0 < limits.max_force_n**2 < squared(wanted_n)


@compiled
def clamped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@compiled
def hold_in_plane(state: Record, plan: Record, order: Record, dt_s: float, command: Record) -> None:
    """After `issue`, for a third axis. The task's force is the stimulus, so this gets what the limit leaves."""
    sample, hold, limit_n = state.sample, state.hold, plan.hold.max_force_n * ROUNDING
    armed, change = is_armed(state), min(max(dt_s, 0.0), MAX_FADE_TICK_S) / MAX_FADE_S
    if sample.fault or not (armed or order.gently):
        hold.level = 0.0
    else:
        hold.level = max(ramp(state, plan.limits) if armed else 0.0, hold.level - change)
    spare_n = math.sqrt(max(0.0, limit_n**2 - squared(complex(float(command.fx_n), float(command.fy_n)))))
    hold.room_n = min(spare_n if armed else spare_n * hold.level, hold.room_n + change * limit_n)
    # The damper does not wait for the spring's ramp, or a handle that is let go far from the plane would fly.
    spring_n = clamped(-plan.hold.stiffness_n_m * state.master_z_m, spare_n) * hold.level
    damper_n = -plan.hold.stiffness_n_m * HOLD_DAMPING_S * state.master_z_m_s
    hold.force_n = clamped(spring_n + damper_n, hold.room_n) if hold.room_n else 0.0
    command.fz_n, command.level = hold.force_n, hold.level
    if hold.level and not armed:
        sample.fading = command.armed = True
