"""A Haply 2DIY on a pseudo-terminal. It shares no code with the driver.

with FakeHaply() as board:
    ...                       # open board.port
    board.move_to(0.01, 0.0)  # in task coordinates, under the driver's default settings
    board.torques[-1]         # Torque(t_s on time.monotonic(), joint1_nm, joint2_nm)
    board.force_n()           # what the hand feels now, in task coordinates
"""

import math
import struct
import time
from typing import NamedTuple

import numpy as np

from tests.hardware.fake_board import FakeBoard

SPACING_M = {2: 0.0, 3: 0.038, "3-extended": 0.038}
PARKED_DEG = {2: (241.0, -61.0), 3: (168.0, 12.0), "3-extended": (97.23, 82.77)}
COUNTS_PER_TURN = {2: (10752, 10752), 3: (4880, 4880), "3-extended": (5300, 5219)}
MESSAGE_SIZES = {0: 2, 1: 26, 2: 10}
CENTRE_Y_M = 0.10


class Torque(NamedTuple):
    t_s: float
    joint1_nm: float
    joint2_nm: float

    @property
    def is_zero(self):
        return self.joint1_nm == self.joint2_nm == 0


def angles_at(x_m, y_m, spacing_m):
    """The joint angles that put the handle at a point in task coordinates."""
    x_m, y_m = spacing_m / 2 - x_m, CENTRE_Y_M - y_m

    def angle_deg(across_m, side):
        reach_m = math.hypot(across_m, y_m)
        elbow = math.acos((reach_m**2 + 0.07**2 - 0.09**2) / (2 * reach_m * 0.07))
        return math.degrees(math.atan2(y_m, across_m) + side * elbow)

    return np.array([angle_deg(x_m, 1), angle_deg(x_m - spacing_m, -1)])


class FakeHaply(FakeBoard):
    """It starts parked and just plugged in. With `free=True` the force moves the handle, as through syrup."""

    def __init__(self, version=3, free=False, motor_sign=1):
        super().__init__(MESSAGE_SIZES)
        self.spacing_m, self.free, self.motor_sign = SPACING_M[version], free, motor_sign
        self.angles_deg = np.array(PARKED_DEG[version])
        self.position_m = None
        self.torques = []
        self._true_counts = np.array(COUNTS_PER_TURN[version])
        self._home = None  # once set up: the counts per turn that it was told, its count, and the steps made by then

    def move_to(self, x_m, y_m):
        self.position_m = np.array([x_m, y_m])
        self.angles_deg = angles_at(x_m, y_m, self.spacing_m)

    def start_at(self, x_m, y_m):
        """As if it had been set up while parked, and then moved."""
        self._set_up(self.angles_deg, self._true_counts)
        self.move_to(x_m, y_m)

    def force_n(self):
        """By virtual work, from finite differences of the inverse kinematics."""
        here_deg = angles_at(*self.position_m, self.spacing_m)
        turns_deg = [angles_at(*(self.position_m + nudge), self.spacing_m) - here_deg for nudge in np.eye(2) * 1e-7]
        return self.motor_sign * np.radians(turns_deg) / 1e-7 @ self.torques[-1][1:]

    def _steps(self):
        """The firmware sees every second count."""
        return np.floor(self.angles_deg * self._true_counts / 720)

    def _set_up(self, offsets_deg, counts):
        self._home = counts, np.trunc(offsets_deg * counts / 360), self._steps()

    def answer(self, message):
        if message[0] == 0:
            self._home = None
            return b""
        if message[0] == 1:
            self._set_up(*np.reshape(struct.unpack("<4f", message[10:]), (2, 2))[::-1].T)
            return b""
        joint2_nm, joint1_nm = struct.unpack("<2f", message[2:])
        self.torques.append(Torque(time.monotonic(), joint1_nm, joint2_nm))
        if self.free and not self.torques[-1].is_zero:
            self.move_to(*(self.position_m + self.force_n() * 1e-4))
        if self._home is None:
            return message[1:2]
        counts, home_count, home_steps = self._home
        angles_deg = (home_count + 2 * (self._steps() - home_steps)) * 360 / counts
        return message[1:2] + struct.pack("<2f", *angles_deg[::-1])
