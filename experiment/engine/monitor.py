"""What a console shows of the station."""

import math

import numpy as np

from experiment.controller.codes import Phase
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.remote import Message
from experiment.engine.screen import Form, TaskView

SHOWN = (
    "slave_x_m",
    "slave_y_m",
    "guidance_fx_n",
    "guidance_fy_n",
    "command_fx_n",
    "command_fy_n",
    "round_trip_us",
)
TRACE_TICKS = 1500  # kept for a console that is late in asking
TRACE_STRIDE = 33


def _trace(frames: list[np.ndarray]) -> list[list[float]]:
    """Rows of time, x, y, and the peak guidance and command until the next row: a buzz is faster than the rows."""
    if not frames:
        return []

    def column(name: str) -> np.ndarray:
        return np.concatenate([samples[name] for samples in frames])

    t_s = column("t_us") / 1e6
    rows = np.arange(0, len(t_s), max(TRACE_STRIDE, len(t_s) // 50))
    forces_n = (np.hypot(column(f"{force}_fx_n"), column(f"{force}_fy_n")) for force in ("guidance", "command"))
    peaks_n = (np.maximum.reduceat(force_n, rows) for force_n in forces_n)
    return (
        np.column_stack([t_s[rows], column("slave_x_m")[rows], column("slave_y_m")[rows], *peaks_n]).round(5).tolist()
    )


class Monitor:
    def __init__(self, station: FrameLoop, rate_hz: float) -> None:
        self._station, self._rate_hz = station, rate_hz
        self._ticks, self._first_t_s = 0, math.nan
        self._frames: list[np.ndarray] = []  # since the last status
        self._traced_from = 0
        station.observers.append(self._count)

    def status(self) -> Message:
        station, view = self._station, self._station.view
        frames, self._frames, self._traced_from = self._frames, [], self._ticks
        status: Message = {name: float(station.latest[name]) for name in SHOWN} | {
            "t_s": station.t_s,
            "trace": _trace(frames),
            "simulated_device": station.rig.traits.simulated,
            "armed": station.rig.armed,
            "held": station.held,
            "ticks": self._ticks,
            "missed_ticks": max(0, round((station.t_s - self._first_t_s) * self._rate_hz) + 1 - self._ticks)
            if self._ticks
            else 0,
            "lost_frames": int(station.latest["lost_frames"]),
            "frame_age_s": station.frame_age_s,
        }
        if not (isinstance(view, TaskView) and (plan := station.plan)):
            title = view.questionnaire.title if isinstance(view, Form) else getattr(view, "title", "")
            return status | {"state": None, "showing": title}
        curve_m = plan.curve_m(station.latest["parameters"])[::10] if plan.references else np.empty((0, 2))
        return status | {
            "state": Phase(station.latest["state"]).name,
            "showing": view.progress,
            "path": plan.path,
            "reference_m": curve_m.round(5).tolist(),
        }

    def _count(self, samples: np.ndarray) -> None:
        if not self._ticks:
            self._first_t_s = int(samples["t_us"][0]) / 1e6
        if self._ticks - self._traced_from > TRACE_TICKS:
            self._frames, self._traced_from = [], self._ticks
        self._ticks += len(samples)
        self._frames.append(samples)
