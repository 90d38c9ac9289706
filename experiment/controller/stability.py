"""Whether forces are stable with the hand off the handle. Points are complex, so that a force may turn."""

import math
from functools import lru_cache

import numpy as np

from experiment.controller.plan import Impedance
from protocols.safety import Safety


@lru_cache(1024)
def is_stable(impedance: Impedance, filter_hz: float, safety: Safety, rate_hz: float, delay_s: float) -> bool:
    """By the eigenvalues of one tick of the linear loop. Each variable below is a row of that tick's matrix."""
    from hardware import physics  # it loads Numba, which reading a study does not need

    dt, delay = 1 / rate_hz, 1 + round(delay_s * rate_hz)
    x_master, v_master, x_slave, v_slave, v_filtered, *forces = np.eye(5 + delay)
    pull = physics.COUPLING_N_M * (x_master - x_slave) + physics.COUPLING_NS_M * (v_master - v_slave)
    drag = safety.handle_damping_ns_m * v_master + (pull if safety.slave_kg else 0)
    acceleration = (forces[-1] - drag) / safety.handle_kg
    v_measured = v_master + dt * acceleration / 2  # the mean over the tick, as encoders give it
    x_master, v_master = x_master + dt * v_measured, v_master + dt * acceleration
    if safety.slave_kg:
        v_slave = v_slave + dt * (pull - physics.DAMPING_NS_M * v_slave) / safety.slave_kg
        x_slave = x_slave + dt * v_slave
    else:
        x_slave, v_slave = x_master, v_master
    v_filtered = v_filtered - math.expm1(-math.tau * filter_hz * dt) * (v_measured - v_filtered)
    force = -impedance.stiffness_n_m * x_master - impedance.tool_stiffness_n_m * x_slave
    force = force - complex(impedance.damping_ns_m, impedance.curl_ns_m) * v_filtered
    step = np.array([x_master, v_master, x_slave, v_slave, v_filtered, force, *forces[:-1]])
    return bool(np.abs(np.linalg.eigvals(step)).max() <= 1 + 1e-9)
