"""Expectation-maximisation for task-parameterised Gaussian mixtures."""

from collections.abc import Callable

import numpy as np

from experiment.learning import thin
from experiment.learning.covariance import FULL, Structure
from experiment.learning.estimator import FLOOR, Estimator
from experiment.learning.kmeans import cluster
from experiment.learning.mixture import TaskMixture, normalise

Report = Callable[[float], object]  # hears the mean log-likelihood per point of each iteration


def fit(
    local: np.ndarray,
    states: int,
    *,
    seed: int = 0,
    start: TaskMixture | np.ndarray | None = None,
    structure: Structure = FULL,
    floor: float = FLOOR,
    regularisation: float | None = None,
    iterations: int = 100,
    tolerance: float = 1e-5,
    report: Report | None = None,
) -> TaskMixture:
    """Fit points as their frames see them, [N, P, D], from `start` (a model, or labels [N]) or from k-means.

    Every covariance gets `floor` times its column's variance on the diagonal, or `regularisation` in the
    data's own units if that is given. EM stops when the log-likelihood per point moves less than `tolerance`.
    """
    estimator = Estimator(local, states, structure, floor, regularisation)
    if start is None:
        estimator.assign(cluster(estimator.columns.reshape(-1, estimator.count).T, states, seed))
    elif isinstance(start, TaskMixture):
        estimator.load(start)
    else:
        estimator.assign(start)

    to_shares = thin.normalise if estimator.is_thin else normalise

    def expect() -> tuple[np.ndarray, float]:
        shares = estimator.log_emissions(np.log(estimator.priors))
        return shares, float(to_shares(shares).mean())

    iterate(estimator, expect, iterations, tolerance, report)
    return estimator.model()


def iterate(
    estimator: Estimator,
    expect: Callable[[], tuple[np.ndarray, float]],
    iterations: int,
    tolerance: float,
    report: Report | None,
) -> None:
    """Alternate `expect`, which gives the states' shares [K, N] and the log-likelihood, with the M-step."""
    previous = -np.inf
    for _ in range(iterations):
        shares, log_likelihood = expect()
        estimator.update(shares)
        if report:
            report(log_likelihood)
        if abs(log_likelihood - previous) < tolerance:
            break
        previous = log_likelihood
