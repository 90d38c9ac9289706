"""The screen, the rig and the experimenter's stop, kept in step one frame at a time."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from experiment.controller.codes import AttemptState, Fault, Outcome, describe_fault
from experiment.controller.events import event_bit
from experiment.controller.kernel import RANDOM_NUMBERS
from experiment.controller.plan import Updater
from experiment.controller.records import SAMPLE
from experiment.controller.rig import Rig
from experiment.engine.clock import SessionClock
from experiment.engine.hold import PAUSED, Hold
from experiment.engine.outlets.process import Outlet
from experiment.engine.preparation import Preparation, Preparations
from experiment.engine.question import OpenQuestion
from experiment.engine.remote import Message, Remote
from experiment.engine.screen import Action, Form, Frame, Notice, Page, Response, Screen, Steering, TaskView, View
from experiment.engine.task_views import TaskViews
from experiment.errors import Refusal
from experiment.plugins import LiveSetting, Question, Trial
from hardware.device import Record, blank
from protocols.texts import Texts

UNSEEN_FRAME_S = 0.005  # with no window, nothing else paces the frames
SIMULATED_WATCHDOG = (  # it has no link to check
    "The simulated device's watchdog fired: the computer stalled for 20 ms, or the movement was too fast. "
    "Close other programs."
)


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
        outlets: Sequence[Outlet] = (),
    ) -> None:
        self.rig, self.screen, self.texts, self.outlets, self._seed = rig, screen, texts, outlets, seed
        self._listener = Listener()
        self._updaters: list[Updater] = []
        self._unseen: list[np.ndarray] | None = None  # by the `each_frame` of the attempt under way
        self.events: Sequence[str] = ()  # those of the study, in the order of their bits
        self.latest = blank(SAMPLE)
        self.latest["target_m"] = math.nan
        self.view: View | None = None
        self.trial: Trial | None = None
        self.frame_age_s = math.nan
        self.window_is_away = False  # it has made way for a console
        self.replan = False  # a command has changed what comes next
        self.feedback = ""  # a line under the prompt
        self.steering: Steering | None = None  # of the attempt under way
        self.warnings: list[str] = []  # for the experimenter
        self.clock = SessionClock()
        self.frames: deque[tuple[View, Frame]] = deque(maxlen=1000)  # of a real window, until a listener takes them
        self._watched, self._remote = watched, remote  # watched: there is a window, so somebody can press F5
        self._hold = Hold(texts, self.disarm, self._log, rig.traits.renders_force)
        self._views, self._leaving = TaskViews(texts), False
        self.preparations = Preparations()
        self._question: OpenQuestion | None = None
        self._drawn: tuple[View | None, Frame | None] = None, None  # since the samples were last collected
        self._shown_state = AttemptState.returning

    @property
    def held(self) -> str | None:
        """Why the forces are held off."""
        return self._hold.cause

    @property
    def t_us(self) -> int:
        return int(self.latest["t_us"])

    @property
    def t_s(self) -> float:
        return self.t_us / 1e6

    @property
    def running(self) -> bool:
        return self.latest["state"] == AttemptState.running

    @contextmanager
    def reporting_to(self, listener: Listener) -> Iterator[None]:
        self._listener = listener
        try:
            yield
        finally:
            self._listener = Listener()

    def use_texts(self, texts: Texts) -> None:
        """Those of the trial in hand."""
        self.texts = self._views.texts = texts

    def set_clock(self, t_s: float) -> None:
        """The next sample is stamped with this time, and later ones follow the device's clock."""
        self.rig.collect()
        self.latest["t_us"] = round(t_s * 1e6)
        self.clock.set(self.t_us)

    def show(self, view: View) -> Response:
        """One frame of `view`, or of the notice that stands in for it."""
        self.view, notice = view, self._hold.notice()
        response = self.screen.frame(self._with_console(notice or view))
        self.window_is_away = response.is_away
        if self.trial and self.trial.condition.task.hand_is_passive:
            self.rig.let_go()
        elif response.pointer_m:
            self.rig.point(*response.pointer_m)
        if response.frame:
            self.rig.follow(*response.frame.place)
            self.frames.append((notice or view, response.frame))
        self.rig.press(response.buttons)
        self.rig.hold_keys(response.keys, response.wheel)
        self.frame_age_s = math.nan if response.frame_age_s is None else response.frame_age_s
        self._drawn = notice or view, response.frame
        if response.trouble:
            self.hold(response.trouble)
        self._hold.heed(response.action)
        self._leaving |= response.action == Action.LEAVE
        self._collect()
        if self.rig.live and not self._watched:
            time.sleep(UNSEEN_FRAME_S)
        if self._remote:
            self._remote.serve(self._obey)
        if self._hold.pausing and not self.running:
            self._hold.begin(PAUSED)
        if self._leaving:
            raise Left
        if self._hold.is_trouble and not (self._watched or (self._remote and self._remote.attended)):
            raise Refusal(self.held)
        return Response() if notice else response

    def _with_console(self, view: View) -> View:
        if isinstance(view, Notice) and view.needs_experimenter and self._remote:
            return replace(view, console_at=self._remote.console_at)
        return view

    def ask(self, view: Page | Form | Question, keep_armed: bool = False) -> Response | None:
        """Show it until it is dealt with. None if a command changed the plan.

        The forces go off. `keep_armed` spares the next attempt their ramp; no force law acts meanwhile.
        """
        if not keep_armed:
            self.disarm()
        self.rig.follow()
        self.rig.press(0)
        self.rig.hold_keys(0)
        self._views.forget_success()
        self.replan = False
        question = self._question = OpenQuestion(view, self.t_us, self.latest["buttons"], self.rig.live)
        try:
            while not self.replan:
                response = self.show(question.view(self.t_us))
                answered_s = response.frame.answered_s if response.frame and self.clock.paired else None
                if answer := question.answer(response, self.clock.of_host(answered_s) if answered_s else self.t_us):
                    return answer
        finally:
            self._question = None
        return None

    def attempt(
        self,
        trial: Trial,
        number: int,
        progress: str,
        fraction_done: float,
        last: bool = False,
        prompt: str = "",
        each_frame: Callable[[np.ndarray], None] | None = None,
        preparations: Sequence[Preparation] = (),
    ) -> Outcome:
        """Run until attempt `number` ends. Pending if a command changed the plan before it began.

        `prompt` is shown in place of those for ready and running. `each_frame` gets the attempt's new ticks, with
        their `keys`, `wheel` and `buttons`, and may call `change`, `complete` and `mark`. First the experimenter
        is asked for the `preparations`.
        """
        if preparations:
            self.disarm()
        self.trial, self.replan = trial, False
        self.rig.begin(trial.plan, number, last, random_numbers(self._seed, number))
        self.latest = _as(trial.plan.sample_dtype, self.latest)
        self._updaters = [term.updater(not self.rig.live) for term in trial.plan.terms if term.updater and term.active]
        self._unseen = [] if each_frame else None
        self.rig.is_steered = each_frame is not None and (self.steering is None or self.steering.needs_every_frame)
        try:
            self._await(preparations)
            while not (self.replan or self._outcome(number)):
                is_stale = self.latest["state"] == AttemptState.done  # it is the last set's, until a new tick comes
                self.show(self.task_view(trial, progress, fraction_done, "returning" if is_stale else None, prompt))
                if not (self.held or self.rig.armed or self.replan):  # only once the task has been drawn
                    self.rig.arm()
                if each_frame and self._unseen:
                    samples, self._unseen = np.concatenate(self._unseen), []
                    each_frame(samples[samples["attempt"] == number])
        finally:
            self._updaters, self._unseen, self.rig.is_steered = [], None, False
        self._views.ended(trial, self._outcome(number), self.latest)
        return self._outcome(number)

    def _await(self, preparations: Sequence[Preparation]) -> None:
        """Until the experimenter has confirmed each, with F5 or in a console, or a command has changed the plan."""
        self.preparations.ask(preparations)
        printed = None
        try:
            while (notice := self.preparations.notice(self.texts, self.feedback)) and not self.replan:
                number = self.preparations.number
                if printed != number and not (self._remote and self._remote.attended):
                    printed = number
                    print(f"Next: {self.preparations.words}\n  Then press F5 in the participant's window.", flush=True)
                if self.show(notice).action == Action.ARM:
                    self.preparations.confirm(number)
        finally:
            self.preparations.ask([])

    def mark(self, event: str) -> None:
        """Name this moment. The event is stored with the next tick, and goes to the outlets from there."""
        if event not in self.events:
            raise Refusal(f"The event '{event}' is not declared. List it in `events`, where it is emitted.")
        self.rig.mark(event_bit(self.events, event))
        self._collect()

    def change(self, value: float) -> None:
        """Give the live setting of the attempt under way a new value, within its range.

        The attempt and its kernels' states go on. The setting glides there in 0.2 s, so that no force steps, and each
        tick stores the value in force as `live_value`. The next attempt begins with its own value.
        """
        setting, low, high = self.live_setting()
        if not low <= value <= high:
            raise Refusal(f"{setting} was checked only from {low:g} to {high:g}, so it cannot be set to {value:g}.")
        self.rig.glide_to(value)

    def complete(self) -> None:
        """End a running attempt that has a live setting as completed, whatever its task says. Its forces fade."""
        self.live_setting()
        if self.running:
            self.rig.complete()

    def live_setting(self) -> LiveSetting:
        if not (self.trial and self.trial.live):
            raise Refusal("This attempt has no live setting.")
        return self.trial.live

    def task_view(
        self, trial: Trial, progress: str, fraction_done: float, state: str | None = None, prompt: str = ""
    ) -> TaskView:
        state = state or AttemptState(self.latest["state"]).name
        view = self._views.view(trial, self.latest, state, prompt, self.feedback, progress, fraction_done)
        return replace(view, steering=self.steering) if self.steering else view

    def disarm(self, gently: bool = True) -> None:
        """A running attempt ends as interrupted, and the observers have seen that on return."""
        if self.rig.armed or not gently:
            self.rig.disarm(gently)
            self._collect()

    def hold(self, cause: str) -> None:
        """Because of trouble, which the participant is not told."""
        news = not self.held
        self._hold.begin(cause)
        if news and self._watched:
            paused = "Paused, with the forces off" if self.rig.traits.renders_force else "Paused"
            print(f"{paused}. {cause}", file=sys.stderr, flush=True)

    def fault_in(self, sample: Record) -> str:
        """In words; empty if there is none."""
        if sample["fault"] == Fault.watchdog and self.rig.traits.simulated:
            return SIMULATED_WATCHDOG
        forces = list(self.trial.plan.forces) if self.trial else []
        return describe_fault(sample["fault"], sample["faulty_term"], forces)

    def warn(self, warning: str) -> None:
        """Of something that harms the data, while the session goes on."""
        self.warnings.append(warning)
        print(f"munin: warning: {warning}", file=sys.stderr, flush=True)

    def leave(self) -> None:
        self._leaving = True

    def _log(self, kind: str, **detail: Any) -> None:
        self._listener.log(kind, **detail)

    def _outcome(self, number: int) -> Outcome:
        return Outcome(self.latest["outcome"] if self.latest["attempt"] == number else 0)

    def _collect(self) -> None:
        samples, (shown, frame), self._drawn = self.rig.collect(), self._drawn, (None, None)
        if len(samples):
            self.clock.stamp(samples)
        windowed = self._watched and self.clock.paired
        samples["shown_state"] = self._shown_state if windowed else samples["state"]
        if shown and windowed and frame and frame.flips_s:
            self._appeared(shown, self.clock.of_host(frame.flips_s[0]))
            samples["shown_state"][samples["t_us"] >= self.clock.of_host(frame.flips_s[0])] = self._shown_state
        elif shown:
            self._appeared(shown, self.t_us)
        if len(samples):
            self._take(samples)

    def _appeared(self, view: View, t_us: int) -> None:
        self._shown_state = AttemptState[view.state] if isinstance(view, TaskView) else AttemptState.returning
        if self._question and isinstance(view, Notice):
            self._question.hidden()
        elif self._question:
            self._question.shown(t_us)

    def _take(self, samples: np.ndarray) -> None:
        samples["frame_age_s"] = self.frame_age_s
        self.latest = samples[-1].copy()
        self._views.observe(self.latest)
        self._listener.observe(samples)
        if self._unseen is not None:
            self._unseen.append(samples)
        if self._question:
            self._question.observe(samples)
        for updater in self._updaters:
            if (message := updater(samples)) is not None:
                self.rig.send(message)
        if self.latest["fault"] and self.rig.armed:
            self.hold(self.fault_in(self.latest))

    def _obey(self, request: Message) -> Message:
        details: dict[str, Any] = dict(request)
        hold = self._hold
        always = {"stop": hold.stop, "pause": hold.pause, "arm": hold.release, "leave": self.leave}
        commands: dict[str, Any] = always | {"prepared": self.preparations.confirm} | self._listener.commands()
        if (name := details.pop("do")) not in commands:
            return {"refused": f"'{name}' is not possible here."}
        try:
            return commands[name](**details) or {}
        except Declined as refusal:
            return {"refused": str(refusal)}


def random_numbers(seed: Sequence[int], attempt: int) -> np.ndarray:
    """For an attempt's kernels."""
    return np.random.default_rng([*seed, attempt]).random(RANDOM_NUMBERS)


def _as(dtype: np.dtype, sample: Record) -> Record:
    """Until its first tick, a trial sees the last sample with its own columns empty."""
    if sample.dtype == dtype:
        return sample
    return np.frombuffer(bytearray(sample.tobytes()[: SAMPLE.itemsize].ljust(dtype.itemsize, b"\0")), dtype)[0]
