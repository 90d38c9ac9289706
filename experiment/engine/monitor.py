"""What a console shows of a running session."""

import math
from functools import lru_cache

import numpy as np

from experiment.controller.codes import AttemptState
from experiment.controller.knots import LIVE_COLUMN
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.remote import Message
from experiment.engine.screen import Form, TaskView, View
from experiment.plugins import Choice, Place, Procedure, Scene, Trial
from hardware.device import Record

SHOWN = (
    "slave_x_m",
    "slave_y_m",
    "command_fx_n",
    "command_fy_n",
    "round_trip_us",
)
# The columns of a trace. `attempt` is 0 while none runs.
TRACE = ("t_s", "attempt", "hand_x_m", "hand_y_m", "cursor_x_m", "cursor_y_m", "wanted_n", "command_n")
TRACE_TICKS = 1500  # kept for a console that is late in asking
TRACE_STRIDE = 16
# A status is one datagram.
MAX_OUTLINE_POINTS = 600
MAX_MARKS = 100
OUTLINE_TOLERANCES_M = (1e-4, 3e-4, 1e-3, 3e-3)


def _trace(frames: list[np.ndarray]) -> list[list[float]]:
    """The forces are the peaks until the next row, since a buzz is faster than the rows."""
    if not frames:
        return []

    def column(name: str) -> np.ndarray:
        return np.concatenate([samples[name] for samples in frames])

    t_s, cursor_m = column("t_us") / 1e6, column("cursor_m")
    rows = np.arange(0, len(t_s), max(TRACE_STRIDE, len(t_s) // 50))
    attempt = np.where(column("state") == AttemptState.running, column("attempt"), 0)
    values = t_s, attempt, column("master_x_m"), column("master_y_m"), cursor_m.real, cursor_m.imag
    forces_n = np.abs(column("wanted_n")), np.hypot(column("command_fx_n"), column("command_fy_n"))
    peaks_n = (np.maximum.reduceat(force_n, rows) for force_n in forces_n)
    return np.column_stack([*(value[rows] for value in values), *peaks_n]).round(5).tolist()


@lru_cache(1)
def _outline_m(scene: Scene) -> list[list[list[float]]]:
    """As finely as a status has room for."""
    import shapely  # a rehearsal has no console, and need not wait for it

    for tolerance_m in OUTLINE_TOLERANCES_M:
        rings = [shapely.get_coordinates(shapely.LineString(ring).simplify(tolerance_m)) for ring in scene.outline]
        if sum(map(len, rings)) <= MAX_OUTLINE_POINTS:
            return [ring.round(5).tolist() for ring in rings]
    return []


def _picture(view: View | None, latest: Record) -> Message | None:
    """What is drawn on the participant's screen. None for a page, a form or a question without a scene."""
    if not isinstance(view, TaskView | Place) or view.scene is None or view.scene.only_words:
        return None
    cursor_m, delay_s, sample = (math.nan, math.nan), 0.0, latest
    if isinstance(view, TaskView):
        cursor_m, delay_s, sample = view.tool_m, view.visual_delay_s, view.sample
    return {
        "outline_m": _outline_m(view.scene),
        "signs": [(sign.at_m, sign.text) for sign in view.scene.signs],
        "marks": [
            ((float(x_m), float(y_m)), float(radius_m), colour, bool(filled))
            for (x_m, y_m), radius_m, colour, filled in view.marks[:MAX_MARKS]
        ],
        "cursor_m": cursor_m,
        "hand_m": (float(sample["master_x_m"]), float(sample["master_y_m"])),
        "delay_s": delay_s,
    }


def _title(view: View | None) -> str:
    return view.questionnaire.title if isinstance(view, Form) else getattr(view, "title", "")


def _words(view: View | None) -> str:
    """What the participant reads first."""
    if isinstance(view, TaskView):
        return " · ".join(filter(None, [view.prompt, view.feedback]))
    if isinstance(view, Choice):
        return f"{view.title}\n{' · '.join(view.options)}"
    return _title(view)


@lru_cache(1)
def _level_of(trial: Trial) -> dict[str, object]:
    return dict(Procedure.of(trial.condition).level_in(trial.condition))


class Monitor:
    def __init__(self, loop: FrameLoop, rate_hz: float) -> None:
        self._loop, self._rate_hz = loop, rate_hz
        self._ticks, self._first_t_s = 0, math.nan
        self._frames: list[np.ndarray] = []  # since the last status
        self._traced_from = 0

    def status(self) -> Message:
        loop, view = self._loop, self._loop.view
        frames, self._frames, self._traced_from = self._frames, [], self._ticks
        status: Message = {name: float(loop.latest[name]) for name in SHOWN} | {
            "t_s": loop.t_s,
            "trace": _trace(frames),
            "picture": _picture(view, loop.latest),
            "words": loop.texts.paused_title if loop.held else _words(view),
            "simulated_device": loop.rig.traits.simulated and loop.rig.traits.renders_force,  # a mouse is real
            "renders_force": loop.rig.traits.renders_force,
            "has_handle": loop.rig.traits.has_handle,
            "preparation": loop.preparations.words,
            "preparation_turn": loop.preparations.turn,
            "preparation_number": loop.preparations.number,
            "window_is_away": loop.window_is_away,
            "armed": loop.rig.armed,
            "held": loop.held,
            "warnings": loop.warnings,
            "ticks": self._ticks,
            "missed_ticks": self._missed_ticks(),
            "lost_frames": int(loop.latest["lost_frames"]),
            "frame_age_s": loop.frame_age_s,
        }
        if not (isinstance(view, TaskView) and (trial := loop.trial)):
            return status | {"state": None, "showing": _title(view)}
        curves = [curve for term in trial.plan.terms if term.active for curve in term.curves.values()]
        curve_m = curves[0](loop.latest) if curves else np.empty((0, 2))
        return status | {
            "state": AttemptState(loop.latest["state"]).name,
            "showing": view.progress,
            "path": trial.path,
            "paths": len(trial.condition.task.path_numbers),
            "level": self._level_in_words(trial),
            "reference_m": curve_m[:: 1 + len(curve_m) // 120].round(5).tolist(),
        }

    def observe(self, samples: np.ndarray) -> None:
        if not self._ticks:
            self._first_t_s = int(samples["t_us"][0]) / 1e6
        if self._ticks - self._traced_from > TRACE_TICKS:
            self._frames, self._traced_from = [], self._ticks
        self._ticks += len(samples)
        self._frames.append(samples)

    def _missed_ticks(self) -> int:
        if not self._ticks:
            return 0
        due = round((self._loop.t_s - self._first_t_s) * self._rate_hz) + 1
        return max(0, due - self._ticks)

    def _level_in_words(self, trial: Trial) -> str:
        level = _level_of(trial)
        if trial.live and self._loop.running:
            level = level | {trial.live.setting: float(self._loop.latest[LIVE_COLUMN])}
        return Procedure.of(trial.condition).level_in_words(level)
