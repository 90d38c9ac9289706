"""Where people felt their hand, and how that was measured."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from experiment.plugins import Condition, Plot, TaskReport
from experiment.procedures.locating.measures import SCATTER
from experiment.reporting import Cohort, Labels
from experiment.reporting.figures import INK, add_legend, panels

MAX_PANELS = 12
ERRORS = ["error_x_m", "error_y_m"]


class LocatingReport(TaskReport):
    measures = (SCATTER,)
    main_measures = ("error_distance_m",)

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        trials, labels = cohort.trials.dropna(subset=ERRORS), Labels(cohort)
        cells = [cell for cell in cohort.cells.index if (trials.cell == cell).any()][:MAX_PANELS]
        if not cells:
            return
        figure, axes = panels(len(cells), columns=3, height_in=3.8, sharex=True, sharey=True)
        for panel, cell in zip(axes, cells, strict=True):
            _draw_errors(panel, trials[trials.cell == cell], labels.cell_look(cell)["color"])
            panel.set_title(labels.cell(cell))
        add_legend(figure)
        caption = "Where people pointed, seen from where their hand was. A person's mean is their bias."
        yield Plot("pointing_errors", caption, figure, ERRORS)

    def describe(self, condition: Condition) -> str:
        return (
            "After each movement, participants marked on the screen where they felt their hand to be, by a click or "
            "with keys. The marker began at a random place, and they were not told their error."
        )

    def methods(self, cohort: Cohort) -> str:
        return (
            "The pointing error was the marked place less the hand's, and a person's bias its mean. Their scatter was "
            "its standard deviation about the mean on each path, pooled over the paths and both axes, and corrected "
            "for the number of trials."
        )


def _draw_errors(panel: Axes, trials: pd.DataFrame, colour: str) -> None:
    errors_mm = 1000 * trials[ERRORS].astype(float)
    means_mm = errors_mm.groupby(trials.subject).mean()
    panel.plot(*errors_mm.to_numpy().T, ".", color=colour, alpha=0.25, markersize=3, label="A trial")
    panel.plot(*means_mm.to_numpy().T, "o", color=colour, markeredgecolor="white", markersize=7, label="A person")
    panel.plot(0, 0, "+", color=INK, markersize=14, label="The hand")
    panel.set(xlabel="To the right, mm", ylabel="Forwards, mm", aspect="equal")
