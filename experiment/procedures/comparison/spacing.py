"""Where the levels of a comparison lie."""

import math
from functools import lru_cache

import numpy as np

from experiment.procedures.comparison.settings import Comparison, Scale

CONSTANT_LEVELS = 7
ADAPTIVE_LEVELS = 41
LEAST = 0.01  # of the largest difference: the smallest that is shown
LEAST_CONSTANT = 0.05  # likewise, of constant stimuli
LEAST_OF_ODDITY = 0.1  # likewise, where there are only four on each side


def reachable(comparison: Comparison) -> tuple[float, ...]:
    """The levels that may be shown. A staircase that has no list of them also goes in between."""
    if comparison.easy:
        return comparison.easiest
    if comparison.levels:
        return tuple(level for level in comparison.levels if level != comparison.reference or not comparison.detection)
    count = CONSTANT_LEVELS if comparison.procedure == "constant" else ADAPTIVE_LEVELS
    if comparison.oddity and len(comparison.sides) == 2:
        return _around_for_oddity(comparison, count)
    return _spaced(comparison.reference, *comparison.bounds, count, comparison.level_spacing)


def denser_near(reference: float, low: float, high: float, count: int) -> np.ndarray:
    scale = (high - low) / 25
    first, last = (math.asinh((end - reference) / scale) for end in (low, high))
    return reference + scale * np.sinh(np.linspace(first, last, count))


def tidy(level: float, low: float, high: float) -> float:
    """Rounded to about a hundred-thousandth of the range."""
    return min(max(round(float(level), 5 - math.floor(math.log10(high - low))), low), high)


@lru_cache(64)
def _spaced(reference: float, low: float, high: float, count: int, spacing: Scale) -> tuple[float, ...]:
    if not low < reference < high:  # in equal ratios of the difference
        near, far = sorted((low - reference, high - reference), key=abs)
        least = far * (LEAST if count == ADAPTIVE_LEVELS else LEAST_CONSTANT)
        levels = reference + np.geomspace(near or least, far, count)
    elif spacing == "log":
        levels = np.exp(_on_both_sides(math.log(reference), math.log(low), math.log(high), count))
    else:
        levels = _on_both_sides(reference, low, high, count)
    return tuple(sorted({tidy(level, low, high) for level in levels}))


def _around_for_oddity(comparison: Comparison, count: int) -> tuple[float, ...]:
    """On each side, half of the levels, in equal ratios of the difference."""
    least = LEAST if count == ADAPTIVE_LEVELS else LEAST_OF_ODDITY
    levels = {
        tidy(comparison.level_at(side, share * comparison.difference(end)), *comparison.bounds)
        for side, end in zip(comparison.sides, comparison.bounds, strict=True)
        for share in np.geomspace(least, 1, math.ceil(count / 2))
    }
    return tuple(sorted(levels))


def _on_both_sides(reference: float, low: float, high: float, count: int) -> np.ndarray:
    return np.linspace(low, high, count) if count == CONSTANT_LEVELS else denser_near(reference, low, high, count)
