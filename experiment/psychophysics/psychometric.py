"""Psychometric curves with their intervals, and the measures of signal detection theory."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from experiment.errors import Refusal
from experiment.psychophysics import Scale
from experiment.psychophysics.likelihood import Counts, Likelihood, chance_of_yes
from experiment.psychophysics.misfit import falls_somewhere, is_reversed, of_guessing
from experiment.psychophysics.posterior import Posterior, posterior_of, quantiles

JND_PER_SIGMA = float(ndtri(0.75))
SIGMAS = (1e-3, 4.0)  # that are considered, as shares of the range of the levels
BETTER_THAN_CHANCE = 3.0  # the gain in log likelihood that guessing reaches about once in a hundred times
AS_LIKELY = 0.1
WIDEST = 10  # the upper end of a threshold's interval over its lower end
MAX_LEVELS = 5000

AT_CHANCE = "at chance"
REVERSED = "answers reversed"
NOT_RISING = "does not rise throughout"
OUT_OF_RANGE = "beyond the levels shown"
TOO_COARSE = "finer than the levels shown"
TOO_WIDE = "too uncertain"
NOWHERE = (math.nan, math.nan)


class Fit(NamedTuple):
    """A cumulative normal over the level or its logarithm. Numbers are in the level's unit, and intervals hold 95%."""

    pse: float = math.nan  # the point of subjective equality, where the curve is halfway up
    jnd: float = math.nan  # the just-noticeable difference: half the distance from a quarter up to three quarters up
    pse_ci: tuple[float, float] = NOWHERE
    jnd_ci: tuple[float, float] = NOWHERE
    lapse: float = math.nan
    guess: float = 0.0
    flag: str = ""  # why the numbers are missing, or are not to be trusted
    order_bias: float = math.nan  # the preference for the second interval, in sigmas
    scale: Scale = "linear"

    @property
    def sigma(self) -> float:
        return self.jnd / JND_PER_SIGMA

    def chance(self, level: ArrayLike) -> np.ndarray:
        """Of a yes, without the preference for an interval."""
        return chance_of_yes(ndtr(self.z_score(level)), self.guess, self.lapse)

    def z_score(self, level: ArrayLike) -> np.ndarray:
        """How many sigmas the level is above the PSE, on the curve's scale."""
        if self.scale == "log":
            return np.log(np.divide(level, self.pse)) / self._log_sigma
        return np.subtract(level, self.pse) / self.sigma

    def level_at(self, z_score: np.ndarray) -> np.ndarray:
        return self.pse * np.exp(z_score * self._log_sigma) if self.scale == "log" else self.pse + z_score * self.sigma

    @property
    def _log_sigma(self) -> float:
        return math.asinh(self.jnd / self.pse) / JND_PER_SIGMA


class _Axis(NamedTuple):
    """Leads from the fit's own axis, on which the levels run from 0 to 1, to the level's unit."""

    scale: Scale
    start: float
    width: float

    def level(self, x: ArrayLike) -> np.ndarray:
        scaled = self.start + np.multiply(self.width, x)
        return np.exp(scaled) if self.scale == "log" else scaled

    def jnd(self, centre: ArrayLike, log_sigma: ArrayLike) -> np.ndarray:
        reach = JND_PER_SIGMA * self.width * np.exp(log_sigma)
        return self.level(centre) * np.sinh(reach) if self.scale == "log" else reach


def fit_psychometric(
    level: ArrayLike,
    yes: ArrayLike,
    trials: ArrayLike,
    *,
    guess: float = 0.0,
    lapse: float | None = None,
    sigmas: tuple[float, float] | None = None,
    scale: Scale = "linear",
    interval: ArrayLike | None = None,
) -> Fit:
    """Fit p = guess + (1 - guess - lapse) S(level) to `yes` out of `trials`. With no guess, lapses count at both ends.

    The estimate has the highest likelihood, averaged over lapse rates unless one is given. The intervals are the
    central 95% of the posterior, with priors that are flat in the curve's centre and in log sigma. So they hold however
    the levels were chosen. Answers that do not rise with the level give NaN, and `flag` says why.

    With `scale="log"`, S is a cumulative normal over the natural logarithm of the level.
    `sigmas` are the least and the most that sigma can be on that scale; by default 0.001 and 4 times the levels' range.
    `interval` is, for each row, the one that a yes chose: 1 or 2. With it, `order_bias` is fitted too and, without
    a guess, sigma is the posterior's median.
    """
    if not (0 <= guess < 1 and 0 <= (lapse or 0) < (1 - guess) / 2):
        raise Refusal("guess and lapse are shares, such as guess=0.5 and lapse=0.02.")
    if interval is not None and guess not in (0, 0.5):
        raise Refusal("With two intervals, guess is 0 for choices of the level, or 0.5 for right answers.")
    counts, axis = _on_axis(_pooled(level, yes, trials, interval), scale)
    least, most = np.log(np.divide(sigmas, axis.width) if sigmas else SIGMAS)
    found = posterior_of(Likelihood(counts, guess, lapse, (least, most)))
    best = found.model.at(found.centre, found.log_sigma)
    if best - of_guessing(counts, guess) < BETTER_THAN_CHANCE:
        return Fit(guess=guess, flag=REVERSED if is_reversed(counts, guess) else AT_CHANCE, scale=scale)
    fit, median_jnd = _in_units(found, axis)
    if falls_somewhere(found.model.counts):
        return fit._replace(flag=NOT_RISING)
    if not _is_enclosed(found.centre, found.log_sigma, guess):
        return fit._replace(flag=OUT_OF_RANGE)
    if not guess and found.model.of_step(found.centre) > best - AS_LIKELY:  # the likelihood has no peak
        return fit._replace(jnd=median_jnd, jnd_ci=(0.0, fit.jnd_ci[1]), flag=TOO_COARSE)
    return fit._replace(flag=TOO_WIDE) if _is_too_wide(fit, axis) else fit


