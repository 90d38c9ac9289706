"""A simulated Munin: two masses, the position-error coupling, encoders, start-up and the watchdog.

The mock device, the emulator and fast simulation all run these functions.
"""

import numpy as np
from numba import njit

from hardware.device import COMMAND, WATCHDOG_US, Record, Status, blank
from hardware.limits import limited

# Published (Seuren 2018, section 3.1)
MAX_FORCE_N = 5.0
SLAVE_KG = 0.26
COUPLING_N_M = 400.0
COUPLING_NS_M = 0.02
# Assumed. The published coupling is unstable without physical damping.
MASTER_KG = 0.25
DAMPING_NS_M = 5.0
ENCODER_STEP_M = 3e-5
MAX_HAND_FORCE_N = 20.0
LEVELING_FROM_US = 100_000
RUNNING_FROM_US = 200_000

BODY = np.dtype([("x_m", "f8"), ("y_m", "f8"), ("vx_m_s", "f8"), ("vy_m_s", "f8")], align=True)

MACHINE = np.dtype(
    [
        ("t_us", "i8"),
        ("step_us", "i8"),
        ("commanded_us", "i8"),
        ("master", BODY),
        ("slave", BODY),
        ("applied_fx_n", "f8"),  # the host's force that is acting now
        ("applied_fy_n", "f8"),
        ("tripped", "i4"),
        ("command", COMMAND),
    ],
    align=True,
)


def new_machine(rate_hz: float) -> Record:
    machine = blank(MACHINE)
    machine["step_us"] = round(1e6 / rate_hz)
    return machine


@njit(cache=True)
def status(machine: Record) -> int:
    if machine.t_us < LEVELING_FROM_US:
        return Status.INITIALIZING.value
    if machine.t_us < RUNNING_FROM_US:
        return Status.LEVELING.value
    return Status.TRIPPED.value if machine.tripped else Status.RUNNING.value


@njit(cache=True)
def accept(machine: Record, command: Record) -> None:
    held = machine.command
    held.fx_n, held.fy_n, held.armed = command.fx_n, command.fy_n, command.armed
    held.slave_offset_x_m, held.slave_offset_y_m = command.slave_offset_x_m, command.slave_offset_y_m
    held.grip.x_m, held.grip.y_m = command.grip.x_m, command.grip.y_m
    held.grip.stiffness_n_m, held.grip.damping_ns_m = command.grip.stiffness_n_m, command.grip.damping_ns_m
    held.grip.mass_kg = command.grip.mass_kg
    machine.commanded_us = machine.t_us
    if not command.armed:
        machine.tripped = 0


@njit(cache=True)
def push(body: Record, fx_n: float, fy_n: float, mass_kg: float, dt_s: float) -> None:
    body.vx_m_s += dt_s * (fx_n - DAMPING_NS_M * body.vx_m_s) / mass_kg
    body.vy_m_s += dt_s * (fy_n - DAMPING_NS_M * body.vy_m_s) / mass_kg
    body.x_m += dt_s * body.vx_m_s
    body.y_m += dt_s * body.vy_m_s


@njit(cache=True)
def coupling(master: Record, slave: Record, command: Record) -> tuple[float, float]:
    """The force that draws the slave after the master."""
    error_x, error_y = master.x_m - slave.x_m, master.y_m - slave.y_m
    return limited(
        COUPLING_N_M * (error_x + command.slave_offset_x_m) + COUPLING_NS_M * (master.vx_m_s - slave.vx_m_s),
        COUPLING_N_M * (error_y + command.slave_offset_y_m) + COUPLING_NS_M * (master.vy_m_s - slave.vy_m_s),
        MAX_FORCE_N,
    )


@njit(cache=True)
def step(machine: Record) -> None:
    master, command, grip = machine.master, machine.command, machine.command.grip
    machine.t_us += machine.step_us
    if command.armed and machine.t_us - machine.commanded_us >= WATCHDOG_US:
        machine.tripped = 1
    acting = command.armed and status(machine) == Status.RUNNING.value
    machine.applied_fx_n, machine.applied_fy_n = limited(command.fx_n, command.fy_n, MAX_FORCE_N if acting else 0.0)
    pull_x, pull_y = coupling(master, machine.slave, command)
    motor_x, motor_y = limited(machine.applied_fx_n - pull_x, machine.applied_fy_n - pull_y, MAX_FORCE_N)
    hand_x, hand_y = limited(
        grip.stiffness_n_m * (grip.x_m - master.x_m),
        grip.stiffness_n_m * (grip.y_m - master.y_m),
        MAX_HAND_FORCE_N,
    )
    hand_x -= grip.damping_ns_m * master.vx_m_s
    hand_y -= grip.damping_ns_m * master.vy_m_s
    dt_s = machine.step_us * 1e-6
    push(master, motor_x + hand_x, motor_y + hand_y, MASTER_KG + grip.mass_kg, dt_s)
    push(machine.slave, pull_x, pull_y, SLAVE_KG, dt_s)


@njit(cache=True)
def encoded(position_m: float) -> float:
    return np.rint(position_m / ENCODER_STEP_M) * ENCODER_STEP_M


@njit(cache=True)
def sense(machine: Record, reading: Record) -> None:
    reading.t_us = machine.t_us
    reading.master_x_m, reading.master_y_m = encoded(machine.master.x_m), encoded(machine.master.y_m)
    reading.slave_x_m, reading.slave_y_m = encoded(machine.slave.x_m), encoded(machine.slave.y_m)
    reading.status = status(machine)
