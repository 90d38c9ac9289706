"""Gaussian mixture regression on dimension 0."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from experiment.learning.errors import LearningError
from experiment.learning.mixture import LEAST_LOG_SHARE, Mixture

_BLOCK = 256  # inputs handled together: innermost loops run over them, vectorised and within the cache


@dataclass(frozen=True)
class Regression:
    means: np.ndarray  # [T, D-1]
    covariances: np.ndarray  # [T, D-1, D-1]
    weights: np.ndarray  # [T, K]


def regress(mixture: Mixture, inputs: np.ndarray) -> Regression:
    """The mean and covariance of the other dimensions at each input [T], matched in their moments."""
    inputs = np.array(inputs, float).ravel()
    priors, means = np.array(mixture.priors, float), np.array(mixture.means, float, order="C")
    covariances = np.array(mixture.covariances, float, order="C")
    count, states, outputs = len(inputs), len(priors), means.shape[1] - 1
    if means.shape != (states, outputs + 1) or covariances.shape != (*means.shape, outputs + 1):
        raise LearningError("The shapes of the mixture's priors, means and covariances do not agree.")
    result = Regression(np.empty((count, outputs)), np.empty((count, outputs, outputs)), np.empty((count, states)))
    shares = np.empty((states, count))
    _log_shares(priors, means, covariances, inputs, LEAST_LOG_SHARE, shares, np.full(count, -np.inf))
    np.exp(shares, out=shares)  # NumPy's is vectorised, Numba's is not
    _normalise(shares, shares.sum(0), result.weights)
    _blend(means, covariances, inputs, shares, result.means, result.covariances)
    return result


@njit(cache=True, error_model="numpy")
def _log_shares(
    priors: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    inputs: np.ndarray,
    least: float,
    shares: np.ndarray,
    largest: np.ndarray,
) -> None:
    """Each state's log weight less the largest, so that far inputs do not underflow."""
    for k in range(len(priors)):
        mean, variance = means[k, 0], covariances[k, 0, 0]
        peak, curvature = np.log(priors[k] / np.sqrt(variance)), 0.5 / variance
        for t in range(len(inputs)):
            value = peak - curvature * (inputs[t] - mean) * (inputs[t] - mean)
            shares[k, t] = value
            largest[t] = value if value > largest[t] else largest[t]
    for k in range(len(priors)):
        for t in range(len(inputs)):
            value = shares[k, t] - largest[t]
            shares[k, t] = value if value > least else least


@njit(cache=True, error_model="numpy")
def _normalise(shares: np.ndarray, sums: np.ndarray, weights: np.ndarray) -> None:
    for k in range(len(shares)):
        for t in range(len(sums)):
            shares[k, t] /= sums[t]
        for t in range(len(sums)):
            weights[t, k] = shares[k, t]


@njit(cache=True, error_model="numpy")
def _blend(
    means: np.ndarray,
    covariances: np.ndarray,
    inputs: np.ndarray,
    shares: np.ndarray,
    blended_means: np.ndarray,
    blended_covariances: np.ndarray,
) -> None:
    """Each state predicts a straight line. The blend's covariance is theirs plus their disagreement."""
    states, dimensions = means.shape
    centres, total = np.empty((dimensions, _BLOCK)), np.empty(_BLOCK)
    for first in range(0, len(inputs), _BLOCK):
        block = slice(first, first + _BLOCK)
        x, out_means, out_covariances = inputs[block], blended_means[block], blended_covariances[block]
        for i in range(1, dimensions):
            centres[i].fill(0)
            for k in range(states):
                share, origin = shares[k, block], means[k, 0]
                level, slope = means[k, i], covariances[k, i, 0] / covariances[k, 0, 0]
                for t in range(len(x)):
                    centres[i, t] += share[t] * (level + slope * (x[t] - origin))
            for t in range(len(x)):
                out_means[t, i - 1] = centres[i, t]
            for j in range(1, i + 1):
                total.fill(0)
                for k in range(states):
                    share, origin, variance = shares[k, block], means[k, 0], covariances[k, 0, 0]
                    level_i, slope_i = means[k, i], covariances[k, i, 0] / variance
                    level_j, slope_j = means[k, j], covariances[k, j, 0] / variance
                    residual = covariances[k, i, j] - slope_i * slope_j * variance
                    for t in range(len(x)):
                        off_i = level_i + slope_i * (x[t] - origin) - centres[i, t]
                        off_j = level_j + slope_j * (x[t] - origin) - centres[j, t]
                        total[t] += share[t] * (residual + off_i * off_j)
                for t in range(len(x)):
                    out_covariances[t, i - 1, j - 1] = out_covariances[t, j - 1, i - 1] = total[t]
