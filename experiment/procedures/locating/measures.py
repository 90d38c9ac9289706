"""The error of a pointed place, and a person's scatter."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from experiment.plugins import Metric, TrialData
from experiment.psychophysics.spread import unbiased_sd

if TYPE_CHECKING:
    import pandas as pd


def error_m(trial: TrialData) -> complex:
    """NaN for a trial of another procedure."""
    given = cast(Mapping[str, float], trial.answers)
    if "pointed_x_m" not in given:
        return complex(math.nan, math.nan)
    return complex(given["pointed_x_m"] - given["hand_x_m"], given["pointed_y_m"] - given["hand_y_m"])


def scatter_m(trials: "pd.DataFrame") -> float | None:
    """About the mean error on each path, since the bias differs from place to place."""
    errors = trials[["path", "error_x_m", "error_y_m"]].dropna().astype(float)
    freedom = 2 * (len(errors) - errors.path.nunique())
    if not freedom:
        return None
    residuals_m = errors[["error_x_m", "error_y_m"]] - errors.groupby("path").transform("mean")
    return unbiased_sd(math.sqrt((residuals_m**2).to_numpy().sum() / freedom), freedom)


METRICS = (
    Metric(
        "error_x_m",
        "Bias to the right",
        "m",
        lambda trial: error_m(trial).real,
        meaning="How far to the right of the hand the person pointed",
    ),
    Metric(
        "error_y_m",
        "Bias forwards",
        "m",
        lambda trial: error_m(trial).imag,
        meaning="How far beyond the hand the person pointed; up on the screen",
    ),
    Metric(
        "error_distance_m",
        "Pointing error",
        "m",
        lambda trial: abs(error_m(trial)),
        meaning="From the hand to where the person pointed",
        lowest=0,
    ),
)
SCATTER = Metric(
    "scatter_m",
    "Scatter",
    "m",
    scatter_m,
    meaning="The SD of the pointing errors about their mean, along one axis",
    lowest=0,
)
