"""Panels of measures, and means with their intervals: what the report's figures are made of.

Values are drawn in the tables' units. `name_axis` writes the ticks in the unit that people think in.
"""

from collections.abc import Callable, Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from experiment.analysis.cohort import Cohort
from experiment.analysis.intervals import mean_interval
from experiment.analysis.labels import Labels, Look
from experiment.analysis.style import GREY, INK, add_legend, name_ticks, panels, restyled
from experiment.plugins.metric import Limits
from protocols.units import Unit

Series = Mapping[str, pd.DataFrame]  # by name: a row for each person, a column for each place on the x axis
AXIS_LETTERS = 26


def about_bars(cohort: Cohort) -> str:
    """To add to a caption. One person has no bars."""
    return " Bars are 95% confidence intervals of the mean over people." if len(cohort.people) > 1 else ""


def with_values(cohort: Cohort) -> list[str]:
    return [name for name in cohort.measures if cohort.means[name].notna().any(axis=None)]


def groups_share_cells(cohort: Cohort) -> bool:
    return bool(cohort.groups) and cohort.trials.groupby("cell").group.nunique().max() > 1


def name_axis(axis: Axis, labels: Labels, measure: str) -> None:
    axis.set_label_text(fill(labels.axis(measure), AXIS_LETTERS))
    if labels.unit(measure).scale != 1:
        scale_ticks(axis, labels.unit(measure))


def scale_ticks(axis: Axis, unit: Unit) -> None:
    axis.set_major_formatter(lambda value, _: f"{round(value * unit.scale, 9):zg}".replace("-", "−"))


def measure_panels(
    cohort: Cohort, measures: Sequence[str], draw: Callable[[Axes, str], None], from_zero: bool = True, **layout: Any
) -> Figure:
    figure, axes = panels(len(measures), **layout)
    for panel, measure in zip(axes, measures, strict=True):
        draw(panel, measure)
        _finish(cohort, panel, measure, from_zero)
    add_legend(figure)
    return figure


def by_group(
    cohort: Cohort, measures: Sequence[str], draw: Callable[[Axes, str, pd.Index], None], **layout: Any
) -> Figure:
    """Like `measure_panels`; with groups, a row for each measure and a column for each group."""
    groups = {name: people for name, people in cohort.groups.items() if len(people)}
    if len(groups) < 2:
        return measure_panels(cohort, measures, lambda panel, name: draw(panel, name, cohort.people.index), **layout)
    shared = {"sharey": "row"} if len(groups) <= 4 else {}
    figure, axes = panels(len(measures) * len(groups), min(len(groups), 4), 2.2, **shared)
    places, labels = [(measure, group) for measure in measures for group in groups], Labels(cohort)
    for panel, (measure, group) in zip(axes, places, strict=True):
        draw(panel, measure, groups[group])
        panel.set_title(labels.group(group))
        panel.tick_params(labelleft=True)
        panel.set_visible(bool(panel.get_legend_handles_labels()[0]))  # a group may lack a measure, such as force
    for panel, (measure, _) in zip(axes, places, strict=True):
        _finish(cohort, panel, measure, True)
    add_legend(figure)
    return figure


def _finish(cohort: Cohort, panel: Axes, measure: str, from_zero: bool) -> None:
    name_axis(panel.yaxis, Labels(cohort), measure)
    values = cohort.all_trials.get(measure)
    if from_zero and values is not None and values.min() >= 0 > panel.get_ylim()[0]:  # only a bar reaches below zero
        panel.set_ylim(bottom=-0.03 * panel.get_ylim()[1])


def draw_people(panel: Axes, values: pd.DataFrame, looks: Sequence[Look], limits: Limits, joined: bool) -> None:
    """A dot for each value, and beside each column its mean with a bar."""
    places = np.arange(values.shape[1])
    x = places + np.linspace(-0.1, 0.1, len(values) + 2)[1:-1, None]
    if joined:
        panel.add_collection(LineCollection(list(np.dstack([x, values])), color=GREY, alpha=0.35, lw=0.6))
    for place, look in enumerate(looks):
        panel.plot(x[:, place], values.iloc[:, place].to_numpy(), linestyle="", markersize=3.5, alpha=0.75, **look)
    panel.plot(places + 0.24, values.mean().to_numpy(), "_", color=INK, markersize=9, markeredgewidth=1.5)
    _draw_bars(panel, places + 0.24, values, limits, INK)


def _draw_bars(panel: Axes, x: np.ndarray, values: pd.DataFrame, limits: Limits, colour: str) -> None:
    ends = np.column_stack([*mean_interval(values, limits), np.full(len(x), np.nan)])
    panel.plot(x.repeat(3), ends.ravel(), color=colour, lw=1)


def draw_means(
    panel: Axes,
    series: Series,
    looks: Mapping[str, Look],
    limits: Limits,
    spread: float = 0.3,
    bars: bool = True,
    people: bool = False,
) -> None:
    """A look's `label`, or else the series' name, stands in the legend."""
    for index, (name, values) in enumerate(series.items()):
        if not values.notna().any(axis=None):
            continue
        x = values.columns.to_numpy(float) + spread * ((index + 0.5) / len(series) - 0.5)
        look: Look = {"label": name} | looks[name]
        means = values.mean().to_numpy()
        panel.plot(x, means, **look)
        if bars:
            _draw_bars(panel, x, values, limits, look["color"])
        if people:
            beside = np.tile(x, len(values)) - 0.04
            panel.plot(
                beside, values.to_numpy().ravel(), lw=0, markersize=2.5, alpha=0.35, **restyled(look, label=None)
            )


def draw_named(
    panel: Axes,
    series: Series,
    looks: Mapping[str, Look],
    limits: Limits,
    ticks: Mapping[Any, str],
    people: bool = False,
) -> None:
    """`ticks` has the words for each column."""
    numbered = {
        name: values.reindex(columns=list(ticks)).set_axis(range(len(ticks)), axis=1) for name, values in series.items()
    }
    draw_means(panel, numbered, looks, limits, people=people)
    name_ticks(panel, list(ticks.values()))


def whole_numbers(panel: Axes, name: str) -> None:
    panel.set_xlabel(name)
    panel.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
