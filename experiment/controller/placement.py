"""A calibrated or mirrored device: positions and forces in the task's coordinates instead of its own."""

import cmath

from hardware.camera.calibration import Placement
from hardware.device import READING, Device, Record, blank, overwrite


class Placed:
    def __init__(self, device: Device, placement: Placement) -> None:
        self.traits, self.close, self._device = device.traits, device.close, device
        self._turn, self._shift = cmath.rect(1, placement.turn_rad), complex(placement.x_m, placement.y_m)
        self._from_device = blank(READING)

    def read(self, reading: Record) -> None:
        self._device.read(self._from_device)
        overwrite(reading, self._from_device)
        _transform(reading, "master_x_m", "master_y_m", self._turn, self._shift)
        _transform(reading, "slave_x_m", "slave_y_m", self._turn, self._shift)

    def write(self, command: Record) -> None:
        for_device = command.copy()
        _transform(for_device, "fx_n", "fy_n", 1 / self._turn, 0)
        _transform(for_device, "slave_offset_x_m", "slave_offset_y_m", 1 / self._turn, 0)
        _transform(for_device["grip"], "x_m", "y_m", 1 / self._turn, -self._shift / self._turn)
        self._device.write(for_device)


def _transform(record: Record, x: str, y: str, turn: complex, shift: complex) -> None:
    point = complex(record[x], record[y]) * turn + shift
    record[x], record[y] = point.real, point.imag


class Mirrored:
    """With left and right swapped, for a left-hander."""

    def __init__(self, device: Device) -> None:
        self.traits, self.close, self._device = device.traits, device.close, device
        self._from_device = blank(READING)

    def read(self, reading: Record) -> None:
        self._device.read(self._from_device)
        overwrite(reading, self._from_device)
        reading["master_x_m"] *= -1
        reading["slave_x_m"] *= -1

    def write(self, command: Record) -> None:
        for_device = command.copy()
        for_device["fx_n"] *= -1
        for_device["slave_offset_x_m"] *= -1
        for_device["grip"]["x_m"] *= -1
        self._device.write(for_device)
