"""A three-axis device as a planar one: the task lies in one plane, and a spring holds the handle in it."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from hardware.device import Record, Traits
from hardware.drivers import Ratings
from hardware.drivers.drawn_slave import DrawnSlave
from hardware.options import require

Vector = tuple[float, float, float]

NO_FORCE = (0.0, 0.0, 0.0)
MAX_FORCE_N = 5.0  # no device pushes harder than the Munin, however strong it is
USUAL_HOLD_N_M, MAX_HOLD_N_M = 500.0, 1000.0
HOLD_DAMPING_S = 0.01  # damping per stiffness
HOLD_RAMP_S = 2.0  # the handle may be far from the plane when the forces are armed
VELOCITY_FILTER_HZ = 50.0
CHANNELS = {
    "off_plane_m": ("m", "How far the handle is above a horizontal task plane, or in front of a vertical one"),
    "hold_force_n": ("N", "The force along the same axis that holds the handle in the plane"),
}


class Axes(NamedTuple):
    """The participant's directions, and the middle of the handle's reach, in the device's coordinates."""

    right: Vector
    away: Vector
    up: Vector
    middle_m: Vector = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class PlaneSettings:
    plane: Literal["horizontal", "vertical"] = "horizontal"
    centre_m: Vector = (0.0, 0.0, 0.0)  # right, away and up from the middle of the reach
    hold_n_m: float | None = None
    max_force_n: float = MAX_FORCE_N
    reach_m: float | None = None

    def __post_init__(self) -> None:
        require("centre_m", self.centre_m, math.hypot(*self.centre_m) <= 0.3, "within 0.3 (metres) of the middle")
        require("max_force_n", self.max_force_n, 0 < self.max_force_n <= MAX_FORCE_N, "above 0 and at most 5")
        require("reach_m", self.reach_m, self.reach_m is None or 0 < self.reach_m <= 1, "above 0 and at most 1 (metre)")

    def limit(self, rated: Ratings) -> Ratings:
        """What a device with these ratings offers a task."""
        self.stiffness_n_m(rated)
        limit_n, reach_m = min(rated.max_force_n, self.max_force_n), self.reach_m or rated.reach_m
        return replace(rated, max_force_n=limit_n, reach_m=reach_m, slave_kg=0.0)

    def stiffness_n_m(self, rated: Ratings) -> float:
        most_n_m = min(rated.max_stiffness_n_m / 2, MAX_HOLD_N_M)
        hold_n_m = min(most_n_m, USUAL_HOLD_N_M) if self.hold_n_m is None else self.hold_n_m
        require("hold_n_m", hold_n_m, 0 <= hold_n_m <= most_n_m, f"from 0 to {most_n_m:g} on this device")
        return hold_n_m


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


class Plane:
    def __init__(self, settings: PlaneSettings, axes: Axes, rated: Ratings) -> None:
        self._rated, self._hold_n_m = settings.limit(rated), settings.stiffness_n_m(rated)
        right, away, up, middle_m = axes
        right_m, away_m, up_m = settings.centre_m
        if settings.plane == "horizontal":
            self._directions, shifts_m = (right, away, up), (right_m, away_m, up_m)
        else:
            self._directions, shifts_m = (right, up, (-away[0], -away[1], -away[2])), (right_m, up_m, -away_m)
        self._origin_m = [dot(middle_m, each) + shift for each, shift in zip(self._directions, shifts_m, strict=True)]
        self._slave = DrawnSlave()
        self._t_s = self._off_m = math.nan
        self._off_m_s = self._armed_s = self._hold_n = 0.0

    def traits(self, name: str, watchdog: bool) -> Traits:
        return Traits(
            name,
            self._rated.max_force_n,
            simulated=False,
            simulated_slave=True,
            watchdog=watchdog,
            max_stiffness_n_m=self._rated.max_stiffness_n_m,
            max_damping_ns_m=self._rated.max_damping_ns_m,
            channels=CHANNELS,
        )

    def locate(self, position_m: Vector, reading: Record) -> None:
        """Fill in the positions and channels of a reading that has its time."""
        x_m, y_m, off_m = (dot(position_m, d) - o for d, o in zip(self._directions, self._origin_m, strict=True))
        t_s = int(reading["t_us"]) * 1e-6
        if (dt_s := t_s - self._t_s) > 0 and math.isfinite(off_m - self._off_m):
            gain = -math.expm1(-math.tau * VELOCITY_FILTER_HZ * dt_s)
            self._off_m_s += gain * ((off_m - self._off_m) / dt_s - self._off_m_s)
            self._armed_s += dt_s
        self._t_s, self._off_m = t_s, off_m
        self._slave.follow(complex(x_m, y_m), reading)
        reading["channels"][:2] = off_m, self._hold_n

    def force_n(self, command: Record) -> Vector:
        """In the device's coordinates. The task's force is the stimulus, so the hold gets what the limit leaves."""
        self._slave.obey(command)
        fx_n, fy_n, limit_n = float(command["fx_n"]), float(command["fy_n"]), self._rated.max_force_n
        if not (command["armed"] and math.isfinite(fx_n + fy_n + self._off_m)):
            self._armed_s = self._hold_n = 0.0
            return NO_FORCE
        scale = limit_n / max(math.hypot(fx_n, fy_n), limit_n)
        fx_n, fy_n = fx_n * scale, fy_n * scale
        spare_n = math.sqrt(max(0.0, limit_n**2 - fx_n**2 - fy_n**2))
        level = min(1.0, self._armed_s / HOLD_RAMP_S)
        spring_n = min(max(-self._hold_n_m * self._off_m, -spare_n), spare_n) * level
        # The damper acts outside the spring's limit and ramp, or a handle that is let go far off would fly.
        damper_n = -self._hold_n_m * HOLD_DAMPING_S * self._off_m_s
        self._hold_n = min(max(spring_n + damper_n, -spare_n), spare_n)
        x_n, y_n, z_n = (dot((fx_n, fy_n, self._hold_n), each) for each in zip(*self._directions, strict=True))
        return x_n, y_n, z_n
