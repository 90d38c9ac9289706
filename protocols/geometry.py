"""A task's shapes as arrays, in metres."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from protocols.corridor import Corridor


def capsules(task: Corridor) -> np.ndarray:
    """The corridor as rows of (x0, y0, x1, y1, radius): all that lies within the radius of some piece."""
    return np.array(
        [
            (*a, *b, task.width_of(name) / 2)
            for name, segment in task.segments.items()
            for a, b in pairwise(segment.centre_line())
        ]
    )


def corridor(task: Corridor) -> shapely.Geometry:
    pieces = capsules(task)
    lines = shapely.linestrings(pieces[:, :4].reshape(-1, 2, 2))
    return shapely.union_all(shapely.buffer(lines, pieces[:, 4], quad_segs=16))


def outline(task: Corridor) -> list[np.ndarray]:
    """The walls as closed rings of points. The corridor is their even-odd interior."""
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(corridor(task)))]


@dataclass(frozen=True)
class Route:
    """One path's centre line."""

    points_m: np.ndarray
    widths_m: np.ndarray  # of each straight piece
    along_m: np.ndarray  # the distance from the start to each point

    @classmethod
    def through(cls, points_m: np.ndarray, widths_m: np.ndarray) -> "Route":
        steps_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
        return cls(points_m, widths_m, np.concatenate([[0], np.cumsum(steps_m)]))

    @property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    @property
    def difficulty(self) -> float:
        """The steering law's index: the integral of ds / width (Accot and Zhai 1997)."""
        return float(np.sum(np.diff(self.along_m) / self.widths_m))

    def position(self, along_m: np.ndarray) -> np.ndarray:
        """Points at these distances from the start. The line carries on straight past both ends."""
        piece = self._piece(along_m)
        return self.points_m[piece] + (along_m - self.along_m[piece])[..., None] * self.direction(along_m)

    def direction(self, along_m: np.ndarray) -> np.ndarray:
        return (np.diff(self.points_m, axis=0) / np.diff(self.along_m)[:, None])[self._piece(along_m)]

    def width(self, along_m: np.ndarray) -> np.ndarray:
        return self.widths_m[self._piece(along_m)]

    def _piece(self, along_m: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.along_m[1:-1], along_m, side="right")


def route(task: Corridor, path: int) -> Route:
    points, widths = [task.start(path)], []
    for name in task.paths[path - 1]:
        onward = task.segments[name].centre_line()[1:]
        points += onward
        widths += [task.width_of(name)] * len(onward)
    return Route.through(np.array(points), np.array(widths))
