"""The mouse as the instrument: the handle is where the grip is, with no spring, no lag and no force."""

from collections.abc import Mapping

from hardware.device import Record, Status, Traits
from hardware.drivers.drawn_slave import DrawnSlave
from hardware.errors import DeviceError
from hardware.pacing import Pacer


class Mouse:
    traits = Traits("mouse", 0.0, simulated=True, simulated_slave=True, watchdog=False, renders_force=False)

    def __init__(self, port: str | None, rate_hz: float, options: Mapping[str, object]) -> None:
        if port or options:
            raise DeviceError("The mouse has no port and no options. Leave out --port and setup.device_options.")
        self._pacer, self._slave = Pacer(rate_hz), DrawnSlave()
        self._ticks, self._grip_m = 0, 0j

    def read(self, reading: Record) -> None:
        self._ticks += self._pacer.wait()
        reading["t_us"], reading["late_us"] = self._ticks * self._pacer.period_ns // 1000, self._pacer.late_us
        reading["status"] = Status.RUNNING.value
        self._slave.follow(self._grip_m, reading)

    def write(self, command: Record) -> None:
        self._grip_m = complex(command["grip"]["x_m"], command["grip"]["y_m"])
        self._slave.obey(command)

    def close(self) -> None:
        pass
