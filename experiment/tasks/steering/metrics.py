"""The metrics of a steering trial."""

import numpy as np

from experiment.plugins.metric import Metric, TrialData
from protocols.geometry import route

STILL_M = 1e-12  # a smaller step is the filter's own rounding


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


def conflict_force_n(trial: TrialData) -> np.ndarray:
    if not trial.condition.guidance.enabled:
        return np.array([np.nan])
    return np.sqrt(trial.filtered("guidance_fx_n") ** 2 + trial.filtered("guidance_fy_n") ** 2)


COMPLETION_TIME = Metric(
    "completion_time_s",
    "Completion time",
    "s",
    lambda trial: trial.duration_s,
    meaning="From entering the running state to the finish",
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
    ),
    Metric(
        "y_reversals",
        "Y-reversals",
        "",
        lambda trial: reversals(turning_points(trial.filtered("slave_y_m")), trial.analysis.reversal_travel_m),
        meaning="Changes of direction of the filtered tool y, each with the least travel after it",
        dtype=int,
    ),
    Metric(
        "max_conflict_force_n",
        "Max conflict force",
        "N",
        lambda trial: conflict_force_n(trial).max(),
        meaning="Largest filtered guidance force; empty without guidance",
    ),
    Metric(
        "y_reversals_literal",
        "Y-reversals, literal",
        "",
        lambda trial: len(turning_points(trial.filtered("slave_y_m"))) - 2,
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
    ),
    Metric(
        "difficulty",
        "Index of difficulty",
        "",
        lambda trial: round(route(trial.condition.task, trial.path).difficulty, 9),
        test="none",
        meaning="The path's steering-law index: the integral of ds / width",
    ),
)
