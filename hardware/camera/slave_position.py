"""Reading where the slave rests, with the forces off."""

from collections import deque
from collections.abc import Callable

import numpy as np

from hardware.device import COMMAND, READING, WATCHDOG_US, Device, Status, blank
from hardware.errors import DeviceError

RESTING_TICKS = 100
RESTING_M = 0.0005


def slave_position(device: Device, is_there: Callable[[], bool]) -> np.ndarray | None:
    """Keep the link alive until `is_there`, then average the last moments. None if it was still moving."""
    reading, disarmed = blank(READING), blank(COMMAND)
    recent: deque[tuple[float, float]] = deque(maxlen=RESTING_TICKS)
    while len(recent) < RESTING_TICKS or not is_there():
        device.read(reading)
        device.write(disarmed)
        recent.append((float(reading["slave_x_m"]), float(reading["slave_y_m"])))
    if reading["age_us"] > WATCHDOG_US or not np.isfinite(recent).all():
        raise DeviceError("The device sends no positions. Check its cable, and run munin doctor.")
    if (status := Status(reading["status"])) != Status.RUNNING:
        raise DeviceError(f"The device reports '{status.name.lower()}'. Calibrate once it is running.")
    if np.ptp(recent, axis=0).max() > RESTING_M:
        return None
    return np.mean(recent, axis=0)
