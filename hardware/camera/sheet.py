"""The printed A3 sheet: where its markers and crosses lie around the corridors, in task metres."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hardware.errors import DeviceError

Outline = Sequence[np.ndarray]  # closed rings of points; the corridor is their even-odd interior

A3_M = (0.420, 0.297)
MARGINS_M = (0.010, 0.024)  # what printers cannot reach, and room for the ruler
MARKER_M = 0.020
MARKERS_IN_A_ROW = 4
GAP_M = 0.006
SMALLEST_AREA_M = (0.120, 0.040)  # spreads the crosses around a short, straight tunnel
CROSS_M = 0.004
WALL_M = 0.0006  # the printed line's thickness

SQUARE = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)]) / 2  # clockwise from the top left, as ArUco counts
CROSSES = np.array([(-1, 1), (0, 1), (1, 1), (1, -1), (0, -1), (-1, -1)]) / 2


@dataclass(frozen=True, eq=False)
class Sheet:
    """All pages of a study share this, so that one calibration holds for each page laid in the same place."""

    outlines: Sequence[Outline]  # one a page
    centre_m: np.ndarray
    area_m: np.ndarray  # the width and height that the crosses span
    page_m: tuple[float, float]

    @classmethod
    def around(cls, outlines: Sequence[Outline]) -> "Sheet":
        points = np.concatenate([ring for outline in outlines for ring in outline])
        low, high = points.min(axis=0), points.max(axis=0)
        border = 2 * (np.add(MARGINS_M, GAP_M) + np.array([0, GAP_M + MARKER_M]))
        for page_m in (A3_M, A3_M[::-1]):
            if (high - low + border <= page_m).all():
                return cls(outlines, (low + high) / 2, np.maximum(high - low + 2 * GAP_M, SMALLEST_AREA_M), page_m)
        size, wide, tall = (
            "{:.0f} x {:.0f} mm".format(*1000 * each) for each in (high - low, A3_M - border, A3_M[::-1] - border)
        )
        raise DeviceError(
            f"The corridor spans {size}, and an A3 sheet has room for {wide} or {tall}. Make the task smaller."
        )

    @property
    def crosses_m(self) -> np.ndarray:
        """The points to touch or click. They are numbered from 1."""
        return self.centre_m + CROSSES * self.area_m

    @property
    def markers_m(self) -> np.ndarray:
        """The four corners of each marker, by its ArUco number: a row above the corridor, then one below."""
        x, y = (self.area_m[0] - MARKER_M) / 2, (self.area_m[1] + MARKER_M) / 2 + GAP_M
        centres = np.array([(each, row) for row in (y, -y) for each in np.linspace(-x, x, MARKERS_IN_A_ROW)])
        return self.centre_m + centres[:, None] + SQUARE * MARKER_M

    def cross_strokes_m(self) -> np.ndarray:
        arms = np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]]) * CROSS_M / 2
        return (self.crosses_m[:, None, None] + arms).reshape(-1, 2, 2)
