"""The steering law: completion time = a + b * index of difficulty (Accot and Zhai 1997)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # it loads the slow `stats` only when that is used

from experiment.plugins.task_report import ReportTable
from experiment.reporting import Cohort, Labels, listed, statistics, subjects
from experiment.reporting.statistics import Result
from protocols.steering import SteeringCondition

LEAST_SPREAD = 1.01  # indices closer than this ratio are one level


class SteeringLawFit(NamedTuple):
    name: str  # in the tables
    label: str  # in the report
    times_s: pd.DataFrame  # each person's mean, with a column for each index of difficulty
    intercept_s: float
    slope_s: float
    r_squared: float  # of the line through the means; NaN through only two
    result: Result  # of the people's own slopes against zero


def fits(cohort: Cohort) -> list[SteeringLawFit]:
    """A line for each set of conditions that differ in their corridors but not in their assistance."""
    trials = cohort.trials.dropna(subset="completion_time_s").fillna({"group": ""})
    alike: dict[tuple[str, str], list[pd.DataFrame]] = {}
    for (version, group, name, phase), part in trials.groupby(["protocol_version", "group", "condition", "phase"]):
        ran = SteeringCondition.of(cohort.numbered_versions[version].protocol.condition(name, group))
        key = repr((ran.guidance, ran.adaptation, ran.forces, ran.cues, ran.block.visual_delay_s, ran.detection.walls))
        alike.setdefault((phase, key), []).append(part)
    found, labels = {}, Labels(cohort)
    for together in map(pd.concat, alike.values()):
        if together.difficulty.max() <= LEAST_SPREAD * together.difficulty.min():
            continue
        done = set(zip(together.cell, together.group, strict=True))
        places = sorted((cohort.cells.index.get_loc(cell), cell, group) for cell, group in done)
        name = ", ".join(f"{cell} ({group})" if group else cell for _, cell, group in places)
        label = labels.cells(list(dict.fromkeys(cell for _, cell, _ in places)))
        if cohort.groups:
            label += f" ({listed(dict.fromkeys(labels.group(group) for _, _, group in places))})"
        if together.protocol_version.nunique() < trials.protocol_version.nunique():
            people = f", {subjects(set(together.subject))}"
            name, label = name + people, label + people
        found[places[0][0], name] = _fit(name if len(alike) > 1 else "all conditions", label, together)
    return [found[key] for key in sorted(found)]


def _fit(name: str, label: str, trials: pd.DataFrame) -> SteeringLawFit:
    times_s = trials.groupby(["subject", trials.difficulty.round(6)]).completion_time_s.mean().unstack()
    line = scipy.stats.linregress(times_s.columns, times_s.mean())
    by_person = (times.dropna() for _, times in times_s.iterrows())
    slopes = np.array([np.polyfit(times.index, times, 1)[0] for times in by_person if len(times) > 1])
    result = statistics.paired(slopes, np.zeros_like(slopes), f"difficulty | {name}", by_rank=False)
    result = replace(result, test="one_sample_t", metric="completion_time_s", family="steering", mean_a=np.nan)
    result = replace(result, label=f"difficulty (the steering law's slope) in {label}")
    if not len(slopes):
        result = replace(result, note="Nobody did two levels of difficulty: see the tests between groups.")
    r_squared = line.rvalue**2 if times_s.shape[1] > 2 else np.nan
    return SteeringLawFit(name, label, times_s, line.intercept, line.slope, r_squared, result)


def table(lines: list[SteeringLawFit]) -> ReportTable:
    rows = [
        {"conditions": fit.name, "intercept_s": fit.intercept_s, "slope_s": fit.slope_s, "r_squared": fit.r_squared}
        for fit in lines
    ]
    headings = {"intercept_s": "a, s", "slope_s": "b, s", "r_squared": "R²"}
    caption = "Steering law: time = a + b × index of difficulty"
    return ReportTable("steering_law", caption, rows, headings, labels={fit.name: fit.label for fit in lines})
