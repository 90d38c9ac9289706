"""The psychometric curve of the group, in each condition."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from experiment.plugins.task_report import Plot
from experiment.procedures.comparison.answers import Answers, People
from experiment.procedures.comparison.curve_axes import name_curve_axes
from experiment.procedures.comparison.thresholds import curve, plotted
from experiment.reporting import Cohort, Labels, Look
from experiment.reporting.figures import DASHES, add_legend, panels, restyled
from experiment.reporting.statistics import half_interval


class Line(NamedTuple):
    """The people of one group in one cell, without those whose answers are flagged."""

    look: Look
    answers: list[Answers]


def group_plots(name: str, people: People, cohort: Cohort, measure_names: list[str]) -> list[Plot]:
    """Of curves that share their axes. None if everybody is flagged."""
    lines = _lines(people, cohort)
    if not lines:
        return []
    figure, (panel,) = panels(1, height_in=2.6)
    for line in lines:
        _draw(panel, line)
    comparisons = [answers.comparison for line in lines for answers in line.answers]
    name_curve_axes(panel, lines[0].answers[0], Labels(cohort))
    add_legend(figure)
    if comparisons[0].detection:
        marked, kinds = "just-noticeable difference (JND)", ["jnd"]
    else:
        marked, kinds = "point of subjective equality (PSE)", ["pse"]
        if len({comparison.reference for comparison in comparisons}) == 1:  # then a steeper curve is a smaller JND
            kinds.append("jnd")
    caption = (
        "Thin curves are people. A thick one has their mean threshold and width. "
        f"Its dot is the mean {marked}, with its 95% confidence interval if there are several people."
    )
    return [Plot(name, caption, figure, [measure for measure in measure_names if measure.startswith(tuple(kinds))])]


def _lines(people: People, cohort: Cohort) -> list[Line]:
    labels, lines = Labels(cohort), []
    cells = [cell for cell in cohort.cells.index if any(cell in by_cell for by_cell in people.values())]
    for cell in cells:
        for place, (group, subjects) in enumerate((cohort.groups or {"": cohort.people.index}).items()):
            given = [people[subject][cell] for subject in subjects if cell in people.get(subject, {})]
            fitted = [answers for answers in given if not answers.threshold.flag]
            look = labels.group_look(group) if group and len(cells) == 1 else labels.cell_look(cell)
            name = f"{labels.cell(cell)}, {labels.group(group)}" if group else labels.cell(cell)
            if fitted:
                style = {"label": f"{name} (n = {len(fitted)})", "linestyle": DASHES[place % len(DASHES)]}
                lines.append(Line(look | style, fitted))
    return lines


def _draw(panel: Axes, line: Line) -> None:
    comparison, colour = line.answers[0].comparison, line.look["color"]
    shown = np.concatenate([plotted(answers.comparison, answers.fitted)[0] for answers in line.answers])
    is_log = comparison.detection or comparison.fitted_scale == "log"
    along = (np.geomspace if is_log else np.linspace)(shown.min(), shown.max(), 100)
    fits = [curve(answers.comparison, answers.fitted) for answers in line.answers]
    for fit in fits:
        panel.plot(along, fit.chance(along), color=colour, lw=0.6, alpha=min(0.35, 4 / len(fits)))
    numbers = pd.DataFrame(fits)[["pse", "jnd", "lapse", "guess"]]
    mean = fits[0]._replace(**numbers.mean())
    panel.plot(along, mean.chance(along), lw=2.2, **restyled(line.look, marker=""))
    half = np.nan_to_num(half_interval(numbers.pse))
    below = min(half, mean.pse) if is_log else half  # such a level is never negative
    panel.errorbar(
        mean.pse,
        mean.chance(mean.pse),
        xerr=[[below], [half]],
        color=colour,
        marker=line.look["marker"],
        ms=7,
        capsize=3,
    )
