"""Force Dimension's omega, delta and sigma, and the Novint Falcon, through the maker's library."""

import ctypes
import time
from collections.abc import Mapping
from ctypes import POINTER, c_byte, c_char_p, c_double, c_int, c_ubyte, c_uint
from dataclasses import dataclass
from typing import Literal

from hardware.device import MAX_US, WATCHDOG_US, Record, Status
from hardware.drivers import Ratings
from hardware.drivers.libraries import load_library
from hardware.drivers.plane import NO_FORCE, Axes, Plane, PlaneSettings
from hardware.errors import DeviceError
from hardware.options import checked
from hardware.pacing import Pacer

FILES = {"linux": "libdrd.so", "win32": "drd64.dll", "darwin": "libdrd.dylib"}
SIGNATURES = {  # a last c_byte is the device's id
    "dhdOpen": (c_int,),
    "dhdErrorGetLastStr": (c_char_p,),
    "dhdEnableExpertMode": (c_int,),
    "dhdGetSystemType": (c_int, c_byte),
    "dhdGetStatus": (c_int, POINTER(c_int), c_byte),
    "dhdGetPosition": (c_int, *[POINTER(c_double)] * 3, c_byte),
    "dhdGetButtonMask": (c_uint, c_byte),
    "dhdSetForce": (c_int, c_double, c_double, c_double, c_byte),
    "dhdEnableForce": (c_int, c_ubyte, c_byte),
    "dhdSetWatchdog": (c_int, c_ubyte, c_byte),
    "dhdGetWatchdog": (c_int, POINTER(c_ubyte), c_byte),
    "dhdStop": (c_int, c_byte),
    "dhdClose": (c_int, c_byte),
}
STATUS_ROOM = 64  # the library writes 17 numbers, and each version has added some
IS_UNCALIBRATED, HAS_FORCE, HAS_ERROR, WHY_NO_FORCE = 3, 5, 9, 14
BY_A_PERSON = (1, 6)  # the force button, and a dead man's switch
WATCHDOG_STEPS = WATCHDOG_US // 125
SWITCHING_ON_S = 1.0

AXES = Axes(right=(0, 1, 0), away=(-1, 0, 0), up=(0, 0, 1))
# The limits and the reach are CHAI3D's. The handles' masses and damping are assumed, on the low side.
MODELS = {
    "omega": Ratings(12.0, 5000.0, 30.0, handle_kg=0.15, handle_damping_ns_m=0.5, reach_m=0.075),
    "delta": Ratings(20.0, 5000.0, 30.0, handle_kg=0.15, handle_damping_ns_m=0.5, reach_m=0.15),
    "sigma": Ratings(12.0, 4000.0, 30.0, handle_kg=0.15, handle_damping_ns_m=0.5, reach_m=0.075),
    "falcon": Ratings(8.0, 3000.0, 20.0, handle_kg=0.15, handle_damping_ns_m=0.5, reach_m=0.04),
}
MODEL_OF_TYPE = dict.fromkeys(range(33, 38), "omega") | dict.fromkeys((104, 105, 206), "sigma")
MODEL_OF_TYPE |= {60: "falcon", 63: "delta"}


@dataclass(frozen=True)
class ForceDimensionSettings(PlaneSettings):
    model: Literal["omega", "delta", "sigma", "falcon"] = "omega"


def connect() -> tuple[ctypes.CDLL, int]:
    """The library, and the id of its first device."""
    library = load_library("the Force Dimension SDK", FILES, SIGNATURES)
    if (device := library.dhdOpen()) < 0:
        raise DeviceError(
            f"No Force Dimension device or Falcon is found ({last_error(library)}). Check its USB cable and power, "
            "that no other program uses it, and on Linux that you have permission to use it."
        )
    return library, device


def release(library: ctypes.CDLL, device: int) -> None:
    library.dhdSetForce(*NO_FORCE, device)
    library.dhdStop(device)  # brakes, so that the handle sinks and does not drop
    library.dhdClose(device)


def last_error(library: ctypes.CDLL) -> str:
    return library.dhdErrorGetLastStr().decode(errors="replace")


