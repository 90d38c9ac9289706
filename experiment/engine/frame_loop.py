"""The screen, the rig and the experimenter's stop, kept in step one frame at a time."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from experiment.controller.codes import FAULT_CAUSES, Fault, Outcome, Phase
from experiment.controller.kernel import RANDOM_NUMBERS
from experiment.controller.plan import Updater
from experiment.controller.records import SAMPLE
from experiment.controller.rig import Rig
from experiment.engine.remote import Message, Remote
from experiment.engine.screen import Action, Notice, Response, Screen, TaskView, View
from experiment.errors import Refusal
from experiment.plugins import Trial
from hardware.device import Record, blank
from protocols.texts import Texts

UNSEEN_FRAME_S = 0.005  # with no window, nothing else paces the frames
STOPPED = "The experimenter stopped the forces."
PAUSED = "The experimenter paused the session."
ESCAPED = "Escape was pressed."


class Left(Exception):
    """Somebody chose to leave. Nothing is wrong."""


class Declined(Exception):
    """A console's command cannot be carried out now. The session goes on."""


class Listener:
    """What runs in the frame loop: a session, free practice, or demonstrations."""

    def observe(self, samples: np.ndarray) -> None:
        """Sees every tick."""

    def log(self, kind: str, **detail: Any) -> None:
        """Hears when the forces are stopped or allowed."""

    def commands(self) -> dict[str, Callable[..., Message | None]]:
        """What a console may ask of it."""
        return {}


