"""Covariance structures: how the M-step turns the states' scatter matrices into covariances."""

from dataclasses import dataclass

import numpy as np

from experiment.learning.errors import LearningError
from experiment.learning.mixture import symmetric

KINDS = ("full", "diagonal", "block", "isotropic", "factor", "ppca", "semitied")


@dataclass(frozen=True)
class Structure:
    kind: str = "full"
    tying: float = 1.0  # semitied: α, the weight of the tied covariance against the state's own
    sweeps: int = 1  # semitied: passes over the shared basis in each M-step
    rank: int = 1  # factor, ppca: latent dimensions
    blocks: tuple[int, ...] = ()  # block: sizes of the consecutive groups of columns

    @property
    def shares_a_unit(self) -> bool:
        """σ²·I compares columns with each other, so they must be scaled alike."""
        return self.kind in ("isotropic", "ppca")

    def check(self, dimensions: int) -> None:
        if self.kind not in KINDS:
            raise LearningError(f"There is no covariance '{self.kind}'. Choose from {', '.join(KINDS)}.")
        if not 0 <= self.tying <= 1:
            raise LearningError(f"The tying weight must be from 0 to 1, not {self.tying}.")
        if self.sweeps < 1:
            raise LearningError(f"The basis needs at least one sweep, not {self.sweeps}.")
        if self.kind in ("factor", "ppca") and not 1 <= self.rank < dimensions:
            raise LearningError(f"The rank must be at least 1 and below the {dimensions} dimensions, not {self.rank}.")
        if self.kind == "block" and (sum(self.blocks) != dimensions or min(self.blocks) < 1):
            raise LearningError(f"The block sizes {list(self.blocks)} must be positive and add up to {dimensions}.")

    def parameters(self, states: int, frames: int, dimensions: int) -> int:
        """The number of covariance parameters. A partly tied model needs as many as a full one."""
        if self.kind == "semitied" and self.tying == 1:
            return frames * (dimensions**2 + states * dimensions)
        loadings = dimensions * self.rank - self.rank * (self.rank - 1) // 2
        each = {
            "diagonal": dimensions,
            "block": sum(size * (size + 1) // 2 for size in self.blocks),
            "isotropic": 1,
            "factor": loadings + dimensions,
            "ppca": loadings + 1,
        }.get(self.kind, dimensions * (dimensions + 1) // 2)
        return frames * states * each


FULL = Structure()


def tied(tying: float) -> Structure:
    return Structure("semitied", tying) if tying else FULL


class Constraint:
    """Imposes a structure. The semi-tied basis and the factors' noise improve from one call to the next."""

    def __init__(self, structure: Structure, floor: np.ndarray) -> None:
        frames, dimensions = floor.shape
        structure.check(dimensions)
        self.structure = structure
        self.floor = floor
        self.identity = np.eye(dimensions)
        self.unmixing = np.tile(0.1 * self.identity, (frames, 1, 1))  # B, the inverse of the basis H
        self.noise: np.ndarray | None = None

    def __call__(self, scatter: np.ndarray, priors: np.ndarray) -> np.ndarray:
        """Covariances [K, P, D, D] from scatter matrices of that shape."""
        scatter = scatter + self._diagonal(self.floor)
        match self.structure.kind:
            case "diagonal":
                return scatter * self.identity
            case "block":
                group = np.repeat(np.arange(len(self.structure.blocks)), self.structure.blocks)
                return scatter * (group[:, None] == group)
            case "isotropic":
                return self._diagonal(scatter.diagonal(0, -2, -1).mean(-1, keepdims=True))
            case "factor":
                return self._factor_analysers(scatter)
            case "ppca":
                return self._principal_components(scatter)
            case "semitied":
                tying = self.structure.tying
                return tying * self._semi_tied(scatter, priors) + (1 - tying) * scatter
        return scatter

    def _diagonal(self, values: np.ndarray) -> np.ndarray:
        return values[..., None] * self.identity

    def _principal_components(self, scatter: np.ndarray) -> np.ndarray:
        """Tipping and Bishop 1999: the minor eigenvalues are replaced by their mean."""
        values, vectors = np.linalg.eigh(scatter)
        minor = values[..., : -self.structure.rank]
        minor[:] = minor.mean(-1, keepdims=True)
        return _compose(vectors, values)

    def _factor_analysers(self, scatter: np.ndarray) -> np.ndarray:
        """The best loadings for the present noise, then the noise that they leave."""
        variances = scatter.diagonal(0, -2, -1)
        deviations = np.sqrt(variances / 2 if self.noise is None else self.noise)[..., None]
        values, vectors = np.linalg.eigh(scatter / deviations / deviations.mT)
        major = slice(-self.structure.rank, None)
        common = _compose(deviations * vectors[..., major], np.maximum(values[..., major] - 1, 0))
        self.noise = np.maximum(variances - common.diagonal(0, -2, -1), self.floor)
        return common + self._diagonal(self.noise)

    def _semi_tied(self, scatter: np.ndarray, priors: np.ndarray) -> np.ndarray:
        """Gales 1999; Tanwani and Calinon 2016: H·diag·Hᵀ, with one basis H per frame."""
        states, frames, dimensions, _ = scatter.shape
        flat = scatter.reshape(states, frames, -1).transpose(1, 0, 2)
        for _ in range(self.structure.sweeps):
            variances = ((self.unmixing @ scatter) * self.unmixing).sum(-1)
            weights = (priors[:, None, None] / variances).transpose(1, 2, 0)
            basis = self._sweep((weights @ flat).reshape(frames, dimensions, dimensions, dimensions))
        return _compose(basis, variances)

    def _sweep(self, statistics: np.ndarray) -> np.ndarray:
        """Update each row d of B from its statistic G_d. Returns the new basis."""
        basis = np.linalg.inv(self.unmixing)
        for d in range(basis.shape[-1]):
            cofactors = basis[:, :, d : d + 1]  # up to the determinant, which cancels
            row = np.linalg.solve(statistics[:, d], cofactors).mT
            length = np.sqrt(row @ cofactors)
            row /= length
            self.unmixing[:, d : d + 1] = row
            # Sherman-Morrison keeps the inverse current for D² operations a row, not D³.
            basis -= (cofactors / length) @ (row @ basis - self.identity[d])
        return basis


def _compose(vectors: np.ndarray, values: np.ndarray) -> np.ndarray:
    return symmetric((vectors * values[..., None, :]) @ vectors.mT)
