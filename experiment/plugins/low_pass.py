"""The analysis plan's filter: Butterworth, forwards and backwards, with the result of SciPy's `sosfiltfilt`.

SciPy's own takes a second to import, and its call takes longer than the filtering of a trial.
"""

import math
from functools import cache

import numpy as np

from experiment.compiled import compiled_for_threads


def low_pass(rows: np.ndarray, cycles_per_sample: float, order: int) -> np.ndarray:
    """Each row is a signal. Its ends are mirrored through their last points, so that their slopes are kept."""
    length = rows.shape[1]
    edge = min(3 * (order + 1), length - 1)
    before = 2 * rows[:, :1] - rows[:, 1 : edge + 1][:, ::-1]
    after = 2 * rows[:, -1:] - rows[:, length - 1 - edge : -1][:, ::-1]
    padded = np.concatenate([before, rows, after], axis=1)
    _filter_both_ways(padded, _sections(cycles_per_sample, order))
    return padded[:, edge : edge + length]


@cache
def _sections(cycles_per_sample: float, order: int) -> np.ndarray:
    """By the bilinear transform: a row of b0, b1, b2, a1 and a2 for each pair of poles, and one for an odd pole."""
    warped, sections = math.tan(math.pi * cycles_per_sample), []
    for pair in range(order // 2):
        damping = 2 * warped * math.sin(math.pi * (2 * pair + 1) / (2 * order))
        section = [warped**2, 2 * warped**2, warped**2, 2 * (warped**2 - 1), 1 - damping + warped**2]
        sections.append(np.array(section) / (1 + damping + warped**2))
    if order % 2:
        sections.append(np.array([warped, warped, 0, warped - 1, 0]) / (1 + warped))
    return np.array(sections)


@compiled_for_threads
def _filter_both_ways(rows: np.ndarray, sections: np.ndarray) -> None:
    for row in rows:
        for section in sections:
            _filter(row, section)
        for section in sections:
            _filter(row[::-1], section)


@compiled_for_threads
def _filter(signal: np.ndarray, section: np.ndarray) -> None:
    """In place, as if the signal had always had its first value."""
    b0, b1, b2, a1, a2 = section
    first = signal[0]
    x1 = x2 = y1 = y2 = 0.0
    for i in range(len(signal)):
        x = signal[i] - first
        y = b0 * x + b1 * x1 + b2 * x2 - a2 * y2 - a1 * y1
        x1, x2, y1, y2 = x, x1, y, y1
        signal[i] = y + first
