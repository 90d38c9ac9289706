"""From whole demonstrations to a model, and from a model to a path. The same for both methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from experiment.learning.covariance import FULL, Structure
from experiment.learning.em import Report, fit
from experiment.learning.errors import LearningError
from experiment.learning.estimator import FLOOR, check_size
from experiment.learning.hsmm import Hsmm, fit_hsmm, time_bins, whole_steps
from experiment.learning.mixture import Mixture, TaskMixture, product, to_frames
from experiment.learning.regression import regress
from experiment.learning.tracking import most_steps, reproduce

METHODS = ("tpgmm", "hsmm")
MAX_STEPS = 1000  # demonstrations that are longer on average are resampled to this


@dataclass(frozen=True)
class Demonstration:
    points: np.ndarray  # [T, D]
    times: np.ndarray  # [T], in any unit, never falling
    A: np.ndarray  # [P, D, D]
    b: np.ndarray  # [P, D]
    anchored: bool = False  # the first two frames are the start and the end, so a path must join them

    @classmethod
    def between_its_ends(cls, points: np.ndarray, times: np.ndarray) -> "Demonstration":
        return cls(points, times, np.tile(np.eye(points.shape[1]), (2, 1, 1)), points[[0, -1]], anchored=True)

    def with_world_frame(self) -> "Demonstration":
        """One more frame, which never moves."""
        A = np.concatenate([self.A, np.eye(self.b.shape[1])[None]])
        return replace(self, A=A, b=np.pad(self.b, ((0, 1), (0, 0))))

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def phases(self) -> np.ndarray:
        return (self.times - self.times[0]) / self.duration


@dataclass(frozen=True)
class Recipe:
    method: str = "tpgmm"
    structure: Structure = FULL
    floor: float = FLOOR


@dataclass(frozen=True)
class TimedMixture:
    """A TP-GMM whose dimension 0 is time, which runs from 0 to `span` in every movement."""

    emissions: TaskMixture
    span: float


Model = TimedMixture | Hsmm


def train(demonstrations: Sequence[Demonstration], states: int, recipe: Recipe, report: Report | None = None) -> Model:
    if recipe.method not in METHODS:
        raise LearningError(f"There is no method '{recipe.method}'. Choose from {', '.join(METHODS)}.")
    lengths = step_counts(demonstrations)
    frames, coordinates = demonstrations[0].b.shape
    check_size(sum(lengths), frames, coordinates, states)
    phases = [np.linspace(0, 1, length) for length in lengths]
    sequences = [
        to_frames(_interpolate(demo.points, demo.phases, even), demo.A, demo.b)
        for demo, even in zip(demonstrations, phases, strict=True)
    ]
    if recipe.method == "hsmm":
        return fit_hsmm(sequences, states, structure=recipe.structure, floor=recipe.floor, report=report)
    local = np.concatenate(sequences)
    # Time gets the spread of an average column, for the structures that compare columns.
    span = float(np.sqrt(12 * local.var(0).mean()))
    timed = np.insert(local, 0, span * np.concatenate(phases)[:, None], axis=2)
    start = time_bins(lengths, states)
    mixture = fit(timed, states, start=start, structure=recipe.structure, floor=recipe.floor, report=report)
    return TimedMixture(mixture, span)


def step_counts(demonstrations: Sequence[Demonstration]) -> list[int]:
    """The demonstrations' lengths at one even sampling interval, which is what durations are counted in."""
    recorded = sum(len(demo.points) for demo in demonstrations) / len(demonstrations)
    usual = min(recorded, MAX_STEPS, most_steps(demonstrations[0].points.shape[1]) // 2)
    durations = np.array([demo.duration for demo in demonstrations])
    return [max(2, whole_steps(share * (usual - 1)) + 1) for share in durations / durations.mean()]


def path_for(model: Model, demo: Demonstration) -> np.ndarray:
    """The model's path [T, D] for this demonstration's frames and times. Its points are not looked at."""
    if isinstance(model, TimedMixture):
        return regress(_timed_product(model, demo), model.span * demo.phases).means
    steps = max(2, whole_steps(model.duration_mean.sum()))
    start, end = demo.b[:2] if demo.anchored else (None, None)
    path = reproduce(model, demo.A, demo.b, steps, start, end=end).path
    return _interpolate(path, np.linspace(0, 1, steps), demo.phases)


def gaussians_for(model: Model, demo: Demonstration) -> Mixture:
    """The states in this demonstration's world, without time."""
    if isinstance(model, Hsmm):
        return product(model.emissions, demo.A, demo.b)
    timed = _timed_product(model, demo)
    return Mixture(timed.priors, timed.means[:, 1:], timed.covariances[:, 1:, 1:])


def frames_and_coordinates(model: Model) -> tuple[int, int]:
    _, frames, dimensions = model.emissions.means.shape
    return frames, dimensions - isinstance(model, TimedMixture)


def reordered(model: Model, order: list[int]) -> Model:
    """The same model with its coordinates in another order."""
    if isinstance(model, TimedMixture):
        order = [0, *(1 + index for index in order)]
    old = model.emissions
    covariances = old.covariances[..., order, :][..., order]
    return replace(model, emissions=TaskMixture(old.priors, old.means[..., order], covariances))


def _timed_product(model: TimedMixture, demo: Demonstration) -> Mixture:
    A = np.pad(demo.A, ((0, 0), (1, 0), (1, 0)))
    A[:, 0, 0] = 1
    return product(model.emissions, A, np.pad(demo.b, ((0, 0), (1, 0))))


def _interpolate(points: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(wanted, known, column) for column in points.T], axis=1)
