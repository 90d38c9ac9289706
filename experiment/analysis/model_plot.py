"""A picture of demonstrations, a model's Gaussians and its paths."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from experiment.learning.mixture import Mixture
from experiment.learning.model import Demonstration, Model, gaussians_for

SHOWN_DEMONSTRATIONS = 4
SHOWN_COLUMNS = 4
_POINTS = 2000  # of a line; more cannot be seen
_DEMONSTRATION, _PATH, _GAUSSIAN = "#555555", "#0072B2", "#E69F00"


def model_figure(
    model: Model,
    demos: dict[str, Demonstration],
    paths: dict[str, np.ndarray],
    columns: list[str],
    title: str,
) -> Figure:
    """One row per demonstration: the plane of the first two coordinates, then coordinates over time."""
    rows = _spread(list(demos), SHOWN_DEMONSTRATIONS)
    over_time = min(len(columns), SHOWN_COLUMNS)
    planar = len(columns) > 1
    figure = Figure(figsize=(4 + 2.9 * over_time, 1 + 2.6 * len(rows)), layout="constrained")
    ratios = [1.5] * planar + [1] * over_time
    grid = figure.subplots(len(rows), len(ratios), squeeze=False, width_ratios=ratios)
    for label, panels in zip(rows, grid, strict=True):
        demo = demos[label]
        shown = np.array(_spread(range(len(demo.points)), _POINTS))
        lines = {_DEMONSTRATION: demo.points[shown], _PATH: paths[label][shown]}
        panels[0].set_title(f"Demonstration {label[:30]}", loc="left", fontsize=10, parse_math=False)
        if planar:
            _plane(panels[0], gaussians_for(model, demo), lines, columns)
        for column, panel in enumerate(panels[planar:]):
            for colour, points in lines.items():
                panel.plot(demo.phases[shown], points[:, column], color=colour)
            panel.set_xlabel("share of the movement")
            panel.set_ylabel(columns[column], parse_math=False)
    for panel in grid.flat:
        panel.spines[["top", "right"]].set_visible(False)
        panel.locator_params(nbins=5)
    figure.suptitle(f"{title} ({len(rows)} of {len(demos)} demonstrations)", parse_math=False)
    key = [
        Line2D([], [], color=_DEMONSTRATION, label="demonstration"),
        Line2D([], [], color=_PATH, label="path"),
    ]
    ellipses = [Patch(color=_GAUSSIAN, alpha=0.4, label="Gaussians, 2 standard deviations")] * planar
    figure.legend(handles=key + ellipses, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _plane(panel: Axes, mixture: Mixture, lines: dict[str, np.ndarray], columns: list[str]) -> None:
    angles = np.linspace(0, 2 * np.pi, 60)
    circle = 2 * np.array([np.cos(angles), np.sin(angles)])
    outlines = mixture.means[:, :2, None] + np.linalg.cholesky(mixture.covariances[:, :2, :2]) @ circle
    for outline in outlines:
        panel.fill(*outline, color=_GAUSSIAN, alpha=0.3)
    for colour, points in lines.items():
        panel.plot(*points[:, :2].T, color=colour, marker="o", markersize=4, markevery=[0])
    panel.set_xlabel(columns[0], parse_math=False)
    panel.set_ylabel(columns[1], parse_math=False)
    width, height = panel.dataLim.size
    if width < 10 * height and height < 10 * width:  # otherwise the columns hardly share a unit
        panel.set_aspect("equal", adjustable="datalim")


def _spread(items: Sequence, most: int) -> list:
    return [items[round(index)] for index in np.linspace(0, len(items) - 1, min(most, len(items)))]
