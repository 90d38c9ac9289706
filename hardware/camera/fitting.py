"""From measured points to a calibration, or to a refusal that says what went wrong."""

import math
from dataclasses import replace

import cv2
import numpy as np

from hardware.camera.calibration import CameraMapping, Placement
from hardware.errors import DeviceError

MAX_ERROR_MM = 1.0
FEWEST_CLICKS = 5  # four points fit any homography exactly
FEWEST_TOUCHES = 4  # of the six crosses; three could lie on one line and hide a mirrored axis


def error_mm(found_m: np.ndarray, true_m: np.ndarray, fitted_numbers: int = 0) -> float:
    """The root-mean-square distance, allowing for the freedom that a fit has used up."""
    return 1000 * math.sqrt(np.sum((found_m - true_m) ** 2) / (len(true_m) - fitted_numbers / 2))


def fit_camera(points_m: np.ndarray, points_px: np.ndarray, picture: np.ndarray, source: str) -> CameraMapping:
    if len(points_m) < FEWEST_CLICKS:
        raise DeviceError(f"The camera's fit needs {FEWEST_CLICKS} points, and has {len(points_m)}.")
    homography, _ = cv2.findHomography(points_m, points_px)
    if homography is None or np.linalg.matrix_rank(homography) < 3:
        raise DeviceError("The points lie on one line in the picture. Click each cross in turn.")
    size_px = picture.shape[1], picture.shape[0]
    mapping = CameraMapping(tuple(map(tuple, homography.tolist())), size_px, 0, source)
    error = error_mm(mapping.metres(points_px), points_m, 8)
    if not error <= MAX_ERROR_MM:
        raise DeviceError(
            f"The camera's fit is off by {error:.1f} mm; the limit is {MAX_ERROR_MM:g} mm. "
            "Check that the sheet lies flat and was printed from this protocol, that any clicks were "
            "in order, and that the lens does not bend straight lines."
        )
    return replace(mapping, error_mm=error)


def fit_parallax(mapping: CameraMapping, points_m: np.ndarray, tips_px: np.ndarray, walls_m: np.ndarray) -> float:
    """From where the tool's tip appears while it is on `points_m`: how far off it appears at any of `walls_m`, in mm.

    A tip above the paper is seen magnified, about the point under the lens. Fitting that evens out the clicks.
    """
    if len(points_m) < FEWEST_TOUCHES:
        raise DeviceError(f"The parallax needs {FEWEST_TOUCHES} crosses, and has {len(points_m)}.")
    middle_m, offsets_m = points_m.mean(axis=0), mapping.metres(tips_px) - points_m
    growth = np.vdot(points_m - middle_m, offsets_m) / np.sum((points_m - middle_m) ** 2)

    def expected_m(at_m: np.ndarray) -> np.ndarray:
        return offsets_m.mean(axis=0) + growth * (at_m - middle_m)

    if not (error := error_mm(offsets_m, expected_m(points_m), 3)) <= MAX_ERROR_MM:
        raise DeviceError(
            f"The clicks scatter by {error:.1f} mm; the limit is {MAX_ERROR_MM:g} mm. "
            "Hold the tip exactly over each cross in turn, and click the tip, not the cross."
        )
    return 1000 * float(np.linalg.norm(expected_m(walls_m), axis=1).max())


def judge_parallax(parallax_mm: float) -> str:
    if parallax_mm > MAX_ERROR_MM:
        raise DeviceError(
            f"The tool's tip appears up to {parallax_mm:.1f} mm from where it is; the limit is {MAX_ERROR_MM:g} mm. "
            f"Lower the tip to under {MAX_ERROR_MM / parallax_mm:.0%} of its height above the paper, or put the camera "
            "higher and straight above the corridor. Then run munin calibrate."
        )
    return f"parallax {parallax_mm:.1f} mm"


def fit_placement(points_m: np.ndarray, touched_m: np.ndarray) -> Placement:
    """The turn and shift that bring the device's coordinates closest to the sheet's."""
    if len(points_m) < FEWEST_TOUCHES:
        raise DeviceError(f"The corridor's fit needs {FEWEST_TOUCHES} crosses, and has {len(points_m)}.")
    placement = _rigid_fit(points_m, touched_m)
    if placement.error_mm <= MAX_ERROR_MM:
        return placement
    scale = math.sqrt(touched_m.var(axis=0).sum() / points_m.var(axis=0).sum())
    if _rigid_fit(points_m, touched_m * (1, -1)).error_mm <= MAX_ERROR_MM:
        cause = "One of the device's axes is mirrored, or the crosses were touched in mirrored order."
    elif scale < 0.01:
        cause = "The slave did not move between the crosses."
    elif _rigid_fit(points_m, touched_m / scale).error_mm <= MAX_ERROR_MM:
        cause = f"The device measures the sheet at {scale:.1%} of its size. Check the ruler, and print at 100%."
    else:
        cause = "Touch the centre of each cross, in the order of their numbers."
    raise DeviceError(
        f"The corridor's fit is off by {placement.error_mm:.1f} mm; the limit is {MAX_ERROR_MM:g} mm. {cause}"
    )


def _rigid_fit(points_m: np.ndarray, touched_m: np.ndarray) -> Placement:
    sheet, device = points_m @ (1, 1j), touched_m @ (1, 1j)  # as complex numbers, a turn is a product
    turn_rad = float(np.angle(np.vdot(device - device.mean(), sheet - sheet.mean())))
    shift = sheet.mean() - np.exp(1j * turn_rad) * device.mean()
    placement = Placement(float(shift.real), float(shift.imag), turn_rad, 0)
    return replace(placement, error_mm=error_mm(placement.in_task(touched_m), points_m, 3))
