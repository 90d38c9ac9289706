"""A virtual person who steers: drawn from the population, and shown each route."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from experiment.plugins import Scene, VirtualHand
from experiment.plugins.hand import Traits
from experiment.references.synthetic import CORNER_M, rounded_line
from experiment.tasks.steering.hand import WAYPOINTS, steer
from hardware.device import Record
from protocols.geometry import Route

POPULATION = Path(__file__).with_name("population.toml")
PREVIEW_M = np.linspace(-0.005, 0.015, 5)  # it slows before a narrow part


@cache
def population() -> Traits:
    return tomllib.loads(POPULATION.read_text(encoding="utf-8"))


class SteeringHand(VirtualHand):
    kernel = steer

    def __init__(
        self, memory: Record, rng: np.random.Generator, sitting: int = 0, traits: Traits | None = None
    ) -> None:
        self.memory, self._judged, self._liking = memory, np.zeros(3), 0.0
        for name, (median, spread) in (traits or population()).items():
            memory["person"][name] = median * rng.lognormal(0, spread)
        memory["seed"] = memory["random"] = rng.integers(2**62) + sitting  # a resumed one has new luck

    def look(self, scene: Scene, visual_delay_s: float) -> None:
        assert scene.way_m is not None and scene.widths_m is not None
        seen, hand = Route.through(scene.way_m, scene.widths_m), self.memory
        along_m = np.linspace(0, seen.length_m, WAYPOINTS)
        hand["lost"], hand["extra_delay_s"] = True, visual_delay_s
        hand["route_m"] = rounded_line(seen, along_m, min(CORNER_M, seen.widths_m.min())) @ [1, 1j]
        hand["widths_m"] = seen.width(along_m[:, None] + PREVIEW_M).min(axis=1)
        hand["length_m"] = seen.length_m

    def liking(self) -> float:
        """It dislikes the hits and the force."""
        so_far = np.array([self.memory[name] for name in ("hits", "effort_ns", "practice_s")])
        (hits, effort_ns, moved_s), self._judged = so_far - self._judged, so_far
        if moved_s > 0:
            self._liking = np.tanh(0.9 - (5 * hits + 0.3 * effort_ns) / moved_s)
        return self._liking
