"""Finding a device's driver by name: ours, or one that a lab has installed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from hardware.errors import DeviceError

if TYPE_CHECKING:
    from hardware.device import Device, Traits


@cache
def load_driver(name: str) -> Any:
    drivers = entry_points(group="munin.devices")
    if name not in drivers.names:
        raise DeviceError(f"There is no device '{name}'. Choose from {', '.join(sorted(drivers.names))}.")
    try:
        return drivers[name].load()
    except (ImportError, AttributeError) as error:
        raise DeviceError(
            f"The driver of '{name}' ({drivers[name].value}) cannot be loaded: {error}. Install it again."
        ) from error


@dataclass(frozen=True)
class Ratings:
    """What a device can do. A limit that is not known is infinite, and any other unknown is None."""

    max_force_n: float = math.inf
    max_stiffness_n_m: float = math.inf
    max_damping_ns_m: float = math.inf
    handle_kg: float | None = None
    handle_damping_ns_m: float | None = None
    slave_kg: float | None = None  # 0 for a slave that is only drawn
    reach_m: float = math.inf  # how far the handle goes from the task's origin
    hold_n_m: float | None = None  # as in `Traits`
    has_handle: bool = True


def declared_traits(name: str) -> "Traits | None":
    """Those on the driver's class. None if it knows them only once the device is open."""
    traits = getattr(load_driver(name), "traits", None)
    return None if isinstance(traits, property) else traits


def is_only_a_model(name: str) -> bool:
    """Whether a device is sums alone: it has no port, nothing to check or to feel, and its clock can be hurried."""
    return name in entry_points(group="munin.devices").names and getattr(load_driver(name), "is_only_a_model", False)


def ratings(name: str, options: Mapping[str, object]) -> Ratings:
    """Without opening the device: from the driver's `ratings(options)`, or else from the traits on its class."""
    driver = load_driver(name)
    if hasattr(driver, "ratings"):
        return driver.ratings(options)
    if (traits := declared_traits(name)) is None:
        return Ratings()
    limits = traits.max_force_n, traits.max_stiffness_n_m, traits.max_damping_ns_m
    return Ratings(*limits, hold_n_m=traits.hold_n_m, has_handle=traits.has_handle)


@dataclass(frozen=True)
class DeviceChoice:
    name: str
    port: str | None = None
    rate_hz: float = 1000.0
    options: Mapping[str, object] = field(default_factory=dict)
    max_force_n: float | None = None  # the protocol's

    def open(self) -> "Device":
        driver, options = load_driver(self.name), self.options
        if self.max_force_n and getattr(driver, "adds_force", False):  # so its limit on the sum is the protocol's
            options = {"max_force_n": self.max_force_n, **options}
        return driver(self.port, self.rate_hz, options)

    def prepare_zero(self) -> None:
        """Load the driver now, so that `zero` has only to open the port."""
        load_driver(self.name)

    def zero(self) -> None:
        """Zero the motors of a device without a watchdog, after the process that held it has died."""
        if zero := getattr(load_driver(self.name), "zero", None):
            zero(self.port, self.options)
