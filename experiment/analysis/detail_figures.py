"""Figures by path, trial, person and order; of acceptance; and of residuals."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from experiment.analysis.averages import ready_to_average
from experiment.analysis.cell_sets import cell_sets, residuals
from experiment.analysis.cohort import Cohort
from experiment.analysis.drawing import (
    about_bars,
    by_group,
    draw_means,
    draw_named,
    groups_share_cells,
    half_interval,
    measure_panels,
    whole_numbers,
    with_values,
)
from experiment.analysis.statistics import order_groups
from experiment.analysis.style import GREY, add_legend, looks, panels
from experiment.analysis.wording import listed
from experiment.plugins.task_report import Plot
from protocols.schedule import TRAINING

MANY_TRIALS = 40  # more are drawn finer


def detail_plots(cohort: Cohort) -> Iterator[Plot]:
    measures = with_values(cohort)
    if cohort.metrics and cohort.trials.path.nunique() > 1:
        yield _along(
            cohort, "paths", f"Each condition on each path.{about_bars(cohort)}", cohort.trials.path, "Path", bars=True
        )
    if cohort.metrics and cohort.all_trials.duplicated(["subject", "condition"]).any():
        yield _learning(cohort)
    if measures and len(cohort.people) > 1:
        yield _subjects(cohort, measures)
        yield from _order_of_pair(cohort, measures)
        if cohort.metrics and cohort.positions.nunique().max() > 1:
            caption = "Each condition by its place in the session. One line's points are means over different people."
            yield _along(cohort, "order", caption, cohort.trials.block, "Block", bars=False)
    if {"usefulness", "satisfying"} <= set(measures):
        yield _acceptance(cohort)
    yield from _residuals(cohort, measures)


def _along(cohort: Cohort, name: str, caption: str, x: pd.Series, axis: str, bars: bool) -> Plot:
    look = looks(list(cohort.cells.index))
    trials = ready_to_average(cohort.trials.assign(_x=x), cohort.records, ["cell", "_x"])

    def draw(panel: Axes, metric: str, people: pd.Index) -> None:
        draw_means(panel, _series(trials[trials.subject.isin(people)], metric, "cell", look), look, 0.3 * bars, bars)
        whole_numbers(panel, axis)

    return Plot(name, caption, by_group(cohort, cohort.metrics, draw))


def _series(trials: pd.DataFrame, metric: str, by: str, names: Iterable[str]) -> dict[str, pd.DataFrame]:
    means = trials.groupby([by, "subject", "_x"])[metric].mean().unstack()
    return {name: means.loc[name].dropna(axis=1, how="all") for name in names if name in means.index}


def _learning(cohort: Cohort) -> Plot:
    """A phase's conditions lie over each other unless they were mixed. Phases follow each other."""
    look = looks(cohort.conditions) | {TRAINING: {"color": GREY, "linestyle": "--", "marker": "."}}
    trials, phased = cohort.recorded_trials, cohort.cells.phase.nunique() > 1
    mixed = trials.groupby(["subject", "block"]).condition.transform("nunique") > 1
    counted = trials.groupby([trials.subject, trials.phase, trials.condition.mask(mixed, "")]).cumcount() + 1
    trials = trials.assign(_x=counted)[~trials.excluded]
    rated = cohort.scores.dropna(subset="trial")
    ratings = [name for name in cohort.subscales if rated[name].notna().any()]
    place = ["subject", "block", "trial"]
    trials = trials.drop(columns=ratings, errors="ignore")  # the trials have the bare answers under the same names
    trials = trials.join(rated.astype({"trial": int, "block": int}).groupby(place)[ratings].mean(), on=place)
    parts = trials.phase.where(trials.condition != TRAINING, TRAINING)
    groups = trials.group.fillna("")
    spans = trials.groupby([groups, parts]).agg(length=("_x", "max"), block=("block", "min")).sort_values("block")
    starts = (spans.length.groupby(level=0).cumsum() - spans.length) * phased  # groups may do different phases
    trials = trials.assign(_start=starts[list(zip(groups, parts, strict=True))].to_numpy())
    trials = ready_to_average(trials.assign(_x=trials._x + trials._start), cohort.records, ["condition", "_x"])

    if trials._x.max() > MANY_TRIALS:
        look = {name: each | {"markersize": 1.5, "linewidth": 0.6} for name, each in look.items()}

    def draw(panel: Axes, metric: str, people: pd.Index) -> None:
        own = trials[trials.subject.isin(people)]
        for _, part in own.groupby(parts):
            draw_means(panel, _series(part, metric, "condition", look), look, 0, bars=False)
        for start in own._start[own._start > 0].unique():
            panel.axvline(start + 0.5, color=GREY, lw=0.6, linestyle=":")
        whole_numbers(panel, "Trial")

    caption = "Learning curves: the mean over people of each trial, in the order done."
    orders = {group: listed(own.index.get_level_values(1)) for group, own in starts.groupby(level=0)}
    named = {order if len(set(orders.values())) == 1 else f"{order} in group {name}" for name, order in orders.items()}
    caption += f" Dotted lines part {'; '.join(sorted(named))}." * phased
    return Plot("learning", caption, by_group(cohort, [*cohort.metrics, *ratings], draw, columns=2, height_in=2.2))


