"""What a console shows of the station."""

import math
from collections import deque

import numpy as np

from experiment.controller.codes import Phase
from experiment.engine.remote import Message
from experiment.engine.screen import Form, TaskView
from experiment.engine.station import Station

SHOWN = (
    "slave_x_m",
    "slave_y_m",
    "guidance_fx_n",
    "guidance_fy_n",
    "command_fx_n",
    "command_fy_n",
    "round_trip_us",
)
TRACE_FRAMES = 30


def _trace_point(samples: np.ndarray) -> list[float]:
    """A frame's last time and place, and its peak guidance and command: a buzz is faster than the frames."""
    last = samples[-1]
    peaks_n = (np.hypot(samples[f"{force}_fx_n"], samples[f"{force}_fy_n"]).max() for force in ("guidance", "command"))
    return [round(float(each), 5) for each in (last["t_us"] / 1e6, last["slave_x_m"], last["slave_y_m"], *peaks_n)]


class Monitor:
    def __init__(self, station: Station, rate_hz: float) -> None:
        self._station, self._rate_hz = station, rate_hz
        self._ticks, self._first_t_s = 0, math.nan
        self._frames: deque[np.ndarray] = deque(maxlen=0)  # since the last status; none until a console asks
        station.observers.append(self._count)

    def status(self) -> Message:
        station, view = self._station, self._station.view
        frames, self._frames = self._frames, deque(maxlen=TRACE_FRAMES)
        status: Message = {name: float(station.latest[name]) for name in SHOWN} | {
            "t_s": station.t_s,
            "trace": [_trace_point(samples) for samples in frames],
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
        self._ticks += len(samples)
        self._frames.append(samples)
