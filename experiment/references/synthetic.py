"""Synthetic demonstrations: seeded movements along a route. Nobody made them."""

import numpy as np

from experiment.references.polyline import left_of
from protocols.geometry import Route

PER_PATH = 5
STEPS = 1000
# With even timing the states barely overlap, and the reference kinks.
TIMING_SD = np.array([0.08, 0.025, 0.012])  # of the first three half-waves, as shares of the route
WANDER_SD = 0.05  # of each of six half-waves, as a share of the width
CORNER_M = 0.008


def rounded_line(route: Route, along_m: np.ndarray, corner_m: float) -> np.ndarray:
    """The centre line, averaged over `corner_m` either way."""
    return route.position(along_m[:, None] + np.linspace(-corner_m, corner_m, 9)).mean(axis=1)


def synthetic_demonstrations(route: Route, rng: np.random.Generator) -> list[np.ndarray]:
    time = np.linspace(0, 1, STEPS)
    half_waves = np.sin(np.pi * np.outer(time, np.arange(1, 7)))
    demonstrations = []
    for _ in range(PER_PATH):
        share = np.maximum.accumulate(np.clip(time + half_waves[:, :3] @ rng.normal(0, TIMING_SD), 0, 1))
        line = rounded_line(route, share * route.length_m, CORNER_M)
        widths_m = np.mean([route.width(share * route.length_m + d) for d in np.linspace(-0.02, 0.02, 41)], axis=0)
        wander_m = widths_m * (np.sin(np.pi * np.outer(share, np.arange(1, 7))) @ rng.normal(0, WANDER_SD, 6))
        demonstrations.append(line + wander_m[:, None] * left_of(line))
    return demonstrations
