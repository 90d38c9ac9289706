"""The straight line from a task's start to its target, from which aims and reaches are measured."""

import cmath
import math
from typing import NamedTuple, Self

from experiment.plugins import Scene
from experiment.plugins.scene import Point


class Line(NamedTuple):
    start_m: Point
    target_m: Point

    @classmethod
    def of(cls, scene: Scene) -> Self:
        """Raises ValueError if the scene has none."""
        if scene.way_m is not None:
            ends_m = [(float(x_m), float(y_m)) for x_m, y_m in scene.way_m[[0, -1]]]
        else:
            signs = {sign.text: sign.at_m for sign in scene.signs}
            ends_m = [signs[end] for end in ("start", "target") if end in signs]
        if len(set(ends_m)) != 2:
            raise ValueError("aiming needs a task with a start, and a target somewhere else")
        return cls(*ends_m)

    @property
    def length_m(self) -> float:
        return math.dist(self.start_m, self.target_m)

    def angle_deg(self, point_m: Point) -> float:
        """Seen from the start, anticlockwise from the target."""
        start_m = complex(*self.start_m)
        return math.degrees(cmath.phase((complex(*point_m) - start_m) / (complex(*self.target_m) - start_m)))
