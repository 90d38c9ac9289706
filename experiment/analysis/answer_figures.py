"""The figure of a hypothesis: each person's values of what it compares."""

from collections.abc import Sequence
from itertools import product
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment.analysis.drawing import draw_people, name_axis
from experiment.analysis.estimates import Estimate
from experiment.analysis.intervals import mean_interval
from experiment.analysis.labels import Labels, Look
from experiment.analysis.style import GREY, INK, add_legend, name_ticks, neutral_looks, panels
from experiment.analysis.wording import equivalence_interval
from experiment.plugins.task_report import Plot
from protocols.hypotheses import Contrast

PANEL_IN = 2.6
TICK_LETTERS = 14
NEUTRAL: Look = {"color": INK, "marker": "o"}


def hypothesis_plot(name: str, estimates: Sequence[Estimate], labels: Labels) -> Plot:
    """Of estimates that have values."""
    figure, axes = panels(len(estimates), columns=3, height_in=1.7)
    captions = []
    for panel, estimate in zip(axes, estimates, strict=True):
        assert estimate.contrast
        if estimate.hypothesis.interaction:
            captions.append(_draw_interaction(panel, estimate, estimate.contrast, labels))
        elif estimate.hypothesis.same and estimate.evidence.result.tested:
            captions.append(_draw_equivalence(panel, estimate, estimate.contrast, labels))
        else:
            captions.append(_draw_sides(panel, estimate, estimate.contrast, labels))
        name_axis(panel.yaxis, labels, estimate.metric)
    _fit_to_panels(figure, len(axes), is_wide=bool(estimates[0].hypothesis.interaction))
    add_legend(figure)
    return Plot(
        name,
        " ".join([f"{estimates[0].hypothesis.name}.", *dict.fromkeys(captions)]),
        figure,
        [estimate.metric for estimate in estimates],
    )


def _fit_to_panels(figure: Figure, count: int, is_wide: bool) -> None:
    """Narrow enough to stand beside its sentences."""
    figure.set_figwidth(max(min(count, 3) * PANEL_IN, 2 * PANEL_IN if is_wide else 1.5 * PANEL_IN))
    if is_wide:
        figure.set_figheight(1.3 * figure.get_figheight())


def _draw_sides(panel: Axes, estimate: Estimate, contrast: Contrast, labels: Labels) -> str:
    ((factor, levels),) = contrast.axes
    columns = {level: pd.Series(estimate.values[level,]) for level in levels}
    looks = [_look(contrast, labels, place) for place in range(len(levels))]
    draw_people(panel, pd.DataFrame(columns), looks, estimate.limits, joined=not contrast.between)
    name_ticks(panel, [fill(labels.at_level(factor, level), TICK_LETTERS) for level in levels], room=40)
    caption = "Dots are people." + _about_bars(estimate)
    if estimate.hypothesis.than is not None:
        panel.axhline(estimate.hypothesis.than, color=GREY, linestyle="--", lw=1)
        caption += " The dashed line is the number that the hypothesis names."
    return caption


def _about_bars(estimate: Estimate) -> str:
    has_bars = any(len(values) > 1 for values in estimate.values.values())
    return " Bars are means with their 95% confidence intervals." if has_bars else ""


def _look(contrast: Contrast, labels: Labels, place: int) -> Look:
    """A side has a colour only if it is one group, or one condition."""
    ((factor, levels),) = contrast.axes
    if factor == "group":
        return labels.group_look(levels[place])
    conditions = contrast.sides[place].names("condition")
    return labels.look(conditions[0]) if len(conditions) == 1 else NEUTRAL


def _draw_equivalence(panel: Axes, estimate: Estimate, contrast: Contrast, labels: Labels) -> str:
    ((factor, (earlier, later)),), result = contrast.axes, estimate.evidence.result
    panel.axhspan(-result.margin, result.margin, color=GREY, alpha=0.18, lw=0)
    panel.axhline(0, color=GREY, lw=0.6)
    caption = ""
    if not contrast.between:
        differences = estimate.values[later,] - estimate.values[earlier,]
        panel.plot(np.linspace(-0.1, 0.1, len(differences)), differences, "o", color=GREY, markersize=3.5)
        caption = "Dots are people's differences. "
    low, high, level = equivalence_interval(result, estimate.alpha)
    panel.plot([0.24], [-result.difference], color=INK, marker="_", markersize=9)
    panel.vlines(0.24, *np.clip([-high, -low], *estimate.limits.of_difference), color=INK, lw=1.2)
    name_ticks(panel, [f"{labels.at_level(factor, later)} less {labels.at_level(factor, earlier)}"], room=60)
    return f"{caption}The bar is the difference with its {100 * level:g}% confidence interval; the band is the margin."


def _draw_interaction(panel: Axes, estimate: Estimate, contrast: Contrast, labels: Labels) -> str:
    """The last factor along the axis, and a line for each level of the others."""
    *others, along = contrast.axes
    lines = list(product(*(axis.levels for axis in others)))
    for index, (levels, look) in enumerate(zip(lines, neutral_looks(len(lines)), strict=True)):
        if [axis.factor for axis in others] == ["group"]:
            look = labels.group_look(levels[0])
        elif [axis.factor for axis in others] == ["condition"]:
            look = labels.look(levels[0])
        values = pd.DataFrame({level: pd.Series(estimate.values[*levels, level]) for level in along.levels})
        x = np.arange(len(along.levels)) + 0.2 * ((index + 0.5) / len(lines) - 0.5)
        name = ", ".join(labels.at_level(axis.factor, level) for axis, level in zip(others, levels, strict=True))
        panel.plot(x, values.mean(), label=name, **look)
        panel.vlines(x, *mean_interval(values, estimate.limits), color=look["color"], lw=0.9)
    name_ticks(panel, [labels.at_level(along.factor, level) for level in along.levels], room=50)
    return "Parallel lines mean no interaction." + _about_bars(estimate)
