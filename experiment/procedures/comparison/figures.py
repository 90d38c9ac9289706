"""Psychometric curves, and the tracks that the procedure took."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment.plugins.task_report import Plot
from experiment.procedures.comparison.answers import Answers, People
from experiment.procedures.comparison.curve_axes import name_curve_axes, name_level_axis
from experiment.procedures.comparison.group_figure import group_plots
from experiment.procedures.comparison.levels import CATCH
from experiment.procedures.comparison.thresholds import Threshold, curve, plotted
from experiment.psychophysics.psychometric import Fit
from experiment.reporting import Cohort, Labels
from experiment.reporting.figures import GREY, add_legend, panels

MAX_PEOPLE = 24  # with a panel of their own
BINS = 9


def plots(people: People, cohort: Cohort, measure_names: list[str]) -> Iterator[Plot]:
    labels, first = Labels(cohort), dict(list(people.items())[:MAX_PEOPLE])
    who = f" The first {MAX_PEOPLE} people are shown." if len(people) > MAX_PEOPLE else ""
    for number, alike in enumerate(_by_axes(people), 1):
        yield from group_plots(_numbered("group_curves", number), alike, cohort, measure_names)
    for number, alike in enumerate(_by_axes(first), 1):
        figure = _by_person(alike, labels, partial(_draw_curve, labels))
        yield Plot(_numbered("psychometric", number), _curves_caption(alike) + who, figure)
    if any(answers.comparison.method != "constant" for cells in people.values() for answers in cells.values()):
        caption = (
            "The level in each trial. A dot is filled where the level was chosen, or the answer was yes or left. "
            "The dotted line is the reference. Catch trials are not drawn."
        )
        yield Plot("tracks", caption + who, _by_person(first, labels, _draw_track))


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"


def _curves_caption(alike: People) -> str:
    comparisons = [answers.comparison for cells in alike.values() for answers in cells.values()]
    if any(comparison.detection for comparison in comparisons):
        marks, dots = "A dashed line is at the JND.", ""
        if chances := sorted({comparison.intervals for comparison in comparisons if comparison.intervals > 2}):
            marks += f" Chance is {' or '.join(f'1 in {count}' for count in chances)}."
    else:
        marks = "A solid line is at the PSE, with a bar for its 95% interval, and a dotted one at the reference."
        dots = ", and the dots are moved to make up for it"
    if any(comparison.intervals == 2 for comparison in comparisons):
        marks += f" Curves are drawn without the preference for one interval{dots}."
    return (
        "Each person's psychometric curves. A dot is the share of answers at neighbouring levels, and its area is "
        f"their number. {marks} Flagged answers get no curve."
    )


def _by_axes(people: People) -> list[People]:
    """The curves, in sets that can share their axes."""
    sets: dict[tuple[str, str], People] = {}
    for subject, cells in people.items():
        for cell, answers in cells.items():
            if not (comparison := answers.comparison).single_level:
                axis = "difference" if comparison.detection else comparison.fitted_scale
                sets.setdefault((axis, comparison.settings_in_words), {}).setdefault(subject, {})[cell] = answers
    return list(sets.values())


def _by_person(people: People, labels: Labels, draw: Callable[[Axes, Answers, str], None]) -> Figure:
    figure, axes = panels(len(people), 3 if len(people) < 10 else 4, 2.3)
    for panel, (subject, cells) in zip(axes, people.items(), strict=True):
        title = [f"Subject {subject}"]
        for cell, answers in cells.items():
            colour = labels.cell_look(cell)["color"]
            draw(panel, answers, colour)
            panel.plot([], [], color=colour, label=labels.cell(cell))
            if answers.threshold.flag:
                title.append(f"{labels.cell(cell)}: {answers.threshold.flag}")
        panel.set_title("\n".join(title))
    add_legend(figure)
    return figure


def _draw_curve(labels: Labels, axes: Axes, answers: Answers, color: str) -> None:
    comparison = answers.comparison
    x, yes, intervals = plotted(comparison, answers.fitted)
    is_log = comparison.detection or comparison.fitted_scale == "log"
    if not (answers.threshold.flag or comparison.single_level):
        fit = curve(comparison, answers.fitted)
        along = (np.geomspace if is_log else np.linspace)(x.min(), x.max(), 100)
        axes.plot(along, fit.chance(along), color=color)
        _mark_threshold(axes, answers.threshold, fit, color)
        if not comparison.detection and np.isfinite(fit.order_bias):
            x = fit.level_at(fit.z_score(x) + (2 * intervals - 3) * fit.order_bias)
    if len(x):
        _draw_shares(axes, x, yes, is_log, color)
    if not comparison.detection:
        axes.axvline(comparison.reference, color=color, ls=":", lw=0.8)
    name_curve_axes(axes, answers, labels)


def _mark_threshold(axes: Axes, found: Threshold, fit: Fit, color: str) -> None:
    if np.isnan(found.pse):
        axes.vlines(found.jnd, 0, fit.chance(found.jnd), color, "dashed", lw=0.8)
    else:
        axes.vlines(found.pse, 0, 0.5, color, lw=0.8)
        axes.plot([found.pse_low, found.pse_high], [0.5, 0.5], color=color, lw=0.8, marker="|", ms=4)


def _draw_shares(axes: Axes, x: np.ndarray, yes: np.ndarray, is_log: bool, color: str) -> None:
    bins = x if len(set(x)) <= BINS else pd.cut(np.log(x) if is_log else x, BINS, labels=False)
    pooled = pd.DataFrame({"x": x, "yes": yes}).groupby(bins)
    means, areas = pooled.mean(), 4 * pooled.size() * min(1, 80 / len(x))
    axes.scatter(means.x, means.yes, areas, color, alpha=0.6, lw=0)


def _draw_track(axes: Axes, answers: Answers, color: str) -> None:
    given = pd.DataFrame(answers.given, range(1, len(answers.given) + 1))
    given = given[given.track != CATCH]
    if answers.comparison.method == "staircase":
        for _, track in given.groupby("track"):
            axes.plot(track.index, track.level, color=color, lw=0.7)
    faces = [color if chosen else "white" for chosen in given.chose_level]
    axes.scatter(given.index, given.level, 9, faces, edgecolors=color, linewidths=0.6, zorder=3)
    axes.axhline(answers.comparison.reference, color=GREY, ls=":", lw=0.8)
    axes.set_xlabel("Trial")
    name_level_axis(axes.yaxis, answers.comparison, "Level")
