"""Figures of where the tool went, how fast, and against what force."""

from collections.abc import Callable, Iterator
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from experiment.plugins.task_report import Plot
from experiment.reporting import Cohort, Labels, Look
from experiment.reporting.figures import (
    GREY,
    INK,
    MARKERS,
    WIDTH_IN,
    about_bars,
    add_legend,
    name_axis,
    neutral_looks,
    panels,
    restyled,
)
from experiment.reporting.statistics import mean_interval
from experiment.tasks.steering.metrics import COMPLETION_TIME
from experiment.tasks.steering.steering_law import SteeringLawFit
from experiment.tasks.steering.traces import MAX_LINES, STATIONS, PathTraces, Place, Traces

MAX_PANELS = 12
TITLE_LETTERS = 36  # that fit above a panel
MAX_HITS = 300  # drawn in a panel


def _by_name(cohort: Cohort, traces: Traces) -> dict[str, list[Place]]:
    """The paths of each cell and group."""
    labels = Labels(cohort)
    named: dict[str, list[Place]] = {}
    for cell, phase, condition in cohort.cells[["phase", "condition"]].itertuples():
        for place in sorted(place for place in traces.paths if place[:2] == (phase, condition)):
            name = f"{labels.cell(cell)}, group {labels.group(place.group)}" if place.group else labels.cell(cell)
            named.setdefault(name, []).append(place)
    return named


def trajectories(cohort: Cohort, traces: Traces) -> Iterator[Plot]:
    named = _by_name(cohort, traces)
    shown = dict(list(named.items())[:MAX_PANELS])
    if not shown:
        return
    walls_m = np.vstack([ring for tasks in traces.walls_m.values() for rings in tasks.values() for ring in rings])
    width_m, height_m = np.ptp(walls_m, axis=0) + np.array([0.01, 0.03])
    columns = min(len(shown), 2 if len(shown) <= 4 else 3)
    height_in = WIDTH_IN / columns * min(height_m / width_m, 1) + 0.3
    figure, axes = panels(len(shown), columns, min(height_in, 4.5), sharex=True, sharey=True)
    figure.set_layout_engine("compressed", h_pad=0.08)
    for panel, (title, places) in zip(axes, shown.items(), strict=True):
        _draw_trajectories(panel, cohort, traces, places)
        panel.set(title=fill(title, TITLE_LETTERS), aspect="equal", xlabel="x, mm", ylabel="y, mm")
        panel.label_outer()
    axes[0].set_ymargin(0.015 / height_m)  # room for the ticks of a straight corridor
    if any(path.references_m for path in traces.paths.values()):
        axes[0].plot([], [], color=INK, lw=0.6, label="Reference, as the tool met it")
    add_legend(figure)
    caption = (
        f"In colour, the tool in the first completed trial on each path of up to {MAX_LINES} people. "
        "Crosses are where they and the others hit a wall."
    )
    if len(named) > len(shown):
        caption += f" Only {len(shown)} of {len(named)} conditions are drawn."
    yield Plot("trajectories", caption, figure)


def _draw_trajectories(panel: Axes, cohort: Cohort, traces: Traces, places: list[Place]) -> None:
    phase, condition, group, _ = places[0]
    paths = [traces.paths[place] for place in places]
    opacity = max(0.45, len(cohort.people) ** -0.5)
    layers = [
        ([ring for rings in traces.walls_m[places[0]].values() for ring in rings], GREY, 0.6, 1.0),
        ([line for path in paths for line in path.references_m.values()], INK, 0.5, 0.6 * opacity),
        (
            [line for path in paths for line in path.tools_m.values()],
            _colour(cohort, places[0]),
            1.3 * opacity,
            opacity,
        ),
    ]
    for lines_m, colour, width, alpha in layers:
        panel.add_collection(LineCollection([1000 * line for line in lines_m], color=colour, alpha=alpha, lw=width))
    attempts = cohort.attempts[(cohort.attempts.group.fillna("") == group) & (cohort.attempts.phase == phase)]
    hits = attempts[(attempts.outcome == "collision") & (attempts.condition == condition)]
    hits = hits.sample(min(len(hits), MAX_HITS), random_state=0)
    panel.plot(1000 * hits.end_x_m, 1000 * hits.end_y_m, "kx", markersize=3.5, markeredgewidth=0.7, label="Wall hit")


