"""The task view: the outline, the tool, the arrows, the prompt and the progress."""

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
import shapely

from experiment.display import shapes as s
from experiment.display.shapes import Box, Figure, Point, Rect, Shape, disc
from experiment.display.typeface import Typeface
from experiment.engine.screen import TaskView
from experiment.plugins.scene import Outline, Sign
from hardware.camera.calibration import project
from protocols.texts import Texts

CORRIDOR = Rect(170, 160, 940, 440)
OVERSHOOT = 1.17  # a quick reach goes through its target, and this many times as far as it must
POINTER_ROOM = (s.WIDTH - CORRIDOR.centre[0], s.HEIGHT - CORRIDOR.centre[1])  # from there to the nearest edges
LEEWAY = 1.1  # so much larger than it would be fitted, a task still clears the words and the screen's edges
SIGNS = Rect(10, 112, 1260, 540)  # where arrows and their words may go
PROGRESS = Rect(440, 694, 400, 6)
BANDS = (Rect(0, 0, s.WIDTH, 110), Rect(0, 644, s.WIDTH, 76))  # calm ground for words over a picture
OPEN_AREA = 0.6 * CORRIDOR.width * CORRIDOR.height  # so large that signs may stand inside it
MAX_CLEARANCE = 40
TOOL_M, SMALLEST_TOOL, BARE_TOOL = 0.003, 10, 6
ARROW = np.array([(0, 0), (26, 19), (26, 7), (60, 7), (60, -7), (26, -7), (26, -19)])  # its tip is first
TICK = np.array([(-15, 1), (-10, -4), (-4, 2), (10, -12), (15, -7), (-4, 12)])
TURNS_DEG = sorted(range(-165, 181, 15), key=lambda turn: (turn % 45 != 0, abs(turn)))
PROMPT_COLOURS = {"ready": s.GREEN, "running": s.ACCENT, "collided": s.RED, "done": s.GREEN}


def fitted(outlines: Sequence[Outline], hand_way_m: Sequence[Point] = (), kept: float | None = None) -> np.ndarray:
    """The homography from metres to the stage that shows all these outlines at one scale.

    That is small enough for a pointer to get to every point of `hand_way_m`. It is the `kept` one, if that fits.
    """
    points = np.concatenate([ring for outline in outlines for ring in outline])
    low, high = points.min(axis=0), points.max(axis=0)
    scale = min(CORRIDOR[2:] / (high - low))
    (x_m, y_m), (x, y) = (low + high) / 2, CORRIDOR.centre
    furthest_m = OVERSHOOT * np.abs(np.array([(x_m, y_m), *hand_way_m]) - (x_m, y_m)).max(axis=0)
    scale /= max(1, *(scale * furthest_m / POINTER_ROOM))
    if kept and kept <= LEEWAY * scale:
        scale = kept
    return np.array([[scale, 0, x - scale * x_m], [0, -scale, y + scale * y_m], [0, 0, 1]])


