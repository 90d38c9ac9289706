"""Which target is the operator heading for? One forward filter per target's frames answers online.

`observe` and `reset` are compiled and allocate nothing, so a real-time loop can call them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from experiment.learning.forward import advance, hazards
from experiment.learning.hsmm import Hsmm
from experiment.learning.mixture import Mixture, whitening

SLIP = 1e-3


class Recogniser(NamedTuple):
    """For G targets, K states, D dimensions and stays of up to L steps."""

    means: np.ndarray  # [G, K, D]
    whitening: np.ndarray  # [G, K, D, D]
    log_peaks: np.ndarray  # [G, K]
    hazard: np.ndarray  # [K, L]
    transitions: np.ndarray  # [K, K]
    initial: np.ndarray  # [K]
    slip: float
    log_emissions: np.ndarray  # [K], working space
    belief: np.ndarray  # [G, K, L]
    occupancy: np.ndarray  # [G, K]: the present state, supposing each target
    log_evidence: np.ndarray  # [G], summed since the last reset
    posterior: np.ndarray  # [G]


def recogniser(model: Hsmm, targets: Sequence[Mixture], slip: float = SLIP) -> Recogniser:
    """`targets` holds the product of the model's emissions for each target's frames."""
    means = np.stack([target.means for target in targets])
    hazard = hazards(model.duration_pmf)
    count, states, _ = means.shape
    return Recogniser(
        means,
        *whitening(np.stack([target.covariances for target in targets])),
        hazard,
        np.ascontiguousarray(model.transitions, float),
        np.ascontiguousarray(model.initial, float),
        float(slip),
        log_emissions=np.zeros(states),
        belief=np.zeros((count, *hazard.shape)),
        occupancy=np.zeros((count, states)),
        log_evidence=np.zeros(count),
        posterior=np.full(count, 1 / count),
    )


@njit(cache=True)
def reset(filters: Recogniser) -> None:
    filters.belief.fill(0)
    filters.occupancy.fill(0)
    filters.log_evidence.fill(0)
    filters.posterior.fill(1 / len(filters.posterior))


@njit(cache=True)
def observe(filters: Recogniser, point: np.ndarray) -> int:
    """Take in a point [D], once per step of the model. Updates `posterior`; returns the likeliest target."""
    evidence, posterior = filters.log_evidence, filters.posterior
    likeliest = 0
    for target in range(len(posterior)):
        for state in range(len(filters.initial)):
            distance = _squared_deviations(point, filters.means[target, state], filters.whitening[target, state])
            filters.log_emissions[state] = filters.log_peaks[target, state] - 0.5 * distance
        evidence[target] += advance(
            filters.belief[target],
            filters.occupancy[target],
            filters.hazard,
            filters.transitions,
            filters.initial,
            filters.log_emissions,
            filters.slip,
        )
        if evidence[target] > evidence[likeliest]:
            likeliest = target
    total = 0.0
    for target in range(len(posterior)):
        posterior[target] = np.exp(evidence[target] - evidence[likeliest])
        total += posterior[target]
    for target in range(len(posterior)):
        posterior[target] /= total
    return likeliest


@njit(cache=True, inline="always")
def _squared_deviations(point: np.ndarray, mean: np.ndarray, matrix: np.ndarray) -> float:
    total = 0.0
    for i in range(len(mean)):
        deviation = 0.0
        for j in range(len(mean)):
            deviation += matrix[i, j] * (point[j] - mean[j])
        total += deviation * deviation
    return total
