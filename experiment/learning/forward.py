"""The forward variable of a hidden semi-Markov model, over pairs of state and time spent in it."""

from dataclasses import dataclass

import numpy as np
from numba import njit

_NEGLIGIBLE = 1e-200  # smaller probabilities count as 0, so that rescaling never overflows
_ANY_ORDER = {"reassoc"}  # lets sums be vectorised, and keeps the handling of NaN


@dataclass(frozen=True)
class Forward:
    occupancy: np.ndarray  # [T, K]: the probability of being in each state, given the observations so far
    endings: np.ndarray  # [T, K]: the probability that a stay in the state ends with this step
    log_evidence: np.ndarray  # [T]: of each observation, given the earlier ones


def hazards(duration_pmf: np.ndarray) -> np.ndarray:
    """The probability of leaving a state after its 1st, 2nd, ... step, having stayed that long: [K, L]."""
    survival = duration_pmf[:, ::-1].cumsum(1)[:, ::-1]
    return np.divide(duration_pmf, survival, out=np.ones(duration_pmf.shape), where=survival > 0)


def forward(
    initial: np.ndarray, transitions: np.ndarray, duration_pmf: np.ndarray, log_emissions: np.ndarray
) -> Forward:
    """Filter log emissions [T, K]. With zeros for them, this is the model's plan."""
    arrays = (hazards(duration_pmf), transitions, initial, log_emissions)
    result = Forward(np.empty(log_emissions.shape), np.empty(log_emissions.shape), np.empty(len(log_emissions)))
    hazard, transitions, initial, log_emissions = (np.ascontiguousarray(array, float) for array in arrays)
    belief = np.zeros(hazard.shape)
    _filter(belief, hazard, transitions, initial, log_emissions, result.occupancy, result.endings, result.log_evidence)
    return result


@njit(cache=True)
def advance(
    belief: np.ndarray,
    occupancy: np.ndarray,
    hazard: np.ndarray,
    transitions: np.ndarray,
    initial: np.ndarray,
    log_emissions: np.ndarray,
    slip: float,
) -> float:
    """Take in one observation and return its log evidence. Nothing is allocated.

    `belief` [K, L] is updated in place, and all zeros before the first observation. `occupancy` [K] receives
    its row sums. `slip` is the chance per step of starting afresh in any state, which lets the filter follow
    someone who waits, hurries or turns back. An observation that is not finite counts as none.
    """
    _predict(belief, occupancy, hazard, transitions, initial, slip)
    best = -np.inf
    for state in range(len(occupancy)):
        if occupancy[state] > _NEGLIGIBLE and log_emissions[state] > best:
            best = log_emissions[state]
    if not np.isfinite(best):
        return 0.0
    evidence = 0.0
    for state in range(len(occupancy)):
        evidence += occupancy[state] * _likelihood(occupancy[state], log_emissions[state] - best)
    for state in range(len(occupancy)):
        factor = _likelihood(occupancy[state], log_emissions[state] - best) / evidence
        occupancy[state] *= factor
        for spent in range(belief.shape[1]):
            updated = belief[state, spent] * factor
            belief[state, spent] = updated if updated > _NEGLIGIBLE else 0.0
    return best + np.log(evidence)


@njit(cache=True, inline="always")
def _likelihood(predicted: float, log_ratio: float) -> float:
    return np.exp(log_ratio) if predicted > _NEGLIGIBLE and log_ratio <= 0 else 0.0


@njit(cache=True, fastmath=_ANY_ORDER)
def _predict(
    belief: np.ndarray,
    occupancy: np.ndarray,
    hazard: np.ndarray,
    transitions: np.ndarray,
    initial: np.ndarray,
    slip: float,
) -> None:
    states, longest = belief.shape
    leaving = occupancy  # borrowed until the last loop
    total = 0.0
    for state in range(states):
        left = belief[state, longest - 1]
        for spent in range(longest - 1):
            left += belief[state, spent] * hazard[state, spent]
            total += belief[state, spent]
        leaving[state] = left
        total += left
        carried = 0.0
        for spent in range(longest):
            stays = belief[state, spent] * (1 - hazard[state, spent]) * (1 - slip)
            belief[state, spent], carried = carried, stays
    for state in range(states):
        entering = initial[state] if total == 0 else 0.0
        for source in range(states):
            entering += leaving[source] * transitions[source, state]
        belief[state, 0] = entering * (1 - slip) + slip / states
    for state in range(states):
        staying = 0.0
        for spent in range(longest):
            staying += belief[state, spent]
        occupancy[state] = staying


@njit(cache=True, fastmath=_ANY_ORDER)
def _filter(
    belief: np.ndarray,
    hazard: np.ndarray,
    transitions: np.ndarray,
    initial: np.ndarray,
    log_emissions: np.ndarray,
    occupancy: np.ndarray,
    endings: np.ndarray,
    log_evidence: np.ndarray,
) -> None:
    for t in range(len(log_emissions)):
        log_evidence[t] = advance(belief, occupancy[t], hazard, transitions, initial, log_emissions[t], 0.0)
        for state in range(len(belief)):
            ending = 0.0
            for spent in range(belief.shape[1]):
                ending += belief[state, spent] * hazard[state, spent]
            endings[t, state] = ending
