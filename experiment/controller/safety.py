"""The one way from a wanted force to a command, for every device."""

import math

from experiment.compiled import compiled
from experiment.controller.codes import Fault
from hardware.device import WATCHDOG_US, Record, Status
from hardware.limits import limited

STALE_US = WATCHDOG_US - 5_000  # noticed a little early, so that the force is gone within the watchdog's time
ROUNDING = 1 - 1e-6  # a command at the limit stays under it as float32


@compiled
def fault_in(reading: Record, order: Record, speed_m_s: float, max_speed_m_s: float) -> int:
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
    if not speed_m_s <= max_speed_m_s:
        return Fault.overspeed.value
    return Fault.engine_silent.value if order.engine_silent else Fault.none.value


@compiled
def supervise(state: Record, limits: Record, order: Record, reading: Record) -> bool:
    """Whether forces may act. A fault latches until the engine arms anew."""
    sample = state.sample
    if order.arming != state.arming:
        state.arming, state.armed_us, sample.fault = order.arming, reading.t_us, Fault.none.value
    if state.arming and not sample.fault:
        speed_m_s = math.sqrt(sample.master_vx_m_s**2 + sample.master_vy_m_s**2)
        sample.fault = fault_in(reading, order, speed_m_s, limits.max_speed_m_s)
    return state.arming != 0 and not sample.fault


@compiled
def ramp(state: Record, limits: Record) -> float:
    """From 0 on arming to 1."""
    return min(1.0, max(0.0, (state.sample.t_us - state.armed_us) * 1e-6 / limits.ramp_s))


@compiled
def issue(state: Record, limits: Record, fx_n: float, fy_n: float, armed: bool, command: Record) -> None:
    sample = state.sample
    level = ramp(state, limits) if armed else 0.0
    x_n, y_n = limited(fx_n, fy_n, limits.max_force_n * ROUNDING)
    command.fx_n, command.fy_n = limited(level * x_n, level * y_n, limits.max_force_n)
    command.armed = armed
    sample.command_fx_n, sample.command_fy_n = command.fx_n, command.fy_n
    sample.saturated = fx_n**2 + fy_n**2 > limits.max_force_n**2
