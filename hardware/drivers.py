"""Finding a device's driver by name: ours, or one that a lab has installed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points

from hardware.device import Device
from hardware.errors import DeviceError


@dataclass(frozen=True)
class DeviceChoice:
    name: str
    port: str | None = None
    rate_hz: float = 1000.0
    options: Mapping[str, object] = field(default_factory=dict)

    def open(self) -> Device:
        drivers = entry_points(group="munin.devices")
        if self.name not in drivers.names:
            raise DeviceError(
                f"There is no device '{self.name}'. Choose from {', '.join(sorted(drivers.names))}."
            )
        return drivers[self.name].load()(self.port, self.rate_hz, self.options)
