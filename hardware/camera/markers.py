"""The sheet's ArUco markers: their patterns, and finding them in a picture."""

import cv2
import numpy as np

from hardware.camera.sheet import MARKER_M, MARKERS_IN_A_ROW, SQUARE, Sheet
from hardware.errors import DeviceError

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
CELLS = 6  # four, and the black border
FEWEST_IN_A_ROW = 2


def black_cells_m(sheet: Sheet) -> np.ndarray:
    """The four corners of every black square of every marker."""
    cell_m, cells = MARKER_M / CELLS, []
    for number, (top_left, *_) in enumerate(sheet.markers_m):
        rows, columns = np.nonzero(cv2.aruco.generateImageMarker(DICTIONARY, number, CELLS) == 0)
        centres = top_left + np.column_stack([columns + 0.5, -rows - 0.5]) * cell_m
        cells.append(centres[:, None] + SQUARE * cell_m)
    return np.concatenate(cells)


def find_markers(picture: np.ndarray, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """The visible markers' corners on the sheet, in metres, and in the picture, in pixels."""
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    grey = cv2.cvtColor(picture, cv2.COLOR_BGRA2GRAY)
    corners, numbers, _ = cv2.aruco.ArucoDetector(DICTIONARY, settings).detectMarkers(grey)
    printed = sheet.markers_m
    seen = zip([] if numbers is None else numbers.ravel(), corners, strict=True)
    found = {int(number): each.reshape(4, 2) for number, each in seen if number < len(printed)}
    above = sum(number < MARKERS_IN_A_ROW for number in found)
    if min(above, len(found) - above) < FEWEST_IN_A_ROW:
        raise DeviceError(
            f"The camera sees {len(found)} of the sheet's {len(printed)} markers, and needs "
            f"{FEWEST_IN_A_ROW} on each side of the corridor. Uncover them, check the light, the focus "
            "and that the picture is not mirrored, or use munin calibrate --click."
        )
    return np.concatenate(printed[list(found)]), np.concatenate(list(found.values())).astype(float)
