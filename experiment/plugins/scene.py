"""What a participant sees of a task, in metres."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Point = tuple[float, float]
Outline = list[np.ndarray]  # closed rings of points. Their even-odd interior is drawn white, with a wall around it.
GREY, GREEN, RED, BLUE = "#6b7280", "#1e7444", "#c0392b", "#2563c9"


class Sign(NamedTuple):
    """A red ring, with an arrow and a word."""

    at_m: Point
    text: Literal["start", "target"]  # which of the protocol's [texts]
    outward: Point = (-1.0, 0.0)  # the side that the arrow comes from, if there is room


class Disc(NamedTuple):
    at_m: Point
    radius_m: float
    colour: str = GREEN
    filled: bool = True


@dataclass(frozen=True, eq=False)
class Scene:
    """The part that stands still during a trial."""

    outline: Outline
    signs: tuple[Sign, ...] = ()
    way_m: np.ndarray | None = None  # the line from the start to the target, if there is one. It is not drawn.
    widths_m: np.ndarray | None = None  # of the room around each piece of the way
    tool_radius_m: float | None = None  # for targets so small that the usual dot would cover them
    hides_pointer: bool = False  # the system's own, even while it moves, since it would give the hand away
    only_words: bool = False  # nothing is drawn but the prompt, the feedback and the progress

    @property
    def start_m(self) -> Point:
        """Where its way begins, or else its start sign, or else the origin."""
        if self.way_m is not None:
            return float(self.way_m[0][0]), float(self.way_m[0][1])
        return next((sign.at_m for sign in self.signs if sign.text == "start"), (0.0, 0.0))


def rectangle(width_m: float, height_m: float) -> Outline:
    return [np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * (width_m / 2, height_m / 2)]


def outline_key(outline: Outline) -> bytes:
    """Equal for equal outlines."""
    return np.concatenate(outline).tobytes()
