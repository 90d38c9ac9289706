"""The compiled tick on a virtual clock, with the tool put wherever a test wants it."""

import numpy as np

from experiment.controller.codes import AttemptState, Outcome
from experiment.controller.plan import copy_plan
from experiment.controller.tick import Controller
from experiment.forces.guidance.law import GuidanceLaw, parameter_columns
from experiment.references.polyline import distances_along, resampled
from hardware.device import Status


def guidance_of(trial):
    return GuidanceLaw(trial.condition, trial.path, trial.model)


def adapted(trial, samples):
    """The adapter's parameters, as the last axis."""
    return np.array([samples[name] for name in parameter_columns(trial.condition)]).T


class Bench(Controller):
    def __init__(self, trial, rate_hz=1000, at=None):
        super().__init__()
        copy_plan(trial.plan.bound, self.plan)
        self.trial, self.rate_hz, self.sample = trial, rate_hz, self.latest(trial.plan.sample_dtype)
        self.order["serial"] = self.order["attempt"] = self.order["arming"] = 1
        self.reading["status"] = Status.RUNNING
        self.start, self.target = [sign.at_m for sign in trial.scene.signs] or (at, None)
        self.at = self.start

    def parameters(self, term):
        """The record that the kernel of this term reads: 0 is the task, and 1 its first force."""
        dtype = self.trial.plan.terms[term].kernel.records[1]
        return np.frombuffer(self.plan.base, dtype, 1, self.plan["terms"][term]["parameters"])[0]

    @property
    def phase(self):
        return AttemptState(self.sample["state"]).name

    @property
    def outcome(self):
        return Outcome(self.sample["outcome"]).name

    @property
    def force_n(self):
        return np.hypot(self.command["fx_n"], self.command["fy_n"])

    @property
    def curve_m(self):
        return guidance_of(self.trial).curve_m(self.sample)

    def step(self, point=None):
        self.at = self.at if point is None else point
        self.reading["t_us"] += 1_000_000 // self.rate_hz
        self.reading["master_x_m"], self.reading["master_y_m"] = self.at
        self.reading["slave_x_m"], self.reading["slave_y_m"] = self.at
        self.tick()
        return self.sample.copy()

    def wait(self, seconds):
        return np.array([self.step() for _ in range(round(seconds * self.rate_hz))])

    def get_ready(self):
        self.wait(self.trial.safety.ramp_s + 0.01)
        assert self.phase == "ready"
        return self

    def move(self, *points, speed_m_s=0.04):
        line = np.array([self.at, *points])
        along_m = distances_along(line)
        count = round(along_m[-1] / speed_m_s * self.rate_hz) + 1
        return np.array([self.step(point) for point in resampled(line, along_m, count)[1:]])
