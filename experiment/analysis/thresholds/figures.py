"""Psychometric curves, and the tracks that the procedure took."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullFormatter

from experiment.analysis.style import GREY, add_legend, looks, panels
from experiment.analysis.thresholds.answers import Answers
from experiment.plugins.task_report import Plot
from experiment.psychophysics.procedure import CATCH
from experiment.psychophysics.thresholds import curve, plotted
from protocols.comparison import Comparison

MAX_PEOPLE = 24  # with a panel of their own
BINS = 9
LOG_TICKS = [digit * 10.0**power for power in range(-9, 10) for digit in (1, 3)]  # LogLocator crowds a narrow axis

People = dict[int, dict[str, Answers]]  # by subject and cell
Look = dict[str, Any]


def plots(people: People, cells: list[str]) -> Iterator[Plot]:
    look, first = looks(cells), dict(list(people.items())[:MAX_PEOPLE])
    who = f" The first {MAX_PEOPLE} people are shown." if len(people) > MAX_PEOPLE else ""
    if any(not each.comparison.single_level for own in people.values() for each in own.values()):
        caption = (
            "Each person's psychometric curves. A dot is the share of answers at neighbouring levels, and its area is "
            "their number. The dashed line is at the JND, counted from the PSE if there is one. Flagged ones get none."
        )
        yield Plot("psychometric", caption + who, _by_person(first, look, _draw_curve))
    if any(each.comparison.procedure != "constant" for own in people.values() for each in own.values()):
        caption = (
            "The level in each trial. A dot is filled where the level was chosen, or the answer was yes. "
            "The dotted line is the reference. Catch trials are not drawn."
        )
        yield Plot("tracks", caption + who, _by_person(first, look, _draw_track))


def _by_person(people: People, look: dict[str, Look], draw: Any) -> Any:
    figure, axes = panels(len(people), 3 if len(people) < 10 else 4, 2.3)
    for own_axes, (subject, own) in zip(axes, people.items(), strict=True):
        for cell, answers in own.items():
            draw(own_axes, answers, look[cell], cell)
        flags = dict.fromkeys(each.threshold.flag for each in own.values() if each.threshold.flag)
        own_axes.set_title("\n".join([f"Subject {subject}", *flags]))
    add_legend(figure)
    return figure


def _draw_curve(axes: Axes, answers: Answers, look: Look, cell: str) -> None:
    comparison, (x, yes) = answers.comparison, plotted(answers.comparison, answers.fitted)
    scaled = np.log if comparison.detection else np.asarray
    if len(x):
        bins = x if len(set(x)) <= BINS else pd.cut(scaled(x), BINS, labels=False)
        pooled = pd.DataFrame({"x": x, "yes": yes}).groupby(bins)
        means, areas = pooled.mean(), 4 * pooled.size() * min(1, 80 / len(x))
        axes.scatter(means.x, means.yes, areas, look["color"], alpha=0.6, lw=0)
    axes.plot([], [], color=look["color"], label=cell)
    if not (answers.threshold.flag or comparison.single_level):
        fit, found = curve(comparison, answers.fitted), answers.threshold
        along = (np.geomspace if comparison.detection else np.linspace)(x.min(), x.max(), 100)
        axes.plot(along, fit.chance(scaled(along)), color=look["color"])
        at = found.jnd if comparison.detection else found.pse + found.jnd
        axes.vlines(at, 0, fit.chance(scaled(at)), look["color"], "dashed", lw=0.8)
    if comparison.detection:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(FixedLocator(LOG_TICKS))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=_label(comparison, "Difference" if comparison.detection else "Level"), ylim=(-0.06, 1.06))
    axes.set_ylabel("Share right" if comparison.detection else "Share chosen")


def _draw_track(axes: Axes, answers: Answers, look: Look, cell: str) -> None:
    given = pd.DataFrame(map(vars, answers.given), range(1, len(answers.given) + 1))
    given = given[given.track != CATCH]
    for _, track in given.groupby("track") if answers.comparison.procedure == "staircase" else ():
        axes.plot(track.index, track.level, color=look["color"], lw=0.7)
    faces = [look["color"] if chosen else "white" for chosen in given.chose_level]
    axes.scatter(given.index, given.level, 9, faces, edgecolors=look["color"], linewidths=0.6, zorder=3)
    axes.plot([], [], color=look["color"], label=cell)
    axes.axhline(answers.comparison.reference, color=GREY, ls=":", lw=0.8)
    axes.set(xlabel="Trial", ylabel=_label(answers.comparison, "Level"))


def _label(comparison: Comparison, name: str) -> str:
    return f"{name}, {comparison.unit}" if comparison.unit else name
