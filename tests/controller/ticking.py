"""Attempts in the frame loop, on the virtual clock, with every tick kept."""

from dataclasses import replace

import numpy as np

from experiment.controller.codes import AttemptState
from experiment.controller.replay import attempt_samples, replay
from experiment.engine.frame_loop import FrameLoop, Listener, random_numbers
from experiment.simulation.arm import Arm
from experiment.simulation.participant import VirtualParticipant
from experiment.simulation.rig import SimulatedRig
from protocols.texts import Texts

SEED = (1, 1)
SURFACE = {"law": "wall", "stiffness_n_m": 200.0, "line_m": [[-1, 0], [1, 0]]}
QUICK = {"safety": {"ramp_s": 0.2}, "forms": {"before": []}, "training": {"block": {"repetitions": 0}}}
PROBING = QUICK | {"task": {"kind": "probing"}, "forces": {"surface": SURFACE}, "conditions": {"Only": {}}}
REACHING = QUICK | {"task": {"kind": "reaching", "distance_m": 0.08}, "conditions": {"Only": {}}}


class Ticking(Listener):
    """`script(response)` may change what the virtual participant does at the screen."""

    def __init__(self, trial, hand=None, script=lambda response: response):
        task = trial.condition.task
        self.trial, self.arm, self._script = trial, Arm({task.name: hand or task.hand()}), script
        self.person, self.views, self.number = VirtualParticipant(self.arm, SEED), [], 0
        self.loop = FrameLoop(SimulatedRig(self.arm, 1000), self, Texts(), False, seed=SEED)
        self.loop.events = trial.plan.events

    def frame(self, view):
        self.views.append(view)
        return self._script(self.person.frame(view))

    def observe(self, samples):
        self._parts.append(samples)

    def attempt(self, **options):
        """Returns all its ticks."""
        self._parts, self.number = [], self.number + 1
        with self.loop.reporting_to(self):
            self.outcome = self.loop.attempt(self.trial, self.number, "", 0.0, **options).name
        self.samples = np.concatenate(self._parts)
        return self.samples

    def times_of(self, event):
        return self.samples["t_us"][self.samples["events"] >> self.trial.plan.events.index(event) & 1 == 1] / 1e6

    def assert_replays(self):
        plan = replace(self.trial.plan, random=tuple(random_numbers(SEED, self.number)))
        logged = attempt_samples(plan, {name: self.samples[name] for name in self.samples.dtype.names}, self.number)
        again = replay(plan, logged)
        for name in ("command_fx_n", "command_fy_n", "events", "outcome"):
            np.testing.assert_array_equal(again[name], logged[name], name)


def running(samples):
    return samples[samples["state"] == AttemptState.running]


def points(samples, name):
    """Such as "master_{}_m", as complex numbers."""
    return samples[name.format("x")] + 1j * samples[name.format("y")]
