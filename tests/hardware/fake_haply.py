"""A Haply 2DIY on a pseudo-terminal. It shares no code with the driver.

    with FakeHaply() as board:
        ...                       # open board.port
        board.move_to(0.01, 0.0)  # in task coordinates, under the driver's default settings
        board.torques[-1]         # Torque(t_s on time.monotonic(), joint1_nm, joint2_nm)
        board.force_n()           # what the hand feels now, in task coordinates

It runs in a thread, so keep the test's own thread mostly asleep while a session runs.
"""

import contextlib
import math
import os
import select
import struct
import threading
import time
import tty
from typing import NamedTuple

import numpy as np

from hardware.pacing import claim_priority

SPACING_M = {2: 0.0, 3: 0.038}
PARKED_DEG = {2: (241.0, -61.0), 3: (168.0, 12.0)}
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


class FakeHaply:
    """It starts parked and just plugged in. With `free=True` the force moves the handle, as through syrup."""

    def __init__(self, version=3, free=False, motor_sign=1):
        self.spacing_m, self.free, self.motor_sign = SPACING_M[version], free, motor_sign
        self.angles_deg = np.array(PARKED_DEG[version])
        self.position_m = None
        self.messages, self.torques = [], []
        self.tamper = bytes  # applied to each reply
        self._home_deg = None
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.unplug()

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            os.close(self._near)
            os.close(self._far)

    def move_to(self, x_m, y_m):
        self.position_m = np.array([x_m, y_m])
        self.angles_deg = angles_at(x_m, y_m, self.spacing_m)

    def start_at(self, x_m, y_m):
        """As if it had been set up while parked, and then moved."""
        self._home_deg = np.zeros(2)
        self.move_to(x_m, y_m)

    def force_n(self):
        """By virtual work, from finite differences of the inverse kinematics."""
        here_deg = angles_at(*self.position_m, self.spacing_m)
        turns_deg = [angles_at(*(self.position_m + nudge), self.spacing_m) - here_deg for nudge in np.eye(2) * 1e-7]
        return self.motor_sign * np.radians(turns_deg) / 1e-7 @ self.torques[-1][1:]

    def _serve(self):
        claim_priority()
        pending = b""
        while self._plugged:
            if select.select([self._near], [], [], 0.02)[0]:
                pending += os.read(self._near, 4096)
            while pending and len(pending) >= (size := MESSAGE_SIZES[pending[0]]):
                self._obey(pending[:size])
                pending = pending[size:]

    def _obey(self, message):
        self.messages.append(message)
        if message[0] == 0:
            self._home_deg = None
        elif message[0] == 1:
            offset2_deg, _, offset1_deg, _ = struct.unpack("<4f", message[10:])
            self._home_deg = np.array([offset1_deg, offset2_deg]) - self.angles_deg
        else:
            joint2_nm, joint1_nm = struct.unpack("<2f", message[2:])
            self.torques.append(Torque(time.monotonic(), joint1_nm, joint2_nm))
            if self.free and not self.torques[-1].is_zero:
                self.move_to(*(self.position_m + self.force_n() * 1e-4))
            reply = message[1:2]
            if self._home_deg is not None:
                reply += struct.pack("<2f", *(self.angles_deg + self._home_deg)[::-1])
            with contextlib.suppress(BlockingIOError):
                os.write(self._near, self.tamper(reply))
