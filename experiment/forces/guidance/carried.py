"""The frame estimate, carried from attempt to attempt and across paths.

After an attempt, an iterated Kalman update fits the nine frame parameters to the tool's whole path. The next attempt
starts from that estimate. Like the filter within an attempt, it sees the tool and its own reference, and nothing else.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from experiment.forces.guidance.frame_filter import MAX_SQUEEZE, MOST_SDS
from experiment.references.polyline import distances_along, left_of, resampled
from protocols.steering import Carried

SPACING_M = 0.003  # of the points that are fitted
LEAST_POINTS, MOST_POINTS = 8, 1000
POINT_SD_M = 0.004  # more than a hand's scatter, because neighbouring points err together
EVERY = 4  # of the reference's points
STEPS = 4
CONFLICT_WEIGHT = 0.2  # against later ones, of an attempt in which a wrong reference may have pulled the tool aside
SCATTER_M = 0.0015  # that a newcomer is taken to have
MOST_SCATTER_M = 0.003  # or one stray attempt would widen the bands until nothing is corrected
SCATTER_POINTS = 160  # it is averaged over about this many

Memory = dict[str, Any]


@dataclass
class CarriedEstimate:
    settings: Carried
    curve_m: np.ndarray  # [POINTS, 2], unadapted
    basis: np.ndarray  # [9, POINTS, 2]
    prior: np.ndarray  # the covariance of the parameters
    squeeze: np.ndarray  # how each parameter shortens each piece of the curve

    def after(self, memory: Memory | None, samples: np.ndarray) -> Memory | None:
        tool_m = np.column_stack([samples["slave_x_m"], samples["slave_y_m"]]).astype(float)
        tool_m = tool_m[np.isfinite(tool_m).all(axis=1)]
        along_m = distances_along(tool_m)
        if (count := min(int(along_m[-1] / SPACING_M), MOST_POINTS)) < LEAST_POINTS:
            return memory
        tool_m = resampled(tool_m, along_m, count)
        first = memory is None
        memory = memory or {"estimate": np.zeros(len(self.prior)), "covariance": self.prior, "scatter_m": SCATTER_M}
        before, covariance, scatter_m = np.array(memory["estimate"]), memory["covariance"], memory["scatter_m"]

        changed = first or _rms(self._errors(before, tool_m)[0]) > self.settings.change * scatter_m
        covariance = covariance + (1 if changed else self.settings.forgetting) * (self.prior - covariance)
        known, estimate, most = np.linalg.inv(covariance), before, MOST_SDS * np.sqrt(np.diag(self.prior))
        for _ in range(STEPS):
            errors_m, slopes = self._errors(estimate, tool_m)
            learnt = slopes @ slopes.T / POINT_SD_M**2
            step = np.linalg.solve(known + learnt, slopes @ errors_m / POINT_SD_M**2 + known @ (before - estimate))
            estimate = np.clip(estimate + step, -most, most)
        covariance = np.linalg.inv(known + (CONFLICT_WEIGHT if changed else 1) * learnt)

        left_m = min(_rms(self._errors(estimate, tool_m)[0]), MOST_SCATTER_M)
        scatter_m += count / (count + SCATTER_POINTS) * (left_m - scatter_m)
        return {"estimate": estimate.tolist(), "covariance": covariance.tolist(), "scatter_m": float(scatter_m)}

    def initial(self, memory: Memory) -> dict[str, Any]:
        """A correction within the dead band may be the operator's own doing, and is not made."""
        estimate, scatter_m = np.array(memory["estimate"]), memory["scatter_m"]
        across_m = (np.tensordot(estimate, self.basis, 1) * left_of(self.curve_m)).sum(axis=1)
        estimate = estimate * np.clip(2 * _rms(across_m) / (self.settings.dead_band * scatter_m) - 2, 0, 1)
        estimate *= MAX_SQUEEZE / max(MAX_SQUEEZE, (estimate @ self.squeeze).max())  # so that the curve cannot fold
        return {"parameters": estimate, "first_band_m": self.settings.first_band * scatter_m}

    def _errors(self, estimate: np.ndarray, tool_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each point is to the left of the estimated reference, and how far each parameter moves it there."""
        basis = self.basis[:, ::EVERY]
        curve_m = self.curve_m[::EVERY] + np.tensordot(estimate, basis, 1)
        nearest = np.abs((tool_m @ [1, 1j])[:, None] - curve_m @ [1, 1j]).argmin(axis=1)
        left = left_of(curve_m)[nearest]
        return ((tool_m - curve_m[nearest]) * left).sum(axis=1), (basis[:, nearest] * left).sum(axis=2)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
