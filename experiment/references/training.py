"""Learning a condition's model from demonstrations of its paths."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from experiment.errors import Refusal
from experiment.learning.covariance import tied
from experiment.learning.em import fit
from experiment.learning.hsmm import Hsmm, fit_hsmm
from experiment.learning.mixture import TaskMixture, to_frames
from experiment.learning.model_file import ModelFile
from experiment.learning.tpgmm import fit_tpgmm, path_at, timed_sequence
from experiment.references.frames import FRAME_NAMES, Frames
from experiment.references.polyline import distances_along, evenly_spaced, resampled
from experiment.references.synthetic import STEPS, synthetic_demonstrations
from protocols.corridor import Corridor
from protocols.geometry import route
from protocols.steering import SYNTHETIC, Model, SteeringCondition

Trained = TaskMixture | Hsmm | ModelFile
Shown = list[tuple[Frames, np.ndarray]]  # each demonstration's frames, and its STEPS points even in time

TIMES = np.linspace(1, STEPS, STEPS)
HSMM_STEPS = 200  # even in distance, so that a duration does not depend on anyone's speed
KMEANS_STARTS = 3
END_TOLERANCE_M = 0.02


def train(condition: SteeringCondition, folder: Path) -> Trained:
    model = condition.model
    if model.demonstrations == SYNTHETIC:
        rng = np.random.default_rng(model.seed)
        routes = [route(condition.task, path) for path in condition.task.path_numbers]
        shown = [(Frames.of(each), points) for each in routes for points in synthetic_demonstrations(each, rng)]
    else:
        shown = _taught(folder / model.demonstrations, condition.task)
    length_m = float(np.mean([distances_along(points)[-1] for _, points in shown]))
    if model.method == "tpgmm":
        mixture = train_mixture(shown, model)
        return localised(mixture, mixture.means[:, 0, 0] / STEPS, model.locality * length_m)
    sequences = [to_frames(evenly_spaced(points, HSMM_STEPS), *frames.planar()) for frames, points in shown]
    hsmm = fit_hsmm(sequences, model.states, tying=model.tying)
    stages = (hsmm.duration_mean.cumsum() - hsmm.duration_mean / 2) / HSMM_STEPS
    return replace(hsmm, emissions=localised(hsmm.emissions, stages, model.locality * length_m))


def localised(mixture: TaskMixture, stages: np.ndarray, doubt_m: float) -> TaskMixture:
    """Trust each frame less for the states that are nearer to another. `stages` go from 0 to 1 along the path.

    Where the frames never move between demonstrations, as with a single path, nothing else tells them
    apart, and an error in the end frame would move the start of the reference too.
    """
    away = (stages[:, None] - np.linspace(0, 1, len(FRAME_NAMES))) ** 2
    covariances = mixture.covariances.copy()
    covariances[..., -2:, -2:] += doubt_m**2 * (away - away.min(axis=1, keepdims=True))[..., None, None] * np.eye(2)
    return replace(mixture, covariances=covariances)


def train_mixture(shown: Shown, model: Model) -> TaskMixture:
    """EM from several starts, keeping the model that reproduces the demonstrations best.

    k-means may split the points by path instead of by stage, and EM does not recover from that.
    """
    sequences = [timed_sequence(TIMES, points, *frames.planar()) for frames, points in shown]
    stages = [fit(np.concatenate(stage), 1) for stage in np.array_split(np.stack(sequences), model.states, axis=1)]
    by_time = TaskMixture(
        np.full(model.states, 1 / model.states),
        np.concatenate([stage.means for stage in stages]),
        np.concatenate([stage.covariances for stage in stages]),
    )
    seeds = range(model.seed, model.seed + KMEANS_STARTS)
    with ThreadPoolExecutor() as threads:  # somebody who edits the corridor is waiting for this
        fits = fit_tpgmm(
            sequences, model.states, seeds=seeds, start=by_time, structure=tied(model.tying), threads=threads
        )

    def error_m(fitted: TaskMixture) -> float:
        curves = (path_at(fitted, TIMES[::20], *f.planar(), model.regularisation_m2) for f, _ in shown)
        lines = (shapely.linestrings(points[::10]) for _, points in shown)
        return sum(
            shapely.distance(line, shapely.points(curve)).mean() for line, curve in zip(lines, curves, strict=True)
        )

    return min(fits, key=lambda fitted: round(error_m(fitted), 5))


def _taught(file: Path, task: Corridor) -> Shown:
    """Each demonstration takes the frames of the path that it follows."""
    from experiment.demonstrations import read_demonstrations

    routes = [route(task, path) for path in task.path_numbers]
    shown = []
    for name, demonstration in read_demonstrations(file).demos.items():
        points = demonstration.points
        if points.shape[1] != 2:
            raise Refusal(f"{file} has {points.shape[1]} coordinates. A session needs two: x and y, in metres.")
        line = evenly_spaced(points, 21)
        gaps_m = [np.linalg.norm(line - evenly_spaced(each.points_m, 21), axis=1) for each in routes]
        path = int(np.argmin(np.mean(gaps_m, axis=1)))
        if gaps_m[path][[0, -1]].max() > END_TOLERANCE_M:
            raise Refusal(
                f"{file}: demonstration {name} does not go from a start to its target. Are x and y in metres?"
            )
        shown.append((Frames.of(routes[path]), resampled(points, demonstration.times, STEPS)))
    return shown
