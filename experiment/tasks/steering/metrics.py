"""The metrics of a steering trial."""

from functools import lru_cache

import numpy as np

from experiment.plugins.metric import Metric, TrialData
from protocols.geometry import route
from protocols.steering import SteeringCondition

POSITION = ("slave_x_m", "slave_y_m")
STILL_M = 1e-12  # a smaller step is the filter's own rounding
SPARC_HZ, SPARC_LEVEL, SPARC_PADDING = 10.0, 0.05, 4  # the authors' settings
SHAPE_HZ = 100  # enough for distances and speeds of a signal that is filtered far below it


def turning_points(y_m: np.ndarray) -> list[float]:
    """The first value, each one at which the direction changes, and the last."""
    steps_m = np.diff(y_m)
    moving = np.flatnonzero(np.abs(steps_m) > STILL_M)
    rising = steps_m[moving] > 0
    return [float(y_m[0]), *y_m[moving[1:][rising[1:] != rising[:-1]]].tolist(), float(y_m[-1])]


def reversals(turns_m: list[float], travel_m: float) -> int:
    """Changes of direction that are followed by at least `travel_m` of travel."""
    legs, direction = 0, 0
    lowest = highest = turns_m[0]
    for y_m in turns_m:
        if direction <= 0 and y_m - lowest >= travel_m:
            legs, direction, highest = legs + 1, 1, y_m
        elif direction >= 0 and highest - y_m >= travel_m:
            legs, direction, lowest = legs + 1, -1, y_m
        lowest, highest = min(lowest, y_m), max(highest, y_m)
    return max(legs - 1, 0)


@lru_cache(8)
def y_turns_m(trial: TrialData) -> list[float]:
    return turning_points(trial.filtered(*POSITION)[1])


@lru_cache(8)
def conflict_force_n(trial: TrialData) -> np.ndarray:
    if not SteeringCondition.of(trial.condition).guidance.enabled:
        return np.array([np.nan])
    return np.sqrt((trial.filtered("guidance_fx_n", "guidance_fy_n") ** 2).sum(axis=0))


def _thinned(trial: TrialData) -> tuple[np.ndarray, float]:
    """The filtered positions as N x 2, at about SHAPE_HZ or ten times the cutoff, and that rate."""
    x_m, y_m = trial.filtered("slave_x_m"), trial.filtered("slave_y_m")
    step = max(1, int(trial.rate_hz / max(SHAPE_HZ, 10 * trial.analysis.filter_hz)))
    return np.column_stack([x_m[::step], y_m[::step]]), trial.rate_hz / step


@lru_cache(8)
def _distances_m(trial: TrialData) -> tuple[np.ndarray, np.ndarray]:
    """From each position to each piece of the centre line, and the pieces' widths."""
    line, points_m = route(SteeringCondition.of(trial.condition).task, trial.path), _thinned(trial)[0]
    points, corners = points_m @ [1, 1j], (line.points_m @ [1, 1j])[:, None]
    pieces = np.diff(corners, axis=0)
    along = (points - corners[:-1]) / pieces  # 0 to 1 on the real axis is on the piece
    return np.abs((along - along.real.clip(0, 1)) * pieces), line.widths_m[:, None]


def lateral_rms_m(trial: TrialData) -> float:
    return np.sqrt(np.mean(_distances_m(trial)[0].min(axis=0) ** 2))


def least_clearance_m(trial: TrialData) -> float:
    distances_m, widths_m = _distances_m(trial)
    return (widths_m / 2 - distances_m).max(axis=0).min()


def path_length_m(trial: TrialData) -> float:
    """From the recorded first position to the recorded last: the filter pulls both ends in."""
    points_m = trial.filtered(*POSITION)
    first, last = ([[trial.recorded[name][end]] for name in POSITION] for end in (0, -1))
    return np.sqrt((np.diff(np.hstack([first, points_m, last])) ** 2).sum(axis=0)).sum()


def smoothness(trial: TrialData) -> float | None:
    points_m, rate_hz = _thinned(trial)
    return spectral_arc_length(np.hypot(*np.diff(points_m, axis=0).T), rate_hz)


def spectral_arc_length(speed: np.ndarray, rate_hz: float) -> float | None:
    """SPARC (Balasubramanian et al. 2015): minus the length of the normalised spectrum's curve."""
    if not speed.sum() > STILL_M:
        return None
    size = 2 ** (int(np.ceil(np.log2(len(speed)))) + SPARC_PADDING)
    spectrum = np.abs(np.fft.rfft(speed, size)[: int(SPARC_HZ * size / rate_hz) + 1]) / speed.sum()
    spectrum = spectrum[: np.flatnonzero(spectrum >= SPARC_LEVEL)[-1] + 1]
    return -np.hypot(1 / (len(spectrum) - 1), np.diff(spectrum)).sum() if len(spectrum) > 1 else None


COMPLETION_TIME = Metric(
    "completion_time_s",
    "Completion time",
    "s",
    lambda trial: trial.duration_s,
    meaning="From entering the running state to the finish",
    lowest=0,
)
METRICS = (
    COMPLETION_TIME,
    Metric(
        "wall_hits",
        "Wall hits",
        "",
        lambda trial: trial.count("collision"),
        test="ranks",
        meaning="Attempts at this trial that ended in a collision, voided ones aside",
        dtype=int,
        lowest=0,
    ),
    Metric(
        "y_reversals",
        "Y-reversals",
        "",
        lambda trial: reversals(y_turns_m(trial), trial.analysis.reversal_travel_m),
        meaning="Changes of direction of the filtered tool y, each with the least travel after it",
        dtype=int,
        lowest=0,
    ),
    Metric(
        "max_conflict_force_n",
        "Max conflict force",
        "N",
        lambda trial: conflict_force_n(trial).max(),
        meaning="Largest filtered guidance force; empty without guidance",
        lowest=0,
    ),
    Metric(
        "y_reversals_literal",
        "Y-reversals, literal",
        "",
        lambda trial: len(y_turns_m(trial)) - 2,
        meaning="Zero crossings of the filtered tool's y velocity, however small",
        reported=False,
        dtype=int,
    ),
    Metric(
        "mean_conflict_force_n",
        "Mean conflict force",
        "N",
        lambda trial: conflict_force_n(trial).mean(),
        meaning="Mean filtered guidance force; empty without guidance",
        reported=False,
        lowest=0,
    ),
    Metric(
        "lateral_rms_m",
        "Lateral error, RMS",
        "m",
        lateral_rms_m,
        meaning="Root mean square over time of the filtered tool's distance from the path's centre line",
        reported=False,
        lowest=0,
    ),
    Metric(
        "least_clearance_m",
        "Least clearance",
        "m",
        least_clearance_m,
        meaning="Least distance of the filtered tool from the edge of its own path; negative outside it",
        reported=False,
    ),
    Metric(
        "path_length_m",
        "Path length",
        "m",
        path_length_m,
        meaning="The filtered tool's travel",
        reported=False,
        lowest=0,
    ),
    Metric(
        "smoothness",
        "Smoothness",
        "",
        smoothness,
        meaning="Spectral arc length (SPARC) of the filtered tool's speed; nearer to zero is smoother",
        reported=False,
    ),
    Metric(
        "difficulty",
        "Index of difficulty",
        "",
        lambda trial: round(route(SteeringCondition.of(trial.condition).task, trial.path).difficulty, 9),
        test="none",
        meaning="The path's steering-law index: the integral of ds / width",
    ),
)
