"""Every match, person by person."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from experiment.plugins import Plot
from experiment.reporting import Cohort, Labels
from experiment.reporting.figures import INK, name_ticks, panels, scale_ticks
from protocols.units import shown_unit_of

HALF_WIDTH = 0.4  # of a condition's place on the axis
CAPTION = (
    "Every match that counts, with a column for each person. A triangle points the way that the person came: down "
    "for a start above the reference. A dash is their PSE, the thick line the mean over people, and the dotted line "
    "the reference."
)


def matches_plot(cohort: Cohort, people: pd.DataFrame) -> Plot:
    """A panel for each setting. `people` has the rows of matches.csv, with their cells."""
    labels, trials = Labels(cohort), cohort.trials[cohort.trials.status == "completed"]
    parts = list(people.groupby(["setting", "scale"], sort=False))
    figure, all_axes = panels(len(parts), 2, 3.6)
    for axes, ((setting, scale), of_panel) in zip(all_axes, parts, strict=True):
        names = []
        for place, ((group, cell), of_cell) in enumerate(of_panel.groupby(["group", "cell"], sort=False)):
            _draw_cell(axes, place, of_cell, trials[trials.cell == cell], labels.cell_look(cell)["color"])
            names.append(f"{labels.cell(cell)}\n{labels.group(group)}" if group else labels.cell(cell))
        name_ticks(axes, names, room=60 // len(parts))
        unit = shown_unit_of(setting)
        axes.set(yscale=scale, ylabel=unit.caption("Match"), title=labels.settings(setting.split(" and ")))
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=(1, 2, 5, 10)))
        scale_ticks(axes.yaxis, unit)
        axes.yaxis.set_minor_locator(NullLocator())
    return Plot("matches", CAPTION, figure, measures=["pse"])


def _draw_cell(axes: Axes, place: int, people: pd.DataFrame, trials: pd.DataFrame, colour: str) -> None:
    ends = place - HALF_WIDTH, place + HALF_WIDTH
    columns = pd.Series(np.linspace(*ends, len(people) + 2)[1:-1], people.subject)
    trials = trials[trials.subject.isin(people.subject) & trials.force_limited.eq(False)]
    answers = trials.answer.astype(float)  # they are text where another procedure answers with names
    for started_above, marker in ((True, "v"), (False, "^")):
        matches = trials[trials.started_above.eq(started_above)]
        axes.scatter(matches.subject.map(columns), answers[matches.index], 14, colour, marker=marker, alpha=0.45, lw=0)
    axes.scatter(columns, people.pse.astype(float), 60, INK, marker="_")
    axes.hlines(people.reference.unique(), *ends, INK, "dotted", lw=1)
    if people.pse.count():
        axes.hlines(people.pse.mean(), *ends, colour, lw=2.5)
