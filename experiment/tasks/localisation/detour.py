"""The corner on the way to a place. It makes every way equally long, so that time and distance give nothing away."""

import cmath
import math

SPREAD_RAD = math.radians(35)  # to either side of straight across


def corner(start_m: complex, end_m: complex, way_m: float, chance: float) -> complex:
    """On the ellipse around both ends. `chance` is from 0 to 1: its first half is to the left, and its second right."""
    half_m = (end_m - start_m) / 2
    side = 1.0 if chance < 0.5 else -1.0
    turn_rad = SPREAD_RAD * (2 * (2 * chance % 1) - 1)
    across_m = math.sqrt(way_m**2 / 4 - abs(half_m) ** 2)
    on_ellipse_m = complex(way_m / 2 * math.sin(turn_rad), side * across_m * math.cos(turn_rad))
    return start_m + half_m + on_ellipse_m * cmath.rect(1.0, cmath.phase(half_m))