def _colour(cohort: Cohort, place: Place) -> str:
    return Labels(cohort).look(place.condition)["color"]


def speed_plots(cohort: Cohort, traces: Traces) -> Iterator[Plot]:
    if named := _by_name(cohort, traces):
        yield _profiles(cohort, traces, named)
        yield _speeds(cohort, traces, named)


def _profiles(cohort: Cohort, traces: Traces, named: dict[str, list[Place]]) -> Plot:
    paths = sorted({place.path for places in named.values() for place in places})
    totals: dict[str, Callable[[PathTraces], np.ndarray]] = {"Speed, mm/s": lambda path: 1000 * path.speed_sum_m_s}
    if "max_conflict_force_n" in cohort.metrics:
        totals["Guidance force, N"] = lambda path: path.force_sum_n
    figure, axes = panels(len(totals) * len(paths), max(2, min(len(paths), 4)), 2.3)
    for row, (quantity, total) in enumerate(totals.items()):
        panel_of = dict(zip(paths, axes[row * len(paths) :], strict=False))
        for index, (name, places) in enumerate(named.items()):
            marks: Look = {"markevery": (3 * index % 20, 20), "marker": MARKERS[index % len(MARKERS)], "label": name}
            for place in places:
                if (mean := total(traces.paths[place]) / traces.paths[place].trials).any():
                    panel_of[place.path].plot(100 * STATIONS, mean, color=_colour(cohort, place), **marks)
        top = max(panel.get_ylim()[1] for panel in panel_of.values())
        for path, panel in panel_of.items():
            panel.set(title=f"Path {path}", xlabel="Along the path, %", ylabel=quantity, ylim=(0, top))
    add_legend(figure)
    shown = "Speed and guidance force" if len(totals) > 1 else "Speed"
    return Plot("profiles", f"{shown} along the path: means over all completed trials.", figure)


def _speeds(cohort: Cohort, traces: Traces, named: dict[str, list[Place]]) -> Plot:
    figure, axes = panels(len(named), sharey=True)
    for panel, (name, places) in zip(axes, named.items(), strict=True):
        for place in places:
            lines = [line * (100, 1000) for line in traces.paths[place].speeds.values()]
            peaks = np.array([line[line[:, 1].argmax()] for line in lines])
            panel.add_collection(LineCollection(lines, color=_colour(cohort, place), alpha=0.3, lw=0.5))
            marker = MARKERS[(place.path - 1) % len(MARKERS)]
            panel.plot(*peaks.T, linestyle="", markersize=3.5, color=INK, marker=marker, label=f"Path {place.path}")
        panel.set(title=fill(name, TITLE_LETTERS), xlabel="Along the path, %", ylabel="Speed, mm/s")
        panel.label_outer()
    axes[0].set_ylim(bottom=0)
    add_legend(figure)
    caption = (
        f"The speed in single trials, each with its peak marked: the first on each path of up to {MAX_LINES} people."
    )
    return Plot("speeds", caption, figure)


def steering_law(cohort: Cohort, fits: list[SteeringLawFit]) -> Plot:
    figure, (panel,) = panels(1, height_in=3.2)
    for fit, look in zip(fits, neutral_looks(len(fits)), strict=True):
        x, times_s = fit.times_s.columns.to_numpy(float), fit.times_s
        panel.plot(x, times_s.mean(), label=fit.label, **restyled(look, linestyle=""))
        panel.vlines(x, *mean_interval(times_s, cohort.limits("completion_time_s")), color=look["color"], lw=0.9)
        panel.plot(x, fit.intercept_s + fit.slope_s * x, **restyled(look, marker=""))
    panel.set_xlabel("Index of difficulty")
    name_axis(panel.yaxis, Labels(cohort), COMPLETION_TIME.name)
    add_legend(figure)
    caption = f"Completion time against the index of difficulty, with the fitted line.{about_bars(cohort)}"
    return Plot("steering_law", caption, figure)
