"""A virtual participant. It stands where the screen does, so it learns only what a person is shown."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from experiment.engine.screen import Action, Form, Page, Response, Screen, Steering, TaskView, View
from experiment.errors import Refusal
from experiment.plugins import Place, Question, Scene
from experiment.simulation.arm import Arm
from experiment.simulation.observer import Answering
from questionnaires.schema import Answer, Item


class VirtualParticipant:
    def __init__(
        self,
        arm: Arm,
        seed: Sequence[int],
        window: Screen | None = None,
        sitting: int = 0,
        reading_s: float = 0.0,
    ) -> None:
        self._window, self._rng = window, np.random.default_rng(seed)
        self._arm, self._hands = arm, {}
        for place, (task, hand) in enumerate(arm.hands.items()):
            rng = np.random.default_rng([*seed, 3, place]) if place else self._rng
            self._hands[task] = hand(arm.memory(task), rng, sitting)
        self._hand = next(iter(self._hands.values()))
        self._answering = Answering(arm.shared.record["felt"], list(seed), sitting)
        self._page: Page | Form | Question | None = None
        self._reading_s, self._read_s = reading_s, 0.0  # so that somebody who watches sees each page
        self._scene: Scene | None = None
        self._steering: Steering | None = None
        self._liking = 0.0

    def frame(self, view: View) -> Response:
        self._answering.notice_attempts()
        # Whoever watches the window can still stop the forces or leave.
        if not self._window:
            return self._respond(view) or Response()
        watched = replace(
            self._window.frame(view), pointer_m=None, buttons=0, keys=0, wheel=0.0, answers=None, given=None
        )
        if watched.action or watched.trouble or not (simulated := self._respond(view)):
            return watched
        return replace(simulated, frame=watched.frame)

    def _respond(self, view: View) -> Response | None:
        if isinstance(view, Page | Form | Question) and view != self._page:
            self._page, self._read_s = view, time.monotonic() + self._reading_s
        match view:
            case Page() | Form() | Question() if time.monotonic() < self._read_s:
                pass
            case Page():
                if not view.wait_s:  # which would make it a break
                    self._answering.begin_set()
                return Response(Action.GO_ON)
            case Form():
                self._liking = self._hand.liking()
                return Response(answers=tuple(map(self._answer, view.questionnaire.items)))
            case Place():  # it may come before the task's first attempt
                return self._answering.answer(view, self._hands.get(view.task, self._hand))
            case Question():
                return self._answering.answer(view, self._hand)
            case TaskView():
                self._answering.read(view.feedback)
                if view.scene is not self._scene:
                    self._look_at(view)
                if view.steering and view.steering is not self._steering:
                    self._steering = view.steering
                    return self._answering.press(view.steering, self._hand)
        return None

    def _look_at(self, view: TaskView) -> None:
        if not (hand := self._hands.get(view.task)):
            raise Refusal(f"The study has no trials of the task '{view.task}', so nobody rehearses it.")
        if hand is not self._hand:
            hand.take_over(self._arm.hand_m)
        hand.look(view.scene, view.visual_delay_s)
        self._arm.choose(view.task)
        self._scene, self._hand = view.scene, hand

    def record(self, file: Path | None) -> None:
        if self._window:
            self._window.record(file)

    def close(self) -> None:
        if self._window:
            self._window.close()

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
