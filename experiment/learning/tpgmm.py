"""The task-parameterised Gaussian mixture (TP-GMM) over time and space: training, and the path that it gives."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor

import numpy as np

from experiment.learning.covariance import FULL, Structure
from experiment.learning.em import Report, fit
from experiment.learning.estimator import FLOOR
from experiment.learning.hsmm import time_bins
from experiment.learning.mixture import Mixture, TaskMixture, product, to_frames
from experiment.learning.regression import regress


def timed_frames(A: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same frames for points whose dimension 0 is time, which every frame sees alike."""
    A = np.pad(A, ((0, 0), (1, 0), (1, 0)))
    A[:, 0, 0] = 1
    return A, np.pad(b, ((0, 0), (1, 0)))


def timed_sequence(times: np.ndarray, points: np.ndarray, A: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One demonstration as its frames see it, with time in front: [T, P, 1 + D]."""
    return to_frames(np.column_stack([times, points]), *timed_frames(A, b))


def fit_tpgmm(
    sequences: Sequence[np.ndarray],
    states: int,
    *,
    seeds: Iterable[int] = (),
    start: TaskMixture | None = None,
    structure: Structure = FULL,
    floor: float = FLOOR,
    report: Report | None = None,
    threads: Executor | None = None,
) -> list[TaskMixture]:
    """Fit timed sequences by EM: from k-means with each of the `seeds`, and last from `start` or equal time bins."""
    local, bins = np.concatenate(sequences), time_bins([len(sequence) for sequence in sequences], states)

    def fit_from(beginning: tuple[int, TaskMixture | np.ndarray | None]) -> TaskMixture:
        seed, first = beginning
        return fit(local, states, seed=seed, start=first, structure=structure, floor=floor, report=report)

    beginnings = [*((seed, None) for seed in seeds), (0, start or bins)]
    return list(threads.map(fit_from, beginnings) if threads else map(fit_from, beginnings))


def in_world(model: TaskMixture, A: np.ndarray, b: np.ndarray, regularisation: float = 0.0) -> Mixture:
    return product(model, *timed_frames(A, b), regularisation)


def path_at(
    model: TaskMixture, times: np.ndarray, A: np.ndarray, b: np.ndarray, regularisation: float = 0.0
) -> np.ndarray:
    return regress(in_world(model, A, b, regularisation), times).means
