"""Figures of where the tool went, how fast, and against what force."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from experiment.analysis.cohort import Cohort
from experiment.analysis.style import GREY, OKABE_ITO, WIDTH_IN, Plot, add_legend, looks, panels
from experiment.analysis.traces import MAX_LINES, STATIONS

MAX_PANELS = 24
MAX_HITS = 300  # drawn in a panel


def movement_plots(cohort: Cohort) -> Iterator[Plot]:
    drawn = [(c, path) for c in cohort.conditions for own, path in sorted(cohort.traces.paths) if own == c]
    if drawn:
        yield _trajectories(cohort, drawn)
        yield _profiles(cohort, drawn)


def _trajectories(cohort: Cohort, drawn: list[tuple[str, int]]) -> Plot:
    shown: dict[str, list[tuple[str, int]]] = {}
    for condition, path in drawn:
        title = f"{condition}, path {path}" if len(drawn) <= MAX_PANELS else condition
        shown.setdefault(title, []).append((condition, path))
    walls_m = np.vstack(
        [ring for tasks in cohort.traces.walls_m.values() for rings in tasks.values() for ring in rings]
    )
    width_m, height_m = np.ptp(walls_m, axis=0) + np.array([0.01, 0.03])
    columns = 3 if len({path for _, path in drawn}) % 3 == 0 or len(shown) == 3 else 4
    height_in = WIDTH_IN / min(columns, len(shown)) * min(height_m / width_m, 1) + 0.5
    figure, axes = panels(len(shown), columns, min(height_in, 4.5), sharex=True, sharey=True)
    figure.set_layout_engine("compressed", h_pad=0.08)
    for panel, (title, places) in zip(axes, shown.items(), strict=True):
        _draw_trajectories(panel, cohort, places)
        panel.set(title=title, aspect="equal", xlabel="x, cm", ylabel="y, cm")
        panel.label_outer()
    axes[0].set_ymargin(0.015 / height_m)  # room for the ticks of a straight corridor
    axes[0].plot([], [], color=OKABE_ITO[0], label="Tool")
    axes[0].plot([], [], color=OKABE_ITO[4], label="Reference, as the tool met it")
    add_legend(figure)
    caption = f"The first completed trial of up to {MAX_LINES} people, and where they and the others hit a wall."
    return Plot("trajectories", caption, figure)


def _draw_trajectories(panel: Axes, cohort: Cohort, places: list[tuple[str, int]]) -> None:
    condition, paths = places[0][0], [path for _, path in places]
    traces = [cohort.traces.paths[place] for place in places]
    opacity = max(0.45, len(cohort.people) ** -0.5)
    layers = [
        ([ring for rings in cohort.traces.walls_m[condition].values() for ring in rings], GREY, 0.6, 1.0),
        ([line for each in traces for line in each.references_m.values()], OKABE_ITO[4], 1.3 * opacity, opacity),
        ([line for each in traces for line in each.tools_m.values()], OKABE_ITO[0], 1.3 * opacity, opacity),
    ]
    for lines_m, colour, width, alpha in layers:
        panel.add_collection(LineCollection([100 * line for line in lines_m], color=colour, alpha=alpha, lw=width))
    attempts = cohort.attempts
    hits = attempts[(attempts.outcome == "collision") & (attempts.condition == condition) & attempts.path.isin(paths)]
    hits = hits.sample(min(len(hits), MAX_HITS), random_state=0)
    panel.plot(100 * hits.end_x_m, 100 * hits.end_y_m, "kx", markersize=3.5, markeredgewidth=0.7, label="Wall hit")


def _profiles(cohort: Cohort, drawn: list[tuple[str, int]]) -> Plot:
    paths, look = sorted({path for _, path in drawn}), looks(cohort.conditions)
    quantities = {"Speed, mm/s": lambda traces: 1000 * traces.speed_sum_m_s}
    if "max_conflict_force_n" in cohort.metrics:
        quantities["Guidance force, N"] = lambda traces: traces.force_sum_n
    places = [(quantity, path) for quantity in quantities for path in paths]
    figure, axes = panels(len(places), max(2, min(len(paths), 4)), 2.3)
    first: dict[str, Axes] = {}
    for panel, (quantity, path) in zip(axes, places, strict=True):
        if first.setdefault(quantity, panel) is not panel:
            panel.sharey(first[quantity])
        for index, condition in enumerate(cohort.conditions):
            traces = cohort.traces.paths.get((condition, path))
            if traces and (total := quantities[quantity](traces)).any():
                marks = {"markevery": (3 * index % 20, 20), **look[condition]}
                panel.plot(100 * STATIONS, total / traces.trials, label=condition, **marks)
        panel.set(title=f"Path {path}", xlabel="Along the path, %", ylabel=quantity)
    for panel in first.values():
        panel.set_ylim(0, 1.05 * panel.get_ylim()[1])
    add_legend(figure)
    return Plot("profiles", "Speed and guidance force along the path: means over all completed trials.", figure)
