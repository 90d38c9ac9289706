"""Geometry for kernels. A point is a complex number: x + 1j * y."""

import math

import numpy as np

from experiment.compiled import compiled
from experiment.controller.safety import released as released  # for a law that lets `io.slave_offset_m` go

MAX_POINTS = 4096


def packed(lines_m: list[np.ndarray]) -> np.ndarray:
    """Lines of (x, y) as one array of points, with NaN between two lines."""
    points = np.concatenate([np.append(line @ [1, 1j], np.nan) for line in lines_m])[:-1]
    if len(points) > MAX_POINTS:
        raise ValueError(f"a force's shape has {len(points)} points. The limit is {MAX_POINTS}")
    return points


@compiled
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@compiled
def within(centre: complex, radius: float, point: complex) -> bool:
    return dot(point - centre, point - centre) <= radius**2


@compiled
def closest_on_segment(start: complex, end: complex, point: complex) -> complex:
    length2 = dot(end - start, end - start)
    return start + (min(1.0, max(0.0, dot(point - start, end - start) / length2)) if length2 > 0 else 0.0) * (
        end - start
    )


@compiled
def closest_on_line(points: np.ndarray, count: int, point: complex) -> complex:
    """Of `packed` lines."""
    closest, least = points[0], math.inf
    for i in range(count - 1):
        near = closest_on_segment(points[i], points[i + 1], point)
        if dot(near - point, near - point) < least:  # never so across a gap
            closest, least = near, dot(near - point, near - point)
    return closest


@compiled
def encloses(points: np.ndarray, count: int, point: complex) -> bool:
    """Whether the point lies in the even-odd interior of `packed` rings."""
    inside = False
    for i in range(count - 1):
        start, end = points[i] - point, points[i + 1] - point
        if (start.imag > 0) != (end.imag > 0):
            inside ^= start.real - start.imag * (end.real - start.real) / (end.imag - start.imag) > 0
    return inside
