"""Figures of the metrics and ratings."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import stats

from experiment.analysis.cohort import Cohort
from experiment.analysis.inference import Result
from experiment.analysis.statistics import order_groups
from experiment.analysis.style import GREY, add_legend, looks, name_ticks, panels
from experiment.analysis.wording import stars
from experiment.plugins.task_report import Plot
from protocols.schedule import TRAINING

MAX_BRACKETS = 10
BARS = "Bars are 95% confidence intervals of the mean over people."

Series = dict[str, pd.DataFrame]  # by name: a row for each person, a column for each place on the x axis


def plots(cohort: Cohort, results: list[Result]) -> Iterator[Plot]:
    """One at a time, so that each can be saved and let go."""
    if not cohort.measures_with_values:
        return
    yield _conditions(cohort, results)
    if cohort.groups:
        yield _groups(cohort)
    for report, own in cohort.tasks:
        yield from report.figures(own)
    if cohort.metrics and cohort.trials.path.nunique() > 1:
        yield _paths(cohort)
    if cohort.metrics and cohort.all_trials.trial.max() > 1:
        yield _learning(cohort)
    if len(cohort.people) > 1:
        yield _subjects(cohort)
        if orders := order_groups(cohort):
            yield _order_of_pair(cohort, orders)
        if cohort.metrics and cohort.trials.block.nunique() > 1:
            yield _positions(cohort)
    if {"usefulness", "satisfying"} <= set(cohort.measures_with_values):
        yield _acceptance(cohort)


def half_interval(values: pd.DataFrame) -> pd.Series:
    return values.sem() * stats.t.ppf(0.975, values.count() - 1)


def _measure_panels(
    cohort: Cohort, measures: Sequence[str], draw: Callable[[Axes, str], None], **layout: Any
) -> Figure:
    figure, axes = panels(len(measures), **layout)
    for panel, measure in zip(axes, measures, strict=True):
        draw(panel, measure)
        panel.set_ylabel(cohort.label(measure))
        if (
            cohort.means[measure].min(axis=None) >= 0 and measure not in cohort.subscales and panel.get_ylim()[0] < 0
        ):  # only an interval reaches below zero
            panel.set_ylim(bottom=-0.03 * panel.get_ylim()[1])
    add_legend(figure)
    return figure


def _draw_means(panel: Axes, series: Series, look: dict, spread: float = 0.3, bars: bool = True) -> None:
    for index, (name, values) in enumerate(series.items()):
        if values.notna().any(axis=None):
            x = values.columns.to_numpy(float) + spread * ((index + 0.5) / len(series) - 0.5)
            panel.plot(x, values.mean(), label=name, **look[name])
            if bars:
                half = half_interval(values)
                panel.vlines(x, values.mean() - half, values.mean() + half, look[name]["color"], lw=0.9)


def _draw_named(panel: Axes, series: Series, names: Sequence[str]) -> None:
    numbered = {key: values[list(names)].set_axis(range(len(names)), axis=1) for key, values in series.items()}
    _draw_means(panel, numbered, looks(list(series)))
    name_ticks(panel, names)


def _whole_numbers(panel: Axes, name: str) -> None:
    panel.set_xlabel(name)
    panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def _conditions(cohort: Cohort, results: list[Result]) -> Plot:
    look = looks(cohort.conditions)

    def draw(panel: Axes, measure: str) -> None:
        names = cohort.conditions_with(measure)
        values = cohort.means[measure][names]
        x = np.arange(len(names)) + np.linspace(-0.1, 0.1, len(values) + 2)[1:-1, None]
        panel.add_collection(LineCollection(list(np.dstack([x, values])), color=GREY, alpha=0.35, lw=0.6))
        half = half_interval(values)
        for index, name in enumerate(names):
            panel.plot(x[:, index], values[name], linestyle="", markersize=3.5, alpha=0.75, **look[name])
        panel.errorbar(np.arange(len(names)) + 0.24, values.mean(), half, fmt="k_", markersize=9, lw=1.2)
        name_ticks(panel, names)
        pairs = [each for each in results if (each.metric, each.family, each.group) == (measure, "conditions", "")]
        _draw_brackets(panel, names, [each for each in pairs if each.p < cohort.alpha])

    caption = (
        f"Each person's mean, joined across conditions. {BARS} Brackets mark up to {MAX_BRACKETS} differences that "
        f"are significant after correction: * p < {cohort.alpha:g}, ** p < 0.01, *** p < 0.001."
    )
    columns = int(np.clip(18 // len(cohort.conditions), 1, 4))
    return Plot(
        "conditions",
        caption,
        _measure_panels(cohort, cohort.measures_with_values, draw, columns=columns, height_in=3.4),
    )


def _draw_brackets(panel: Axes, names: list[str], significant: list[Result]) -> None:
    spans = [(names.index(each.levels[0]), names.index(each.levels[1]), stars(each.p)) for each in significant]
    low, high = panel.get_ylim()
    ticks, step = [tick for tick in panel.get_yticks() if low <= tick <= high], 0.075 * (high - low)
    rows: list[int] = []  # where the last bracket of each row ends
    for left, right, mark in sorted(spans, key=lambda span: (span[1] - span[0], span[0]))[:MAX_BRACKETS]:
        row = next((index for index, end in enumerate(rows) if end <= left), len(rows))
        rows[row : row + 1] = [right]
        y = high + step * (row + 0.3)
        x = [left + 0.05, left + 0.05, right - 0.05, right - 0.05]
        panel.plot(x, [y - step / 5, y, y, y - step / 5], color="k", lw=0.7)
        panel.text((left + right) / 2, y + step / 20, mark, ha="center", va="baseline")
    panel.set(yticks=ticks, ylim=(low, high + step * (len(rows) + 0.2)))


def _groups(cohort: Cohort) -> Plot:
    def draw(panel: Axes, measure: str) -> None:
        series = {group: cohort.means[measure].loc[people] for group, people in cohort.groups.items()}
        _draw_named(panel, series, cohort.conditions_with(measure))

    return Plot(
        "groups", f"The groups in each condition. {BARS}", _measure_panels(cohort, cohort.measures_with_values, draw)
    )


def _by_condition(trials: pd.DataFrame, metric: str, along: str, names: Sequence[str]) -> Series:
    means = trials.groupby(["condition", "subject", along])[metric].mean().unstack()
    return {name: means.loc[name].dropna(axis=1, how="all") for name in names if name in means.index}


def _along(cohort: Cohort, column: str, name: str, bars: bool) -> Figure:
    def draw(panel: Axes, metric: str) -> None:
        series = _by_condition(cohort.trials, metric, column, cohort.conditions)
        _draw_means(panel, series, looks(cohort.conditions), 0.3 * bars, bars)
        _whole_numbers(panel, name)

    return _measure_panels(cohort, cohort.metrics, draw)


def _paths(cohort: Cohort) -> Plot:
    return Plot("paths", f"Each condition on each path. {BARS}", _along(cohort, "path", "Path", bars=True))


def _positions(cohort: Cohort) -> Plot:
    caption = "Each condition by its place in the session. The points of one line are means over different people."
    return Plot("order", caption, _along(cohort, "block", "Place in the order", bars=False))


def _subjects(cohort: Cohort) -> Plot:
    look = looks(cohort.conditions)

    def draw(panel: Axes, metric: str) -> None:
        for name in cohort.conditions_with(metric):
            panel.plot(cohort.means[metric][name], linestyle="", label=name, **look[name])
        _whole_numbers(panel, "Subject")

    return Plot(
        "subjects",
        "Each person's means.",
        _measure_panels(cohort, cohort.measures_with_values, draw, columns=2, height_in=2.2),
    )


def _learning(cohort: Cohort) -> Plot:
    look = looks(cohort.conditions) | {TRAINING: {"color": GREY, "linestyle": "--", "marker": "."}}

    def draw(panel: Axes, metric: str) -> None:
        _draw_means(panel, _by_condition(cohort.all_trials, metric, "trial", list(look)), look, 0, bars=False)
        _whole_numbers(panel, "Trial in the block")

    figure = _measure_panels(cohort, cohort.metrics, draw, columns=2, height_in=2.2)
    return Plot("learning", "Learning curves: the mean over people of each trial in a block.", figure)


def _order_of_pair(cohort: Cohort, orders: dict[str, pd.Index]) -> Plot:
    def draw(panel: Axes, measure: str) -> None:
        means = cohort.means[measure]
        series = {f"{first} first (n = {len(people)})": means.loc[people] for first, people in orders.items()}
        _draw_named(panel, series, list(orders))

    caption = f"{' and '.join(orders)}, by which of them came first. {BARS}"
    return Plot("order_pair", caption, _measure_panels(cohort, cohort.measures_with_values, draw, height_in=2.4))


def _acceptance(cohort: Cohort) -> Plot:
    figure, (panel,) = panels(1, height_in=5)
    look, axes = looks(cohort.conditions), ("satisfying", "usefulness")
    for name in cohort.conditions_with("usefulness"):
        own = pd.DataFrame({axis: cohort.means[axis][name] for axis in axes})
        (x, y), (x_half, y_half) = own.mean(), half_interval(own).fillna(0)
        panel.plot(own.satisfying, own.usefulness, linestyle="", alpha=0.3, **look[name])
        panel.errorbar(x, y, y_half, x_half, color=look[name]["color"], lw=1.2)
        panel.plot(x, y, linestyle="", markersize=9, markeredgecolor="w", label=name, **look[name])
    x_scale, y_scale = (cohort.subscales[axis] for axis in axes)
    panel.axvline((x_scale.lowest + x_scale.highest) / 2, color=GREY, lw=0.6, zorder=0)
    panel.axhline((y_scale.lowest + y_scale.highest) / 2, color=GREY, lw=0.6, zorder=0)
    panel.set(xlim=(x_scale.lowest - 0.1, x_scale.highest + 0.1), ylim=(y_scale.lowest - 0.1, y_scale.highest + 0.1))
    panel.set(xlabel="Satisfying", ylabel="Usefulness", box_aspect=1)
    add_legend(figure)
    return Plot("acceptance", f"Usefulness against satisfying: each person, and the mean. {BARS}", figure)
