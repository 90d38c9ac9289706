"""Whether the camera is fit for a session."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hardware.camera.calibration import Calibration, CameraMapping
from hardware.camera.capture import Camera, open_camera
from hardware.camera.fitting import MAX_ERROR_MM, error_mm, judge_parallax
from hardware.camera.markers import find_markers
from hardware.camera.sheet import Outline, Sheet
from hardware.camera.webcam import Webcam
from hardware.errors import DeviceError

WATCHING_S = 1.2  # long enough for a repeated picture to be noticed
MIN_RATE_HZ = 15
MAX_DRIFT_MM = 1.5 * MAX_ERROR_MM


@dataclass(frozen=True)
class CameraHealth:
    ok: bool
    message: str  # what was measured, or the likely cause and the remedy


def check_camera(
    spec: int | str, outlines: Sequence[Outline], calibration: Calibration, folder: Path = Path()
) -> CameraHealth:
    """Open the camera, time its pictures and compare the sheet's markers with the calibration."""
    try:
        with closing(open_camera(spec, outlines, folder)) as camera:
            mapping = camera.mapping(calibration)
            findings = ["{} x {}".format(*camera.frame.size_px), _rate(camera)]
            if camera.source.unlocked:
                findings.append(f"{' and '.join(camera.source.unlocked)} cannot be locked")
            findings.append(_drift(camera, mapping, Sheet.around(outlines)) if mapping else "not calibrated")
            if mapping and mapping.parallax_mm is not None:
                findings.append(judge_parallax(mapping.parallax_mm))
            elif calibration.placement:
                findings.append("parallax not measured (munin calibrate --only parallax)")
    except DeviceError as error:
        return CameraHealth(False, str(error))
    return CameraHealth(True, ", ".join(findings))


def _rate(camera: Camera) -> str:
    arrivals, started_s = set(), time.perf_counter()
    while time.perf_counter() - started_s < WATCHING_S:
        if trouble := camera.trouble:
            raise DeviceError(trouble)
        arrivals.add(camera.frame.arrived_s)
        time.sleep(0.002)
    rate_hz = (len(arrivals) - 1) / WATCHING_S
    if rate_hz < MIN_RATE_HZ and isinstance(camera.source, Webcam):
        raise DeviceError(
            f"Camera {camera.name} gives {rate_hz:.0f} pictures a second, and {MIN_RATE_HZ} are needed. "
            "Add light, which shortens the exposure, or give it a USB port of its own."
        )
    return f"{rate_hz:.0f} pictures a second"


def _drift(camera: Camera, mapping: CameraMapping, sheet: Sheet) -> str:
    try:
        points_m, points_px = find_markers(camera.frame.bgra, sheet)
    except DeviceError:
        return "calibration not checked, since too few markers are in view"
    drift_mm = error_mm(mapping.metres(points_px), points_m)
    if drift_mm > MAX_DRIFT_MM:
        raise DeviceError(
            f"The markers are {drift_mm:.1f} mm from where they were calibrated: the camera or the sheet "
            "has moved. Run munin calibrate."
        )
    return f"markers within {drift_mm:.1f} mm of the calibration"
