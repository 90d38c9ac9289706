"""Psychometric curves with their intervals, and the measures of signal detection theory."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri, xlogy

from experiment.errors import Refusal

JND_PER_SIGMA = float(ndtri(0.75))
LAPSE_EDGES = 0.25 * np.linspace(0, 1, 13) ** 2
LAPSE_PRIOR = 75  # the b of a beta(1, b) distribution: 1.3% on average, and under 4% in 95 people of 100
SIGMAS = (1e-3, 4.0)  # that are considered, as shares of the range of the levels
GRID = 41
NEGLIGIBLE = 9.0  # a log likelihood this far under the best
BETTER_THAN_CHANCE = 3.0  # the gain in log likelihood that guessing reaches about once in a hundred times
AS_LIKELY = 0.1
MAX_LEVELS = 5000

AT_CHANCE = "at chance"
REVERSED = "answers reversed"
OUT_OF_RANGE = "beyond the levels shown"
TOO_COARSE = "finer than the levels shown"
NOWHERE = (math.nan, math.nan)


class Fit(NamedTuple):
    """A cumulative normal. The intervals hold 95%."""

    pse: float = math.nan  # the point of subjective equality, where the curve is halfway up
    jnd: float = math.nan  # the just-noticeable difference, 0.67449 sigma
    pse_ci: tuple[float, float] = NOWHERE
    jnd_ci: tuple[float, float] = NOWHERE
    lapse: float = math.nan
    guess: float = 0.0
    flag: str = ""  # why the numbers are missing, or are not to be trusted

    @property
    def sigma(self) -> float:
        return self.jnd / JND_PER_SIGMA

    def chance(self, level: ArrayLike) -> np.ndarray:
        """Of a yes."""
        return _chance(ndtr((np.asarray(level) - self.pse) / self.sigma), self.guess, self.lapse)


def fit_psychometric(
    level: ArrayLike,
    yes: ArrayLike,
    trials: ArrayLike,
    *,
    guess: float = 0.0,
    lapse: float | None = None,
    sigmas: tuple[float, float] | None = None,
) -> Fit:
    """Fit p = guess + (1 - guess - lapse) S(level) to `yes` out of `trials`. With no guess, lapses count at both ends.

    The estimate has the highest likelihood, averaged over lapse rates unless one is given. The intervals are the
    central 95% of the posterior, with priors that are flat in the PSE and in log sigma. So they hold however the
    levels were chosen. Answers that do not rise with the level give NaN, and `flag` says why.
    `sigmas` are the least and the most that sigma can be; by default 0.001 and 4 times the range of the levels.
    """
    levels, yes, trials = _pooled(level, yes, trials)
    if not (0 <= guess < 1 and 0 <= (lapse or 0) < (1 - guess) / 2):
        raise Refusal("guess and lapse are shares, such as guess=0.5 and lapse=0.02.")
    low, width = levels[0], levels[-1] - levels[0]
    model = _Likelihood((levels - low) / width, yes, trials, guess, lapse)
    centres, log_sigmas, surface = model.around_peak(np.divide(sigmas, width) if sigmas else SIGMAS)
    row, column = np.unravel_index(surface.argmax(), surface.shape)
    limits = [(centres[0], centres[-1]), (log_sigmas[0], log_sigmas[-1])]
    best = minimize(lambda at: -model(at[:1], at[1:]).item(), (centres[row], log_sigmas[column]), bounds=limits)
    if -best.fun - model.of_guessing() < BETTER_THAN_CHANCE:
        return Fit(guess=guess, flag=REVERSED if model.is_reversed() else AT_CHANCE)
    weights, jnd_per_sigma = np.exp(surface - surface.max()), JND_PER_SIGMA * width
    pse, jnd = float(low + width * best.x[0]), float(jnd_per_sigma * np.exp(best.x[1]))
    pse_low, _, pse_high = (low + width * _quantiles(centres, weights.sum(axis=1))).tolist()
    jnd_low, median, jnd_high = (jnd_per_sigma * np.exp(_quantiles(log_sigmas, weights.sum(axis=0)))).tolist()
    reach = 0.0 if guess else jnd  # of the points that are reported
    flag = "" if low <= pse - reach and pse + reach <= levels[-1] else OUT_OF_RANGE
    if not guess and not flag and model.of_step(best.x[0]) > -best.fun - AS_LIKELY:
        jnd, jnd_low, flag = median, 0.0, TOO_COARSE  # the likelihood has no peak
    return Fit(pse, jnd, (pse_low, pse_high), (jnd_low, jnd_high), model.lapse_at(*best.x), guess, flag)


def sensitivity(hits: int, signals: int, false_alarms: int, blanks: int) -> tuple[float, float]:
    """d' and the criterion c. Half a trial is added to each count, so that none is infinite (Hautus 1995)."""
    hit, false_alarm = ndtri((hits + 0.5) / (signals + 1)), ndtri((false_alarms + 0.5) / (blanks + 1))
    return float(hit - false_alarm), float(-(hit + false_alarm) / 2)


