"""Limiting a force or any other vector."""

import math

import numpy as np
from numba import njit

WELL_WITHIN = 0.999  # by more than any rounding


@njit(cache=True)
def limited(x: float, y: float, limit: float) -> tuple[float, float]:
    """The vector shortened to `limit` with its direction kept, or zero if anything is not finite."""
    squared = float(x) * x + float(y) * y
    if limit > 0.0 and squared < WELL_WITHIN * limit * limit:  # the usual case need not wait for a root
        return np.float64(x), np.float64(y)
    length = math.sqrt(squared)
    if not (math.isfinite(length) and limit > 0.0):
        return 0.0, 0.0
    scale = limit / length if length > limit else 1.0
    return x * scale, y * scale
