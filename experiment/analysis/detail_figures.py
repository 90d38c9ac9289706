"""Learning curves, and what `--all-figures` adds: figures by path, person and order, acceptance and residuals."""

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
    measure_panels,
    whole_numbers,
    with_values,
)
from experiment.analysis.intervals import mean_interval
from experiment.analysis.labels import Labels, Look
from experiment.analysis.statistics import order_groups
from experiment.analysis.style import GREY, add_legend, neutral_looks, panels, restyled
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
    rated = cohort.scores.dropna(subset="trial")
    yield from learning_plots(cohort, cohort.metrics + [name for name in cohort.subscales if rated[name].notna().any()])
    if measures and len(cohort.people) > 1:
        yield _subjects(cohort, measures)
        yield from _order_of_pair(cohort, measures)
        if cohort.metrics and cohort.positions.nunique().max() > 1:
            caption = "Each condition by its place in the session. One line's points are means over different people."
            yield _along(cohort, "order", caption, cohort.trials.block, "Block", bars=False)
    if {"usefulness", "satisfying"} <= set(measures):
        yield _acceptance(cohort)
    yield from _residuals(cohort, measures)


def _cell_looks(cohort: Cohort) -> dict[str, Look]:
    labels = Labels(cohort)
    return {cell: labels.cell_look(cell) | {"label": labels.cell(cell)} for cell in cohort.cells.index}


def _along(cohort: Cohort, name: str, caption: str, x: pd.Series, axis: str, bars: bool) -> Plot:
    look = _cell_looks(cohort)
    trials = ready_to_average(cohort.trials.assign(_x=x), cohort.records, ["cell", "_x"])

    def draw(panel: Axes, metric: str, people: pd.Index) -> None:
        series = _series(trials[trials.subject.isin(people)], metric, "cell", look)
        draw_means(panel, series, look, cohort.limits(metric), 0.3 if bars else 0, bars)
        whole_numbers(panel, axis)

    return Plot(name, caption, by_group(cohort, cohort.metrics, draw))


def _series(trials: pd.DataFrame, metric: str, by: str, names: Iterable[str]) -> dict[str, pd.DataFrame]:
    means = trials.groupby([by, "subject", "_x"])[metric].mean().unstack()
    return {name: means.loc[name].dropna(axis=1, how="all") for name in names if name in means.index}


def learning_plots(cohort: Cohort, measures: list[str]) -> Iterator[Plot]:
    """A phase's conditions lie over each other unless they were mixed. Phases follow each other."""
    if not measures or not cohort.all_trials.duplicated(["subject", "condition"]).any():
        return
    labels, trials = Labels(cohort), _numbered_through(cohort)
    looks = {name: labels.look(name) | {"label": labels.condition(name)} for name in cohort.conditions}
    looks[TRAINING] = {"color": GREY, "linestyle": "--", "marker": "."}
    if trials._x.max() > MANY_TRIALS:
        looks = {name: look | {"markersize": 1.5, "linewidth": 0.6} for name, look in looks.items()}

    def draw(panel: Axes, measure: str, people: pd.Index) -> None:
        theirs = trials[trials.subject.isin(people)]
        for _, part in theirs.groupby("_part"):
            draw_means(panel, _series(part, measure, "condition", looks), looks, cohort.limits(measure), 0, bars=False)
        for start in theirs._start[theirs._start > 0].unique():
            panel.axvline(start + 0.5, color=GREY, lw=0.6, linestyle=":")
        whole_numbers(panel, "Trial")

    caption = "Learning curves: the mean over people of each trial, in the order done."
    if trials._start.any():
        caption += f" Dotted lines part {_parts_in_order(trials, labels)}."
    yield Plot("learning", caption, by_group(cohort, measures, draw, columns=2, height_in=2.2))


def _numbered_through(cohort: Cohort) -> pd.DataFrame:
    """The trials with their ratings, their `_part` of the study, where that has its `_start`, and their number `_x`."""
    trials = cohort.recorded_trials
    mixed = trials.groupby(["subject", "block"]).condition.transform("nunique") > 1
    counted = trials.groupby([trials.subject, trials.phase, trials.condition.mask(mixed, "")]).cumcount() + 1
    trials = trials.assign(_x=counted, _start=0, _group=trials.group.fillna(""))[~trials.excluded]
    trials["_part"] = trials.phase.where(trials.condition != TRAINING, TRAINING)
    place, rated = ["subject", "block", "trial"], cohort.scores.dropna(subset="trial")
    ratings = rated.astype({"trial": int, "block": int}).groupby(place)[list(cohort.subscales)].mean()
    trials = trials.drop(columns=ratings.columns, errors="ignore").join(ratings, on=place)
    if cohort.cells.phase.nunique() > 1:  # groups may do different phases
        spans = trials.groupby(["_group", "_part"]).agg(length=("_x", "max"), block=("block", "min"))
        spans = spans.sort_values("block")
        starts = spans.length.groupby(level=0).cumsum() - spans.length
        trials["_start"] = starts[list(zip(trials._group, trials._part, strict=True))].to_numpy()
    return ready_to_average(trials.assign(_x=trials._x + trials._start), cohort.records, ["condition", "_x"])


