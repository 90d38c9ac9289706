"""From whole demonstrations to a model, and from a model to a path. The same for both methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from experiment.learning.baseline import Baseline, fit_baseline, smooth_step
from experiment.learning.covariance import FULL, Structure
from experiment.learning.em import Report
from experiment.learning.errors import LearningError
from experiment.learning.estimator import FLOOR, check_size
from experiment.learning.hsmm import Hsmm, fit_hsmm, whole_steps
from experiment.learning.mixture import Mixture, TaskMixture, product, to_frames
from experiment.learning.regression import regress
from experiment.learning.timing import interpolate, moving_interval
from experiment.learning.tpgmm import fit_tpgmm, in_world
from experiment.learning.tracking import most_steps, reproduce

METHODS = ("tpgmm", "hsmm")
MAX_STEPS = 1000  # demonstrations that are longer on average are resampled to this
LONGEST_REST = 0.2  # of a movement's duration, at each end


@dataclass(frozen=True)
class Demonstration:
    points: np.ndarray  # [T, D]
    times: np.ndarray  # [T], in any unit, never falling
    A: np.ndarray  # [P, D, D]
    b: np.ndarray  # [P, D]
    anchored: bool = False  # the first two frames are the start and the end, so a path must join them
    moving: tuple[float, float] | None = None  # when the movement begins and ends; by default, with the times

    @classmethod
    def between_its_ends(cls, points: np.ndarray, times: np.ndarray) -> "Demonstration":
        return cls(points, times, np.tile(np.eye(points.shape[1]), (2, 1, 1)), points[[0, -1]], anchored=True)

    def with_world_frame(self) -> "Demonstration":
        """One more frame, which never moves."""
        A = np.concatenate([self.A, np.eye(self.b.shape[1])[None]])
        return replace(self, A=A, b=np.pad(self.b, ((0, 1), (0, 0))))

    def rests(self) -> np.ndarray:
        """How long it stands still before and after the movement, as shares of the movement's duration."""
        begin, end = moving_interval(self.points, self.times)
        return np.array([begin - self.times[0], self.times[-1] - end]) / (end - begin)

    def with_rests(self, rests: np.ndarray) -> "Demonstration":
        """Only these shares of standing still count as part of the movement. A lone start and goal stay as they are."""
        if len(self.points) == 2:
            return self
        begin, end = moving_interval(self.points, self.times)
        before, after = rests * (end - begin)
        return replace(self, moving=(begin - before, end + after))

    @property
    def interval(self) -> tuple[float, float]:
        return self.moving or (float(self.times[0]), float(self.times[-1]))

    @property
    def duration(self) -> float:
        return self.interval[1] - self.interval[0]

    @property
    def phases(self) -> np.ndarray:
        return self.phases_at(self.times)

    def phases_at(self, times: np.ndarray) -> np.ndarray:
        """The share of the movement's time that has passed, from 0 to 1."""
        return np.clip((times - self.interval[0]) / self.duration, 0, 1)

    def resampled(self, steps: int) -> np.ndarray:
        """The movement's points at even times."""
        return interpolate(self.points, self.times, np.linspace(*self.interval, steps))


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
    joins_ends: bool = False  # its paths are bent to begin and end at the origins of the first two frames
    baseline: Baseline | None = None  # if there is one, the mixture describes what remains, in one frame


Model = TimedMixture | Hsmm


def train(demonstrations: Sequence[Demonstration], states: int, recipe: Recipe, report: Report | None = None) -> Model:
    if recipe.method not in METHODS:
        raise LearningError(f"There is no method '{recipe.method}'. Choose from {', '.join(METHODS)}.")
    lengths = step_counts(demonstrations)
    frames, coordinates = demonstrations[0].b.shape
    check_size(sum(lengths), frames, coordinates, states)
    shown = [(demo, demo.resampled(length)) for demo, length in zip(demonstrations, lengths, strict=True)]
    sequences = [to_frames(points, demo.A, demo.b) for demo, points in shown]
    if recipe.method == "hsmm":
        return fit_hsmm(sequences, states, structure=recipe.structure, floor=recipe.floor, report=report)
    anchored, baseline, spread = demonstrations[0].anchored, None, _spread(sequences)
    if not spread:
        raise LearningError("All points are the same, so there is no movement to learn.")
    if has_baseline(demonstrations, recipe):
        baseline = fit_baseline([points for _, points in shown], np.array([demo.b for demo in demonstrations]))
        sequences = [(points - baseline.at(_even(len(points)), demo.b))[:, None] for demo, points in shown]
        spread = max(_spread(sequences), 1e-6 * spread)
    # Time gets the spread of an average column, for the structures that compare columns.
    span = float(np.sqrt(12)) * spread
    timed = [np.insert(local, 0, span * _even(len(local))[:, None], axis=2) for local in sequences]
    (mixture,) = fit_tpgmm(timed, states, structure=recipe.structure, floor=recipe.floor, report=report)
    return TimedMixture(mixture, span, anchored, baseline)