def sensitivity(hits: int, signals: int, false_alarms: int, blanks: int) -> tuple[float, float]:
    """d' and the criterion c. Half a trial is added to each count, so that none is infinite (Hautus 1995)."""
    hit, false_alarm = ndtri((hits + 0.5) / (signals + 1)), ndtri((false_alarms + 0.5) / (blanks + 1))
    return float(hit - false_alarm), float(-(hit + false_alarm) / 2)


def _in_units(found: Posterior, axis: _Axis) -> tuple[Fit, float]:
    """With the median of the JND."""
    pse_low, _, pse_high = quantiles(axis.level(found.centres), found.weights)
    jnd_low, median_jnd, jnd_high = quantiles(axis.jnd(found.centres, found.log_sigmas), found.weights)
    fit = Fit(
        pse=float(axis.level(found.centre)),
        jnd=float(axis.jnd(found.centre, found.log_sigma)),
        pse_ci=(pse_low, pse_high),
        jnd_ci=(jnd_low, jnd_high),
        lapse=found.model.lapse_at(found.centre, found.log_sigma),
        guess=found.model.guess,
        order_bias=float(found.bias),
        scale=axis.scale,
    )
    return fit, median_jnd


def _is_enclosed(centre: float, log_sigma: float, guess: float) -> bool:
    """Whether the levels reach the curve's middle and, where the JND comes from its slope, a quarter beyond it."""
    reach = 0.0 if guess else JND_PER_SIGMA * math.exp(log_sigma)
    return 0 <= centre <= 1 and reach <= max(centre, 1 - centre)


def _is_too_wide(fit: Fit, axis: _Axis) -> bool:
    """Of the threshold: the JND or, where the curve rises from guessing, its middle."""
    low, high = fit.pse_ci if fit.guess else fit.jnd_ci
    if fit.guess and fit.scale == "linear":
        return high - low > axis.width
    return high > WIDEST * low


def _on_axis(counts: Counts, scale: Scale) -> tuple[Counts, _Axis]:
    if scale not in ("linear", "log"):
        raise Refusal(f'scale is "linear" or "log", not {scale!r}.')
    if scale == "log" and counts.x.min() <= 0:
        raise Refusal(f'With scale="log" every level must be above 0, but one is {counts.x.min():g}.')
    scaled = np.log(counts.x) if scale == "log" else counts.x
    axis = _Axis(scale, scaled.min(), np.ptp(scaled))
    return counts._replace(x=(scaled - axis.start) / axis.width), axis


def _pooled(level: ArrayLike, yes: ArrayLike, trials: ArrayLike, interval: ArrayLike | None) -> Counts:
    """Each level once in each interval."""
    try:
        rows = np.array(np.broadcast_arrays(level, yes, trials, 1 if interval is None else interval), float)
    except (ValueError, TypeError):
        raise Refusal("level, yes, trials and any interval must be numbers, and equally many.") from None
    if not np.isfinite(rows).all():
        raise Refusal("level, yes, trials and any interval must have no missing values. Leave out those rows.")
    levels, yeses, totals, intervals = rows.reshape(4, -1)
    if ((yeses < 0) | (yeses > totals) | (abs(yeses - np.rint(yeses)) > 1e-6)).any():
        raise Refusal("yes is a count of answers, from 0 to trials, and not a share of them.")
    shown = totals > 0
    if not 2 <= (count := len(np.unique(levels[shown]))) <= MAX_LEVELS:
        raise Refusal(f"A curve needs answers at 2 to {MAX_LEVELS} different levels, not {count}.")
    if interval is not None and set(intervals[shown]) != {1, 2}:
        raise Refusal("interval is 1 or 2 in each row, and a preference can be fitted only if both occur.")
    sides = np.zeros_like(intervals) if interval is None else 2 * intervals - 3
    kinds, places = np.unique(np.column_stack([levels, sides])[shown], axis=0, return_inverse=True)
    return Counts(kinds[:, 0], kinds[:, 1], np.bincount(places, yeses[shown]), np.bincount(places, totals[shown]))
