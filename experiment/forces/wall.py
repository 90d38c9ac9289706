"""A stiff wall: along a line, or all around the corridor."""

from functools import reduce

import numpy as np
import shapely
from pydantic import Field, field_validator

from experiment.plugins import ForceLaw, Impedance, Record, Term, Trial, kernel, record
from experiment.plugins.plane import MAX_POINTS, closest_on_line, dot, encloses, packed
from protocols.fields import NonNegative, Point

FAR_M = 10.0  # a line is one side of a square that no handle can leave
SIMPLIFIED_M = 1e-5
WALL = record("stiffness_n_m", "damping_ns_m", count="i8", free_m=("c16", MAX_POINTS))


@kernel(WALL)
def resist(io: Record, wall: Record, _: Record) -> None:
    if not encloses(wall.free_m, wall.count, io.hand_m):
        out_m = closest_on_line(wall.free_m, wall.count, io.hand_m) - io.hand_m
        depth_m = abs(out_m)
        if depth_m > 0:
            outwards = out_m / depth_m
            push_n = wall.stiffness_n_m * depth_m - wall.damping_ns_m * dot(io.hand_m_s, outwards)
            io.force_n = max(push_n, 0.0) * outwards  # a wall never pulls


class Wall(ForceLaw):
    name = "wall"

    stiffness_n_m: NonNegative = Field(le=10_000)
    """How hard it pushes back, for each metre that the hand is in it."""
    damping_ns_m: NonNegative = Field(0.0, le=1000)
    """How hard it resists a movement inside it, for each metre a second."""
    line_m: tuple[Point, Point] | None = None
    """An endless wall through these points, solid to the right on the way from the first to the second.
    Without it, the wall is the corridor's."""
    inset_m: NonNegative = Field(0.002, le=0.05)
    """The corridor's wall is felt this far inside the drawn one, so that it can prevent a collision."""

    @field_validator("line_m")
    @classmethod
    def _has_a_direction(cls, line_m: tuple[Point, Point] | None) -> tuple[Point, Point] | None:
        if line_m and line_m[0] == line_m[1]:
            raise ValueError("a line needs two different points")
        return line_m

    def term(self, trial: Trial) -> Term:
        free_m = packed(self._free_rings_m(trial))
        settings = {"stiffness_n_m": self.stiffness_n_m, "damping_ns_m": self.damping_ns_m}
        return Term(resist, settings | {"count": len(free_m), "free_m": free_m}, Impedance(**settings), push_n=0.0)

    def in_words(self) -> str:
        place = "along a line" if self.line_m else f"{self.inset_m * 1000:g} mm inside the drawn walls"
        return f"a wall of {self.stiffness_n_m:g} N/m {place}"

    def _free_rings_m(self, trial: Trial) -> list[np.ndarray]:
        if self.line_m:
            first, second = (complex(*point) for point in self.line_m)
            square = first + FAR_M * (second - first) / abs(second - first) * np.array([-1, 1, 1 + 1j, -1 + 1j, -1])
            return [np.column_stack([square.real, square.imag])]
        area = reduce(shapely.symmetric_difference, map(shapely.Polygon, trial.scene.outline))
        free = area.buffer(-self.inset_m).simplify(SIMPLIFIED_M)
        if free.is_empty or shapely.get_num_geometries(free) > shapely.get_num_geometries(area):
            raise ValueError(f"a wall's inset_m of {self.inset_m * 1000:g} mm closes the corridor. Lower it")
        return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(free))]
