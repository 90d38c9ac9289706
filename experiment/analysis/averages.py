"""How trials become one number for each person and condition. Reports, exports and sweeps all average here."""

from collections.abc import Sequence

import pandas as pd

from protocols.schedule import TRAINING

PERSON_IN_CONDITION = ("subject", "condition")


def path_means(trials: pd.DataFrame, metrics: Sequence[str], by: Sequence[str] = PERSON_IN_CONDITION) -> pd.DataFrame:
    """Indexed by `by` and path, without training. NaN if none of those trials has a value."""
    tested = trials[trials.condition != TRAINING].astype(dict.fromkeys(metrics, float))
    return tested.groupby([*by, "path"], dropna=False)[list(metrics)].mean()


def condition_means(
    trials: pd.DataFrame, metrics: Sequence[str], by: Sequence[str] = PERSON_IN_CONDITION
) -> pd.DataFrame:
    """The mean of the paths' means, indexed by `by`. A path without a value empties it, since paths differ."""
    paths = path_means(trials, metrics, by)
    return paths.groupby(list(by), dropna=False).mean().mask(paths.isna().groupby(list(by), dropna=False).any())
