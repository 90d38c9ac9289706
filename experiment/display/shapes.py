"""What a screen is made of. Everything is laid out on one stage of 1280 x 720 units, with y downwards.

The stage is scaled to the screen, so that every participant gets the same lines and pages.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

WIDTH, HEIGHT = 1280, 720

PAPER = "#f4f3ef"
WHITE = "#ffffff"
INK = "#1f2933"
MUTED = "#59636e"
LINE = "#a9b0b7"
SHADE = "#dfe2e3"
ACCENT = "#1d6787"
TINT = "#e1ecf0"
GREEN = "#1e7444"
RED = "#cf2e2e"
BLUSH = "#f9e3df"
AMBER = "#f6d98a"

Point = tuple[float, float]


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> "Rect":
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, across: float, down: float) -> "Rect":
        return Rect.around(self.centre, self.width - 2 * across, self.height - 2 * down)

    def holds(self, point: Point) -> bool:
        return self.x <= point[0] <= self.right and self.y <= point[1] <= self.bottom


STAGE = Rect(0, 0, WIDTH, HEIGHT)


@dataclass(frozen=True)
class Label:
    """One line of text."""

    rect: Rect
    text: str
    size: float
    colour: str = INK
    bold: bool = False


@dataclass(frozen=True)
class Box:
    rect: Rect
    fill: str | None
    border: str | None = None
    radius: float = 10
    stroke: float = 2


@dataclass(frozen=True, eq=False)
class Figure:
    """The even-odd interior of closed rings."""

    rings: list[np.ndarray]
    fill: str | None
    border: str
    stroke: float = 2

    @property
    def rect(self) -> Rect:
        points = np.concatenate(self.rings)
        corner, size = points.min(axis=0), np.ptp(points, axis=0)
        return Rect(*corner, *size).inset(-self.stroke, -self.stroke)


@dataclass(frozen=True, eq=False)
class Photo:
    rect: Rect
    bgra: np.ndarray


Shape = Label | Box | Figure | Photo


def disc(centre: Point, diameter: float, fill: str | None, border: str | None = None) -> Box:
    return Box(Rect.around(centre, diameter, diameter), fill, border, diameter / 2)


class Viewport:
    """Where the stage lies in a window or a picture lies on the stage: centred, and as large as fits."""

    def __init__(self, outer: tuple[float, float], inner: tuple[float, float] = (WIDTH, HEIGHT)) -> None:
        self.scale = min(outer[0] / inner[0], outer[1] / inner[1])
        self.rect = Rect.around((outer[0] / 2, outer[1] / 2), inner[0] * self.scale, inner[1] * self.scale)

    def outward(self, x: float, y: float) -> Point:
        return self.rect.x + x * self.scale, self.rect.y + y * self.scale

    def inward(self, x: float, y: float) -> Point:
        return (x - self.rect.x) / self.scale, (y - self.rect.y) / self.scale
