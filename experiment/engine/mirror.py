"""A screen that shows the task with left and right swapped. All else, the data included, stays in task coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, cast

import numpy as np

from experiment.engine.screen import Frame, Response, Screen, TaskView, View
from experiment.plugins import AnswerValue, Choice, Disc, Place
from experiment.plugins.scene import Outline, Point, Scene


def flipped(point: Point) -> Point:
    return -point[0], point[1]


def flipped_outline(outline: Outline) -> Outline:
    return [ring[::-1] * (-1, 1) for ring in outline]


@lru_cache(1)  # a screen draws its background anew for every new Scene
def _flipped_scene(scene: Scene) -> Scene:
    signs = tuple(sign._replace(at_m=flipped(sign.at_m), outward=flipped(sign.outward)) for sign in scene.signs)
    way_m = None if scene.way_m is None else scene.way_m * (-1, 1)
    return replace(scene, outline=flipped_outline(scene.outline), signs=signs, way_m=way_m)


def _flipped_stimuli(stimuli: Callable[..., Any], window: Any, pixels: Callable[[Point], Point]) -> Any:
    return stimuli(window, lambda point_m: pixels(flipped(point_m)))


def _flipped_marks(marks: Sequence[Disc]) -> tuple[Disc, ...]:
    return tuple(mark._replace(at_m=flipped(mark.at_m)) for mark in marks)


def _flipped_place(place: Place) -> Place:
    return replace(
        place,
        scene=place.scene and _flipped_scene(place.scene),
        from_m=flipped(place.from_m),
        marks=_flipped_marks(place.marks),
        ring=place.ring and place.ring._replace(centre_m=flipped(place.ring.centre_m)),
    )


def _flipped_answer(view: View, given: AnswerValue) -> AnswerValue:
    if isinstance(view, Place):
        return flipped(cast(Point, given))
    if isinstance(view, Choice) and view.sides:
        return len(view.options) - 1 - cast(int, given)
    return given


def _flipped_frame(frame: Frame) -> Frame:
    moves = tuple((time_s, -x_m, y_m) for time_s, x_m, y_m in frame.moves)
    return frame._replace(moves=moves, place=frame.place and (frame.place[0], np.diag([-1, 1, 1]) @ frame.place[1]))


class MirroredScreen:
    def __init__(self, screen: Screen) -> None:
        self._screen, self.record, self.close = screen, screen.record, screen.close

    def frame(self, view: View) -> Response:
        if isinstance(view, TaskView):
            view = replace(
                view,
                scene=_flipped_scene(view.scene),
                tool_m=flipped(view.tool_m),
                marks=_flipped_marks(view.marks),
                stimuli=view.stimuli and partial(_flipped_stimuli, view.stimuli),
                success_m=view.success_m and flipped(view.success_m),
            )
        elif isinstance(view, Place):
            view = _flipped_place(view)
        response = self._screen.frame(view)
        if response.given is not None:
            response = replace(response, given=_flipped_answer(view, response.given))
        pointer_m, frame = response.pointer_m, response.frame
        return replace(response, pointer_m=pointer_m and flipped(pointer_m), frame=frame and _flipped_frame(frame))
