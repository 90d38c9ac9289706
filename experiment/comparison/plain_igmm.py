"""The IGMM as appendix B of Seuren (2018) ran it: equations B.9 to B.16, over (t, x, y), once for each point.

It has no presaturation, no limit on a step, and its covariances change freely. It is for the comparison alone.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from experiment.learning.mixture import Mixture, log_densities, normalise
from experiment.references.reference import Reference
from experiment.references.synthetic import STEPS
from experiment.references.updates import STAGES, Options, Update

ALPHA = 0.3  # the appendix gives none, so this is the experiment's


class PlainIgmm(Update):
    def __init__(self, reference: Reference, options: Mapping[str, Any]) -> None:
        super().__init__(reference, Options.model_validate(dict(options)))
        self._mixture, self._saturations = deepcopy(reference.mixture), np.ones(len(reference.mixture.priors))
        self._stages = 0

    def learn(self, movement: np.ndarray) -> Mixture:
        """A movement of the usual duration gives it STAGES points, as in the appendix."""
        mixture = self._mixture
        stages, firsts = np.unique(movement[:, 0] * STAGES // STEPS, return_index=True)
        for point in movement[firsts[stages >= self._stages]]:
            shares = log_densities(mixture, point[None]).T + np.log(mixture.priors)[:, None]
            normalise(shares)
            self._saturations += shares[:, 0]
            omegas = ALPHA * shares / self._saturations[:, None]
            steps = omegas * (point - mixture.means)
            mixture.means[:] += steps
            mixture.covariances[:] += omegas[..., None] * (_outer(point - mixture.means) - mixture.covariances)
            mixture.covariances[:] -= _outer(steps)
        self._stages = stages[-1] + 1
        return mixture


def _outer(rows: np.ndarray) -> np.ndarray:
    return rows[:, :, None] * rows[:, None, :]
