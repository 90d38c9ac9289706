"""Pictures from a camera or a stand-in, read in a thread so that the newest is always at hand."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from hardware.camera.calibration import Calibration, CameraMapping
from hardware.camera.sheet import Outline, Sheet
from hardware.camera.simulated import RENDERED, RenderedSheet, VideoFile
from hardware.camera.webcam import Webcam
from hardware.errors import DeviceError

STALE_S = 0.5
RETRY_S = 0.25
OPENING_S = 30.0

cv2.setNumThreads(1)  # the controller needs a core to itself
# Failures are reported in our own words.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class Source(Protocol):
    rate_hz: float
    unlocked: tuple[str, ...]  # which of focus and exposure are still automatic

    def read(self) -> np.ndarray:
        """Wait for the next picture, as BGRA. Raises DeviceError when there is none."""

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class CameraFrame:
    bgra: np.ndarray
    arrived_s: float  # by time.perf_counter

    @property
    def size_px(self) -> tuple[int, int]:
        return self.bgra.shape[1], self.bgra.shape[0]

    @property
    def age_s(self) -> float:
        return time.perf_counter() - self.arrived_s


class Camera:
    """Opening waits for the first picture. A later failure is `trouble`, until the source is back."""

    def __init__(self, name: str, open_source: Callable[[], Source]) -> None:
        self.name, self._open_source = name, open_source
        self.delay_s = 0.0
        self._frames: tuple[CameraFrame, ...] = ()  # oldest first; replaced whole, so that readers need no lock
        self._failure: str | None = None
        self._tried, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
        self._thread.start()
        self._tried.wait(OPENING_S)
        if not self._frames:
            self.close()
            raise DeviceError(self._failure or f"Camera {name} sends no pictures. Check its cable.")

    @property
    def frame(self) -> CameraFrame:
        """The newest picture that is at least `delay_s` old, or the oldest there is."""
        frames = self._frames
        return next((frame for frame in reversed(frames) if frame.age_s >= self.delay_s), frames[0])

    @property
    def trouble(self) -> str | None:
        if self._failure is None and self._frames[-1].age_s > STALE_S:
            return f"The picture of camera {self.name} has frozen. Check its cable."
        return self._failure

    def mapping(self, calibration: Calibration) -> CameraMapping | None:
        """Where the task lies in the picture. None for a video file that was never calibrated."""
        if isinstance(self.source, RenderedSheet):
            return self.source.mapping
        stored = calibration.camera
        if stored and (stored.source, stored.size_px) == (self.name, self.frame.size_px):
            return stored
        if isinstance(self.source, VideoFile):
            return None
        width, height = self.frame.size_px
        raise DeviceError(f"Camera {self.name} is not calibrated at {width} x {height}. Run munin calibrate.")

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2)  # a driver that hangs must not hold up the exit

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                with closing(self._open_source()) as self.source:
                    while not self._closing.is_set():
                        self._keep(CameraFrame(self.source.read(), time.perf_counter()))
            except (DeviceError, cv2.error) as error:
                self._failure = str(error)
                self._tried.set()
                self._closing.wait(RETRY_S)

    def _keep(self, frame: CameraFrame) -> None:
        if self._frames and frame.size_px != self._frames[-1].size_px:
            raise DeviceError(f"Camera {self.name} came back with another picture size. Is it the same camera?")
        due = sum(each.age_s >= self.delay_s for each in self._frames)
        self._frames = (*self._frames[max(0, due - 1) :], frame)
        self._failure = None
        self._tried.set()


def open_camera(spec: int | str, outlines: Sequence[Outline], folder: Path = Path()) -> Camera:
    """`spec` is a camera's number, "rendered", or a video file, which is looked for from `folder`."""
    text = str(spec).strip()
    if text.isdecimal():
        return Camera(str(int(text)), lambda: Webcam(int(text)))
    if text.casefold() == RENDERED:
        rendered = RenderedSheet(Sheet.around(outlines))
        return Camera(RENDERED, lambda: rendered)
    return Camera(Path(text).name, lambda: VideoFile(folder / text))