def common_rests(demonstrations: Sequence[Demonstration]) -> np.ndarray:
    """The short rests that all demonstrations have at their ends belong to the movement. For `with_rests`."""
    return np.minimum(np.min([demo.rests() for demo in demonstrations], axis=0), LONGEST_REST)


def has_baseline(demonstrations: Sequence[Demonstration], recipe: Recipe) -> bool:
    """Whether the mixture is fitted to what remains of a baseline: when the start and the goal are the only frames."""
    return recipe.method == "tpgmm" and demonstrations[0].anchored and len(demonstrations[0].b) == 2


def step_counts(demonstrations: Sequence[Demonstration]) -> list[int]:
    """The demonstrations' lengths at one even sampling interval, which is what durations are counted in."""
    recorded = sum(len(demo.points) for demo in demonstrations) / len(demonstrations)
    usual = min(recorded, MAX_STEPS, most_steps(demonstrations[0].points.shape[1]) // 2)
    durations = np.array([demo.duration for demo in demonstrations])
    return [max(2, whole_steps(share * (usual - 1)) + 1) for share in durations / durations.mean()]


def path_for(model: Model, demo: Demonstration, times: np.ndarray | None = None) -> np.ndarray:
    """The model's path [T, D] for this demonstration's frames, at its own or other times. No point is looked at."""
    phases = demo.phases if times is None else demo.phases_at(times)
    if isinstance(model, TimedMixture):
        return _regressed(model, demo, phases)
    steps = max(2, whole_steps(model.duration_mean.sum()))
    start, end = demo.b[:2] if demo.anchored else (None, None)
    return interpolate(reproduce(model, demo.A, demo.b, steps, start, end=end).path, _even(steps), phases)


def gaussians_for(model: Model, demo: Demonstration) -> Mixture:
    """The states in this demonstration's world, without time."""
    if isinstance(model, Hsmm):
        return product(model.emissions, demo.A, demo.b)
    timed = _in_world(model, demo)
    means, covariances = timed.means[:, 1:], timed.covariances[:, 1:, 1:]
    if model.baseline:  # taken as straight for the length of a state
        phases = timed.means[:, 0] / model.span
        early, middle, late = (model.baseline.at(phases + shift, demo.b) for shift in (-0.01, 0, 0.01))
        mapping = np.insert(np.tile(np.eye(means.shape[1]), (len(means), 1, 1)), 0, 0, axis=2)
        mapping[..., 0] = (late - early) / (0.02 * model.span)
        means, covariances = means + middle, mapping @ timed.covariances @ mapping.mT
    return Mixture(timed.priors, means, covariances)


def frames_and_coordinates(model: Model) -> tuple[int, int]:
    """Those that a demonstration must have for this model."""
    _, frames, dimensions = model.emissions.means.shape
    return (frames, dimensions) if isinstance(model, Hsmm) else (2 if model.baseline else frames, dimensions - 1)


def _in_world(model: TimedMixture, demo: Demonstration) -> Mixture:
    if not model.baseline:
        return in_world(model.emissions, demo.A, demo.b)
    if not np.allclose(demo.A, np.eye(demo.b.shape[1])):
        raise LearningError("This model goes from a start to a goal, and cannot follow frames that turn or stretch.")
    return Mixture(model.emissions.priors, model.emissions.means[:, 0], model.emissions.covariances[:, 0])


def _regressed(model: TimedMixture, demo: Demonstration, phases: np.ndarray) -> np.ndarray:
    with_ends = np.append(phases, [0, 1])
    path = regress(_in_world(model, demo), model.span * with_ends).means
    if model.baseline:
        path += model.baseline.at(with_ends, demo.b)
    if model.joins_ends:  # each end's miss fades out over the length of one state
        nearness = 1 - len(model.emissions.priors) * np.column_stack([with_ends, 1 - with_ends])
        path += smooth_step(nearness) @ (demo.b[:2] - path[-2:])
    return path[:-2]


def _spread(sequences: Sequence[np.ndarray]) -> float:
    return float(np.sqrt(np.concatenate(sequences).var(0).mean()))


def _even(steps: int) -> np.ndarray:
    return np.linspace(0, 1, steps)
