"""Two stand-ins for a camera: a video file, and a drawing of the sheet with the tool on it."""

import time
from pathlib import Path

import cv2
import numpy as np

from hardware.camera.calibration import CameraMapping, project
from hardware.camera.markers import black_cells_m
from hardware.camera.sheet import SQUARE, WALL_M, Outline, Sheet
from hardware.camera.webcam import USUAL_RATE_HZ, rate_of
from hardware.errors import DeviceError

RENDERED = "rendered"
SIZE_PX = (1280, 720)
OVERSAMPLING = 3
SUBPIXEL_BITS = 4
TOOL_RADIUS_M = 0.0018
TABLE, PAPER, INK = (96, 104, 112, 255), (228, 234, 238, 255), (40, 38, 36, 255)
TOOL = (135, 103, 29, 255)


class Paced:
    rate_hz = USUAL_RATE_HZ
    unlocked: tuple[str, ...] = ()
    _due_s = 0.0

    def _wait(self) -> None:
        now_s = time.perf_counter()
        self._due_s = max(now_s, self._due_s + 1 / self.rate_hz)
        time.sleep(self._due_s - now_s)


class VideoFile(Paced):
    """Plays in a loop. Moving the file away stands in for pulling the camera's plug."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._check_present()
        self._capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        self.rate_hz = rate_of(self._capture)

    def read(self) -> np.ndarray:
        self._check_present()
        ok, picture = self._capture.read()
        if not ok:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, 0)
            ok, picture = self._capture.read()
        if not ok:
            raise DeviceError(f"{self._path} is not a video that can be played. Save it as MP4, MKV or AVI.")
        self._wait()
        return cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)

    def close(self) -> None:
        self._capture.release()

    def _check_present(self) -> None:
        if not self._path.is_file():
            raise DeviceError(
                f'The camera\'s video file {self._path} is missing. A camera is a number, a video file or "{RENDERED}".'
            )


class RenderedSheet(Paced):
    """What a camera a little in front of the sheet would see. The window sets `tool_m`."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self.tool_m: tuple[float, float] | None = None
        tilt = np.array([[1, 0.02, 0], [0.015, -1, 0], [0.04, 0.5, 1]])
        view = tilt @ np.array([[1, 0, -sheet.centre_m[0]], [0, 1, -sheet.centre_m[1]], [0, 0, 1]])
        seen = project(view, sheet.markers_m.reshape(-1, 2))
        self._scale = scale = 0.94 * min(SIZE_PX / np.ptp(seen, axis=0))
        x, y = np.divide(SIZE_PX, 2) - scale * (seen.min(axis=0) + seen.max(axis=0)) / 2
        homography = np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]]) @ view
        self.mapping = CameraMapping(tuple(map(tuple, homography.tolist())), SIZE_PX, 0.0, RENDERED)
        self.lay(sheet.outlines[0])

    def lay(self, outline: Outline) -> None:
        """Put the page with this corridor under the camera."""

        def pixels(shapes_m: Outline | np.ndarray) -> list[np.ndarray]:
            return [_fixed((self.mapping.pixels(each) + 0.5) * OVERSAMPLING - 0.5) for each in shapes_m]

        sheet = self._sheet
        page = np.empty((SIZE_PX[1] * OVERSAMPLING, SIZE_PX[0] * OVERSAMPLING, 4), np.uint8)
        cv2.rectangle(page, (0, 0), page.shape[1::-1], TABLE, cv2.FILLED)
        cv2.fillPoly(page, pixels([sheet.centre_m + SQUARE * sheet.page_m]), PAPER, shift=SUBPIXEL_BITS)
        for cell in pixels(black_cells_m(sheet)):
            cv2.fillConvexPoly(page, cell, INK, shift=SUBPIXEL_BITS)
        wall_px = max(2, round(WALL_M * self._scale * OVERSAMPLING))
        cv2.polylines(page, pixels(outline), True, INK, wall_px, shift=SUBPIXEL_BITS)
        cv2.polylines(page, pixels(sheet.cross_strokes_m()), False, TABLE, wall_px // 2, shift=SUBPIXEL_BITS)
        self._page = cv2.resize(page, SIZE_PX, interpolation=cv2.INTER_AREA)

    def read(self) -> np.ndarray:
        self._wait()
        picture, tool_m = self._page.copy(), self.tool_m
        if tool_m is not None and np.isfinite(tool_m).all():
            centre = _fixed(np.clip(self.mapping.pixels(tool_m), 0, SIZE_PX)).tolist()
            radius = round(TOOL_RADIUS_M * self._scale * 2**SUBPIXEL_BITS)
            cv2.circle(picture, centre, radius, TOOL, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)
        return picture

    def close(self) -> None:
        pass


def _fixed(points_px: np.ndarray) -> np.ndarray:
    return np.round(points_px * 2**SUBPIXEL_BITS).astype(np.int32)