def _subjects(cohort: Cohort, measures: list[str]) -> Plot:
    look = looks(list(cohort.cells.index))

    def draw(panel: Axes, measure: str) -> None:
        for name in cohort.cells_with(measure):
            panel.plot(cohort.means[measure][name], linestyle="", label=name, **look[name])
        whole_numbers(panel, "Subject")

    shown = [name for name in measures if name not in cohort.subscales] or measures
    return Plot("subjects", "Each person's means.", measure_panels(cohort, shown, draw, columns=2, height_in=2.2))


def _order_of_pair(cohort: Cohort, measures: list[str]) -> Iterator[Plot]:
    found = {m: each for m in measures for each in cell_sets(cohort, m) if order_groups(each)}

    def draw(panel: Axes, measure: str) -> None:
        orders, values = order_groups(found[measure]), found[measure].values
        draw_named(
            panel, {f"{first} first (n = {len(own)})": values.loc[own] for first, own in orders.items()}, list(orders)
        )

    if found and not groups_share_cells(cohort):
        caption = f"{listed(cohort.analysis.order_pair or ())}, by which of them came first.{about_bars(cohort)}"
        yield Plot("order_pair", caption, measure_panels(cohort, list(found), draw, height_in=2.4))


def _acceptance(cohort: Cohort) -> Plot:
    groups = cohort.groups or {"": cohort.people.index}
    figure, axes = panels(len(groups), columns=2, height_in=5)
    look, scales = looks(list(cohort.cells.index)), ("satisfying", "usefulness")
    x_scale, y_scale = (cohort.subscales[name] for name in scales)
    for panel, (group, people) in zip(axes, groups.items(), strict=True):
        for name in cohort.cells_with("usefulness"):
            own = pd.DataFrame({scale: cohort.means[scale][name][people] for scale in scales})
            (x, y), (x_half, y_half) = own.mean(), half_interval(own).fillna(0)
            panel.plot(own.satisfying, own.usefulness, linestyle="", alpha=0.3, **look[name])
            panel.plot(
                [x - x_half, x + x_half, np.nan, x, x], [y, y, np.nan, y - y_half, y + y_half], look[name]["color"]
            )
            panel.plot(x, y, linestyle="", markersize=9, markeredgecolor="w", label=name, **look[name])
        panel.axvline((x_scale.lowest + x_scale.highest) / 2, color=GREY, lw=0.6, zorder=0)
        panel.axhline((y_scale.lowest + y_scale.highest) / 2, color=GREY, lw=0.6, zorder=0)
        panel.set(
            xlim=(x_scale.lowest - 0.1, x_scale.highest + 0.1), ylim=(y_scale.lowest - 0.1, y_scale.highest + 0.1)
        )
        panel.set(xlabel="Satisfying", ylabel="Usefulness", title=group, box_aspect=1)
    add_legend(figure)
    return Plot("acceptance", f"Usefulness against satisfying: each person, and the mean.{about_bars(cohort)}", figure)


def _residuals(cohort: Cohort, measures: list[str]) -> Iterator[Plot]:
    look = looks(list(cohort.cells.index))
    found = {name: own for name in measures if not cohort.by_rank(name) and len(own := residuals(cohort, name)) > 2}

    def draw(panel: Axes, measure: str) -> None:
        own = found[measure].sort_values()
        (expected, _), (slope, intercept, _) = stats.probplot(own)
        panel.plot(expected[[0, -1]], intercept + slope * expected[[0, -1]], color=GREY, lw=0.8)
        for name in cohort.cells_with(measure):
            panel.plot(
                expected[own.index == name], own[own.index == name], lw=0, markersize=3, label=name, **look[name]
            )
        panel.set_xlabel("Normal quantile")

    caption = (
        "Residuals: what is left of each person's means after the model. Points near the line are about normal. "
        "A condition that fills both ends varies more than the others. Pairs and hypotheses allow for that."
    )
    if found:
        yield Plot("residuals", caption, measure_panels(cohort, list(found), draw, height_in=2.6, from_zero=False))
