"""The estimates against the level, on logarithmic axes."""

from collections.abc import Mapping
from statistics import geometric_mean

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator, StrMethodFormatter

from experiment.plugins import Plot, Unit
from experiment.procedures.magnitude.power_law import fit_power_law
from experiment.reporting import Cohort, Labels, Look
from experiment.reporting.figures import GREY, add_legend, panels

MOST_TICKS = 10
TICK_DIGITS = {10: (1, 1.5, 2, 3, 4, 5, 7), 1000: (1, 2, 5), np.inf: (1,)}  # by the ratio that the axis spans
CAPTION = (
    "The estimates at each level, on logarithmic axes, where a power law is a straight line whose slope is the "
    "exponent. Dots are geometric means over people, and the thick line is fitted to them. Each thin line is one "
    "person. Where there was no standard, their own scale is taken out."
)


def on_one_scale(means: pd.DataFrame) -> pd.DataFrame:
    """With `equalised`: a person's means over one factor, which keeps their slopes and what conditions differ by.

    The factor comes from how far they lie from the others at the same levels, so a missing level does not move it.
    A standard gives everybody the same scale, so those conditions neither get a factor nor count towards one.
    """
    logs = np.log(means.geometric_mean)
    usual = logs.groupby([means[name] for name in ("setting", "group", "cell", "level")]).transform("mean")
    is_free = means.standard.isna()
    offsets = (logs - usual).where(is_free).groupby([means.subject, means.setting]).transform("mean")
    return means.assign(equalised=np.exp(logs - offsets.where(is_free, 0)))


def log_log_plot(cohort: Cohort, means: pd.DataFrame, units: Mapping[str, Unit]) -> Plot:
    """A panel for each setting and group."""
    labels, parts = Labels(cohort), list(means.groupby(["setting", "group"], sort=False))
    figure, all_axes = panels(len(parts), 3, 3.6)
    for axes, ((setting, group), of_panel) in zip(all_axes, parts, strict=True):
        for cell, of_cell in of_panel.groupby("cell", sort=False):
            _draw_cell(axes, of_cell, labels.cell_look(cell), labels.cell(cell))
        _draw_slope_one(axes, of_panel)
        varied = units[setting].caption(labels.settings(setting.split(" and ")))
        axes.set(xscale="log", yscale="log", xlabel=varied, ylabel="Estimate")
        axes.set_title(labels.group(group) if group else "")
        _plain_ticks(axes, sorted(set(of_panel.level)), units[setting])
    add_legend(figure)
    return Plot("magnitude", CAPTION, figure, measures=["exponent", "log_estimate"])


def _draw_slope_one(axes: Axes, means: pd.DataFrame) -> None:
    """Through the middle of the estimates."""
    ends = np.array([means.level.min(), means.level.max()])
    per_level = geometric_mean(means.equalised / means.level)
    axes.plot(ends, per_level * ends, ":", color=GREY, label="An exponent of 1")


def _draw_cell(axes: Axes, means: pd.DataFrame, look: Look, label: str) -> None:
    for _, of_person in means.groupby("subject"):
        axes.plot(of_person.level, of_person.equalised, color=look["color"], alpha=0.25, linewidth=0.7)
    overall = means.groupby("level").equalised.agg(geometric_mean)
    axes.plot(overall.index, overall, linestyle="", markersize=6, label=label, **look)
    if len(overall) > 1:
        law = fit_power_law(overall.index, overall)
        axes.plot(overall.index, law.scale * overall.index**law.exponent, color=look["color"], linewidth=2)


def _plain_ticks(axes: Axes, levels: list[float], unit: Unit) -> None:
    """Numbers as people write them, where Matplotlib would give powers of ten."""
    shown, least_ratio = levels[:1], (levels[-1] / levels[0]) ** (1 / MOST_TICKS)
    for level in levels[1:]:
        if level > least_ratio * shown[-1]:
            shown.append(level)
    axes.set_xticks(shown, [f"{level * unit.scale:g}" for level in shown])
    axes.xaxis.set_minor_locator(NullLocator())
    low, high = axes.get_ylim()
    digits = next(digits for span, digits in TICK_DIGITS.items() if high / low < span)
    axes.yaxis.set_major_locator(LogLocator(subs=digits))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
