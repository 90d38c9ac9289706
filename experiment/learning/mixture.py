"""Gaussian mixtures, seen from the world and from task frames (Calinon 2016).

Shapes use K states, P frames, D dimensions and T or N points. A frame maps a local point to the world
as A @ local + b.
"""

from dataclasses import dataclass

import numpy as np

from experiment.learning.errors import LearningError

LEAST_LOG_SHARE = -300.0  # no state ever weighs exactly nothing, and no slow subnormal number arises


@dataclass(frozen=True)
class Mixture:
    priors: np.ndarray  # [K]
    means: np.ndarray  # [K, D]
    covariances: np.ndarray  # [K, D, D]


@dataclass(frozen=True)
class TaskMixture:
    """Every state has one Gaussian in each frame."""

    priors: np.ndarray  # [K]
    means: np.ndarray  # [K, P, D]
    covariances: np.ndarray  # [K, P, D, D]


def to_frames(points: np.ndarray, A: np.ndarray, b: np.ndarray) -> np.ndarray:
    """World points [T, D] as each frame sees them: [T, P, D]."""
    offsets = np.asarray(points, float) - np.asarray(b, float)[:, None]
    return (offsets @ _inverse_frames(A).mT).transpose(1, 0, 2)


def product(model: TaskMixture, A: np.ndarray, b: np.ndarray, regularisation: float = 0.0) -> Mixture:
    """The mixture for frames A [P, D, D] and b [P, D]: per state, the product of its frames' Gaussians.

    `regularisation` is added to the diagonal of every local covariance first.
    """
    A, b = np.asarray(A, float), np.asarray(b, float)
    if A.shape != model.covariances.shape[1:] or b.shape != model.means.shape[1:]:
        frames, dimensions = model.means.shape[1:]
        raise LearningError(
            f"The model has {frames} frames in {dimensions} dimensions, but A is {A.shape} and b {b.shape}."
        )
    to_local = _inverse_frames(A)
    local = model.covariances + regularisation * np.eye(b.shape[1])
    precisions = to_local.mT @ np.linalg.inv(local) @ to_local
    covariances = symmetric(np.linalg.inv(precisions.sum(1)))
    # Working from the first frame's mean keeps the digits when the frames are far from the origin.
    centres = A @ model.means[..., None] + b[..., None]
    pull = (precisions @ (centres - centres[:, :1])).sum(1)
    return Mixture(model.priors, (centres[:, 0] + covariances @ pull)[..., 0], covariances)


def whitening(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matrices W and log peaks c for which a Gaussian's log density is c - |W (x - mean)|² / 2."""
    roots = np.linalg.cholesky(covariances)
    return np.linalg.inv(roots), log_peaks(roots)


def log_peaks(roots: np.ndarray) -> np.ndarray:
    """The log density at the mean, from the covariances' Cholesky factors."""
    return -np.log(np.sqrt(2 * np.pi) * roots.diagonal(0, -2, -1)).sum(-1)


def log_densities(mixture: Mixture, points: np.ndarray) -> np.ndarray:
    """The log density of each point [T, D] under each state, without the priors: [T, K]."""
    matrices, peaks = whitening(mixture.covariances)
    states = zip(mixture.means, matrices, strict=True)
    distances = [np.square((points - mean) @ matrix.T).sum(1) for mean, matrix in states]
    return peaks - 0.5 * np.stack(distances, axis=1)


def normalise(log_weights: np.ndarray) -> np.ndarray:
    """Turn log weights [K, N] into shares of each column, in place. Returns the columns' log sums."""
    largest = log_weights.max(0)
    log_weights -= largest
    np.maximum(log_weights, LEAST_LOG_SHARE, out=log_weights)
    np.exp(log_weights, out=log_weights)
    sums = log_weights.sum(0)
    log_weights *= 1 / sums
    return np.log(sums) + largest


def symmetric(matrices: np.ndarray) -> np.ndarray:
    return (matrices + matrices.mT) / 2


def _inverse_frames(A: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.inv(np.asarray(A, float))
    except np.linalg.LinAlgError:
        raise LearningError("A frame's matrix A is singular. Give every frame independent axes.") from None