class ForceDimension:
    adds_force = True

    def __init__(self, port: str | None, rate_hz: float, options: Mapping[str, object]) -> None:
        if port:
            raise DeviceError("A Force Dimension device is found without a port. Leave out --port.")
        settings = checked(ForceDimensionSettings, options)
        self._plane = Plane(settings, AXES, MODELS[settings.model])
        self._flags, self._position_m = (c_int * STATUS_ROOM)(), (c_double(), c_double(), c_double())
        self._library, self._id = connect()
        self._is_open = True
        try:
            found = MODEL_OF_TYPE.get(self._library.dhdGetSystemType(self._id), settings.model)
            if found != settings.model:
                raise DeviceError(f'The device is of the model "{found}". Set model = "{found}" in its options.')
            self._status = self._ask_status()
            self._switch_on()
            self.traits = self._plane.traits("forcedimension", watchdog=self._set_watchdog())
        except BaseException:
            self.close()
            raise
        self._pacer, self._ticks, self._written_ns = Pacer(rate_hz), 0, time.perf_counter_ns()

    @staticmethod
    def ratings(options: Mapping[str, object]) -> Ratings:
        settings = checked(ForceDimensionSettings, options)
        return settings.limit(MODELS[settings.model])

    def _switch_on(self) -> None:
        deadline_s = time.perf_counter() + SWITCHING_ON_S
        self._library.dhdEnableForce(1, self._id)
        while time.perf_counter() < deadline_s:
            self._library.dhdSetForce(*NO_FORCE, self._id)
            if self._ask_status() == Status.RUNNING:
                return
            time.sleep(0.001)
        raise DeviceError("The device does not switch its forces on. Check its power supply and its force button.")

    def _set_watchdog(self) -> bool:
        """Whether it has one. Not every model says so by failing, so the setting is read back."""
        steps = c_ubyte()
        self._library.dhdEnableExpertMode()
        self._library.dhdSetWatchdog(WATCHDOG_STEPS, self._id)
        return self._library.dhdGetWatchdog(steps, self._id) >= 0 and steps.value == WATCHDOG_STEPS

    def _ask_status(self) -> Status:
        flags = self._flags
        self._expect(self._library.dhdGetStatus(flags, self._id))
        if flags[IS_UNCALIBRATED]:
            raise DeviceError(
                "The device is not calibrated, which it needs each time that it is switched on. "
                "Calibrate it as its manual says, then start again."
            )
        if flags[HAS_ERROR]:
            raise DeviceError("The device reports a fault in its controller. Switch it off and on, and calibrate it.")
        if flags[HAS_FORCE]:
            return Status.RUNNING
        return Status.EMERGENCY if flags[WHY_NO_FORCE] in BY_A_PERSON else Status.TRIPPED

    def _expect(self, result: int) -> None:
        if result < 0:  # results above zero are remarks
            cause = last_error(self._library)
            raise DeviceError(f"The connection to the device was lost ({cause}). Check its cable and power.")

    def read(self, reading: Record) -> None:
        self._ticks += self._pacer.wait()
        x_m, y_m, z_m = self._position_m
        self._expect(self._library.dhdGetPosition(x_m, y_m, z_m, self._id))
        self._status = self._ask_status()
        reading["t_us"], reading["late_us"] = self._ticks * self._pacer.period_ns // 1000, self._pacer.late_us
        reading["status"] = self._status.value
        reading["round_trip_us"] = min((time.perf_counter_ns() - self._written_ns) // 1000, MAX_US)
        reading["buttons"] = self._library.dhdGetButtonMask(self._id) & 0x7FFFFFFF
        self._plane.locate((x_m.value, y_m.value, z_m.value), reading)

    def write(self, command: Record) -> None:
        force_n, self._written_ns = self._plane.force_n(command), time.perf_counter_ns()
        self._expect(self._library.dhdSetForce(*(force_n if self._status == Status.RUNNING else NO_FORCE), self._id))
        if self._status == Status.TRIPPED and not command["armed"]:  # what a person switched off stays off
            self._expect(self._library.dhdEnableForce(1, self._id))

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._library.dhdSetForce(*NO_FORCE, self._id)
            self._library.dhdSetWatchdog(0, self._id)  # the next program may not feed it
            release(self._library, self._id)

    @staticmethod
    def zero(port: str | None, options: Mapping[str, object]) -> None:
        release(*connect())
