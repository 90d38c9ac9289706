"""No device at all, for a task without a handle. It only keeps the time."""

from collections.abc import Mapping

from hardware.device import Record, Status, Traits
from hardware.errors import DeviceError
from hardware.pacing import Pacer


class NoDevice:
    traits = Traits(
        "none", 0.0, simulated=False, simulated_slave=False, watchdog=False, renders_force=False, has_handle=False
    )

    def __init__(self, port: str | None, rate_hz: float, options: Mapping[str, object]) -> None:
        if port or options:
            raise DeviceError("The device 'none' has no port and no options. Leave out --port and device_options.")
        self._pacer, self._ticks = Pacer(rate_hz), 0

    def read(self, reading: Record) -> None:
        self._ticks += self._pacer.wait()
        reading["t_us"], reading["late_us"] = self._ticks * self._pacer.period_ns // 1000, self._pacer.late_us
        reading["status"] = Status.RUNNING.value
        for name in ("master_x_m", "master_y_m", "slave_x_m", "slave_y_m"):
            reading[name] = 0.0

    def write(self, command: Record) -> None:
        pass

    def close(self) -> None:
        pass
