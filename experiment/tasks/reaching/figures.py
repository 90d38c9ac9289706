"""The figures of reaching: learning curves, the two-state fit, hand paths and Fitts's line."""

import textwrap
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from experiment.plugins.task_report import Plot
from experiment.reporting import TRIAL, Cohort, Labels
from experiment.reporting.angles import near
from experiment.reporting.figures import GREY, INK, WIDTH_IN, add_legend, name_axis, neutral_looks, panels, restyled
from experiment.reporting.statistics import half_interval
from experiment.tasks.reaching.adaptation import Course
from experiment.tasks.reaching.sequences import SIZES, Line

MAX_COURSES, MAX_PANELS = 8, 16
SIGNS = {
    "adaptation_deg": "Adaptation is positive against the first perturbation.",
    "reach_angle_deg": "Angles are positive anticlockwise, so adapting to such a rotation makes them negative.",
    "lateral_error_m": "Lateral errors are positive to the left, and leave out channel trials.",
}


class Paths(NamedTuple):
    """Of one group in one cell."""

    name: str
    colour: str
    distance_m: float
    people: Mapping[int, list[np.ndarray]]  # by subject: the first and the last trial's


def _rows(count: int) -> tuple[Figure, list[Axes]]:
    figure, axes = panels(count, columns=1, height_in=2.7 if count == 1 else 2.0)
    figure.set_figwidth(WIDTH_IN)
    return figure, axes


def _mark_phases(panel: Axes, course: Course, labels: Labels) -> None:
    trials = course.first
    if trials.phase.nunique() > 1:
        parts = trials.phase.map(labels.name)
    else:
        parts = trials.groupby("block").condition.transform("first").map(labels.condition)
    for index, (_, part) in enumerate(trials.groupby(parts.ne(parts.shift()).cumsum())):
        if index % 2:
            panel.axvspan(part.number.min() - 0.5, part.number.max() + 0.5, color=GREY, alpha=0.1, lw=0)
        name = parts[part.index[0]]
        panel.text(part.number.mean(), 1.01, name, transform=panel.get_xaxis_transform(), ha="center", va="bottom")
    panel.axhline(0, color=GREY, lw=0.6, zorder=0)
    panel.set(xlim=(0.5, len(trials) + 0.5), xlabel="Trial")
    panel.set_title(course.name, loc="left", pad=16)


def _mark_windows(panel: Axes, course: Course, cohort: Cohort, labels: Labels) -> bool:
    """Each as a bar along the foot, over all the trials that it has for anybody. Returns whether there is one."""
    numbered, foot = pd.concat(course.people.values())[[*TRIAL, "number"]], panel.get_xaxis_transform()
    spans = {
        name: numbered.merge(cohort.in_window(window)[TRIAL]).number for name, window in cohort.analysis.windows.items()
    }
    spans = {name: numbers for name, numbers in spans.items() if len(numbers)}
    for name, numbers in spans.items():
        ends = numbers.min() - 0.5, numbers.max() + 0.5
        panel.axvspan(*ends, 0, 0.03, color=INK, lw=0)
        panel.axvspan(*ends, fill=False, edgecolor=INK, linestyle=":", lw=0.7)
        panel.text(np.mean(ends), 0.045, labels.name(name), transform=foot, ha="center", va="bottom", in_layout=False)
    if spans:
        low, high = panel.get_ylim()
        panel.set_ylim(low - 0.12 * (high - low), high)
    return bool(spans)


def _draw_mean(panel: Axes, values: pd.DataFrame, colour: str) -> bool:
    """Returns whether it has a band."""
    mean = values.mean()
    if values.notna().mean(axis=None) > 0.5:
        half = half_interval(values).where(values.count() > 2)
        panel.fill_between(mean.index, mean - half, mean + half, color=colour, alpha=0.2, lw=0)
        panel.plot(mean.dropna(), color=colour)
        return bool(half.count())
    panel.plot(mean, ".", color=colour)  # catch trials, which come at other times for each person
    return False


def _curves_of(course: Course, cohort: Cohort) -> list[str]:
    """A rotation is drawn as the hypotheses speak of it."""
    named = {metric for hypothesis in cohort.plan.hypotheses for metric in hypothesis.metrics}
    if course.has_field:
        metrics = ["lateral_error_m", "adaptation_index"]
    elif "reach_angle_deg" in named or not course.first.adaptation_deg.count():
        metrics = ["reach_angle_deg"]
    else:
        metrics = ["adaptation_deg"]
    return [metric for metric in metrics if course.wide(metric).notna().any(axis=None)]


def _values(course: Course, metric: str) -> pd.DataFrame:
    if metric == "reach_angle_deg":
        return course.reach_angles_deg()
    values = course.wide(metric).astype(float).mask(course.wide("excluded").astype(bool))
    return values.mask(course.wide("clamped").astype(bool)) if metric == "lateral_error_m" else values


