"""The corridor and the paths through it, as a protocol describes them."""

import math
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from protocols.fields import Coordinate, Point, Table

MAX_PIECES = 512  # straight pieces in a corridor
ARC_PIECE_DEG = 3.0
JOIN_TOLERANCE_M = 1e-4

Width = Annotated[float, Field(gt=0, le=1, strict=True)]
Degrees = Annotated[float, Field(ge=-720, le=720, strict=True)]


class Arc(Table):
    centre_m: Point
    """Of its circle, as x, y."""
    radius_m: Annotated[Coordinate, Field(gt=0)]
    """Of the corridor's middle line."""
    from_deg: Degrees
    """Anticlockwise from the +x axis."""
    to_deg: Degrees
    """Below from_deg for a clockwise arc."""


class Segment(Table):
    points_m: tuple[Point, ...] = Field((), max_length=MAX_PIECES)
    """A polyline, in the direction of travel."""
    arc: Arc | None = None
    width_m: Width | None = None
    """Wall to wall. Without it, the task's width_m."""

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if bool(self.points_m) == bool(self.arc):
            raise ValueError("give either points_m or arc")
        line = self.centre_line()
        if len(line) < 2 or any(math.dist(a, b) < 1e-6 for a, b in pairwise(line)):
            raise ValueError("a segment needs two or more points, each different from the one before")
        return self

    def centre_line(self) -> list[tuple[float, float]]:
        if self.arc is None:
            return list(self.points_m)
        (x, y), radius, sweep = self.arc.centre_m, self.arc.radius_m, self.arc.to_deg - self.arc.from_deg
        pieces = max(1, math.ceil(abs(sweep) / ARC_PIECE_DEG))
        angles = (math.radians(self.arc.from_deg + sweep * i / pieces) for i in range(pieces + 1))
        return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


class Corridor(Table):
    width_m: Width = 0.01
    """Wall to wall, for segments with no width of their own."""
    segments: dict[str, Segment] = Field(min_length=1, max_length=MAX_PIECES)
    """The named pieces of which the paths are made."""
    paths: tuple[Annotated[tuple[str, ...], Field(min_length=1, max_length=64)], ...] = Field(
        min_length=1, max_length=32
    )
    """Each path lists its segments from start to target. Paths are numbered from 1."""

    @model_validator(mode="after")
    def _paths_are_connected(self) -> Self:
        pieces = sum(len(segment.centre_line()) - 1 for segment in self.segments.values())
        if pieces > MAX_PIECES:
            raise ValueError(f"the corridor has {pieces} straight pieces; the limit is {MAX_PIECES}")
        for number, names in enumerate(self.paths, 1):
            for name in names:
                if name not in self.segments:
                    raise ValueError(f"path {number} names '{name}', which is not among the segments")
            for before, after in pairwise(names):
                gap_m = math.dist(self.segments[before].centre_line()[-1], self.segments[after].centre_line()[0])
                if gap_m > JOIN_TOLERANCE_M:
                    raise ValueError(
                        f"in path {number}, '{before}' ends {gap_m * 1000:.1f} mm from where '{after}' begins"
                    )
        return self

    @property
    def path_numbers(self) -> range:
        return range(1, len(self.paths) + 1)

    def width_of(self, segment: str) -> float:
        return self.segments[segment].width_m or self.width_m

    def start(self, path: int) -> tuple[float, float]:
        return self.segments[self.paths[path - 1][0]].centre_line()[0]

    def target(self, path: int) -> tuple[float, float]:
        return self.segments[self.paths[path - 1][-1]].centre_line()[-1]
