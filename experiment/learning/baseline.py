"""The part of a movement that follows from its start and goal alone.

A few demonstrations cannot support a Gaussian in two frames for every state. Subtracting this baseline first
leaves the mixture only the shape that the demonstrations have in common.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from experiment.learning.timing import interpolate

WAVES = 8  # half sine waves, which vanish at both ends, make up a change of shape
_RIDGE = 15.0  # for each coordinate: a few demonstrations count for little against "the shape does not change"
_PHASES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Baseline:
    """A straight line from rest to rest, plus the way in which the shape changes with the travel, goal - start."""

    travel: np.ndarray  # [D]: the demonstrations' mean
    limit: np.ndarray  # [D]: a travel further than this from the mean changes the shape no more
    coupling: np.ndarray  # [WAVES, D, D]: from the travel's difference from the mean to each wave's height

    def at(self, phases: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The points [T, D] at these shares of the movement, for a start and a goal [2, D]."""
        unusual = np.clip(ends[1] - ends[0] - self.travel, -self.limit, self.limit)
        return _line(phases, ends) + _waves(phases) @ (unusual @ self.coupling)


def fit_baseline(movements: Sequence[np.ndarray], ends: np.ndarray) -> Baseline:
    """Ridge regression on evenly sampled movements, each [T, D], with their starts and goals [N, 2, D]."""
    even = [interpolate(points, np.linspace(0, 1, len(points)), _PHASES) for points in movements]
    shapes = np.array([points - _line(_PHASES, pair) for points, pair in zip(even, ends, strict=True)])
    shapes -= shapes.mean(0)
    travels = ends[:, 1] - ends[:, 0]
    unusual = travels - travels.mean(0)
    unusual[np.abs(unusual) < 1e-12 * np.abs(ends).max((0, 1))] = 0  # rounding is no difference
    # The penalty is each coordinate's own scatter, so no unit enters. A coordinate without any predicts nothing.
    scatter = np.square(shapes).sum(0).mean(0) / max(1, len(shapes) - 1) + 0.01 * unusual.var(0)
    scale = np.where(scatter > 0, np.sqrt(scatter), np.inf)
    inputs, dimensions = unusual / scale, len(scale)
    heights = np.linalg.pinv(_waves(_PHASES)) @ shapes
    solver = np.linalg.solve(inputs.T @ inputs + _RIDGE * dimensions * np.eye(dimensions), inputs.T) / scale[:, None]
    return Baseline(travels.mean(0), 2 * np.abs(unusual).max(0), np.einsum("in,nwj->wij", solver, heights))


def smooth_step(shares: np.ndarray) -> np.ndarray:
    """From 0 at 0 to 1 at 1, level at both and beyond."""
    shares = np.clip(shares, 0, 1)
    return shares**2 * (3 - 2 * shares)


def _line(phases: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return ends[0] + smooth_step(phases)[:, None] * (ends[1] - ends[0])


def _waves(phases: np.ndarray) -> np.ndarray:
    return np.sin(np.pi * np.outer(phases, np.arange(1, WAVES + 1)))