def _draw_cancelling(panel: Axes, course: Course, metric: str, values: pd.DataFrame) -> None:
    rotations_deg = course.wide("perturbation").mask(course.wide("mirror_deg").notna())
    ideal_deg = -rotations_deg.mean()
    if metric == "adaptation_deg":  # the first rotation that each person met counts as positive
        first_deg = rotations_deg.where(rotations_deg != 0).bfill(axis=1).iloc[:, 0]
        ideal_deg = rotations_deg.mul(np.sign(first_deg), axis=0).mean()
    if ideal_deg.any():
        ideal_deg = near(ideal_deg, values.mean().fillna(0))
        panel.plot(ideal_deg, "--", color=GREY, lw=1, drawstyle="steps-mid", label="What would cancel the rotation")


def learning_curves(cohort: Cohort, courses: list[Course]) -> Plot:
    shown = [(course, metric) for course in courses[:MAX_COURSES] for metric in _curves_of(course, cohort)]
    labels, (figure, axes) = Labels(cohort), _rows(len(shown))
    has_band = has_windows = False
    for panel, (course, metric) in zip(axes, shown, strict=True):
        values, group = _values(course, metric), course.first.group.iloc[0]
        has_band |= _draw_mean(panel, values, labels.group_look(group)["color"] if group in cohort.groups else INK)
        if not course.has_field:
            _draw_cancelling(panel, course, metric, values)
        name_axis(panel.yaxis, labels, metric)
        _mark_phases(panel, course, labels)
        has_windows |= _mark_windows(panel, course, cohort, labels)
    add_legend(figure)
    metrics = list(dict.fromkeys(metric for _, metric in shown))
    sentences = ["The mean over people of each trial after training."]
    if has_band:
        sentences.append("A band is its 95% confidence interval.")
    if has_windows:
        sentences.append("The bars along the foot are the analysis plan's windows.")
    sentences += [SIGNS[metric] for metric in metrics if metric in SIGNS]
    is_one_course = len(courses) == 1  # several are compared better person by person
    return Plot("adaptation", " ".join(sentences) + _cut(len(courses)), figure, metrics if is_one_course else ())


def _cut(count: int, most: int = MAX_COURSES, what: str = "groups and orders") -> str:
    return f" Only {most} of {count} {what} are drawn." if count > most else ""


def two_states(cohort: Cohort, courses: list[Course]) -> Plot:
    figure, axes = _rows(len(courses[:MAX_COURSES]))
    for panel, course in zip(axes, courses, strict=False):
        values, (slow, fast) = course.wide("deviation"), course.states()
        panel.plot(values.median(), ".", color=GREY, label="Median over people")
        for state, name, dashes in ((slow, "Slow", "--"), (fast, "Fast", ":"), (slow + fast, "Their sum", "-")):
            panel.plot(values.columns, state, color=INK, linestyle=dashes, label=name)
        panel.set_ylabel("Field that was resisted, Ns/m" if course.has_field else "Reach angle less baseline, °")
        _mark_phases(panel, course, Labels(cohort))
    add_legend(figure)
    caption = (
        "The two-state model. Where everyone met the same perturbation on each trial, it is fitted to their median. "
        "Otherwise the lines are the means of each person's own fit."
    )
    return Plot("two_state", caption + _cut(len(courses)), figure)


def hand_paths(shown: list[Paths]) -> Plot:
    figure, axes = panels(min(len(shown), MAX_PANELS), columns=4, height_in=3.0, sharex=True, sharey=True)
    for panel, (name, colour, distance_m, people) in zip(axes, shown, strict=False):
        for index, line_colour in enumerate((GREY, colour)):
            lines = [1000 * np.column_stack([-ends[index].imag, ends[index].real]) for ends in people.values()]
            panel.add_collection(LineCollection(lines, color=line_colour, lw=0.9, alpha=0.7))
        panel.plot(0, 1000 * distance_m, "k+", markersize=8)
        panel.update_datalim([(side * 400 * distance_m, 0) for side in (-1, 1)])
        panel.autoscale_view()
        panel.set(xlabel="To the right, mm", ylabel="Forwards, mm", aspect="equal")
        panel.set_title(textwrap.fill(name, 26), fontsize=9)
        panel.label_outer()
    caption = (
        "The true hand's paths, turned so that the target's middle (the cross) is straight ahead. "
        "People's first trials are grey, and their last are in colour."
    )
    return Plot("hand_paths", caption + _cut(len(shown), MAX_PANELS, "conditions"), figure)


def fitts_law(lines: list[Line]) -> Plot:
    figure, (panel,) = panels(1, height_in=3.2)
    for line, look in zip(lines, neutral_looks(len(lines)), strict=True):
        sizes = line.means.groupby(SIZES).mean()
        panel.plot(line.means.effective_difficulty_bit, line.means.mean_time_s, lw=0, markersize=3, alpha=0.3, **look)
        panel.plot(sizes.effective_difficulty_bit, sizes.mean_time_s, lw=0, markersize=8, label=line.name, **look)
        ends = line.means.effective_difficulty_bit.agg(["min", "max"])
        panel.plot(ends, line.intercept_s + line.slope_s_bit * ends, **restyled(look, marker=""))
    panel.set(xlabel="Effective index of difficulty, bit", ylabel="Selection time, s", ylim=(0, None))
    add_legend(figure)
    caption = "Fitts's law: each person at each distance and width, and their means."
    if any(np.isfinite(line.slope_s_bit) for line in lines):
        caption += " A line is fitted to the means."
    return Plot("fitts_law", caption, figure)