def _parts_in_order(trials: pd.DataFrame, labels: Labels) -> str:
    by_group = trials.sort_values("_start").groupby("_group")._part
    orders = {group: listed(map(labels.name, parts.unique())) for group, parts in by_group}
    if len(set(orders.values())) == 1:
        return next(iter(orders.values()))
    return "; ".join(f"{order} in group {labels.group(group)}" for group, order in orders.items())


def _subjects(cohort: Cohort, measures: list[str]) -> Plot:
    look = _cell_looks(cohort)

    def draw(panel: Axes, measure: str) -> None:
        for name in cohort.cells_with(measure):
            panel.plot(cohort.means[measure][name], linestyle="", **look[name])
        whole_numbers(panel, "Subject")

    shown = [name for name in measures if name not in cohort.subscales] or measures
    return Plot("subjects", "Each person's means.", measure_panels(cohort, shown, draw, columns=2, height_in=2.2))


def _order_of_pair(cohort: Cohort, measures: list[str]) -> Iterator[Plot]:
    labels = Labels(cohort)
    found = {name: cell_set for name in measures for cell_set in cell_sets(cohort, name) if order_groups(cell_set)}

    def draw(panel: Axes, measure: str) -> None:
        orders, values = order_groups(found[measure]), found[measure].values
        series = {
            f"{labels.condition(first)} first (n = {len(people)})": values.loc[people]
            for first, people in orders.items()
        }
        looks = dict(zip(series, neutral_looks(len(series)), strict=True))
        draw_named(panel, series, looks, cohort.limits(measure), {name: labels.condition(name) for name in orders})

    if found and not groups_share_cells(cohort):
        caption = (
            f"{labels.conditions(cohort.analysis.order_pair or ())}, by which of them came first.{about_bars(cohort)}"
        )
        yield Plot("order_pair", caption, measure_panels(cohort, list(found), draw, height_in=2.4))


def _acceptance(cohort: Cohort) -> Plot:
    groups = cohort.groups or {"": cohort.people.index}
    figure, axes = panels(len(groups), columns=2, height_in=5)
    look, scales = _cell_looks(cohort), ("satisfying", "usefulness")
    x_scale, y_scale = (cohort.subscales[name] for name in scales)
    for panel, (group, people) in zip(axes, groups.items(), strict=True):
        for name in cohort.cells_with("usefulness"):
            scores = pd.DataFrame({scale: cohort.means[scale][name][people] for scale in scales})
            x, y = scores.mean()
            x_ends, y_ends = (mean_interval(scores[scale], cohort.limits(scale)) for scale in scales)
            panel.plot(
                scores.satisfying, scores.usefulness, linestyle="", alpha=0.3, **restyled(look[name], label=None)
            )
            panel.plot([*x_ends, np.nan, x, x], [y, y, np.nan, *y_ends], look[name]["color"])
            panel.plot(x, y, linestyle="", markersize=9, markeredgecolor="w", **look[name])
        panel.axvline((x_scale.lowest + x_scale.highest) / 2, color=GREY, lw=0.6, zorder=0)
        panel.axhline((y_scale.lowest + y_scale.highest) / 2, color=GREY, lw=0.6, zorder=0)
        panel.set(
            xlim=(x_scale.lowest - 0.1, x_scale.highest + 0.1), ylim=(y_scale.lowest - 0.1, y_scale.highest + 0.1)
        )
        panel.set(xlabel="Satisfying", ylabel="Usefulness", title=Labels(cohort).group(group), box_aspect=1)
    add_legend(figure)
    return Plot("acceptance", f"Usefulness against satisfying: each person, and the mean.{about_bars(cohort)}", figure)


def _residuals(cohort: Cohort, measures: list[str]) -> Iterator[Plot]:
    look = _cell_looks(cohort)
    by_measure = {name: residuals(cohort, name) for name in measures if not cohort.by_rank(name)}
    found = {name: left for name, left in by_measure.items() if len(left) > 2}

    def draw(panel: Axes, measure: str) -> None:
        left = found[measure].sort_values()
        (expected, _), (slope, intercept, _) = stats.probplot(left)
        panel.plot(expected[[0, -1]], intercept + slope * expected[[0, -1]], color=GREY, lw=0.8)
        for cell in cohort.cells_with(measure):
            panel.plot(expected[left.index == cell], left[left.index == cell], lw=0, markersize=3, **look[cell])
        panel.set_xlabel("Normal quantile")

    caption = (
        "Residuals: what is left of each person's means after the model. Points near the line are about normal. "
        "A condition that fills both ends varies more than the others. Pairs and hypotheses allow for that."
    )
    if found:
        yield Plot("residuals", caption, measure_panels(cohort, list(found), draw, height_in=2.6, from_zero=False))
