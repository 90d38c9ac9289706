"""Geometry for kernels. A point is a complex number: x + 1j * y."""

from experiment.compiled import compiled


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
