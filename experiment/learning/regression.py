"""Gaussian mixture regression on dimension 0."""

from dataclasses import dataclass

import numpy as np

from experiment.learning.mixture import Mixture, normalise


@dataclass(frozen=True)
class Regression:
    means: np.ndarray  # [T, D-1]
    covariances: np.ndarray  # [T, D-1, D-1]
    weights: np.ndarray  # [T, K]


def regress(mixture: Mixture, inputs: np.ndarray) -> Regression:
    """The mean and covariance of the other dimensions at each input [T], matched in their moments."""
    variances = mixture.covariances[:, :1, 0]
    cross = mixture.covariances[:, 1:, 0]
    slopes = cross / variances
    residuals = mixture.covariances[:, 1:, 1:] - slopes[:, :, None] * cross[:, None, :]

    # Inputs run along the last axis, where NumPy is fastest.
    offsets = np.asarray(inputs, float) - mixture.means[:, :1]
    weights = offsets * offsets
    weights *= -0.5 / variances
    weights += np.log(mixture.priors[:, None] / np.sqrt(variances))
    normalise(weights)

    lines = slopes[:, :, None] * offsets[:, None, :]
    lines += mixture.means[:, 1:, None]
    means = np.einsum("kt,kdt->dt", weights, lines)
    lines -= means
    covariances = np.einsum("kdt,ket->det", lines * weights[:, None], lines)
    covariances += (residuals.reshape(len(weights), -1).T @ weights).reshape(covariances.shape)
    return Regression(means.T.copy(), covariances.transpose(2, 0, 1).copy(), weights.T.copy())
