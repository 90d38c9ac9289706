"""A question that is answered by a place on the task's own scene."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple, cast

from experiment.plugins.questions import Question
from experiment.plugins.scene import Disc, Point, Scene
from experiment.storage.trial_records import AnswerValue
from protocols.texts import Texts


class Ring(NamedTuple):
    centre_m: Point
    radius_m: float

    def at(self, direction_rad: float) -> Point:
        point_m = complex(*self.centre_m) + cmath.rect(self.radius_m, direction_rad)
        return point_m.real, point_m.imag

    def direction_of(self, point_m: Point) -> float:
        """In radians, anticlockwise from +x."""
        return cmath.phase(complex(*point_m) - complex(*self.centre_m))


@dataclass(frozen=True)
class Place(Question):
    """The answer is (x, y) in the task's metres. A click gives it, or the arrow keys move a marker and Enter sends it.

    The tool is not shown. Where the mouse is the device, the hand counts as resting until the task goes on.
    """

    from_m: Point  # where the marker begins
    marks: Sequence[Disc] = ()
    ring: Ring | None = None  # that the answer is held to
    _: KW_ONLY
    # munin fills these in, as on the task's screen
    scene: Scene | None = None
    task: str = ""
    texts: Texts | None = field(default=None, repr=False, compare=False)
    feedback: str = ""
    progress: str = ""
    fraction_done: float = 0.0

    def __post_init__(self) -> None:
        if not _is_point(self.from_m):
            raise ValueError(f"a place's from_m must be (x, y) in metres, not {self.from_m!r}")
        if self.ring and not self.ring.radius_m > 0:
            raise ValueError("a place's ring needs a radius above 0")

    def held(self, point_m: Point) -> Point:
        """The nearest place that can be the answer."""
        return self.ring.at(self.ring.direction_of(point_m)) if self.ring else point_m

    def objection(self, given: AnswerValue, texts: Texts) -> str:
        return "" if _is_point(given) else texts.place_help

    def value_of(self, given: AnswerValue) -> Point:
        x_m, y_m = self.held(cast(Point, given))
        return round(float(x_m), 6), round(float(y_m), 6)


def _is_point(given: object) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and all(map(math.isfinite, given))
