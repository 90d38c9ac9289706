"""What a console shows of a running session."""

import math

import numpy as np

from experiment.controller.codes import AttemptState
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.remote import Message
from experiment.engine.screen import Form, TaskView

SHOWN = (
    "slave_x_m",
    "slave_y_m",
    "command_fx_n",
    "command_fy_n",
    "round_trip_us",
)
TRACE_TICKS = 1500  # kept for a console that is late in asking
TRACE_STRIDE = 33


def _trace(frames: list[np.ndarray]) -> list[list[float]]:
    """Rows of time, x, y, and the peak wanted and sent force until the next row: a buzz is faster than the rows."""
    if not frames:
        return []

    def column(name: str) -> np.ndarray:
        return np.concatenate([samples[name] for samples in frames])

    t_s = column("t_us") / 1e6
    rows = np.arange(0, len(t_s), max(TRACE_STRIDE, len(t_s) // 50))
    forces_n = np.abs(column("wanted_n")), np.hypot(column("command_fx_n"), column("command_fy_n"))
    peaks_n = (np.maximum.reduceat(force_n, rows) for force_n in forces_n)
    return (
        np.column_stack([t_s[rows], column("slave_x_m")[rows], column("slave_y_m")[rows], *peaks_n]).round(5).tolist()
    )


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
            "simulated_device": loop.rig.traits.simulated and loop.rig.traits.renders_force,  # a mouse is real
            "renders_force": loop.rig.traits.renders_force,
            "has_handle": loop.rig.traits.has_handle,
            "preparation": loop.preparations.words,
            "preparation_turn": loop.preparations.turn,
            "preparation_number": loop.preparations.number,
            "armed": loop.rig.armed,
            "held": loop.held,
            "warnings": loop.warnings,
            "ticks": self._ticks,
            "missed_ticks": max(0, round((loop.t_s - self._first_t_s) * self._rate_hz) + 1 - self._ticks)
            if self._ticks
            else 0,
            "lost_frames": int(loop.latest["lost_frames"]),
            "frame_age_s": loop.frame_age_s,
        }
        if not (isinstance(view, TaskView) and (trial := loop.trial)):
            title = view.questionnaire.title if isinstance(view, Form) else getattr(view, "title", "")
            return status | {"state": None, "showing": title}
        curves = [curve for term in trial.plan.terms if term.active for curve in term.curves.values()]
        curve_m = curves[0](loop.latest) if curves else np.empty((0, 2))
        return status | {
            "state": AttemptState(loop.latest["state"]).name,
            "showing": view.progress,
            "path": trial.path,
            "signs_m": [sign.at_m for sign in trial.scene.signs] + [mark.at_m for mark in view.marks],
            "reference_m": curve_m[:: 1 + len(curve_m) // 120].round(5).tolist(),
        }

    def observe(self, samples: np.ndarray) -> None:
        if not self._ticks:
            self._first_t_s = int(samples["t_us"][0]) / 1e6
        if self._ticks - self._traced_from > TRACE_TICKS:
            self._frames, self._traced_from = [], self._ticks
        self._ticks += len(samples)
        self._frames.append(samples)
