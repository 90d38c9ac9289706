"""The Haply 2DIY pantograph as the master, with a simulated slave.

Nothing slow is imported here: `zero` must act at once in a process that has never used the device.
"""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from hardware.device import Record, Traits
from hardware.drivers import Ratings
from hardware.drivers.drawn_slave import DrawnSlave
from hardware.drivers.pantograph import NOWHERE, pose_at
from hardware.drivers.polling import PolledBoard, send_zero
from hardware.errors import DeviceError
from hardware.options import checked, require

NAME = "Haply"
MAX_TORQUE_NM = 0.123
MAX_FORCE_N = 1.4
HANDLE_KG, HANDLE_DAMPING_NS_M = 0.05, 0.05  # assumed
BOTH_PORTS = 0b11
RESET = b"\x00\x00"
# On the wire joint 2 comes first.
SET_UP = struct.Struct("<10B4f")
TORQUES = struct.Struct("<BB2f")
ANGLES = struct.Struct("<B2f")

PARKED_DEG = 1.0
TRUNCATION_DEG = 0.001  # the firmware cuts an offset down to whole counts, so a hair too little loses one

Direction = Literal[0, 1]


class Build(NamedTuple):
    """Pairs are joint 1, joint 2."""

    spacing_m: float
    offsets_deg: tuple[float, float]
    motor_directions: tuple[int, int]
    encoder_directions: tuple[int, int]
    counts_per_turn: tuple[float, float]


BUILDS = {
    2: Build(0.0, (241, -61), (1, 0), (1, 0), (10752, 10752)),
    3: Build(0.038, (168, 12), (1, 1), (1, 1), (4880, 4880)),
    "3-extended": Build(0.038, (97.23, 82.77), (1, 1), (1, 1), (5300, 5219)),  # parked with its arms stretched out
}


@dataclass(frozen=True)
class HaplySettings:
    version: Literal[2, 3, "3-extended"] = 3
    device_id: int = 5
    centre_y_m: float = 0.10
    rotation_deg: float = 180.0
    offsets_deg: tuple[float, float] | None = None
    motor_directions: tuple[Direction, Direction] | None = None
    encoder_directions: tuple[Direction, Direction] | None = None
    counts_per_turn: float | tuple[float, float] | None = None

    def __post_init__(self) -> None:
        build = self.build()
        require("device_id", self.device_id, 1 <= self.device_id <= 255, "from 1 to 255")
        require("centre_y_m", self.centre_y_m, 0.05 <= self.centre_y_m <= 0.14, "from 0.05 to 0.14 (metres)")
        require("rotation_deg", self.rotation_deg, abs(self.rotation_deg) <= 360, "from -360 to 360")
        are_counts = all(360 <= counts <= 1e6 for counts in build.counts_per_turn)
        require("counts_per_turn", self.counts_per_turn, are_counts, "360 to 1000000")
        require(
            "offsets_deg",
            self.offsets_deg,
            is_possible(build.offsets_deg, build.spacing_m),
            "the angles of joints 1 and 2 in degrees, in a pose that the arms can take",
        )

    def build(self) -> Build:
        given = {name: value for name in Build._fields if (value := getattr(self, name, None)) is not None}
        if isinstance(self.counts_per_turn, int | float):
            given["counts_per_turn"] = self.counts_per_turn, self.counts_per_turn
        return BUILDS[self.version]._replace(**given)


def is_possible(angles_deg: tuple[float, float], spacing_m: float) -> bool:
    return 10 < angles_deg[0] - angles_deg[1] < 360 and pose_at(*angles_deg, spacing_m) is not NOWHERE


def set_up_message(settings: HaplySettings) -> bytes:
    build = settings.build()
    motors, encoders = reversed(build.motor_directions), reversed(build.encoder_directions)
    (offset1_deg, offset2_deg), (counts1, counts2) = build.offsets_deg, build.counts_per_turn
    ports = BOTH_PORTS, *motors, BOTH_PORTS, *encoders, 0, 0
    return SET_UP.pack(1, settings.device_id, *ports, offset2_deg, counts2, offset1_deg, counts1)