class _Likelihood:
    """Of levels that run from 0 to 1."""

    def __init__(self, x: np.ndarray, yes: np.ndarray, trials: np.ndarray, guess: float, lapse: float | None) -> None:
        self._x, self._yes, self._no, self._guess = x, yes, trials - yes, guess
        self._lapses, self._prior = np.array([lapse]), np.ones(1)
        if lapse is None:
            edges = LAPSE_EDGES * min(1.0, 2 * (1 - guess))
            self._lapses, self._prior = (edges[1:] + edges[:-1]) / 2, -np.diff((1 - edges) ** LAPSE_PRIOR)

    def __call__(self, centres: np.ndarray, log_sigmas: np.ndarray) -> np.ndarray:
        """Its logarithm, for each centre and sigma."""
        return np.logaddexp.reduce(self._by_lapse(centres, log_sigmas), axis=0)

    def around_peak(self, sigmas: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A grid that has closed in on all that is not negligible, and the values on it."""
        axes = [np.linspace(first, last, GRID) for first, last in ((-0.5, 1.5), np.log(sigmas))]
        while True:
            surface = self(*axes)
            kept = [np.flatnonzero(surface.max(axis=other) > surface.max() - NEGLIGIBLE) for other in (1, 0)]
            ends = [(max(each[0] - 2, 0), min(each[-1] + 2, GRID - 1)) for each in kept]
            if all(last - first > GRID * 0.6 for first, last in ends):
                return axes[0], axes[1], surface
            axes = [np.linspace(axis[first], axis[last], GRID) for axis, (first, last) in zip(axes, ends, strict=True)]

    def lapse_at(self, centre: float, log_sigma: float) -> float:
        logs = self._by_lapse(np.array([centre]), np.array([log_sigma])).ravel()
        return float(np.average(self._lapses, weights=np.exp(logs - logs.max())))

    def of_guessing(self) -> float:
        yes, no = self._yes.sum(), self._no.sum()
        share = self._guess or yes / (yes + no)
        return float(xlogy(yes, share) + xlogy(no, 1 - share))

    def of_step(self, near: float) -> float:
        """Of the best curve that jumps, at a level near this one or just beside it."""
        levels = self._x[np.argsort(abs(self._x - near))[:3], None]
        return float(self((levels + SIGMAS[0] * np.linspace(-4, 4, GRID)).ravel(), np.log(SIGMAS[:1])).max())

    def is_reversed(self) -> bool:
        """Whether the answers go the wrong way by over three standard errors."""
        trials = self._yes + self._no
        share = self._guess or self._yes.sum() / trials.sum()
        weight = np.ones_like(self._x) if self._guess else self._x - np.average(self._x, weights=trials)
        return bool(weight @ (self._yes - share * trials) < -3 * np.sqrt(share * (1 - share) * weight**2 @ trials))

    def _by_lapse(self, centres: np.ndarray, log_sigmas: np.ndarray) -> np.ndarray:
        curves = ndtr((self._x - centres[:, None, None]) / np.exp(log_sigmas)[:, None])
        chances = (np.clip(_chance(curves, self._guess, each), 1e-15, 1 - 1e-15) for each in self._lapses)
        logs = [np.log(each) @ self._yes + np.log(1 - each) @ self._no for each in chances]
        return np.array(logs) + np.log(self._prior)[:, None, None]


def _chance(curve: np.ndarray, guess: float, lapse: float) -> np.ndarray:
    floor = guess or lapse
    return floor + (1 - floor - lapse) * curve


def _quantiles(grid: np.ndarray, weights: np.ndarray) -> np.ndarray:
    below = np.append(0, np.cumsum(weights[1:] + weights[:-1]))
    return np.interp([0.025, 0.5, 0.975], below / below[-1], grid)


def _pooled(level: ArrayLike, yes: ArrayLike, trials: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each level once, in order."""
    try:
        level, yes, trials = np.array(np.broadcast_arrays(level, yes, trials), float).reshape(3, -1)
    except (ValueError, TypeError):
        raise Refusal("level, yes and trials must be numbers, and equally many.") from None
    if not np.isfinite([level, yes, trials]).all():
        raise Refusal("level, yes and trials must have no missing values. Leave out those rows.")
    if ((yes < 0) | (yes > trials) | (abs(yes - np.rint(yes)) > 1e-6)).any():
        raise Refusal("yes is a count of answers, from 0 to trials, and not a share of them.")
    levels, places = np.unique(level[trials > 0], return_inverse=True)
    if not 2 <= len(levels) <= MAX_LEVELS:
        raise Refusal(f"A curve needs answers at 2 to {MAX_LEVELS} different levels, not {len(levels)}.")
    return levels, np.bincount(places, yes[trials > 0]), np.bincount(places, trials[trials > 0])
