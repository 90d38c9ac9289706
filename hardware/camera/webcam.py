"""A real camera, through OpenCV."""

import sys
import time
from collections.abc import Callable

import cv2
import numpy as np

from hardware.errors import DeviceError

USUAL_RATE_HZ = 30.0
PICTURE = {cv2.CAP_PROP_FRAME_WIDTH: 1280, cv2.CAP_PROP_FRAME_HEIGHT: 720, cv2.CAP_PROP_FPS: USUAL_RATE_HZ}
MJPG = {cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG")}  # uncompressed 720p gets 10 frames a second over USB 2
SETTLING_FRAMES = 30
CHECKING_FRAMES = 6
MAX_CHANGE = 1.5  # a lock that changes brightness or sharpness by more than this factor is undone
FROZEN_S = 1.0

# Each driver has its own numbers for automatic and manual exposure.
BACKEND, AUTO_EXPOSURE, MANUAL_EXPOSURE = {
    "win32": (cv2.CAP_DSHOW, 1, 0),
    "linux": (cv2.CAP_V4L2, 3, 1),
}.get(sys.platform, (cv2.CAP_ANY, 1, 0))


def rate_of(capture: cv2.VideoCapture) -> float:
    """An unknown rate reads as 0, -1 or NaN, and no video can be written at those."""
    rate_hz = capture.get(cv2.CAP_PROP_FPS)
    return rate_hz if 1 <= rate_hz <= 240 else USUAL_RATE_HZ


class Webcam:
    def __init__(self, number: int) -> None:
        self._name = f"Camera {number}"
        self._capture = cv2.VideoCapture(number, BACKEND)
        if not self._capture.isOpened():
            raise DeviceError(
                f"{self._name} cannot be opened. Plug it in, close other programs that use it, or try another number."
            )
        # DirectShow forgets the format whenever the picture is set, and Linux offers the rates of the present format.
        for setting, value in (PICTURE | MJPG if BACKEND == cv2.CAP_DSHOW else MJPG | PICTURE).items():
            self._capture.set(setting, value)
        self.rate_hz = rate_of(self._capture)
        try:
            self.unlocked = self._lock_all()
            self._last = self._grab()
        except DeviceError:
            self.close()
            raise

    def read(self) -> np.ndarray:
        """A live sensor is noisy, so a picture that equals the last one is not a new one."""
        started_s = time.perf_counter()
        while time.perf_counter() - started_s < FROZEN_S:
            picture = self._grab()
            if not np.array_equal(picture[::4, ::4], self._last[::4, ::4]):
                self._last = picture
                return cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)
        raise DeviceError(f"{self._name} repeats one picture. Uncover it, or unplug it and plug it in again.")

    def close(self) -> None:
        self._set_automatic()  # a camera keeps its settings for the next program
        self._capture.release()

    def _grab(self, frames: int = 1) -> np.ndarray:
        for _ in range(frames):
            ok, picture = self._capture.read()
            if not ok:
                raise DeviceError(f"{self._name} sends no pictures. Check its cable.")
        return picture

    def _set_automatic(self) -> None:
        self._capture.set(cv2.CAP_PROP_AUTOFOCUS, 1)
        self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, AUTO_EXPOSURE)

    def _lock_all(self) -> tuple[str, ...]:
        """Let the camera settle on the sheet and hold it there. Returns what could not be held."""
        self._set_automatic()
        self._grab(SETTLING_FRAMES)
        held = {
            "focus": self._lock(cv2.CAP_PROP_AUTOFOCUS, 1, 0, cv2.CAP_PROP_FOCUS, _sharpness),
            "exposure": self._lock(
                cv2.CAP_PROP_AUTO_EXPOSURE, AUTO_EXPOSURE, MANUAL_EXPOSURE, cv2.CAP_PROP_EXPOSURE, _brightness
            ),
        }
        return tuple(name for name, is_held in held.items() if not is_held)

    def _lock(self, mode: int, automatic: int, manual: int, setting: int, quality: Callable) -> bool:
        before, value = quality(self._grab()), self._capture.get(setting)
        if not self._capture.set(mode, manual):
            return False
        self._capture.set(setting, value)
        # Some cameras report a stored value, not the one that they had chosen.
        if before / MAX_CHANGE <= quality(self._grab(CHECKING_FRAMES)) <= before * MAX_CHANGE:
            return True
        self._capture.set(mode, automatic)
        self._grab(SETTLING_FRAMES)
        return False


def _brightness(picture: np.ndarray) -> float:
    return float(picture.mean())


def _sharpness(picture: np.ndarray) -> float:
    return float(cv2.Laplacian(picture[::2, ::2, 1], cv2.CV_32F).std())
