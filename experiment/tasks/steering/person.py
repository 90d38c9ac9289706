"""A virtual person who steers: drawn from the population, and shown each route."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from experiment.plugins import Record, Scene, VirtualHand
from experiment.plugins.hand import Traits, drawn
from experiment.references.polyline import left_of
from experiment.references.synthetic import CORNER_M, rounded_line
from experiment.tasks.steering.hand import WAYPOINTS, steer
from protocols.geometry import Route

POPULATION = Path(__file__).with_name("population.toml")
VALIDATION = Path(__file__).with_name("validation.txt")  # written by tests/benchmarks/participants.py
PREVIEW_M = np.linspace(-0.005, 0.015, 5)  # it slows before a narrow part or a bend
FITTED_WIDTH_M = 0.01  # the thesis's narrowest
BEND_WIDTHS = 2.0  # it cuts a bend over this many widths either way


@cache
def population() -> Traits:
    return tomllib.loads(POPULATION.read_text(encoding="utf-8"))


def aimed_line(route: Route, along_m: np.ndarray, cutting: float) -> np.ndarray:
    """The centre line, rounded, and moved to the inside of bends by up to `cutting` of the narrowest width."""
    width_m = route.widths_m.min()
    line_m = rounded_line(route, along_m, min(CORNER_M, width_m))
    left = left_of(line_m)
    inside_m = ((rounded_line(route, along_m, BEND_WIDTHS * width_m) - line_m) * left).sum(axis=1)
    inside_m = cutting * width_m * np.tanh(inside_m / (cutting * width_m))
    from_ends_m = np.minimum(along_m, route.length_m - along_m)
    centre_m = route.position(along_m)
    return centre_m + np.minimum(1, from_ends_m / width_m)[:, None] * (line_m + inside_m[:, None] * left - centre_m)


class SteeringHand(VirtualHand):
    kernel = steer

    def __init__(self, memory: Record, rng: np.random.Generator, sitting: int = 0) -> None:
        self.memory, self._judged, self._liking = memory, np.zeros(3), 0.0
        self._routes: dict[bytes, dict[str, object]] = {}
        for name, value in drawn(population(), rng).items():
            memory["person"][name] = value
        memory["tremor_axis"] = np.exp(1j * rng.uniform(0, np.pi))
        memory["seed"] = memory["random"] = rng.integers(2**62) + sitting  # a resumed one has new luck

    @classmethod
    def validation(cls) -> str:
        return VALIDATION.read_text(encoding="utf-8").strip()

    def look(self, scene: Scene, visual_delay_s: float) -> None:
        assert scene.way_m is not None and scene.widths_m is not None
        if (key := scene.way_m.tobytes() + scene.widths_m.tobytes()) not in self._routes:
            self._routes[key] = self._planned(Route.through(scene.way_m, scene.widths_m))
        for name, value in (self._routes[key] | {"lost": True, "extra_delay_s": visual_delay_s}).items():
            self.memory[name] = value

    def take_over(self, hand_m: complex) -> None:
        self.memory["aim_m"] = self.memory["anchor_m"] = hand_m
        self.memory["aim_m_s"] = self.memory["anchor_m_s"] = self.memory["lean_m"] = 0j

    def _planned(self, seen: Route) -> dict[str, object]:
        along_m = np.linspace(0, seen.length_m, WAYPOINTS)
        headings = seen.direction(along_m[:, None] + PREVIEW_M) @ [1, 1j]
        return {
            "route_m": aimed_line(seen, along_m, self.memory["person"]["corner_cutting"]) @ [1, 1j],
            "turns_rad": np.abs(np.angle(headings[:, 1:] / headings[:, :-1])).sum(axis=1),
            "widths_m": seen.width(along_m[:, None] + PREVIEW_M).min(axis=1),
            "length_m": seen.length_m,
            "scale": min(1.0, seen.widths_m.min() / FITTED_WIDTH_M),
        }

    def liking(self) -> float:
        """It dislikes the hits and the force."""
        so_far = np.array([self.memory[name] for name in ("hits", "effort_ns", "practice_s")])
        (hits, effort_ns, moved_s), self._judged = so_far - self._judged, so_far
        if moved_s > 0:
            self._liking = np.tanh(0.9 - (5 * hits + 0.3 * effort_ns) / moved_s)
        return self._liking
