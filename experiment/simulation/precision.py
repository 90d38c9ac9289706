"""How many trials a comparison needs for a wanted precision of each person's just-noticeable difference (JND).

A precision of 20% is a 95% interval whose upper end is 1.2 times, and whose lower end 1 / 1.2 times, its middle.
The logarithm of that factor falls with the square root of the number of trials, until lapses set a floor.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from experiment.analysis.cohort import Cohort
from experiment.plugins.task_report import Row

SHARES = {"trials_for_half": 0.5, "trials_for_nine_in_ten": 0.9}  # of the people, who reach the precision
FURTHEST = 8  # times the trials that were run. Beyond that the square root cannot be trusted.


def precision_rows(cohort: Cohort, percents: Sequence[float]) -> Iterator[Row]:
    """A flagged person reaches no precision, so many of them leave the trials empty."""
    if (thresholds := cohort.exported.get("thresholds")) is None:
        return
    design = ["group", "phase", "condition"]
    for place, people in thresholds[thresholds.d_prime.isna()].fillna(dict.fromkeys(design, "")).groupby(design):
        spread = (np.log(people.jnd_high / people.jnd_low) / 2).fillna(np.inf)
        trials = people.answers + people.force_limited
        row = dict(zip(design, place, strict=True)) | {"n": len(people), "flagged": int(people.flag.count())}
        row |= {"trials_run": float(trials.median()), "reached_percent": _finite(100 * np.expm1(spread.median()))}
        for percent in percents:
            needed = np.ceil(trials * (spread / np.log1p(percent / 100)) ** 2)
            needed = needed.where(needed <= FURTHEST * trials, np.inf)
            counts = {name: _finite(np.quantile(needed, share, method="higher")) for name, share in SHARES.items()}
            yield row | {"precision_percent": percent} | counts


def in_words(table: pd.DataFrame) -> str:
    """Of those rows, each with its cell of the sweep."""
    lines = []
    for (cell, *place), rows in table.groupby(["cell", "group", "phase", "condition"], sort=False):
        if table.cell.nunique() > 1:
            place = [f"cell {cell}", *place]
        name = ", ".join(filter(None, place))
        counts = (
            "too many to tell" if np.isnan(count) else f"{count:.0f}" for count in rows.trials_for_half.astype(float)
        )
        said = (f"{count} for ±{percent:g}%" for count, percent in zip(counts, rows.precision_percent, strict=True))
        lines.append(f"  {name}: {', '.join(said)}")
    return "\n".join(["Trials after which half of the people have a JND that precise (precision.csv):", *lines])


def _finite(value: float) -> float | None:
    return round(float(value), 1) if np.isfinite(value) else None