def torque_message(device_id: object, torque1_nm: float = 0.0, torque2_nm: float = 0.0) -> bytes:
    """Scales both together: the firmware clamps each alone, which turns the force, and obeys NaN."""
    if not math.isfinite(torque1_nm + torque2_nm):
        torque1_nm = torque2_nm = 0.0
    scale = MAX_TORQUE_NM / max(abs(torque1_nm), abs(torque2_nm), MAX_TORQUE_NM)
    return TORQUES.pack(2, device_id, torque2_nm * scale, torque1_nm * scale)


def angles_in(reply: bytes) -> tuple[float, float]:
    _, angle2_deg, angle1_deg = ANGLES.unpack(reply)
    return angle1_deg, angle2_deg


class Haply:
    traits = Traits("haply", MAX_FORCE_N, simulated=False, simulated_slave=True, watchdog=False)

    def __init__(self, port: str | None, rate_hz: float, options: Mapping[str, object]) -> None:
        self._settings = settings = checked(HaplySettings, options)
        self._spacing_m = settings.build().spacing_m
        rotation = math.radians(settings.rotation_deg)
        self._turn = complex(math.cos(rotation), math.sin(rotation))  # from the device's axes to the task's
        self._centre_m = complex(self._spacing_m / 2, settings.centre_y_m)
        self._zero, self._slave = torque_message(settings.device_id), DrawnSlave()
        self._board = PolledBoard(NAME, port, rate_hz, self._zero, settings.device_id, ANGLES.size)
        try:
            self._pose = pose_at(*self._set_up(port), self._spacing_m)
        except BaseException:
            self.close()
            raise

    @staticmethod
    def ratings(options: Mapping[str, object]) -> Ratings:
        checked(HaplySettings, options)
        return Ratings(MAX_FORCE_N, handle_kg=HANDLE_KG, handle_damping_ns_m=HANDLE_DAMPING_NS_M, slave_kg=0.0)

    def _set_up(self, port: str | None) -> tuple[float, float]:
        settings, build = self._settings, self._settings.build()
        # Set-up takes the present pose for the offsets. A board that answers already knows where it is,
        # so a handle that is not parked is set up as where it is, and opening again does not shift the task.
        known_deg = self._ask_angles()
        has_moved = known_deg and math.dist(known_deg, build.offsets_deg) > PARKED_DEG
        if known_deg and has_moved and is_possible(known_deg, self._spacing_m):
            angle1_deg, angle2_deg = (angle + math.copysign(TRUNCATION_DEG, angle) for angle in known_deg)
            settings = replace(settings, offsets_deg=(angle1_deg, angle2_deg))
        self._board.wire.send(RESET)
        self._board.wire.send(set_up_message(settings))
        for _ in range(3):
            if angles_deg := self._ask_angles():
                return angles_deg
        raise DeviceError(
            f"No Haply 2DIY answers on {port}. Check the port and the board's firmware, "
            "then unplug the USB cable and plug it in again."
        )

    def _ask_angles(self) -> tuple[float, float] | None:
        reply = self._board.ask_patiently(self._zero, self._settings.device_id, ANGLES.size)
        return angles_in(reply) if reply else None

    def read(self, reading: Record) -> None:
        if reply := self._board.poll(reading):
            self._pose = pose_at(*angles_in(reply), self._spacing_m)
        self._slave.follow((complex(self._pose.x_m, self._pose.y_m) - self._centre_m) * self._turn, reading)

    def write(self, command: Record) -> None:
        self._slave.obey(command)
        fx_n, fy_n, message = float(command["fx_n"]), float(command["fy_n"]), self._zero
        if command["armed"] and (fx_n or fy_n):
            force_n = complex(fx_n, fy_n) / self._turn * MAX_FORCE_N / max(math.hypot(fx_n, fy_n), MAX_FORCE_N)
            message = torque_message(self._settings.device_id, *self._pose.torques_nm(force_n.real, force_n.imag))
        self._board.push(message)

    def close(self) -> None:
        self._board.close()

    @staticmethod
    def zero(port: str | None, options: Mapping[str, object]) -> None:
        send_zero(NAME, port, torque_message(options.get("device_id", HaplySettings.device_id)))
