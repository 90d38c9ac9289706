"""Orientations as coordinates that a Gaussian can describe.

One orientation has several spellings: q and -q, 179° and -181°. An angle is therefore unwrapped. A rotation in space
becomes the rotation vector that leads to it from the demonstrations' mean rotation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from experiment.learning.errors import LearningError

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

PERIODS = {"angle in radians": 2 * np.pi, "angle in degrees": 360.0}
QUATERNION = "quaternion"  # x, y, z, w
ROTATION_VECTOR = "rotation vector"
EULER_RADIANS, EULER_DEGREES = "roll, pitch and yaw in radians", "roll, pitch and yaw in degrees"
WIDTHS = dict.fromkeys(PERIODS, 1) | dict.fromkeys([ROTATION_VECTOR, EULER_RADIANS, EULER_DEGREES], 3) | {QUATERNION: 4}


@dataclass(frozen=True)
class Orientation:
    kind: str  # a key of WIDTHS
    columns: list[int]
    landmarks: np.ndarray  # [3, 4]: the usual start, the usual goal and the mean, as quaternions or angles (4 times)

    @classmethod
    def fit(cls, kind: str, columns: list[int], movements: Sequence[np.ndarray]) -> "Orientation":
        """The first movement settles the spelling for all."""
        first = cls(kind, columns, np.zeros((3, 4)))
        first = replace(first, landmarks=_landmarks([first._continuous(movements[0])]))
        aligned = [first._aligned(points) for points in movements]
        landmarks = _landmarks(aligned)
        if kind == QUATERNION and np.mean([points[0, columns] @ landmarks[0] < 0 for points in movements]) > 0.5:
            landmarks = -landmarks  # paths get the sign that most demonstrations start with
        return cls(kind, columns, landmarks)

    def encode(self, points: np.ndarray) -> np.ndarray:
        """One coordinate for an angle, three for a rotation: [T, 1 or 3]."""
        aligned = self._aligned(points)
        if self.kind in PERIODS:
            return aligned
        vectors = (self._mean.inv() * rotations_of(QUATERNION, aligned)).as_rotvec()
        beyond = aligned @ self.landmarks[2] < 0  # more than half a turn away, where SciPy goes the other way round
        vectors[beyond] *= 1 - 2 * np.pi / np.maximum(np.linalg.norm(vectors[beyond], axis=1, keepdims=True), 1e-12)
        return vectors

    def decode(self, coordinates: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Back to the file's kind of columns. Angles run on from the first of the `given` points, without jumps."""
        start = given[0, self.columns]
        if self.kind in PERIODS:
            return coordinates + _turns(start - coordinates[0], PERIODS[self.kind])
        rotations = self._mean * rotations_of(ROTATION_VECTOR, coordinates)
        if self.kind == QUATERNION:
            return rotations.as_quat()
        if self.kind == ROTATION_VECTOR:
            return rotations.as_rotvec()
        return rotations.as_euler("xyz", degrees=self.kind == EULER_DEGREES)

    @property
    def _mean(self) -> "Rotation":
        return rotations_of(QUATERNION, self.landmarks[2:] / np.linalg.norm(self.landmarks[2]))

    def _continuous(self, points: np.ndarray) -> np.ndarray:
        """Angles [T, 1] or quaternions [T, 4] that never jump to another spelling."""
        values = points[:, self.columns]
        if self.kind in PERIODS:
            return np.unwrap(values, period=PERIODS[self.kind], axis=0)
        quaternions = rotations_of(self.kind, values).as_quat()
        flips = np.cumsum((quaternions[1:] * quaternions[:-1]).sum(1) < 0)
        quaternions[1:][flips % 2 == 1] *= -1
        return quaternions

    def _aligned(self, points: np.ndarray) -> np.ndarray:
        """In the landmarks' spelling. A lone start and goal do not show the way round, so they take the usual one."""
        values, (start, goal, _) = self._continuous(points), self.landmarks
        if self.kind in PERIODS:
            values += _turns(start[0] - values[0], PERIODS[self.kind])
            if len(values) == 2:
                values[1] += _turns(goal[0] - start[0] - (values[1] - values[0]), PERIODS[self.kind])
            return values
        agreement = np.array([values[0] @ start, values[-1] @ goal])
        return values * np.where((agreement if len(values) == 2 else agreement.sum()) < 0, -1, 1).reshape(-1, 1)


def rotations_of(kind: str, values: np.ndarray) -> "Rotation":
    from scipy.spatial.transform import Rotation  # slow to import, and a session needs none

    if kind == ROTATION_VECTOR:
        return Rotation.from_rotvec(values)
    if kind != QUATERNION:
        return Rotation.from_euler("xyz", values, degrees=kind == EULER_DEGREES)
    lengths = np.linalg.norm(values, axis=1)
    for row in np.flatnonzero(np.abs(lengths - 1) > 0.1)[:1]:
        raise LearningError(f"the quaternion of its row {row + 1} has the length {lengths[row]:.2g}, not 1")
    return Rotation.from_quat(values)


def surplus_columns(orientations: Sequence[Orientation]) -> list[int]:
    """The columns that encoding leaves out: a quaternion's fourth."""
    return [column for each in orientations for column in each.columns[3:]]


def encode(points: np.ndarray, orientations: Sequence[Orientation]) -> np.ndarray:
    encoded = np.array(points, float)
    for each in orientations:
        encoded[:, each.columns[:3]] = each.encode(points)
    return np.delete(encoded, surplus_columns(orientations), axis=1)


def decode(path: np.ndarray, orientations: Sequence[Orientation], given: np.ndarray) -> np.ndarray:
    """The inverse of `encode`, for a path that sets out from the first of the `given` points."""
    decoded = np.empty((len(path), given.shape[1]))
    decoded[:, np.delete(np.arange(given.shape[1]), surplus_columns(orientations))] = path
    for each in orientations:
        decoded[:, each.columns] = each.decode(decoded[:, each.columns[:3]], given)
    return decoded


def _landmarks(movements: Sequence[np.ndarray]) -> np.ndarray:
    each = [[values[0], values[-1], values.mean(0)] for values in movements]
    return np.broadcast_to(np.mean(each, axis=0), (3, 4)).copy()


def _turns(difference: np.ndarray, period: float) -> np.ndarray:
    return period * np.round(difference / period)
