"""The Haply 2DIY pantograph as the master, with a simulated slave.

Nothing slow is imported here: `zero` must act at once in a process that has never used the device.
"""

import contextlib
import math
import struct
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from hardware.device import MAX_US, WATCHDOG_US, Record, Status, Traits
from hardware.drivers import Ratings
from hardware.drivers.pantograph import NOWHERE, pose_at
from hardware.drivers.ports import SerialWire
from hardware.errors import DeviceError
from hardware.options import checked, require
from hardware.pacing import Pacer

BAUD = 115_200  # native USB ignores it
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
ASK_AGAIN_NS = 10_000_000  # soon enough that one lost reply does not make the reading stale
ANSWER_S = 0.3
PORT_RELEASE_S = 0.5  # a dead process's port may stay locked for a moment

Direction = Literal[0, 1]


class Build(NamedTuple):
    """Pairs are joint 1, joint 2."""

    spacing_m: float
    offsets_deg: tuple[float, float]
    motor_directions: tuple[int, int]
    encoder_directions: tuple[int, int]
    counts_per_turn: float


BUILDS = {2: Build(0.0, (241, -61), (1, 0), (1, 0), 10752), 3: Build(0.038, (168, 12), (1, 1), (1, 1), 4880)}


@dataclass(frozen=True)
class HaplySettings:
    version: Literal[2, 3] = 3
    device_id: int = 5
    centre_y_m: float = 0.10
    rotation_deg: float = 180.0
    offsets_deg: tuple[float, float] | None = None
    motor_directions: tuple[Direction, Direction] | None = None
    encoder_directions: tuple[Direction, Direction] | None = None
    counts_per_turn: float | None = None

    def __post_init__(self) -> None:
        build = self.build()
        require("device_id", self.device_id, 1 <= self.device_id <= 255, "from 1 to 255")
        require("centre_y_m", self.centre_y_m, 0.05 <= self.centre_y_m <= 0.14, "from 0.05 to 0.14 (metres)")
        require("rotation_deg", self.rotation_deg, abs(self.rotation_deg) <= 360, "from -360 to 360")
        require("counts_per_turn", self.counts_per_turn, 360 <= build.counts_per_turn <= 1e6, "360 to 1000000")
        require(
            "offsets_deg",
            self.offsets_deg,
            is_possible(build.offsets_deg, build.spacing_m),
            "the angles of joints 1 and 2 in degrees, in a pose that the arms can take",
        )

    def build(self) -> Build:
        given = {name: value for name in Build._fields if (value := getattr(self, name, None)) is not None}
        return BUILDS[self.version]._replace(**given)


def is_possible(angles_deg: tuple[float, float], spacing_m: float) -> bool:
    return 10 < angles_deg[0] - angles_deg[1] < 360 and pose_at(*angles_deg, spacing_m) is not NOWHERE


def set_up_message(settings: HaplySettings) -> bytes:
    build = settings.build()
    motors, encoders = reversed(build.motor_directions), reversed(build.encoder_directions)
    (offset1_deg, offset2_deg), counts = build.offsets_deg, build.counts_per_turn
    ports = BOTH_PORTS, *motors, BOTH_PORTS, *encoders, 0, 0
    return SET_UP.pack(1, settings.device_id, *ports, offset2_deg, counts, offset1_deg, counts)


def torque_message(device_id: object, torque1_nm: float = 0.0, torque2_nm: float = 0.0) -> bytes:
    """Scales both together: the firmware clamps each alone, which turns the force, and obeys NaN."""
    if not math.isfinite(torque1_nm + torque2_nm):
        torque1_nm = torque2_nm = 0.0
    scale = MAX_TORQUE_NM / max(abs(torque1_nm), abs(torque2_nm), MAX_TORQUE_NM)
    return TORQUES.pack(2, device_id, torque2_nm * scale, torque1_nm * scale)


def open_port(port: str | None, patience_s: float) -> SerialWire:
    if not port:
        raise DeviceError("The Haply needs --port. `python -m serial.tools.list_ports` lists the ports.")
    return SerialWire(port, BAUD, patience_s)


