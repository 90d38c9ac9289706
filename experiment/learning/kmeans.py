"""A k-means start for EM."""

import numpy as np

from experiment.learning.errors import LearningError

_RESTARTS = 4
_ITERATIONS = 30
_SAMPLE = 2_000  # points that place the centres; EM refines them on all


def cluster(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A label for each of the scaled points [N, D]. Every one of the `count` labels is used."""
    random = np.random.default_rng(seed)
    sample = points[:: max(1, len(points) // max(_SAMPLE, 20 * count))]
    runs = []
    for _ in range(_RESTARTS):
        centres = _spread_out(sample, count, random)
        if len(centres) < count:  # the sample may have missed the rare points
            sample = points
            centres = _spread_out(sample, count, random)
        if len(centres) < count:
            raise LearningError(f"{count} states are more than the {len(centres)} different points. Use fewer states.")
        runs.append(_settle(sample, centres))
    # Rounding lets the first of equally good runs win, whatever the data's units.
    _, centres = min(runs, key=lambda run: round(run[0], 8))
    return _nearest(points, centres)


def _spread_out(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """k-means++ (Arthur and Vassilvitskii 2007). Gives fewer centres if the points run out."""
    centres = [points[random.integers(len(points))]]
    distances = np.full(len(points), np.inf)
    while len(centres) < count:
        distances = np.minimum(distances, np.square(points - centres[-1]).sum(1))
        distances[distances < 1e-10] = 0  # too close for _nearest to tell apart
        if not distances.any():
            break
        centres.append(points[random.choice(len(points), p=distances / distances.sum())])
    return np.array(centres)


def _settle(points: np.ndarray, centres: np.ndarray) -> tuple[float, np.ndarray]:
    """Lloyd's iterations, stopping short of an empty cluster. Returns the mean square distance too."""
    labels = _nearest(points, centres)
    for _ in range(_ITERATIONS):
        members = (labels == np.arange(len(centres))[:, None]).astype(float)
        moved = members @ points / members.sum(1, keepdims=True)
        relabelled = _nearest(points, moved)
        if not np.bincount(relabelled, minlength=len(centres)).all():
            break
        centres, labels, before = moved, relabelled, labels
        if (labels == before).all():
            break
    return float(np.square(points - centres[labels]).mean()), centres


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (points @ centres.T - 0.5 * np.square(centres).sum(1)).argmax(1)
