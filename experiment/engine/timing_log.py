"""Logging a live sitting's flips, presses, pointer positions, movement onsets and pairs of clocks.

The lab's other recorders hear of them too.
"""

import sys

import numpy as np

from experiment.controller.events import TICK_MARKERS
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.markers import Markers
from experiment.engine.outlets.process import News
from experiment.engine.screen import Frame, TaskView, View
from experiment.storage.screens import ScreenScale, change_of_scale, first_scale, too_many_dropped
from experiment.storage.study import Session
from experiment.storage.timing import Instant, TimingWriter

PAIR_US = 1_000_000  # between two pairs of clocks
BUTTON_MARKERS = {name for name in TICK_MARKERS if name.startswith("button")}


class TimingLog:
    def __init__(self, session: Session, loop: FrameLoop) -> None:
        self._session, self._loop, self._markers = session, loop, Markers(loop.events)
        self._writer: TimingWriter | None = None
        self._waiting: list[Instant] = []
        self._task_flip_s: float | None = None  # of the last frame, if that showed the task
        self._scale: ScreenScale | None = None
        self._frames = self._dropped = 0  # while attempts ran
        self._warned_of_scale = self._warned_of_frames = False
        self._paired_us = -PAIR_US
        self._shown, self._announced = "", 0  # as the outlets were last told: what is on the screen, and the attempt

    @property
    def name(self) -> str:
        return self._opened().file.name

    def observe(self, samples: np.ndarray) -> None:
        loop, known = self._loop, len(self._waiting)
        while loop.frames:
            self._add_frame(*loop.frames.popleft())
        markers = [(int(samples["t_us"][row]), name) for row, name in self._markers.of(samples)]
        if loop.outlets:
            self._tell_outlets(samples, markers, self._waiting[known:])
        self._waiting += [Instant(t_us, name) for t_us, name in markers if name == "onset"]
        self._waiting += [Instant(t_us, "press", name) for t_us, name in markers if name in BUTTON_MARKERS]
        if loop.t_us - self._paired_us >= PAIR_US:
            self._paired_us = loop.t_us
            self._waiting.append(Instant(loop.t_us, "clock", host_us=loop.t_us + loop.clock.host_lead_us))

    def flush(self, keep_open: bool) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting and not self._session.withdrawal:
            self._opened().write(waiting)
        if self._writer and not keep_open:
            self._writer.release()

    def close(self) -> None:
        """What comes later goes into a new file."""
        writer, waiting, self._writer, self._waiting = self._opened(), self._waiting, None, []
        try:
            writer.write(waiting)
        finally:
            writer.release(durably=True)

    def _opened(self) -> TimingWriter:
        self._writer = self._writer or TimingWriter(self._session)
        return self._writer

    def _tell_outlets(self, samples: np.ndarray, of_ticks: list[tuple[int, str]], of_window: list[Instant]) -> None:
        markers, ordered = [], self._session.progress.ordered
        if ordered and ordered.number != self._announced and (ours := samples["attempt"] == ordered.number).any():
            self._announced = ordered.number
            markers.append((int(samples["t_us"][ours.argmax()]), f"attempt {ordered.number} {ordered.condition}"))
        for instant in of_window:
            if instant.event == "press":
                markers.append((instant.t_us, f"press_{instant.name}"))
            elif instant.event == "flip" and instant.name != self._shown:
                self._shown = instant.name
                markers.append((instant.t_us, f"shown_{instant.name}"))
        news = News(samples, sorted(markers + of_ticks, key=lambda marker: marker[0]), self._loop.clock.host_lead_us)
        for outlet in self._loop.outlets:
            if cause := outlet.send(news):
                print(f"{outlet.name} has failed, and the session goes on. {cause}", file=sys.stderr, flush=True)
                if not self._session.withdrawal:
                    self._session.record("recorder_failed", self._loop.t_s, recorder=outlet.name, cause=cause)

    def _add_frame(self, view: View, frame: Frame) -> None:
        of_host, add = self._loop.clock.of_host, self._waiting.append
        for flip_s in frame.flips_s:
            if isinstance(view, TaskView):
                periods = round((flip_s - (self._task_flip_s or flip_s)) / frame.period_s)
                add(Instant(of_host(flip_s), "flip", view.state, dropped := max(0, periods - 1)))
                if view.state == "running" and not view.scene.only_words:
                    self._count_frame(dropped)
            else:
                add(Instant(of_host(flip_s), "flip", type(view).__name__.lower()))
            self._task_flip_s = flip_s if isinstance(view, TaskView) else None
        for time_s, name in frame.presses:
            add(Instant(of_host(time_s), "press", name))
        for time_s, x_m, y_m in () if self._loop.rig.traits.renders_force else frame.moves:
            add(Instant(of_host(time_s), "pointer", x_m=f"{x_m:.6f}", y_m=f"{y_m:.6f}"))
        if frame.scale and frame.scale != self._scale:
            self._scale = frame.scale
            self._session.record("screen_measured", self._loop.t_s, **frame.scale._asdict(), period_s=frame.period_s)
            self._compare_scale(frame.scale)

    def _count_frame(self, dropped: int) -> None:
        self._frames, self._dropped = self._frames + 1, self._dropped + dropped
        if not self._warned_of_frames and (concern := too_many_dropped(self._frames, self._dropped)):
            self._warned_of_frames = True
            self._loop.warn(f"Up to this point of the sitting, {concern}. Close other programs.")

    def _compare_scale(self, scale: ScreenScale) -> None:
        first = first_scale(self._session.progress.screens, scale.task) or scale
        if not self._warned_of_scale and (change := change_of_scale(first, scale)):
            self._warned_of_scale = True
            warning = f"Since this person began, {change}."
            if (first.window, first.screen_width_m) != (scale.window, scale.screen_width_m):
                warning += " To undo that, end the sitting, and resume it on their first screen, in a window as large."
            self._loop.warn(warning)
