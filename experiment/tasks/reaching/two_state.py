"""The two-state model of adaptation (Smith, Ghazizadeh and Shadmehr 2006), and its fit."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from experiment.compiled import compiled

PARAMETERS = 4
GRID = np.array(list(product((0.9, 0.98, 0.999), (0.1, 0.4, 0.7, 0.95), (0.03, 0.2, 0.5, 0.9), (0.05, 0.2, 0.6))))
STARTS = 8  # the best points of the grid, since the error has local minima


class TwoStateFit(NamedTuple):
    slow_retention: float
    slow_learning: float
    fast_retention: float
    fast_learning: float
    mse: float

    def states(self, perturbation: ArrayLike) -> np.ndarray:
        """The slow and the fast state on each trial, as two rows. Their sum is the predicted deviation."""
        return _states(np.array(perturbation, float), *self[:PARAMETERS])


@compiled
def _states(
    perturbation: np.ndarray, slow_retention: float, slow_learning: float, fast_retention: float, fast_learning: float
) -> np.ndarray:
    states, slow, fast = np.empty((2, len(perturbation))), 0.0, 0.0
    for trial in range(len(perturbation)):
        states[0, trial], states[1, trial] = slow, fast
        error = 0.0 if np.isnan(perturbation[trial]) else slow + fast + perturbation[trial]
        slow, fast = slow_retention * slow - slow_learning * error, fast_retention * fast - fast_learning * error
    return states


def fit_two_state(perturbation: ArrayLike, deviation: ArrayLike) -> TwoStateFit:
    """Least squares over trials, with all rates from 0 to 1. The slow state retains more, and learns less.

    NaN in `perturbation` is a clamp, which shows no error. NaN in `deviation` is a trial that was not measured.
    Both have the same unit and sense, so that somebody who has adapted to +30 deviates by -30.
    """
    perturbation, deviation = np.array(perturbation, float), np.array(deviation, float)
    if perturbation.ndim != 1 or perturbation.shape != deviation.shape:
        raise ValueError(
            f"Give one perturbation and one deviation a trial, not {perturbation.shape} and {deviation.shape}."
        )
    if np.isinf(perturbation).any() or np.isinf(deviation).any():
        raise ValueError("A perturbation or a deviation is infinite. Write NaN for a clamp or a missing trial.")
    measured, perturbed = ~np.isnan(deviation), np.flatnonzero(np.nan_to_num(perturbation))
    if not len(perturbed) or measured[perturbed[0] + 1 :].sum() <= PARAMETERS:
        raise ValueError(f"A fit needs a perturbation, and more than {PARAMETERS} measured trials after it began.")
    size = np.nanmax(np.abs(perturbation))  # so that the search does not depend on the unit

    def residuals(shares: np.ndarray) -> np.ndarray:
        return (_states(perturbation, *_rates(shares)).sum(axis=0) - deviation)[measured] / size

    starts = sorted(GRID, key=lambda shares: np.sum(residuals(shares) ** 2))[:STARTS]
    best = min((optimize.least_squares(residuals, each, bounds=(0, 1)) for each in starts), key=lambda fit: fit.cost)
    return TwoStateFit(*_rates(best.x), mse=float(np.mean((size * best.fun) ** 2)))


def _rates(shares: np.ndarray) -> tuple[float, float, float, float]:
    """Each lesser rate is a share of the greater one, which keeps them in order."""
    slow_retention, retention_share, fast_learning, learning_share = shares.tolist()
    return slow_retention, learning_share * fast_learning, retention_share * slow_retention, fast_learning
