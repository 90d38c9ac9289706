"""Lines given as points."""

import numpy as np


def distances_along(points: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def resampled(points: np.ndarray, along: np.ndarray, count: int) -> np.ndarray:
    """`count` points, evenly spaced in `along`: a time or a distance."""
    wanted = np.linspace(along[0], along[-1], count)
    return np.column_stack([np.interp(wanted, along, column) for column in points.T])


def evenly_spaced(points: np.ndarray, count: int) -> np.ndarray:
    return resampled(points, distances_along(points), count)


def left_of(points: np.ndarray) -> np.ndarray:
    """Unit vectors at right angles to the line."""
    dx, dy = np.gradient(points, axis=0).T
    return np.column_stack([-dy, dx]) / np.maximum(np.hypot(dx, dy), 1e-12)[:, None]
