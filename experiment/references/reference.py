"""From a model and task frames to the curve that guidance follows."""

from dataclasses import dataclass

import numpy as np

from experiment.learning.hsmm import Hsmm
from experiment.learning.mixture import Mixture, product
from experiment.learning.model import Demonstration, gaussians_for, path_for
from experiment.learning.model_file import ModelFile
from experiment.learning.regression import regress
from experiment.learning.tracking import reproduce
from experiment.references.frames import Frames
from experiment.references.polyline import distances_along, left_of, resampled
from experiment.references.training import HSMM_STEPS, Trained
from protocols.steering import POINTS

INPUTS = np.linspace(-50, 1050, POINTS)  # past both ends of the demonstrations' 1 to 1000
OVERRUN_M = 0.01


@dataclass(frozen=True)
class Reference:
    curve_m: np.ndarray  # [POINTS, 2]
    agreement: np.ndarray  # [POINTS]: 1 where the demonstrations agree most, less where they vary
    mixture: Mixture  # in the world: over (t, x, y) from a TP-GMM, over (x, y) from an HSMM


def reference(model: Trained, frames: Frames, regularisation_m2: float) -> Reference:
    if isinstance(model, ModelFile):
        return _reproduced(model, frames)
    if isinstance(model, Hsmm):
        return _tracked(model, frames, regularisation_m2)
    mixture = product(model, *frames.timed(), regularisation_m2)
    regression = regress(mixture, INPUTS)
    precision = 1 / _across(regression.covariances, regression.means)
    return Reference(regression.means, precision / precision.max(), mixture)


def frame_basis(model: Trained, frames: Frames, regularisation_m2: float) -> np.ndarray:
    """How the curve moves per unit of each frame's shift ahead, shift left and turn: [9, POINTS, 2]."""
    nudge = 1e-5
    moves = nudge * np.eye(frames.poses.size).reshape(-1, *frames.poses.shape)
    curves = [reference(model, frames.moved(move), regularisation_m2).curve_m for move in (*moves, 0 * moves[0])]
    return (np.array(curves[:-1]) - curves[-1]) / nudge


def _tracked(model: Hsmm, frames: Frames, regularisation_m2: float) -> Reference:
    start, end = frames.poses[[0, -1], :2]
    tracked = reproduce(model, *frames.planar(), HSMM_STEPS, start, end=end, regularisation=regularisation_m2)
    gains = _across(tracked.gains[:, :, :2], tracked.path)
    # Near the horizon every gain falls to nothing, whatever the demonstrations did.
    gains[-HSMM_STEPS // 10 :] = gains[-HSMM_STEPS // 10]
    before, after = frames.rotations[[0, -1], :, 0] * OVERRUN_M
    line = np.vstack([start - before, tracked.path, end + after])
    table = resampled(np.column_stack([line, np.pad(gains, 1, mode="edge")]), distances_along(line), POINTS)
    return Reference(table[:, :2], table[:, 2] / table[:, 2].max(), tracked.mixture)


def _reproduced(stored: ModelFile, frames: Frames) -> Reference:
    """The path that `munin reproduce` gives for this start and goal."""
    ends = frames.poses[[0, -1], :2]
    demo = Demonstration.between_its_ends(ends, np.array([0.0, 1.0]))
    demo = demo.with_world_frame() if stored.world_frame else demo
    before, after = frames.rotations[[0, -1], :, 0] * OVERRUN_M
    line = np.vstack([ends[0] - before, path_for(stored.model, demo, np.linspace(0, 1, POINTS)), ends[1] + after])
    return Reference(resampled(line, distances_along(line), POINTS), np.ones(POINTS), gaussians_for(stored.model, demo))


def _across(matrices: np.ndarray, curve: np.ndarray) -> np.ndarray:
    left = left_of(curve)
    return np.einsum("ti,tij,tj->t", left, matrices, left)
