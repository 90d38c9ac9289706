"""The compiled tick on a virtual clock, with the tool put wherever a test wants it."""

import numpy as np

from experiment.controller.codes import Outcome, Phase
from experiment.controller.records import ORDER, STATE
from experiment.controller.tick import tick
from experiment.references.polyline import distances_along, resampled
from hardware.device import COMMAND, READING, Status, blank


class Bench:
    def __init__(self, plan, rate_hz=1000):
        self.plan, self.rate_hz, self.record = plan, rate_hz, plan.record.copy()
        self.state, self.order, self.reading, self.command = map(blank, (STATE, ORDER, READING, COMMAND))
        self.order["serial"] = self.order["attempt"] = self.order["arming"] = 1
        self.reading["status"] = Status.RUNNING
        self.sample = self.state["sample"]
        self.start, self.target = plan.condition.task.start(plan.path), plan.condition.task.target(plan.path)
        self.at = self.start

    @property
    def phase(self):
        return Phase(self.sample["state"]).name

    @property
    def outcome(self):
        return Outcome(self.sample["outcome"]).name

    @property
    def force_n(self):
        return np.hypot(self.command["fx_n"], self.command["fy_n"])

    @property
    def curve_m(self):
        return self.plan.curve_m(self.sample["parameters"])

    def step(self, point=None):
        self.at = self.at if point is None else point
        self.reading["t_us"] += 1_000_000 // self.rate_hz
        self.reading["master_x_m"], self.reading["master_y_m"] = self.at
        self.reading["slave_x_m"], self.reading["slave_y_m"] = self.at
        tick(self.state, self.record, self.order, self.reading, self.command)
        return self.sample.copy()

    def wait(self, seconds):
        return np.array([self.step() for _ in range(round(seconds * self.rate_hz))])

    def get_ready(self):
        self.wait(self.plan.safety.ramp_s + 0.01)
        assert self.phase == "ready"
        return self

    def move(self, *points, speed_m_s=0.04):
        line = np.array([self.at, *points])
        along_m = distances_along(line)
        count = round(along_m[-1] / speed_m_s * self.rate_hz) + 1
        return np.array([self.step(point) for point in resampled(line, along_m, count)[1:]])