class FrameLoop:
    """Forces are on only inside `attempt`. Once held, they stay off until the experimenter arms them."""

    def __init__(
        self,
        rig: Rig,
        screen: Screen,
        texts: Texts,
        watched: bool,
        remote: Remote | None = None,
        seed: Sequence[int] = (),
    ) -> None:
        self.rig, self.screen, self.texts, self._seed = rig, screen, texts, seed
        self._listener = Listener()
        self._updaters: list[Updater] = []
        self.latest = blank(SAMPLE)
        self.latest["target_m"] = math.nan
        self.view: View | None = None
        self.trial: Trial | None = None
        self.held: str | None = None  # the cause
        self.frame_age_s = math.nan
        self.replan = False  # a command has changed what comes next
        self._watched, self._remote = watched, remote  # watched: there is a window, so somebody can press F5
        self._pausing = self._asking = self._leaving = self._timed_out = False
        self._trail: deque[tuple[int, float, float]] = deque(maxlen=2000)
        self._clock_us: int | None = None
        self._offset_us = 0

    @property
    def t_s(self) -> float:
        return int(self.latest["t_us"]) / 1e6

    @property
    def running(self) -> bool:
        return self.latest["state"] == Phase.running

    @contextmanager
    def reporting_to(self, listener: Listener) -> Iterator[None]:
        self._listener = listener
        try:
            yield
        finally:
            self._listener = Listener()

    def set_clock(self, t_s: float) -> None:
        """The next sample is stamped with this time, and later ones follow the device's clock."""
        self.rig.collect()
        self.latest["t_us"] = self._clock_us = round(t_s * 1e6)

    def show(self, view: View) -> Response:
        """One frame of `view`, or of the notice that stands in for it."""
        self.view, notice = view, self._notice()
        response = self.screen.frame(notice or view)
        if response.pointer_m:
            self.rig.point(*response.pointer_m, response.buttons)
        self.frame_age_s = math.nan if response.frame_age_s is None else response.frame_age_s
        self._heed(response)
        self._collect()
        if self.rig.live and not self._watched:
            time.sleep(UNSEEN_FRAME_S)
        if self._remote:
            self._remote.serve(self._obey)
        if self._pausing and not self.running:
            self.hold(PAUSED)
        if self._leaving:
            raise Left
        if self.held not in (None, STOPPED, PAUSED) and not (self._watched or (self._remote and self._remote.attended)):
            raise Refusal(self.held)
        return Response() if notice else response

    def ask(self, view: View) -> Response | None:
        """Show a page or form, with forces off, until it is dealt with. None if a command changed the plan."""
        self.disarm()
        self.replan = False
        while not self.replan:
            response = self.show(view)
            if response.action == Action.GO_ON or response.answers is not None:
                return response
        return None

    def attempt(self, trial: Trial, number: int, progress: str, fraction_done: float, last: bool = False) -> Outcome:
        """Run until attempt `number` ends. Pending if a command changed the plan before it began."""
        self.trial, self.replan = trial, False
        self.rig.begin(trial.plan, number, last, random_numbers(self._seed, number))
        self.latest = _as(trial.plan.sample_dtype, self.latest)
        self._updaters = [term.updater(not self.rig.live) for term in trial.plan.terms if term.updater and term.active]
        try:
            while not (self.replan or self._outcome(number)):
                self.show(self.task_view(trial, progress, fraction_done))
                if not (self.held or self.rig.armed or self.replan):  # only once the task has been drawn
                    self.rig.arm()
        finally:
            self._updaters = []
        self._timed_out = self._outcome(number) == Outcome.timeout
        return self._outcome(number)

    def task_view(self, trial: Trial, progress: str, fraction_done: float, state: str | None = None) -> TaskView:
        state, task = state or Phase(self.latest["state"]).name, trial.condition.task
        prompt = getattr(self.texts, "timed_out" if state == "collided" and self._timed_out else state)
        delay_s = trial.condition.block.visual_delay_s
        while len(self._trail) > 1 and self._trail[1][0] <= self.latest["t_us"] - delay_s * 1e6:
            self._trail.popleft()
        tool_m, marks = self._trail[0][1:] if self._trail else (0.0, 0.0), tuple(task.marks(trial, self.latest))
        stimuli = partial(task.stimuli, trial)
        return TaskView(
            trial.scene, tool_m, prompt, state, progress, fraction_done, delay_s, marks, stimuli, self.latest
        )

    def disarm(self, gently: bool = True) -> None:
        """A running attempt ends as interrupted, and the observers have seen that on return."""
        if self.rig.armed or not gently:
            self.rig.disarm(gently)
            self._collect()

    def hold(self, cause: str) -> None:
        news, self.held, self._pausing = not self.held, self.held or cause, False
        self.disarm(gently=cause == PAUSED)
        if news:
            self._listener.log("forces_stopped", cause=cause)

    def _outcome(self, number: int) -> Outcome:
        return Outcome(self.latest["outcome"] if self.latest["attempt"] == number else 0)

    def _collect(self) -> None:
        samples = self.rig.collect()
        if not len(samples):
            return
        if self._clock_us is not None:
            self._offset_us, self._clock_us = self._clock_us - int(samples["t_us"][0]), None
        samples["t_us"] += self._offset_us
        samples["frame_age_s"] = self.frame_age_s
        self.latest = samples[-1].copy()
        cursor_m = complex(self.latest["cursor_m"])
        self._trail.append((int(self.latest["t_us"]), cursor_m.real, cursor_m.imag))
        self._listener.observe(samples)
        for updater in self._updaters:
            if (message := updater(samples)) is not None:
                self.rig.send(message)
        if self.latest["fault"] and self.rig.armed:
            self.hold(FAULT_CAUSES[Fault(self.latest["fault"])])

    def _notice(self) -> Notice | None:
        if self._asking:
            return Notice(self.texts.leave_title, self.texts.leave_body, asks_to_leave=True)
        if self.held:
            return Notice(self.texts.paused_title, f"{self.texts.paused}\n\n{self.held}\n{self.texts.rearm_help}")
        return None

    def _heed(self, response: Response) -> None:
        if response.trouble:
            self.hold(response.trouble)
        match response.action:
            case Action.STOP:
                self.hold(STOPPED)
            case Action.ESCAPE:
                self._asking = True
                self.hold(ESCAPED)
            case Action.STAY:
                self._asking = False
                if self.held == ESCAPED:
                    self._release()
            case Action.ARM if not self._asking:
                self._release()
            case Action.LEAVE:
                self.leave()

    def _obey(self, request: Message) -> Message:
        details: dict[str, Any] = dict(request)
        own = {"stop": partial(self.hold, STOPPED), "pause": self._pause, "arm": self._release, "leave": self.leave}
        commands: dict[str, Any] = own | self._listener.commands()
        if (name := details.pop("do")) not in commands:
            return {"refused": f"'{name}' is not possible here."}
        try:
            return commands[name](**details) or {}
        except Declined as refusal:
            return {"refused": str(refusal)}

    def _pause(self) -> None:
        self._pausing = not self.held

    def _release(self) -> None:
        if self.held:
            self._listener.log("forces_allowed")
        self.held, self._asking, self._pausing = None, False, False

    def leave(self) -> None:
        self._leaving = True


def random_numbers(seed: Sequence[int], attempt: int) -> np.ndarray:
    """For an attempt's kernels."""
    return np.random.default_rng([*seed, attempt]).random(RANDOM_NUMBERS)


def _as(dtype: np.dtype, sample: Record) -> Record:
    """Until its first tick, a trial sees the last sample with its own columns empty."""
    if sample.dtype == dtype:
        return sample
    return np.frombuffer(bytearray(sample.tobytes()[: SAMPLE.itemsize].ljust(dtype.itemsize, b"\0")), dtype)[0]
