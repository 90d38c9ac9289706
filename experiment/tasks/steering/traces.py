"""What the figures need of the samples, in an amount that does not grow with the study."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely

from experiment.plugins.metric import TrialData
from experiment.plugins.task_report import Row
from protocols.geometry import outline, route

STEP_S = 0.04
MAX_POINTS = 400  # of one attempt
MAX_LINES = 16  # drawn for one condition on one path
STATIONS = np.linspace(0.005, 0.995, 100)  # as shares of the path's length


class Place(NamedTuple):
    phase: str
    condition: str
    group: str
    path: int

    @property
    def name(self) -> str:
        where = ", ".join(filter(None, [self.phase, self.group]))
        return f"{self.condition} ({where})" if where else self.condition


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
        subject, condition, running = row["subject"], trial.condition, trial.samples
        place = Place(row["phase"] or "", row["condition"], row["group"] or "", trial.path)
        task = condition.task.model_dump_json()
        if task not in self.walls_m[place]:
            known = next((walls[task] for walls in self.walls_m.values() if task in walls), None)
            self.walls_m[place][task] = known or outline(condition.task)
        if (task, trial.path) not in self._centre_lines:
            self._centre_lines[task, trial.path] = shapely.LineString(route(condition.task, trial.path).points_m)
        t_s = running["t_us"] / 1e6
        if len(t_s) < 2:
            return
        points = np.clip(round((t_s[-1] - t_s[0]) / STEP_S), 2, min(MAX_POINTS, len(t_s)))
        picks = np.linspace(0, len(t_s) - 1, points).round().astype(int)

        def picked(x: str, y: str) -> np.ndarray:
            return np.column_stack([running[x][picks], running[y][picks]]).astype(float)

        own, tool_m = self.paths[place], picked("slave_x_m", "slave_y_m")
        line = self._centre_lines[task, trial.path]
        reached = np.maximum.accumulate(shapely.line_locate_point(line, shapely.points(tool_m), normalized=True))
        speed_m_s = np.hypot(*np.gradient(tool_m, t_s[picks], axis=0).T)
        if subject not in own.tools_m and len(own.tools_m) < MAX_LINES:
            own.tools_m[subject] = tool_m
            own.speeds[subject] = np.column_stack([reached, speed_m_s])
            if condition.guidance.enabled:
                own.references_m[subject] = picked("ref_x_m", "ref_y_m")
        own.trials += 1
        own.speed_sum_m_s += np.interp(STATIONS, reached, speed_m_s)
        if condition.guidance.enabled:
            own.force_sum_n += np.interp(STATIONS, reached, np.hypot(*picked("guidance_fx_n", "guidance_fy_n").T))
