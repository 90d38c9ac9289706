"""A question that is answered by a place on the task's scene."""

import math

import numpy as np

from experiment.display.events import Click, Event, Key, Move
from experiment.display.question import QuestionDialog
from experiment.display.scene import Background
from experiment.display.shapes import INK, LINE, PAPER, STAGE, WHITE, Box, Point, Rect, Shape, disc
from experiment.display.typeface import Typeface
from experiment.engine.screen import Response, TaskView
from experiment.plugins import Place
from protocols.texts import Texts

HELP = Rect(190, 614, 900, 32)
ORANGE = "#e8710a"  # no task draws in it, so the marker is not taken for the tool
RING_DOTS = 72
DEAD_ZONE = 0.15  # of a ring's radius. So near its centre, the pointer has no direction worth the name
STEP_RAD, STEP_M = math.radians(1), 0.001  # of a key; twice as much while it is held
TURNS = {"left": 1, "up": 1, "right": -1, "down": -1}
SHIFTS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}  # on the stage


def as_task_view(place: Place) -> TaskView:
    assert place.scene
    return TaskView(
        scene=place.scene,
        tool_m=(math.nan, math.nan),
        prompt=place.title,
        state="returning",
        progress=place.progress,
        fraction_done=place.fraction_done,
        marks=tuple(place.marks),
        feedback=place.feedback,
        task=place.task,
        texts=place.texts,
    )


class PlaceDialog(QuestionDialog[Place]):
    """Its shapes lie over the task's outline, or over the camera's picture."""

    def __init__(self, view: Place, face: Typeface, texts: Texts, background: Background) -> None:
        super().__init__(view, face, texts)
        self.caption = " · ".join(filter(None, [view.progress, view.title, view.feedback]))
        self._background, self._marker_m = background, view.held(view.from_m)
        self._fixed = [*self._ring(), *background.overlay(as_task_view(view)), *self._help()]

    @property
    def pointer_start(self) -> Point:
        """For a pointer that must not be seen where it is. In a ring's centre it favours no direction."""
        return self._background.on_stage(self.view.ring.centre_m if self.view.ring else self.view.from_m)

    def draw(self) -> list[Shape]:
        x, y = np.round(self._background.on_stage(self._marker_m), 1).tolist()
        return [*self._fixed, disc((x, y), 18, ORANGE, WHITE), disc((x, y), 4, INK)]

    def handle(self, event: Event) -> Response | None:
        match event:
            case Move(at) if self._is_a_place(at):
                self._put(self._background.in_metres(at))
            case Click(at) if self._is_a_place(at):
                self._put(self._background.in_metres(at))
                return Response(given=self._marker_m)
            case Key("enter"):
                return Response(given=self._marker_m)
            case Key(name, repeated) if name in SHIFTS:
                self._put(self._stepped(name, 2 if repeated else 1))
        return None

    def _is_a_place(self, at: Point) -> bool:
        if ring := self.view.ring:
            return math.dist(self._background.in_metres(at), ring.centre_m) > DEAD_ZONE * ring.radius_m
        return STAGE.holds(at)

    def _stepped(self, key: str, steps: int) -> Point:
        if ring := self.view.ring:
            return ring.at(ring.direction_of(self._marker_m) + TURNS[key] * steps * STEP_RAD)
        shift = np.multiply(SHIFTS[key], steps * STEP_M * self._background.scale)
        x, y = self._background.on_stage(self._marker_m) + shift
        return self._background.in_metres((x, y)) if STAGE.holds((x, y)) else self._marker_m

    def _put(self, point_m: Point) -> None:
        self._marker_m = self.view.held(point_m)
        self.changed()

    def _ring(self) -> list[Shape]:
        """As dots, since a camera may see it at a slant."""
        if not (ring := self.view.ring):
            return []
        dots_m = (ring.at(math.tau * dot / RING_DOTS) for dot in range(RING_DOTS))
        return [disc(self._background.on_stage(dot_m), 5, LINE) for dot_m in dots_m]

    def _help(self) -> list[Shape]:
        return [Box(HELP, PAPER), *self.help(self.texts.ring_help if self.view.ring else self.texts.place_help, HELP)]
