"""The world of appendix B of Seuren (2018), rebuilt: three starts, three ends, and a bar to pass over."""

import itertools
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from experiment.controller.plan import Plan, Updater
from experiment.forces.guidance.law import GuidanceLaw
from experiment.forces.guidance.slow_adapters import Maker, Proposer
from experiment.plugins import Trial
from experiment.references.frames import Frames
from experiment.references.polyline import distances_along, evenly_spaced, left_of
from experiment.references.synthetic import STEPS, TIMING_SD
from experiment.references.training import Trained, localised, train_mixture
from experiment.tasks.steering.task import Steering
from protocols.corridor import Segment
from protocols.steering import Adaptation, Detection, Guidance, Model, SteeringCondition

LEVELS_M = (0.0, -0.04, 0.04)
PATHS = [
    Frames(np.array([[-0.1, start, 0], [0, 0, 0], [0.1, end, 0]]))
    for start, end in itertools.product(LEVELS_M, repeat=2)
]
BAR_M = np.array([[-0.025, 0.01], [0.025, 0.01], [0.025, -0.01], [-0.025, -0.01]])  # in the obstacle's frame
OVER_THE_BAR_M = np.array([[-0.035, 0.022], [0, 0.025], [0.035, 0.022]])
WANDER_SD_M = 0.0003  # of each of six half-waves
USUAL_S = 8.0

# Rows of (ahead in m, left in m, turn in rad) for the start, the obstacle and the end
UNCHANGED = np.zeros((3, 3))
MOVED = np.array([[0, 0, 0], [0, 0.0175, 0], [0, 0.0175, 0]])
TURNED = np.array([[0, 0, 0], [0, 0, np.radians(25)], [0, 0, 0]])


class ScriptedScene(NamedTuple):
    title: str
    change: np.ndarray  # of the real frames, against those that the controller believes
    duration_s: float = USUAL_S
    unevenness: float = 0.0  # the speed swings this share above and below its mean


SCENES = {
    "moved": ScriptedScene("Obstacle and end moved", MOVED),
    "turned": ScriptedScene("Obstacle turned", TURNED),
    "varying": ScriptedScene("Moved, varying speed", MOVED, unevenness=0.8),
    "fast": ScriptedScene("Moved, double speed", MOVED, USUAL_S / 2),
    "slow": ScriptedScene("Moved, half speed", MOVED, USUAL_S * 2),
    "unchanged": ScriptedScene("Nothing changed", UNCHANGED),
}


def at_obstacle(frames: Frames, points_m: np.ndarray) -> np.ndarray:
    return points_m @ frames.rotations[1].T + frames.poses[1, :2]


def movement(frames: Frames, shares: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Points at these shares of the way from the start, over the bar, to the end."""
    via_m = np.vstack([frames.poses[0, :2], at_obstacle(frames, OVER_THE_BAR_M), frames.poses[2, :2]])
    along_m, even = distances_along(via_m), np.linspace(0, 1, STEPS)
    line_m = evenly_spaced(PchipInterpolator(along_m / along_m[-1], via_m)(even), STEPS)
    wander_m = np.sin(np.pi * np.outer(even, np.arange(1, 7))) @ random.normal(0, WANDER_SD_M, 6)
    return np.column_stack([np.interp(shares, even, x) for x in (line_m + wander_m[:, None] * left_of(line_m)).T])


def pace(count: int, unevenness: float) -> np.ndarray:
    """Shares of the way at `count` even times: slow, fast and slow again."""
    time = np.linspace(0, 1, count)
    return time - unevenness * np.sin(2 * np.pi * time) / (2 * np.pi)


@cache
def trained() -> Trained:
    """From one synthetic demonstration of each path, with the uneven timing of a hand."""
    random, time, settings = np.random.default_rng(0), np.linspace(0, 1, STEPS), Model()
    half_waves = np.sin(np.pi * np.outer(time, np.arange(1, 4)))
    shown = [(each, movement(each, time + half_waves @ random.normal(0, TIMING_SD), random)) for each in PATHS]
    mixture = train_mixture(shown, settings)
    length_m = float(np.mean([distances_along(points)[-1] for _, points in shown]))
    return localised(mixture, mixture.means[:, 0, 0] / STEPS, settings.locality * length_m)


@dataclass
class Believing(GuidanceLaw):
    believed: Frames
    make: Maker | None = None  # an adapter that no session can have

    def frames(self, path: int) -> Frames:
        return self.believed

    def _updater(self, wait: bool) -> Updater:
        return Proposer(self.condition.adaptation, self.references[self.path], wait, self.make).feed

    @cached_property
    def plan(self) -> Plan:
        return replace(Trial(self.condition).plan, forces={"guidance": self.term()})


def guidance_for(believed: Frames, real: Frames, adaptation: Adaptation, make: Maker | None = None) -> Believing:
    """No walls and no look-ahead: the movement is scripted, and only the reference is of interest."""
    start, _, end = ((float(x), float(y)) for x, y, _ in real.poses)
    task = Steering(segments={"way": Segment(points_m=(start, end))}, paths=(("way",),))
    condition = SteeringCondition(
        task=task, detection=Detection(walls=False), guidance=Guidance(look_ahead_s=0.0), adaptation=adaptation
    )
    return Believing(condition, 1, trained(), believed, make)