class Haply:
    traits = Traits("haply", MAX_FORCE_N, simulated=False, simulated_slave=True, watchdog=False)

    def __init__(self, port: str | None, rate_hz: float, options: Mapping[str, object]) -> None:
        self._settings = settings = checked(HaplySettings, options)
        self._spacing_m = settings.build().spacing_m
        rotation = math.radians(settings.rotation_deg)
        self._turn = complex(math.cos(rotation), math.sin(rotation))  # from the device's axes to the task's
        self._centre_m = complex(self._spacing_m / 2, settings.centre_y_m)
        self._zero = torque_message(settings.device_id)
        self._heard = b""
        self._wire = open_port(port, 0.5 / rate_hz)
        try:
            self._pose = pose_at(*self._set_up(port), self._spacing_m)
        except BaseException:
            self.close()
            raise
        self._pacer = Pacer(rate_hz)
        self._slave_offset_m = 0j
        self._ticks = self._asked_tick = self._sampled_tick = self._round_trip_ns = self._lost = 0
        self._asked_ns = self._arrived_ns = time.perf_counter_ns()
        self._is_waiting = self._is_pushing = False

    @staticmethod
    def ratings(options: Mapping[str, object]) -> Ratings:
        checked(HaplySettings, options)
        return Ratings(MAX_FORCE_N, handle_kg=HANDLE_KG, handle_damping_ns_m=HANDLE_DAMPING_NS_M, slave_kg=0.0)

    def _set_up(self, port: str | None) -> tuple[float, float]:
        settings = self._settings
        # Set-up takes the present pose for the offsets. A board that answers already knows where it is,
        # so a handle that is not parked is set up as where it is, and opening again does not shift the task.
        known_deg = self._ask_patiently()
        has_moved = known_deg and math.dist(known_deg, settings.build().offsets_deg) > PARKED_DEG
        if known_deg and has_moved and is_possible(known_deg, self._spacing_m):
            settings = replace(settings, offsets_deg=known_deg)
        self._wire.send(RESET)
        self._wire.send(set_up_message(settings))
        for _ in range(3):
            if angles_deg := self._ask_patiently():
                return angles_deg
        raise DeviceError(
            f"No Haply 2DIY answers on {port}. Check the port and the board's firmware, "
            "then unplug the USB cable and plug it in again."
        )

    def _ask_patiently(self) -> tuple[float, float] | None:
        self._forget()
        self._wire.send(self._zero)
        deadline_s = time.perf_counter() + ANSWER_S
        while not (angles_deg := self._listen()) and time.perf_counter() < deadline_s:
            pass
        return angles_deg

    def _listen(self) -> tuple[float, float] | None:
        """The newest angles. There is no sync or checksum, so only a whole number of replies is believed."""
        self._heard = heard = self._heard + self._wire.receive()
        if len(heard) % ANGLES.size or set(heard[:: ANGLES.size]) != {self._settings.device_id}:
            return None
        self._heard = b""
        _, angle2_deg, angle1_deg = ANGLES.unpack(heard[-ANGLES.size :])
        return angle1_deg, angle2_deg

    def _forget(self) -> None:
        self._wire.discard()
        self._heard, self._is_waiting = b"", False

    def read(self, reading: Record) -> None:
        self._ticks += self._pacer.wait()
        if not (self._is_waiting or self._is_pushing):  # no command came, and it speaks only when asked
            self._ask(self._zero)
        angles_deg = self._listen() if self._is_waiting else None
        now_ns = time.perf_counter_ns()
        if angles_deg:
            self._pose = pose_at(*angles_deg, self._spacing_m)
            self._sampled_tick, self._arrived_ns, self._is_waiting = self._asked_tick, now_ns, False
            self._round_trip_ns = now_ns - self._asked_ns
        elif self._is_waiting and now_ns - self._asked_ns > ASK_AGAIN_NS:
            self._lost += 1
            self._forget()
        master_m = (complex(self._pose.x_m, self._pose.y_m) - self._centre_m) * self._turn
        slave_m = master_m + self._slave_offset_m
        reading["t_us"] = self._sampled_tick * self._pacer.period_ns // 1000
        reading["master_x_m"], reading["master_y_m"] = master_m.real, master_m.imag
        reading["slave_x_m"], reading["slave_y_m"] = slave_m.real, slave_m.imag
        reading["status"] = Status.RUNNING.value
        reading["age_us"] = min((now_ns - self._arrived_ns) // 1000, MAX_US)
        reading["late_us"] = self._pacer.late_us
        reading["round_trip_us"] = min(self._round_trip_ns // 1000, MAX_US)
        reading["lost_frames"] = self._lost

    def write(self, command: Record) -> None:
        fx_n, fy_n, armed, offset_x_m, offset_y_m, _ = command.item()
        self._slave_offset_m = complex(offset_x_m, offset_y_m)
        is_fresh = time.perf_counter_ns() - self._arrived_ns < WATCHDOG_US * 1000
        message = self._zero
        if armed and is_fresh and (fx_n or fy_n):
            force_n = complex(fx_n, fy_n) / self._turn * MAX_FORCE_N / max(math.hypot(fx_n, fy_n), MAX_FORCE_N)
            torques_nm = self._pose.torques_nm(force_n.real, force_n.imag)
            message = torque_message(self._settings.device_id, *torques_nm)
        # One message at a time, so that a slow board builds no queue of old forces. Letting go never waits.
        if not self._is_waiting or (self._is_pushing and message == self._zero):
            self._ask(message)

    def _ask(self, message: bytes) -> None:
        self._wire.send(message)
        self._is_pushing = message != self._zero
        if not self._is_waiting:
            self._is_waiting, self._asked_ns, self._asked_tick = True, time.perf_counter_ns(), self._ticks

    def close(self) -> None:
        with contextlib.suppress(DeviceError):
            self._wire.send(self._zero)
        self._wire.close()

    @staticmethod
    def zero(port: str | None, options: Mapping[str, object]) -> None:
        deadline_s = time.perf_counter() + PORT_RELEASE_S
        while True:
            try:
                with contextlib.closing(open_port(port, 0.0)) as wire:
                    return wire.send(torque_message(options.get("device_id", HaplySettings.device_id)))
            except DeviceError as error:
                if time.perf_counter() > deadline_s:
                    raise DeviceError(f"The Haply may still be pushing: unplug its power. {error}") from None
                time.sleep(0.002)
