"""A virtual participant. It stands where the screen does, so it learns only what a person is shown."""

import time
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from experiment.controller.shared import Shared
from experiment.engine.screen import Action, Form, Page, Response, Screen, TaskView, View
from experiment.references.synthetic import CORNER_M, rounded_line
from experiment.simulation.hand import HAND, WAYPOINTS, steer
from hardware.device import Record
from protocols.geometry import route
from questionnaires.schema import Answer, Item

POPULATION = Path(__file__).with_name("population.toml")
PREVIEW_M = np.linspace(-0.005, 0.015, 5)  # it slows before a narrow part

Traits = Mapping[str, Sequence[float]]


@cache
def population() -> Traits:
    return tomllib.loads(POPULATION.read_text(encoding="utf-8"))


class Arm:
    """The hand, in memory that the controller's process can share."""

    def __init__(self) -> None:
        self.shared = Shared(HAND)

    def __call__(self, sample: Record, grip: Record) -> None:
        steer(self.shared.record, sample, grip)


class VirtualParticipant:
    def __init__(
        self,
        arm: Arm,
        seed: Sequence[int],
        window: Screen | None = None,
        traits: Traits | None = None,
        sitting: int = 0,
        reading_s: float = 0.0,
    ) -> None:
        self._hand, self._window = arm.shared.record, window
        self._rng = np.random.default_rng(seed)
        for name, (median, spread) in (traits or population()).items():
            self._hand["person"][name] = median * self._rng.lognormal(0, spread)
        self._hand["seed"] = self._hand["random"] = self._rng.integers(2**62) + sitting  # a resumed one has new luck
        self._page: Page | Form | None = None
        self._reading_s, self._read_s = reading_s, 0.0  # so that somebody who watches sees each page
        self._shown: TaskView | None = None
        self._judged, self._liking = np.zeros(3), 0.0

    def frame(self, view: View) -> Response:
        # Whoever watches the window can still stop the forces or leave.
        watched = replace(self._window.frame(view), pointer_m=None, answers=None) if self._window else Response()
        if watched.action or watched.trouble:
            return watched
        if isinstance(view, Page | Form) and view != self._page:
            self._page, self._read_s = view, time.monotonic() + self._reading_s
        match view:
            case Page() | Form() if time.monotonic() < self._read_s:
                pass
            case Page():
                return Response(Action.GO_ON)
            case Form():
                self._make_up_mind()
                return Response(answers=tuple(map(self._answer, view.questionnaire.items)))
            case TaskView():
                self._look(view)
        return watched

    def record(self, file: Path | None) -> None:
        if self._window:
            self._window.record(file)

    def close(self) -> None:
        if self._window:
            self._window.close()

    def _look(self, view: TaskView) -> None:
        before, self._shown = self._shown, view
        self._hand["extra_delay_s"] = view.visual_delay_s
        if before is None or before.path != view.path or before.task is not view.task:
            seen = route(view.task, view.path)
            along_m = np.linspace(0, seen.length_m, WAYPOINTS)
            line_m = rounded_line(seen, along_m, min(CORNER_M, seen.widths_m.min()))
            self._hand["lost"] = True
            self._hand["route_m"] = line_m @ [1, 1j]
            self._hand["widths_m"] = seen.width(along_m[:, None] + PREVIEW_M).min(axis=1)
            self._hand["length_m"] = seen.length_m

    def _make_up_mind(self) -> None:
        """From -1 to 1: it dislikes the hits and the force since it last moved."""
        so_far = np.array([self._hand[name] for name in ("hits", "effort_ns", "practice_s")])
        (hits, effort_ns, moved_s), self._judged = so_far - self._judged, so_far
        if moved_s > 0:
            self._liking = np.tanh(0.9 - (5 * hits + 0.3 * effort_ns) / moved_s)

    def _answer(self, item: Item) -> Answer:
        if item.kind == "text":
            return "synthetic"
        if item.kind == "choice":  # consent is always given
            return item.agreeing_option or (
                1 if len(item.options) == 2 else int(self._rng.integers(len(item.options))) + 1
            )
        if item.key == "age":
            return float(np.clip(round(self._rng.normal(24.8, 2.3)), item.minimum, item.maximum))  # as in the thesis
        discontent = (1 - self._liking * (-1 if item.mirrored else 1)) / 2
        share = float(np.clip(self._rng.normal(discontent, 0.15), 0, 1))
        if item.kind in ("bipolar", "likert"):
            return 1 + round(share * (item.boxes - 1))
        return item.minimum + item.step * int(share * (item.maximum - item.minimum) / item.step)
