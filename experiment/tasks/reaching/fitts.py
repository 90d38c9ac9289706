"""Effective width and throughput of a sequence of pointing movements (ISO 9241-411)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

WIDTH_IN_SD = 4.133  # holds 96% of a normal scatter


class Pointing(NamedTuple):
    effective_distance_m: float
    effective_width_m: float
    effective_difficulty_bit: float
    mean_time_s: float
    throughput_bit_s: float


def pointing(start: ArrayLike, end: ArrayLike, target: ArrayLike, time_s: ArrayLike) -> Pointing:
    points, times_s = [np.asarray(each, float) for each in (start, end, target)], np.asarray(time_s, float)
    if times_s.ndim != 1 or len(times_s) < 2 or any(each.shape != (len(times_s), 2) for each in points):
        raise ValueError("Give start, end and target as N x 2 points, and N times, for 2 or more movements.")
    if not (np.isfinite(points).all() and np.isfinite(times_s).all() and (times_s > 0).all()):
        raise ValueError("Every point must be a number, and every time must be over 0. Leave out the other movements.")
    starts, ends, targets = (each @ [1, 1j] for each in points)
    if (starts == targets).any():
        raise ValueError("A movement starts in the middle of its target, so it has no direction.")
    forwards = np.conj(targets - starts) / abs(targets - starts)  # turns a movement onto the +x axis
    distance = float(((ends - starts) * forwards).real.mean())
    width = WIDTH_IN_SD * float(((ends - targets) * forwards).real.std(ddof=1))
    if not 0 < 1e-9 * distance < width:
        raise ValueError("The movements must go towards their targets, and their ends must scatter.")
    difficulty, mean_time_s = math.log2(distance / width + 1), float(times_s.mean())
    return Pointing(distance, width, difficulty, mean_time_s, difficulty / mean_time_s)


def throughput(start: ArrayLike, end: ArrayLike, target: ArrayLike, time_s: ArrayLike) -> float:
    """In bits a second, of one sequence: log2(distance / width + 1) / mean time. Points are N x 2, in any one unit.

    Along the line from each start to its target, distance is the mean length of the movements, and width is
    4.133 standard deviations of their ends about the targets.
    """
    return pointing(start, end, target, time_s).throughput_bit_s