class Background:
    """One outline, seen through one homography."""

    def __init__(self, outline: Outline, to_stage: np.ndarray, face: Typeface, texts: Texts, on_photo: bool) -> None:
        self._face, self._texts, self._on_photo = face, texts, on_photo
        self._to_stage, self.to_metres = to_stage, np.linalg.inv(to_stage)
        rings = [project(to_stage, ring) for ring in outline]
        self.underlay, self.walls = Figure(rings, s.WHITE, s.INK, 2.5), Figure(rings, None, s.INK, 2.5)
        top, bottom = self.underlay.rect.y, self.underlay.rect.bottom
        self._bands = [band for band in BANDS if on_photo and (band.bottom < top or band.y > bottom)]
        self._inside = reduce(shapely.symmetric_difference, map(shapely.Polygon, rings))
        self.scale = float(np.hypot(*self._step(np.concatenate(outline).mean(axis=0), (TOOL_M, 0)))) / TOOL_M
        self._tool_size = float(np.clip(self.scale * TOOL_M, 10, 22))
        self._signs = lru_cache(maxsize=256)(self._signs_of)
        self._success = lru_cache(maxsize=8)(self._success_at)
        self._captions = lru_cache(maxsize=8)(self._captions_of)

    def on_stage(self, point_m: Point) -> Point:
        x, y = project(self._to_stage, point_m)
        return float(x), float(y)

    def in_metres(self, point: Point) -> Point:
        x_m, y_m = project(self.to_metres, point)
        return float(x_m), float(y_m)

    def overlay(self, view: TaskView) -> list[Shape]:
        marks: list[Shape] = [
            disc(self.on_stage(at_m), round(2 * radius_m * self.scale, 1), colour if filled else None, colour)
            for at_m, radius_m, colour, filled in view.marks
        ]
        signs = [] if view.state == "done" else self._signs(view.scene.signs)
        captions = self._captions(view.prompt, view.feedback, view.state, view.progress, view.fraction_done)
        return captions + signs + marks + (self._success(tuple(view.success_m)) if view.success_m else [])

    def words_alone(self, view: TaskView) -> list[Shape]:
        return self._captions(
            view.prompt, view.feedback, view.state, view.progress, view.fraction_done, CORRIDOR.centre[1] - 50
        )

    def tool(self, view: TaskView) -> list[Shape]:
        """A tool beyond the stage waits at its edge, so that it can be found."""
        if not np.isfinite(view.tool_m).all():
            return []
        x, y = np.clip(self.on_stage(view.tool_m), 8, (s.WIDTH - 8, s.HEIGHT - 8)).round(1).tolist()
        radius_m = view.scene.tool_radius_m
        size = round(2 * radius_m * self.scale, 1) if radius_m else self._tool_size + 7
        colour = s.RED if view.state == "collided" else s.ACCENT
        if size >= SMALLEST_TOOL or self._on_photo:
            return [disc((x, y), max(size, SMALLEST_TOOL), colour, s.WHITE)]
        return [disc((x, y), BARE_TOOL, colour)]  # a white rim would cover a narrow target

    def _step(self, point_m: Point, by_m: Point | np.ndarray) -> np.ndarray:
        return project(self._to_stage, np.add(point_m, by_m)) - self.on_stage(point_m)

    def _success_at(self, point_m: Point) -> list[Shape]:
        """The tick stands above a wide ring, since the tool is there and must stay in sight."""
        x, y = self.on_stage(point_m)
        ring = Box(Rect.around((x, y), 64, 64), None, s.GREEN, 32, 6)
        return [ring, disc((x, y - 52), 48, s.GREEN), Figure([TICK + np.array([x, y - 52])], s.WHITE, s.WHITE, 1)]

    def _captions_of(
        self, prompt: str, feedback: str, state: str, progress: str, fraction_done: float, height: float | None = None
    ) -> list[Shape]:
        above = height or float(np.clip(self.underlay.rect.y - 90, 68, 100))
        colour = PROMPT_COLOURS.get(state, s.INK)
        if state == "done" and not prompt:
            prompt, feedback, colour = feedback, "", s.INK
        middle = float(np.clip(self.underlay.rect.centre[0], 500, s.WIDTH - 500))
        shapes: list[Shape] = [Box(band, s.PAPER, radius=0) for band in self._bands]
        shapes += self._plate(prompt, Rect.around((middle, above), 940, 66), 46, colour)
        shapes += self._plate(feedback, Rect.around((middle, above + 46), 940, 34), 26, s.INK, bold=False)
        shapes += self._plate(progress, Rect.around((s.WIDTH / 2, 670), 940, 32), 22, s.MUTED, bold=False)
        shapes.append(Box(PROGRESS, s.SHADE, radius=3))
        if (done := PROGRESS.width * min(1, fraction_done)) > 0:
            shapes.append(Box(PROGRESS._replace(width=max(done, PROGRESS.height)), s.ACCENT, radius=3))
        return shapes

    def _plate(self, text: str, rect: Rect, size: float, colour: str, bold: bool = True) -> list[Shape]:
        """Text, on a plate if there is a picture behind it."""
        labels = self._face.fit(text, rect, size, colour, bold=bold, align="centre")
        if not (labels and self._on_photo):
            return [*labels]
        width = max(label.rect.width for label in labels) + 0.8 * size
        return [Box(Rect.around(rect.centre, width, rect.height), s.PAPER), *labels]

    def _signs_of(self, signs: tuple[Sign, ...]) -> list[Shape]:
        shapes: list[Shape] = []
        taken = self._inside.boundary.buffer(2) if self._inside.area > OPEN_AREA else self._inside
        for point_m, text, outward in signs:
            outward_m, word = np.array(outward), getattr(self._texts, text)
            centre = self.on_stage(point_m)
            arrow, plate = self._place_sign(centre, self._step(point_m, 0.001 * outward_m), word, taken)
            taken = shapely.union(taken, _footprint(arrow, plate))
            shapes += [disc(centre, self._tool_size + 14, None, s.RED), Figure([arrow], s.RED, s.RED, 1)]
            shapes += self._plate(word, plate, 22, s.RED)
        return shapes

    def _place_sign(
        self, centre: Point, outward: np.ndarray, word: str, taken: shapely.Geometry
    ) -> tuple[np.ndarray, Rect]:
        """Point along the path where there is room, and otherwise from the nearest direction that has."""
        size = np.array([min(150, self._face.width(word, 22, bold=True) + 6), 30])
        clearance = min(shapely.distance(shapely.Point(centre), self._inside.boundary), MAX_CLEARANCE) + 8
        allowed = shapely.box(SIGNS.x, SIGNS.y, SIGNS.right, SIGNS.bottom)

        def sign(turn_deg: int) -> tuple[np.ndarray, Rect]:
            angle = np.arctan2(outward[1], outward[0]) + np.radians(turn_deg)
            along, across = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
            arrow = centre + np.outer(ARROW[:, 0] + clearance, along) + np.outer(ARROW[:, 1], across)
            reach = clearance + ARROW[:, 0].max() + 8 + np.abs(along) @ (size + np.array([14, 0])) / 2
            return arrow, Rect.around(centre + reach * along, *size)

        def overlap(candidate: tuple[np.ndarray, Rect]) -> int:
            footprint = _footprint(*candidate)
            return round((footprint & taken).area + (footprint - allowed).area)

        return min(map(sign, TURNS_DEG), key=overlap)


def _footprint(arrow: np.ndarray, plate: Rect) -> shapely.Geometry:
    return shapely.Polygon(arrow) | shapely.box(plate.x - 10, plate.y, plate.right + 10, plate.bottom)
