"""The Gaussian half of EM, shared by mixtures and hidden Markov models.

A log density is linear in the moments (1, x, x·xᵀ) of a point, and the M-step needs only their weighted
sums. With the moments computed once, each step is one matrix product. Columns are centred and scaled
first, which keeps the digits and frees the results from the data's units.
"""

from collections.abc import Iterable

import numpy as np

from experiment.learning import thin
from experiment.learning.covariance import Constraint, Structure
from experiment.learning.errors import LearningError
from experiment.learning.mixture import TaskMixture, log_peaks

FLOOR = 1e-4  # of each column's variance, added to every covariance
MAX_STATES = 500
MAX_DIMENSIONS = 256
MAX_CELLS = 50_000_000  # in any one array: points × states, points × columns, all covariances
_KEPT_MOMENTS = 30_000_000  # more are computed afresh in every step, a block at a time
_BLOCK_POINTS = 16_384
_BLOCK_MOMENTS = 4_000_000


def check_size(points: int, frames: int, dimensions: int, states: int) -> None:
    if not 1 <= states <= MAX_STATES:
        raise LearningError(f"The number of states must be from 1 to {MAX_STATES}, not {states}.")
    if dimensions > MAX_DIMENSIONS:
        raise LearningError(f"There are {dimensions} dimensions; the limit is {MAX_DIMENSIONS}.")
    if max(points * states, points * frames * dimensions, states * frames * dimensions**2) > MAX_CELLS:
        raise LearningError(
            f"{points} points in {frames} frames and {dimensions} dimensions are too much for {states} "
            f"states (the limit is {MAX_CELLS} numbers in one array). Use fewer points or states."
        )


def column_scales(deviations: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The standard deviations, except that a column constant to rounding borrows the largest."""
    varies = deviations > 1e-12 * np.maximum(np.abs(centres), deviations.max())
    if not varies.any():
        raise LearningError("All points are the same, so there is no movement to learn.")
    return np.where(varies, deviations, deviations[varies].max())


class Estimator:
    """Holds the data and the present Gaussians. `regularisation`, in the data's units², replaces `floor`."""

    def __init__(
        self, local: np.ndarray, states: int, structure: Structure, floor: float, regularisation: float | None
    ) -> None:
        local = np.asarray(local, float)
        if local.ndim != 3 or not local.size:
            raise LearningError(f"Points must have the shape [points, frames, dimensions], not {local.shape}.")
        self.count, frames, dimensions = local.shape
        check_size(self.count, frames, dimensions, states)
        self.states = states
        self.columns = local.transpose(1, 2, 0).copy()  # [P, D, N]
        if not np.abs(self.columns).max() < 1e100:
            raise LearningError("Some points are not finite numbers of a usable size. Remove or mend them.")
        self.centre = self.columns.mean(-1)
        self.columns -= self.centre[..., None]
        variances = np.einsum("pdn,pdn->pd", self.columns, self.columns) / self.count
        if structure.shares_a_unit:
            variances[:] = variances.mean(-1, keepdims=True)
        self.scale = column_scales(np.sqrt(variances), self.centre)
        self.columns /= self.scale[..., None]

        added = np.full_like(self.scale, floor) if regularisation is None else regularisation / self.scale**2
        if not (np.isfinite(added) & (added >= 0)).all():
            raise LearningError("The floor of the covariances must be a finite number, not below 0.")
        self._constrain = Constraint(structure, added)
        self._upper = np.triu_indices(dimensions)
        self._width = 1 + frames * (dimensions + len(self._upper[0]))
        self._halves = np.where(np.equal(*self._upper), -0.25, -0.5)
        self._log_scale = np.log(self.scale).sum()
        self.is_thin = thin.pays_off(self.count, states, self._width)
        self._kept = list(self._blocks()) if self._width * self.count <= _KEPT_MOMENTS else None

    def load(self, model: TaskMixture) -> None:
        if model.means.shape != (self.states, *self.scale.shape):
            raise LearningError("The start model differs from the data in states, frames or dimensions.")
        self.priors = model.priors
        self._means = (model.means - self.centre) / self.scale
        self._covariances = model.covariances / self._scale_squared()

    def model(self) -> TaskMixture:
        self._roots()
        means = self._means * self.scale + self.centre
        return TaskMixture(self.priors, means, self._covariances * self._scale_squared())

    def log_emissions(self, log_weights: np.ndarray | float = 0.0) -> np.ndarray:
        """The log of a weight [K] times the product of the frames' densities: [K, N]."""
        peaks = log_peaks(self._roots()).sum(1) - self._log_scale
        precisions = np.linalg.inv(self._covariances)
        linear = (precisions @ self._means[..., None])[..., 0]
        constant = log_weights + peaks - 0.5 * (linear * self._means).sum((1, 2))
        rows, columns = self._upper
        quadratic = (precisions + precisions.mT)[..., rows, columns] * self._halves
        terms = np.concatenate([linear, quadratic], axis=-1).reshape(self.states, -1)
        coefficients = np.concatenate([constant[:, None], terms], axis=1)
        result = np.empty((self.states, self.count))
        for span, moments in self._kept or self._blocks():
            np.matmul(coefficients, moments, out=result[:, span])
        return result

    def update(self, shares: np.ndarray) -> None:
        """The M-step, from each state's share [K, N] of each point."""
        sums = np.zeros((self.states, self._width))
        for span, moments in self._kept or self._blocks():
            part = shares[:, span]
            sums += thin.weighted_sums(np.ascontiguousarray(part), moments) if self.is_thin else part @ moments.T
        frames, dimensions = self.scale.shape
        averages = (sums[:, 1:] / sums[:, :1]).reshape(self.states, frames, -1)
        self.priors = sums[:, 0] / self.count
        self._means = averages[..., :dimensions]
        rows, columns = self._upper
        scatter = np.empty((self.states, frames, dimensions, dimensions))
        scatter[..., rows, columns] = scatter[..., columns, rows] = averages[..., dimensions:]
        scatter -= self._means[..., :, None] * self._means[..., None, :]
        self._covariances = self._constrain(scatter, self.priors)

    def assign(self, labels: np.ndarray) -> None:
        """The M-step, with each point given wholly to one state."""
        members = labels == np.arange(self.states)[:, None]
        if not members.any(1).all():
            raise LearningError("A state has no points to start from. Use fewer states.")
        self.update(members.astype(float))

    def _roots(self) -> np.ndarray:
        try:
            return np.linalg.cholesky(self._covariances)
        except np.linalg.LinAlgError:
            raise LearningError("A state has collapsed. Use fewer states or a higher floor.") from None

    def _scale_squared(self) -> np.ndarray:
        return self.scale[:, :, None] * self.scale[:, None, :]

    def _blocks(self) -> Iterable[tuple[slice, np.ndarray]]:
        frames, dimensions = self.scale.shape
        size = max(1, min(_BLOCK_POINTS, _BLOCK_MOMENTS // self._width))
        for first in range(0, self.count, size):
            points = self.columns[..., first : first + size]
            moments = np.empty((self._width, points.shape[-1]))
            moments[0] = 1
            per_frame = moments[1:].reshape(frames, -1, points.shape[-1])
            per_frame[:, :dimensions] = points
            row = dimensions
            for d in range(dimensions):
                np.multiply(points[:, d : d + 1], points[:, d:], out=per_frame[:, row : row + dimensions - d])
                row += dimensions - d
            yield slice(first, first + size), moments
