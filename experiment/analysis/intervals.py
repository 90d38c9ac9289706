"""95% confidence intervals of means and of effect sizes."""

import math
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy  # it loads the slow `stats` only when that is used
from scipy import special

from experiment.plugins.metric import Limits

TAILS = (0.975, 0.025)
RESAMPLES = 2000

Interval = tuple[float, float]


def half_interval(values: pd.DataFrame | pd.Series) -> pd.Series:
    """Of the mean over people, who are the rows. NaN for one person."""
    return values.sem() * special.stdtrit(values.count() - 1, TAILS[0])


def mean_interval(values: pd.DataFrame | pd.Series, limits: Limits) -> tuple[pd.Series, pd.Series]:
    """Its ends. No true mean lies beyond the limits, so stopping there leaves it right just as often."""
    mean, half = values.mean(), half_interval(values)
    return np.clip(mean - half, *limits), np.clip(mean + half, *limits)


def of_partial_eta_squared(eta_squared: float, df1: float, df2: float) -> Interval:
    """From the noncentral F distributions that put the observed F in either tail."""
    f = eta_squared / (1 - eta_squared) * df2 / df1

    def limit(tail: float) -> float:
        if special.fdtr(df1, df2, f) <= tail:
            return 0.0
        noncentrality = _root(lambda nc: special.ncfdtr(df1, df2, nc, f) - tail, 0, 100 + 20 * f * df1)
        return noncentrality / (noncentrality + df1 + df2 + 1)

    return limit(TAILS[0]), limit(TAILS[1])


def of_standardised_mean(t: float, df: float, scale: float) -> Interval:
    """Of t * scale, from the noncentral t distributions that put the observed t in either tail."""

    def limit(tail: float) -> float:
        reach = 4 + 2 * abs(t)
        return _root(lambda nc: special.nctdtr(df, nc, t) - tail, t - reach, t + reach) * scale

    return limit(TAILS[0]), limit(TAILS[1])


def by_bootstrap(effect: Callable[..., np.ndarray], *samples: np.ndarray) -> Interval:
    """Percentiles over people resampled within each sample. `effect` gets them along a new first axis."""

    def of_people(*people: np.ndarray, axis: int) -> np.ndarray:
        return np.nan_to_num(effect(*(each[drawn] for each, drawn in zip(samples, people, strict=True))))

    everyone = [np.arange(len(each)) for each in samples]
    with warnings.catch_warnings(action="ignore"):  # a resample in which all values tie has no effect
        result = scipy.stats.bootstrap(
            everyone, of_people, n_resamples=RESAMPLES, vectorized=True, method="percentile", rng=0
        )
    low, high = result.confidence_interval
    return (low, high) if low < high else (np.nan, np.nan)  # people who all agree give resamples that all agree


def _root(falling: Callable[[float], float], low: float, high: float) -> float:
    def finite(x: float) -> float:
        value = falling(x)  # NaN far out in a tail, where only the sign matters
        return value if math.isfinite(value) else (low + high) / 2 - x

    return scipy.optimize.brentq(finite, low, high) if finite(low) > 0 > finite(high) else np.nan
