"""A device plug-in: a puck sliding on a table. It is simulated, so that the example runs anywhere.

For your own device, replace `Table` with your maker's library, and set `simulated=False`.
"""

import cmath
from collections.abc import Mapping
from dataclasses import dataclass

from hardware.device import Record, Status, Traits
from hardware.options import checked, require
from hardware.pacing import Pacer


class Table:
    """Stands in for the hardware. Vectors are complex numbers, x + iy."""

    def __init__(self, mass_kg: float) -> None:
        self.mass_kg = mass_kg
        self.position_m = self.velocity_m_s = self.force_n = 0j
        self.grip = (0.0, 0.0, 0.0, 0.0, 0.0)

    def advance(self, dt_s: float) -> None:
        x_m, y_m, stiffness_n_m, damping_ns_m, hand_kg = self.grip
        hand_n = stiffness_n_m * (complex(x_m, y_m) - self.position_m)
        drag_n = (10.0 + damping_ns_m) * self.velocity_m_s
        self.velocity_m_s += dt_s * (self.force_n + hand_n - drag_n) / (self.mass_kg + hand_kg)
        self.position_m += dt_s * self.velocity_m_s


@dataclass(frozen=True)
class PuckSettings:
    mass_kg: float = 0.4


class Puck:
    traits = Traits(
        "puck",
        max_force_n=5.0,
        simulated=True,
        simulated_slave=True,
        watchdog=False,
        channels={"puck_speed_m_s": ("m/s", "The puck's speed, by its own sensor")},
    )

    def __init__(self, port: str | None, rate_hz: float, options: Mapping[str, object]) -> None:
        settings = checked(PuckSettings, options)
        require("mass_kg", settings.mass_kg, 0.1 <= settings.mass_kg <= 10, "from 0.1 to 10")
        self._table = Table(settings.mass_kg)  # open `port` here, and raise DeviceError if that fails
        self._pacer = Pacer(rate_hz)  # only for a device that has no clock of its own
        self._t_ns = 0
        self._slave_offset_m = 0j

    def read(self, reading: Record) -> None:
        for _ in range(self._pacer.wait()):
            self._table.advance(self._pacer.period_ns / 1e9)
            self._t_ns += self._pacer.period_ns
        master_m = self._table.position_m
        slave_m = master_m + self._slave_offset_m
        reading["t_us"], reading["late_us"] = self._t_ns // 1000, self._pacer.late_us
        reading["master_x_m"], reading["master_y_m"] = master_m.real, master_m.imag
        reading["slave_x_m"], reading["slave_y_m"] = slave_m.real, slave_m.imag
        reading["status"] = Status.RUNNING
        reading["channels"][0] = abs(self._table.velocity_m_s)

    def write(self, command: Record) -> None:
        force_n = complex(command["fx_n"], command["fy_n"])
        self._table.force_n = force_n if command["armed"] and cmath.isfinite(force_n) else 0j
        self._table.grip = command["grip"].item()
        self._slave_offset_m = complex(command["slave_offset_x_m"], command["slave_offset_y_m"])

    def close(self) -> None:
        self._table.force_n = 0j

    @staticmethod
    def zero(port: str | None, options: Mapping[str, object]) -> None:
        """Open `port` and send zero force. A simulated puck has ended with its process already."""
