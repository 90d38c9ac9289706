"""Confusion matrices, as shades."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from experiment.plugins import Plot
from experiment.reporting.figures import name_ticks, panels

MOST_WITH_NUMBERS = 20
CAPTION = (
    "The answers to each stimulus, in per cent of its row, of everybody together. Darker is more often. "
    "The right answers lie on the diagonal."
)


def confusion_plot(matrices: Sequence[tuple[str, pd.DataFrame]]) -> Plot:
    most = max(len(counts) for _, counts in matrices)
    figure, all_axes = panels(len(matrices), 3 if most <= 7 else 1, max(3.2, 0.28 * most))
    for axes, (title, counts) in zip(all_axes, matrices, strict=True):
        _draw(axes, counts)
        axes.set(title=title, xlabel="Answer", ylabel="Stimulus")
    return Plot("confusions", CAPTION, figure, measures=["share_correct"])


def _draw(axes: Axes, counts: pd.DataFrame) -> None:
    percents = 100 * counts.div(counts.sum(axis=1), axis=0).fillna(0).to_numpy(float)
    edges = np.arange(len(counts) + 1) - 0.5
    axes.pcolormesh(edges, edges, percents, cmap="Greys", vmin=0, vmax=100)
    name_ticks(axes, list(counts.columns))
    axes.set_yticks(range(len(counts)), list(counts.index))
    axes.set(aspect="equal", ylim=(edges[-1], edges[0]))
    if len(counts) > MOST_WITH_NUMBERS:
        return
    for row, column in np.argwhere(percents >= 0.5):
        colour = "white" if percents[row, column] > 55 else "black"
        axes.text(column, row, f"{percents[row, column]:.0f}", color=colour, ha="center", va="center", fontsize=8)
