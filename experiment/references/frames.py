"""The three task frames of a path: its start, middle and end, each facing the direction of travel."""

from dataclasses import dataclass

import numpy as np

from protocols.geometry import Route
from protocols.steering import FrameErrors

FRAME_NAMES = ("start", "middle", "end")


@dataclass(frozen=True)
class Frames:
    poses: np.ndarray  # rows of (x in m, y in m, heading in rad)

    @classmethod
    def of(cls, route: Route) -> "Frames":
        along_m = np.linspace(0, route.length_m, len(FRAME_NAMES))
        dx, dy = route.direction(along_m).T
        return cls(np.column_stack([route.position(along_m), np.arctan2(dy, dx)]))

    @property
    def rotations(self) -> np.ndarray:
        cos, sin = np.cos(self.poses[:, 2]), np.sin(self.poses[:, 2])
        return np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)

    def moved(self, moves: np.ndarray) -> "Frames":
        """Each frame moved by a row of (ahead in m, left in m, turn in rad)."""
        shifts = np.einsum("pij,pj->pi", self.rotations, moves[:, :2])
        return Frames(self.poses + np.column_stack([shifts, moves[:, 2]]))

    def mistaken(self, errors: FrameErrors) -> "Frames":
        each = [getattr(errors, name) for name in FRAME_NAMES]
        return self.moved(np.array([(error.ahead_m, error.left_m, np.radians(error.turn_deg)) for error in each]))

    def planar(self) -> tuple[np.ndarray, np.ndarray]:
        """A and b for points (x, y)."""
        return self.rotations, self.poses[:, :2]

    def timed(self) -> tuple[np.ndarray, np.ndarray]:
        """A and b for points (t, x, y)."""
        A = np.pad(self.rotations, ((0, 0), (1, 0), (1, 0)))
        A[:, 0, 0] = 1
        return A, np.pad(self.poses[:, :2], ((0, 0), (1, 0)))
