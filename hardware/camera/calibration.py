"""Where the printed sheet lies, for the camera and for the device, and the file that says so."""

import json
import math
import shutil
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hardware.errors import DeviceError

FORMAT_VERSION = 1
MAX_FILE_BYTES = 100_000


def project(homography: ArrayLike, points: ArrayLike) -> np.ndarray:
    matrix = np.asarray(homography)
    mapped = np.asarray(points) @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


@dataclass(frozen=True)
class CameraMapping:
    homography: tuple[tuple[float, ...], ...]  # from task metres to pixels; (0, 0) is the first pixel's centre
    size_px: tuple[int, int]
    error_mm: float
    source: str  # the camera that this holds for
    parallax_mm: float | None = None  # how far, at worst, the tool's tip appears from where it is; None if not measured

    def pixels(self, points_m: ArrayLike) -> np.ndarray:
        return project(self.homography, points_m)

    def metres(self, points_px: ArrayLike) -> np.ndarray:
        return project(np.linalg.inv(self.homography), points_px)


@dataclass(frozen=True)
class Placement:
    """task = R(turn) @ device + (x, y)"""

    x_m: float
    y_m: float
    turn_rad: float
    error_mm: float

    def in_task(self, device_m: ArrayLike) -> np.ndarray:
        cos, sin = math.cos(self.turn_rad), math.sin(self.turn_rad)
        return project(np.array([[cos, -sin, self.x_m], [sin, cos, self.y_m], [0, 0, 1]]), device_m)


@dataclass(frozen=True)
class Calibration:
    camera: CameraMapping | None = None
    placement: Placement | None = None


def load_calibration(path: Path) -> Calibration:
    if not path.exists():
        return Calibration()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("it is too large")
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise DeviceError(f"{path} was written by a newer munin. Upgrade munin to read it.")
        camera, placement = stored["camera"], stored["placement"]
        return Calibration(
            None if camera is None else _mapping(camera),
            None if placement is None else Placement(**{key: _finite(placement[key]) for key in placement}),
        )
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DeviceError(f"{path} is damaged ({cause}). Remove it and run munin calibrate.") from error


def save_calibration(path: Path, calibration: Calibration) -> Path | None:
    """Replace the file in one step. An earlier one is kept beside it, under the name that is returned."""
    draft, kept = path.with_name(f".{path.name}.part"), None
    text = json.dumps({"format_version": FORMAT_VERSION, **asdict(calibration)}, indent=2, allow_nan=False)
    draft.write_text(text + "\n", encoding="utf-8")
    if path.exists():
        names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
        kept = next(name for name in names if not name.exists())
        shutil.copy2(path, kept)
    draft.replace(path)
    return kept


def _mapping(stored: dict) -> CameraMapping:
    homography = tuple(tuple(map(_finite, row)) for row in stored["homography"])
    if np.shape(homography) != (3, 3) or np.linalg.det(homography) == 0:
        raise ValueError("the homography is not an invertible 3 x 3 matrix")
    width, height = map(int, map(_finite, stored["size_px"]))
    parallax_mm = None if stored.get("parallax_mm") is None else _finite(stored["parallax_mm"])
    return CameraMapping(homography, (width, height), _finite(stored["error_mm"]), str(stored["source"]), parallax_mm)


def _finite(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a finite number")
    return float(value)
