"""Stevens' power law: estimate = scale * level ** exponent."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from experiment.plugins import Refusal

ZERO_SHARE = 0.5  # of the smallest answer above 0, which an answer of 0 counts as


class PowerLaw(NamedTuple):
    exponent: float
    scale: float  # the estimate at a level of 1
    r_squared: float  # of the line through the geometric means. NaN if they are all alike


def fit_power_law(level: ArrayLike, estimate: ArrayLike) -> PowerLaw:
    """Of one person's answers, with the level of each. The line goes through the levels' geometric means, on log axes.

    So every level weighs the same, however many answers it has. A 0 counts as half of the smallest other answer.
    """
    levels, means = geometric_means(level, estimate)
    if len(levels) < 2:
        raise Refusal(f"A power law needs answers at 2 or more different levels, not {len(levels)}.")
    log_levels, log_means = np.log(levels), np.log(means)
    exponent, intercept = np.polyfit(log_levels, log_means, 1)
    r_squared = np.corrcoef(log_levels, log_means)[0, 1] ** 2 if np.ptp(log_means) > 1e-12 else np.nan
    return PowerLaw(float(exponent), float(np.exp(intercept)), float(r_squared))


def geometric_means(level: ArrayLike, estimate: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The levels in rising order, and the geometric mean of the answers at each."""
    levels, estimates = _checked(level, estimate)
    zero = ZERO_SHARE * estimates[estimates > 0].min()
    distinct, places, counts = np.unique(levels, return_inverse=True, return_counts=True)
    return distinct, np.exp(np.bincount(places, np.log(np.maximum(estimates, zero))) / counts)


def _checked(level: ArrayLike, estimate: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    try:
        levels, estimates = np.asarray(level, float), np.asarray(estimate, float)
    except (TypeError, ValueError):
        raise Refusal("level and estimate must be numbers.") from None
    if levels.ndim != 1 or levels.shape != estimates.shape:
        raise Refusal("level and estimate must be two equally long lists, with an entry for each answer.")
    if not np.isfinite([levels, estimates]).all():
        raise Refusal("level and estimate must have no missing values. Leave out those rows.")
    if (levels <= 0).any():
        raise Refusal(f"Every level must be above 0 to have a logarithm, but one is {levels.min():g}.")
    if (estimates < 0).any():
        raise Refusal(f"A magnitude cannot be negative, but one estimate is {estimates.min():g}.")
    if not estimates.any():
        raise Refusal("A power law needs an estimate above 0.")
    return levels, estimates
