"""Limiting a force or any other vector."""

import math

from numba import njit


@njit(cache=True)
def limited(x: float, y: float, limit: float) -> tuple[float, float]:
    """The vector shortened to `limit` with its direction kept, or zero if anything is not finite."""
    length = math.sqrt(float(x) * x + float(y) * y)
    if not (math.isfinite(length) and limit > 0.0):
        return 0.0, 0.0
    scale = limit / length if length > limit else 1.0
    return x * scale, y * scale
