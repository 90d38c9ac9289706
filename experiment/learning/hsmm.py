"""A left-to-right hidden semi-Markov model with task-parameterised emissions (Tanwani and Calinon 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from experiment.learning.covariance import Structure, tied
from experiment.learning.em import Report, iterate
from experiment.learning.errors import LearningError
from experiment.learning.estimator import FLOOR, Estimator
from experiment.learning.forward import forward
from experiment.learning.mixture import TaskMixture, normalise

MIN_DURATION_VARIANCE = 0.25  # steps²
MIN_DURATION_SPREAD = 0.05  # of the mean


@dataclass(frozen=True)
class Hsmm:
    emissions: TaskMixture
    initial: np.ndarray  # [K]
    transitions: np.ndarray  # [from, to], when a stay ends. Only the last state leads to itself
    duration_mean: np.ndarray  # [K], steps
    duration_variance: np.ndarray  # [K], steps²

    @property
    def duration_pmf(self) -> np.ndarray:
        """The probability of staying 1, 2, ... steps: [K, L]."""
        longest = int(np.ceil((self.duration_mean + 4 * np.sqrt(self.duration_variance)).max()))
        return duration_pmf(self.duration_mean, self.duration_variance, longest)


def duration_pmf(mean: np.ndarray, variance: np.ndarray, longest: int) -> np.ndarray:
    """Gaussians at 1 to `longest` steps, each normalised."""
    weights = -0.5 * (np.arange(1, longest + 1)[:, None] - mean) ** 2 / variance
    normalise(weights)
    return weights.T.copy()


def whole_steps(steps: float) -> int:
    """Rounds halves up even when they are a hair short, so that rounding noise never decides."""
    return int(steps + 0.500001)


def time_bins(lengths: Sequence[int], states: int) -> np.ndarray:
    """A state for each step of the joined demonstrations, which are cut into equal parts."""
    if min(lengths, default=0) < states:
        raise LearningError(
            f"{states} states are more than the {min(lengths, default=0)} steps of the shortest "
            "demonstration. Use fewer states, or leave it out."
        )
    return np.concatenate([np.arange(length) * states // length for length in lengths])


def fit_hsmm(
    local_sequences: Sequence[np.ndarray],
    states: int,
    *,
    tying: float = 0.0,
    structure: Structure | None = None,
    start: TaskMixture | None = None,
    floor: float = FLOOR,
    regularisation: float | None = None,
    iterations: int = 100,
    tolerance: float = 1e-4,
    report: Report | None = None,
) -> Hsmm:
    """Fit evenly sampled demonstrations, each [T, P, D], that pass through all the states in order.

    States start from equal time bins or from `start`, and are refined as a hidden Markov model. Durations
    come from the expected run lengths. `structure` replaces `tying`; the other options are those of `em.fit`.
    """
    lengths = [len(sequence) for sequence in local_sequences]
    bins = time_bins(lengths, states)
    estimator = Estimator(np.concatenate(local_sequences), states, structure or tied(tying), floor, regularisation)
    if start is None:
        estimator.assign(bins)
    else:
        estimator.load(start)
    bounds = np.cumsum([0, *lengths])

    def expect() -> tuple[np.ndarray, float]:
        # Each demonstration leaves each state once, so the chance of leaving follows from the state's share.
        leave = np.clip(len(lengths) / (estimator.priors * estimator.count), 1e-9, 1 - 1e-9)
        log_emissions = estimator.log_emissions()
        shares = np.empty_like(log_emissions)
        _smooth(log_emissions, np.log1p(-leave), np.log(leave), bounds, shares)
        return shares, float(normalise(shares)[bounds[:-1]].sum() / estimator.count)

    iterate(estimator, expect, iterations, tolerance, report)
    runs = np.add.reduceat(expect()[0], bounds[:-1], axis=1)
    mean = runs.mean(1)
    least = np.maximum(MIN_DURATION_VARIANCE, (MIN_DURATION_SPREAD * mean) ** 2)
    variance = np.maximum(runs.var(1, ddof=min(1, len(lengths) - 1)), least)
    transitions = np.eye(states, k=1)
    transitions[-1, -1] = 1
    return Hsmm(estimator.model(), np.eye(states)[0], transitions, mean, variance)


def plan_states(model: Hsmm, steps: int, first_state: int = 0) -> np.ndarray:
    """The state at each step of the movement from `first_state` on, stretched or squeezed to `steps`.

    This is the median of the forward variable. Its maximum would pass over short states late in a long chain.
    """
    usual = max(1, whole_steps(model.duration_mean[first_state:].sum()))
    initial = np.eye(len(model.initial))[first_state] if first_state else model.initial
    silence = np.zeros((usual, len(initial)))
    occupancy = forward(initial, model.transitions, model.duration_pmf, silence).occupancy
    states = (occupancy.cumsum(1) >= 0.5).argmax(1)
    return states[(2 * np.arange(steps) + 1) * usual // (2 * steps)]


@njit(cache=True)
def _smooth(
    log_emissions: np.ndarray, stay: np.ndarray, leave: np.ndarray, bounds: np.ndarray, joint: np.ndarray
) -> None:
    """Forward-backward in logs. joint[k, t] becomes log p(t's whole demonstration, state k at t)."""
    states = len(stay)
    later = np.empty(states)
    for demonstration in range(len(bounds) - 1):
        first, last = bounds[demonstration], bounds[demonstration + 1] - 1
        for k in range(states):
            joint[k, first] = log_emissions[k, first] if k == 0 else -np.inf
            later[k] = leave[k] if k == states - 1 else -np.inf
        for t in range(first + 1, last + 1):
            for k in range(states):
                entering = joint[k - 1, t - 1] + leave[k - 1] if k else -np.inf
                joint[k, t] = _log_sum(joint[k, t - 1] + stay[k], entering) + log_emissions[k, t]
        for t in range(last, first - 1, -1):
            for k in range(states):
                joint[k, t] += later[k]
                onward = leave[k] + log_emissions[k + 1, t] + later[k + 1] if k < states - 1 else -np.inf
                later[k] = _log_sum(stay[k] + log_emissions[k, t] + later[k], onward)


@njit(cache=True)
def _log_sum(a: float, b: float) -> float:
    gap = abs(a - b)
    return max(a, b) + np.log1p(np.exp(-gap)) if gap < 37 else max(a, b)  # beyond, it is lost in rounding
