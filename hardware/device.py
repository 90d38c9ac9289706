"""What every haptic device offers: a reading in, a command out, once per tick."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol, TypeAlias

import numpy as np

# One element of a structured array. Python reads `record["x_m"]`, compiled code `record.x_m`.
Record: TypeAlias = Any

WATCHDOG_US = 20_000
MAX_US = 2**31 - 1  # the most that a reading's 32-bit fields hold
MAX_CHANNELS = 8
SPEED_FILTER_HZ = 50.0  # of the overspeed check and of a third axis. No protocol can slow it.
HOLD_DAMPING_S = 0.01  # damping per stiffness of the spring that holds a three-axis handle in its plane
HOLD_CHANNEL = 1  # of such a device, in which that spring's force is recorded


class Status(IntEnum):
    INITIALIZING = 0
    LEVELING = 1
    RUNNING = 2
    TRIPPED = 3  # commands stopped reaching it; this latches until one arrives with `armed` off
    EMERGENCY = 4  # the red button is down


READING = np.dtype(
    [
        ("t_us", "i8"),  # the device's clock; unchanged when nothing new has arrived
        ("master_x_m", "f4"),
        ("master_y_m", "f4"),
        ("master_z_m", "f4"),  # out of the task's plane; a planar device leaves it 0
        ("slave_x_m", "f4"),
        ("slave_y_m", "f4"),
        ("status", "i4"),
        ("age_us", "i4"),  # how long ago these values arrived, on the host's clock
        ("late_us", "i4"),  # how long after its deadline this reading was taken
        ("round_trip_us", "i4"),
        ("lost_frames", "i4"),  # lost or corrupt, since opening
        ("buttons", "i4"),  # bit 0 is set while the handle's first button is down, and so on
        ("channels", "f4", MAX_CHANNELS),  # whatever else it measures, as `Traits.channels` lists
    ],
    align=True,
)

# A hand on a simulated handle: a spring and damper towards an anchor. Real devices ignore it.
GRIP = np.dtype(
    [("x_m", "f4"), ("y_m", "f4"), ("stiffness_n_m", "f4"), ("damping_ns_m", "f4"), ("mass_kg", "f4")],
    align=True,
)

COMMAND = np.dtype(
    [
        ("fx_n", "f4"),  # guidance and cues on the master; the device adds its coupling
        ("fy_n", "f4"),
        ("fz_n", "f4"),  # holds a three-axis handle in the task's plane
        ("level", "f4"),  # 0 to 1: how a three-axis device is to ramp and fade a force of its own
        ("armed", "i4"),
        ("slave_offset_x_m", "f4"),  # a simulated slave follows the master plus this
        ("slave_offset_y_m", "f4"),
        ("grip", GRIP),
    ],
    align=True,
)


def blank(dtype: np.dtype) -> Record:
    return np.zeros(1, dtype)[0]


def overwrite(record: Record, values: Record) -> None:
    """All fields of a record that `blank` made."""
    record.base[0] = values


@dataclass(frozen=True)
class Traits:
    name: str  # as stored with the data: "mock", "munin", "munin-emulator", "haply"
    max_force_n: float
    simulated: bool  # nobody holds it: it is moved through `grip`
    simulated_slave: bool  # it obeys `slave_offset`
    watchdog: bool  # it drops the force by itself when commands stop
    max_stiffness_n_m: float = math.inf  # the most that it renders stably; infinite if unknown
    max_damping_ns_m: float = math.inf
    channels: Mapping[str, tuple[str, str]] = field(default_factory=dict, hash=False)  # name: (unit, meaning)
    renders_force: bool = True  # if not, `max_force_n` is 0
    hold_n_m: float | None = None  # of the spring that the tick gives a third axis; None for a planar device
    own_settings: Mapping[str, str] = field(default_factory=dict, hash=False)  # "gravity compensation": "on"
    has_handle: bool = True  # if not, it only keeps the time


class Device(Protocol):
    """A driver is opened by calling it: `driver(port, rate_hz, options)`.

    The device is the loop's clock. A lost connection raises DeviceError.

    A driver without a watchdog also has a static method `zero(port, options)`. Another process calls it when
    the one that held the device has died. It must zero the motors within 100 ms, so it may neither set
    the device up again nor import anything slow, such as Numba.

    A driver may have a static method `ratings(options)`: see `hardware.drivers.ratings`. If the device can calibrate
    its encoders by moving, it has a static method `home(port, options)` too.
    """

    @property
    def traits(self) -> Traits: ...

    def read(self, reading: Record) -> None:
        """Wait for the next tick and fill in `reading`. Return within a few ticks, even with no news."""

    def write(self, command: Record) -> None:
        """Send `command` without waiting. Its force counts as zero unless `armed` is on."""

    def close(self) -> None:
        """Zero the force and let go of the port. Never raises, and may be called twice."""
