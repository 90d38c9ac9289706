"""Sensitivity from the right answers among three or four intervals, of which one differs from the rest."""

import math
from functools import cache

import numpy as np
from scipy.linalg import helmert
from scipy.optimize import brentq
from scipy.special import ndtr

GRID = np.linspace(-6, 6, 201)  # over a standard normal variable
MOST_D_PRIME = 20.0


def share_right(d_prime: float, intervals: int, *, oddity: bool = False) -> float:
    """Of somebody with no preference for an interval, who picks the strongest or the one furthest from the mean."""
    residuals, weights = _residuals(intervals - 1)
    spread = math.sqrt(intervals / (intervals - 1))  # of the odd one's distance from the mean of the others
    if not oddity:
        return float(weights @ ndtr((d_prime - residuals.max(axis=1)) / spread))
    # It must lie beyond the others on its own side, and further from the mean than those on the far side.
    needed = np.maximum(residuals.max(axis=1), -residuals.min(axis=1) * intervals / (intervals - 2))
    return float(weights @ (ndtr((d_prime - needed) / spread) + ndtr((-d_prime - needed) / spread)))


def d_prime_among(intervals: int, right: int, trials: int, *, oddity: bool = False) -> float:
    """Half a trial is added to each count, so that it is finite. An oddity at or under chance gives 0."""
    share, least = (right + 0.5) / (trials + 1), 0.0 if oddity else -MOST_D_PRIME

    def excess(d_prime: float) -> float:
        return share_right(d_prime, intervals, oddity=oddity) - share

    return least if excess(least) >= 0 else float(brentq(excess, least, MOST_D_PRIME))


@cache
def _residuals(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Every way in which so many equal intervals can scatter around their mean, and the weight of each."""
    points = np.stack(np.meshgrid(*[GRID] * (count - 1)), axis=-1).reshape(-1, count - 1)
    weights = np.exp(-(points**2).sum(axis=1) / 2)
    return points @ helmert(count), weights / weights.sum()
