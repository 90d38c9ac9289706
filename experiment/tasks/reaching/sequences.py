"""Pointing on a ring: each sequence's throughput, and Fitts's line through the conditions."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # it loads the slow `stats` only when that is used

from experiment.plugins.task_report import ReportTable
from experiment.reporting import Cohort, level
from experiment.tasks.reaching.fitts import Pointing, pointing

SIZES = ["distance_m", "target_width_m"]
SEQUENCE = ["block", "condition", *SIZES, "sequence"]


def sequences(trials: pd.DataFrame) -> pd.DataFrame:
    """Of one person: a row for each time round a ring."""
    trials = trials.assign(sequence=trials.groupby([*SEQUENCE[:-1], "path"]).cumcount() + 1)
    counted, rows = trials[trials.selection_time_s.notna() & ~trials.excluded.astype(bool)], []
    for place, own in counted.groupby(SEQUENCE):
        start, end, target = (own[[f"{name}_x_m", f"{name}_y_m"]] for name in ("start", "end", "target"))
        with suppress(ValueError):  # too few are left to have a scatter
            counts = {"trials": len(own), "misses": int(own.missed.sum())}
            measured = pointing(start, end, target, own.selection_time_s)
            rows.append(dict(zip(SEQUENCE, place, strict=True)) | counts | measured._asdict())
    return pd.DataFrame(rows, columns=[*SEQUENCE, "trials", "misses", *Pointing._fields])


class Line(NamedTuple):
    name: str
    means: pd.DataFrame  # by subject and size
    intercept_s: float
    slope_s_bit: float
    r_squared: float  # of the line through the sizes' means; NaN through only two


def lines(cohort: Cohort) -> list[Line]:
    """One for each set of conditions that differ only in distance and width."""
    place = ["subject", "block", "condition"]
    design = cohort.trials[[*place, "group", "phase", *cohort.factors]].fillna({"group": ""}).drop_duplicates(place)
    found = cohort.exported["sequences"].merge(design, on=place, suffixes=("", "_factor"))
    alike: dict[tuple[str, str, str], list[pd.DataFrame]] = {}
    for (version, group, phase, name), own in found.groupby(["protocol_version", "group", "phase", "condition"]):
        settings = cohort.numbered_versions[version].protocol.condition(name, group)
        rest = settings.model_dump_json(exclude={"task": set(SIZES), "block": {"repetitions", "questionnaires"}})
        alike.setdefault((group, phase, rest), []).append(own)
    sets = [pd.concat(parts) for parts in alike.values()]
    named = {_name(own, found, cohort) if len(sets) > 1 else "All conditions": own for own in sets}
    return [_line(name, named[name]) for name in sorted(named)]


def _name(own: pd.DataFrame, everything: pd.DataFrame, cohort: Cohort) -> str:
    shared = [
        name for name in ("group", "phase", *cohort.factors) if own[name].nunique() == 1 < everything[name].nunique()
    ]
    words = [f"{name} {level(own[name].iloc[0])}" for name in shared]
    alone = (everything[shared] == own[shared].iloc[0]).all(axis=1).sum() == len(own)
    return ", ".join(words if alone else [*words, *own.condition.unique()])


def _line(name: str, found: pd.DataFrame) -> Line:
    means = found.groupby(["subject", *SIZES])[list(Pointing._fields)].mean()
    sizes = means.groupby(SIZES).mean()
    if len(sizes) < 2:
        return Line(name, means, np.nan, np.nan, np.nan)
    line = scipy.stats.linregress(sizes.effective_difficulty_bit, sizes.mean_time_s)
    return Line(name, means, line.intercept, line.slope, line.rvalue**2 if len(sizes) > 2 else np.nan)


def table(found: list[Line]) -> ReportTable:
    rows = []
    for name, means, intercept_s, slope_s_bit, r_squared in found:
        people = means.throughput_bit_s.groupby("subject").mean()
        row = {"conditions": name, "throughput_bit_s": people.mean(), "throughput_sd_bit_s": people.std()}
        rows.append(row | {"intercept_s": intercept_s, "slope_s_bit": slope_s_bit, "r_squared": r_squared})
    headings = {"throughput_bit_s": "Throughput, bit/s", "throughput_sd_bit_s": "SD over people"}
    headings |= {"intercept_s": "a, s", "slope_s_bit": "b, s/bit", "r_squared": "R²"}
    return ReportTable("fitts_law", "Throughput, and Fitts's law: time = a + b × effective difficulty", rows, headings)


def stray_clicks(trials: pd.DataFrame) -> ReportTable:
    """One of them can make a sequence's effective width, so the experimenter must know. They are never dropped."""
    stray = trials[trials.selection_time_s.notna() & (trials.end_error_m > trials.distance_m / 2)]
    caption = (
        "Flagged: clicks that lay over half the distance from their target. They count as misses, and can ruin a "
        "sequence's throughput. If one was no attempt at the target, leave it out with munin exclude --attempt"
    )
    rows = stray[["subject", "attempt", "condition", "end_error_m"]].astype({"attempt": int}).to_dict("records")
    headings = {"subject": "Subject", "attempt": "Attempt", "condition": "Condition"}
    concern = f"Clicks that lay over half the distance from their target: {len(rows)}. One can ruin a throughput."
    return ReportTable("stray_clicks", caption, rows, headings, concern=concern)
