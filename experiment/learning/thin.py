"""Compiled loops for EM with many points but few states and columns, where NumPy and BLAS take twice as long.

Small problems never come here, so an adapter that runs EM during a trial does not wait for the compiler.
"""

import numpy as np
from numba import njit

from experiment.learning.mixture import LEAST_LOG_SHARE

_BLOCK = 512  # points handled together, so that they stay in the cache


def pays_off(points: int, states: int, moments: int) -> bool:
    return points > 5000 and states < 8 and moments < 16


def normalise(log_weights: np.ndarray) -> np.ndarray:
    """The same as `mixture.normalise`."""
    largest = _subtract_largest(log_weights, LEAST_LOG_SHARE)
    np.exp(log_weights, out=log_weights)  # NumPy's is vectorised, Numba's is not
    return np.log(_divide_by_sums(log_weights)) + largest


@njit(cache=True, nogil=True)
def _subtract_largest(weights: np.ndarray, least: float) -> np.ndarray:
    largest = np.full(weights.shape[1], -np.inf)
    for first in range(0, len(largest), _BLOCK):
        top = largest[first : first + _BLOCK]
        for k in range(len(weights)):
            row = weights[k, first : first + _BLOCK]
            for n in range(len(top)):
                top[n] = row[n] if row[n] > top[n] else top[n]
        for k in range(len(weights)):
            row = weights[k, first : first + _BLOCK]
            for n in range(len(top)):
                below = row[n] - top[n]
                row[n] = least if below < least else below
    return largest


@njit(cache=True, nogil=True, error_model="numpy")
def _divide_by_sums(weights: np.ndarray) -> np.ndarray:
    sums, inverse = np.zeros(weights.shape[1]), np.empty(_BLOCK)
    for first in range(0, len(sums), _BLOCK):
        total = sums[first : first + _BLOCK]
        for k in range(len(weights)):
            row = weights[k, first : first + _BLOCK]
            for n in range(len(total)):
                total[n] += row[n]
        for n in range(len(total)):
            inverse[n] = 1 / total[n]
        for k in range(len(weights)):
            row = weights[k, first : first + _BLOCK]
            for n in range(len(total)):
                row[n] *= inverse[n]
    return sums


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})  # a sum is vectorised only if its order is free
def weighted_sums(shares: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The same as `shares @ values.T`."""
    sums = np.zeros((len(shares), len(values)))
    for first in range(0, values.shape[1], 2 * _BLOCK):
        for m in range(len(values)):
            row = values[m, first : first + 2 * _BLOCK]
            for k in range(len(shares)):
                share, total = shares[k, first : first + 2 * _BLOCK], 0.0
                for n in range(len(row)):
                    total += share[n] * row[n]
                sums[k, m] += total
    return sums
