"""What the figures need of the samples, in an amount that does not grow with the study."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from experiment.plugins.metric import TrialData
from experiment.plugins.task_report import Row
from protocols.geometry import outline, route
from protocols.steering import SteeringCondition

STEP_S = 0.04
MAX_POINTS = 400  # of one attempt
MAX_LINES = 16  # drawn for one condition on one path
DIGITS = 6  # that are cached, which is more than a figure shows
STATIONS = np.linspace(0.005, 0.995, 100)  # as shares of the path's length


class Place(NamedTuple):
    phase: str
    condition: str
    group: str
    path: int


@dataclass
class PathTraces:
    """The trials of one place."""

    tools_m: dict[int, np.ndarray] = field(default_factory=dict)  # by subject: their first completed trial
    references_m: dict[int, np.ndarray] = field(default_factory=dict)
    speeds: dict[int, np.ndarray] = field(default_factory=dict)  # likewise: rows of share of the path, and m/s
    trials: int = 0
    speed_sum_m_s: np.ndarray = field(default_factory=lambda: np.zeros_like(STATIONS))
    force_sum_n: np.ndarray = field(default_factory=lambda: np.zeros_like(STATIONS))


class Traces:
    def __init__(self) -> None:
        self.paths: dict[Place, PathTraces] = defaultdict(PathTraces)
        self.walls_m: dict[Place, dict[str, list[np.ndarray]]] = defaultdict(dict)  # then by corridor
        self._centre_lines: dict[tuple[str, int], shapely.LineString] = {}

    def add(self, row: Row, trial: TrialData) -> None:
        subject, condition = row["subject"], SteeringCondition.of(trial.condition)
        place = Place(row["phase"] or "", row["condition"], row["group"] or "", trial.path)
        task = condition.task.model_dump_json()
        if task not in self.walls_m[place]:
            known = next((walls[task] for walls in self.walls_m.values() if task in walls), None)
            self.walls_m[place][task] = known or outline(condition.task)
        if (task, trial.path) not in self._centre_lines:
            self._centre_lines[task, trial.path] = shapely.LineString(route(condition.task, trial.path).points_m)
        line = self._centre_lines[task, trial.path]
        if not (profile := trial.extract("profile", partial(_profile, line))):
            return
        traces = self.paths[place]
        traces.trials += 1
        traces.speed_sum_m_s += profile["speed_m_s"]
        traces.force_sum_n += profile.get("force_n", 0)
        if subject not in traces.tools_m and len(traces.tools_m) < MAX_LINES:
            trace = {name: np.array(points) for name, points in trial.extract("trace", partial(_trace, line)).items()}
            traces.tools_m[subject] = trace["tool_m"]
            traces.speeds[subject] = np.column_stack([trace["reached"], trace["speed_m_s"]])
            if "reference_m" in trace:
                traces.references_m[subject] = trace["reference_m"]


def _trace(centre_line: shapely.LineString, trial: TrialData) -> dict[str, list]:
    return {name: points.round(DIGITS).tolist() for name, points in _thinned(centre_line, trial).items()}


def _profile(centre_line: shapely.LineString, trial: TrialData) -> dict[str, list[float]]:
    """At the STATIONS."""
    trace = _thinned(centre_line, trial)
    along = (name for name in ("speed_m_s", "force_n") if name in trace)
    return {name: np.interp(STATIONS, trace["reached"], trace[name]).round(DIGITS).tolist() for name in along}


def _thinned(centre_line: shapely.LineString, trial: TrialData) -> dict[str, np.ndarray]:
    """A few hundred points of it; nothing if it has under two. `reached` is a share of the path's length."""
    t_s = trial.recorded["t_us"] / 1e6
    if len(t_s) < 2:
        return {}
    points = np.clip(round((t_s[-1] - t_s[0]) / STEP_S), 2, min(MAX_POINTS, len(t_s)))
    picks = np.linspace(0, len(t_s) - 1, points).round().astype(int)

    def picked(x: str, y: str) -> np.ndarray:
        return np.column_stack([trial.recorded[x][picks], trial.recorded[y][picks]]).astype(float)

    tool_m = picked("slave_x_m", "slave_y_m")
    reached = shapely.line_locate_point(centre_line, shapely.points(tool_m), normalized=True)
    trace = {
        "tool_m": tool_m,
        "reached": np.maximum.accumulate(reached),
        "speed_m_s": np.hypot(*np.gradient(tool_m, t_s[picks], axis=0).T),
    }
    if SteeringCondition.of(trial.condition).guidance.enabled:
        trace["reference_m"] = picked("ref_x_m", "ref_y_m")
        trace["force_n"] = np.hypot(*picked("guidance_fx_n", "guidance_fy_n").T)
    return trace
