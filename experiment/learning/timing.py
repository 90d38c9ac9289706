"""Resampling a recording, and finding the movement in one that begins or ends with standing still."""

import numpy as np

_STEPS = 400  # of the recording, as it is searched
# Further than this share of the movement's size from an end is no longer at rest. The first finds the moment more
# exactly; the second is not misled by a swaying hand.
_AWAY = (0.001, 0.02)
_SHORTEST_REST = 0.03  # of the movement's duration


def interpolate(points: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(wanted, known, column) for column in points.T], axis=1)


def moving_interval(points: np.ndarray, times: np.ndarray) -> tuple[float, float]:
    """The times at which the movement begins and ends."""
    first, last = float(times[0]), float(times[-1])
    if len(points) < 10 or not np.ptp(points, axis=0).any():
        return first, last
    scaled = (points - points[0]) / _sizes(points)
    # The median of |second difference| is 1.65 standard deviations of white noise, and next to 0 for a movement.
    noise = float(np.linalg.norm(np.median(np.abs(np.diff(scaled, 2, axis=0)), axis=0))) / 1.65
    even = interpolate(scaled, times, np.linspace(first, last, _STEPS + 1))
    rests = np.array([max(_rest(each, away, noise) for away in _AWAY) for each in (even, even[::-1])])
    rests[rests < _SHORTEST_REST * (1 - rests.sum())] = 0
    before, after = rests * (last - first)
    return (first + before, last - after) if rests.sum() < 1 else (first, last)


def _sizes(points: np.ndarray) -> np.ndarray:
    """Each column's range, as units may differ. A column that only jitters or sways gets the largest range."""
    means = np.array([part.mean(0) for part in np.array_split(points, min(len(points), 50))])
    ranges = np.ptp(points, axis=0)
    is_steady = np.abs(np.diff(means, axis=0)).sum(0) < 3 * np.ptp(means, axis=0)
    return np.where(is_steady, ranges, ranges.max())


def _rest(points: np.ndarray, away: float, noise: float) -> float:
    """The share of an evenly sampled recording that passes before the movement sets out."""
    distances = np.linalg.norm(points - points[0], axis=1)
    near = min(max(away * distances.max(), 3 * noise), 0.1 * distances.max())
    far_at = int(np.argmax(distances >= 4 * near))
    centre = np.median(points[: far_at // 2 + 1], axis=0)  # the first point may be at the edge of the sway
    near_at = int(np.flatnonzero(np.linalg.norm(points[: far_at + 1] - centre, axis=1) <= near).max(initial=0))
    # A movement starts slowly. With minimum jerk it has been under way for 1.5 times the time from near to far.
    return max(0.0, near_at - 1.5 * (far_at - near_at)) / _STEPS
