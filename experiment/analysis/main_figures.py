"""The report's first figures: every measure by condition, group or factor."""

from collections.abc import Iterator
from math import isfinite

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from experiment.analysis.cell_sets import cell_sets
from experiment.analysis.cohort import Cohort
from experiment.analysis.drawing import (
    about_bars,
    draw_named,
    groups_share_cells,
    half_interval,
    measure_panels,
    with_values,
)
from experiment.analysis.factorial import crossing
from experiment.analysis.inference import Result
from experiment.analysis.style import GREY, looks, name_ticks
from experiment.analysis.wording import level, listed, stars
from experiment.plugins.task_report import Plot

MAX_BRACKETS = 10
STARRED = ("conditions", "phases", "adjusted", "hypotheses")


def main_plots(cohort: Cohort, results: list[Result]) -> Iterator[Plot]:
    if measures := with_values(cohort):
        yield _groups(cohort, measures) if groups_share_cells(cohort) else _conditions(cohort, measures, results)
        yield from _interactions(cohort, measures)


def _conditions(cohort: Cohort, measures: list[str], results: list[Result]) -> Plot:
    look = looks(list(cohort.cells.index))
    columns, (factors, stacked) = int(np.clip(18 // len(cohort.cells), 1, 4)), _levels_as_names(cohort)
    significant = {measure: significant_pairs(cohort, measure, results) for measure in measures}

    def draw(panel: Axes, measure: str) -> None:
        names = cohort.cells_with(measure)
        values = cohort.means[measure][names]
        x = np.arange(len(names)) + np.linspace(-0.1, 0.1, len(values) + 2)[1:-1, None]
        panel.add_collection(LineCollection(list(np.dstack([x, values])), color=GREY, alpha=0.35, lw=0.6))
        for index, name in enumerate(names):
            panel.plot(x[:, index], values[name], linestyle="", markersize=3.5, alpha=0.75, **look[name])
        panel.errorbar(
            np.arange(len(names)) + 0.24, values.mean(), half_interval(values), fmt="k_", markersize=9, lw=1.2
        )
        name_ticks(panel, [stacked.get(name, name) for name in names], 110 // columns)
        panel.set_xlabel(" / ".join(factors) if stacked else "")
        _draw_brackets(panel, names, significant[measure])

    caption = f"Each person's mean, joined across conditions.{about_bars(cohort)}"
    if any(significant.values()):
        caption += (
            f" Brackets mark up to {MAX_BRACKETS} differences that are significant: "
            f"* p < {cohort.alpha:g}, ** p < 0.01, *** p < 0.001. {_how_starred(results)}"
        )
    return Plot("conditions", caption, measure_panels(cohort, measures, draw, columns=columns, height_in=3.4))


def _how_starred(results: list[Result]) -> str:
    adjusted = any(result.test.startswith("period_adjusted") for result in results)
    words = f"The tests have {'block position in the model, and ' if adjusted else ''}Bonferroni's correction."
    if any(result.family == "hypotheses" for result in results):
        words += " A pair that a hypothesis compares has the p of its verdict."
    return words


def _levels_as_names(cohort: Cohort) -> tuple[list[str], dict[str, str]]:
    """The factors, and each cell's levels a line each, if they tell the cells apart. Crossed names are long."""
    factors = [name for name in cohort.factors if name not in cohort.between]
    levels = cohort.trials.groupby("cell")[factors].first()
    if not factors or levels.isna().any(axis=None) or levels.duplicated().any():
        return [], {}
    return factors, {cell: "\n".join(map(level, own)) for cell, *own in levels.itertuples()}


def significant_pairs(cohort: Cohort, measure: str, results: list[Result]) -> dict[tuple[str, ...], float]:
    """By pair of cells, the p of the last test of it: the adjusted one if there is one, and a verdict's above all."""
    cells = {(each.phase, each.condition): each.cells for each in cell_sets(cohort, measure)}
    pairs = {}
    for result in results:
        if result.metric != measure or result.family not in STARRED or result.group or isfinite(result.margin):
            continue
        cell_of = cells.get((result.phase, result.condition), {})
        if result.effect == " vs ".join(result.levels) and len(cell_of.keys() & result.levels) == 2:
            pairs[tuple(cell_of[level] for level in result.levels)] = result.p
    return {pair: p for pair, p in pairs.items() if p < cohort.alpha}


def _draw_brackets(panel: Axes, names: list[str], significant: dict[tuple[str, ...], float]) -> None:
    spans = [(names.index(a), names.index(b), stars(p)) for (a, b), p in significant.items()]
    low, high = panel.get_ylim()
    ticks, step = [tick for tick in panel.yaxis.get_majorticklocs() if low <= tick <= high], 0.075 * (high - low)
    rows: list[int] = []  # where the last bracket of each row ends
    brackets = []
    for left, right, mark in sorted(spans, key=lambda span: (span[1] - span[0], span[0]))[:MAX_BRACKETS]:
        row = next((index for index, end in enumerate(rows) if end <= left), len(rows))
        rows[row : row + 1] = [right]
        y = high + step * (row + 0.3)
        brackets.append(
            [(left + 0.05, y - step / 5), (left + 0.05, y), (right - 0.05, y), (right - 0.05, y - step / 5)]
        )
        panel.text((left + right) / 2, y + step / 20, mark, ha="center", va="baseline")
    panel.add_collection(LineCollection(brackets, color="k", lw=0.7), autolim=False)
    panel.set(yticks=ticks, ylim=(low, high + step * (len(rows) + 0.2)))


def _groups(cohort: Cohort, measures: list[str]) -> Plot:
    def draw(panel: Axes, measure: str) -> None:
        series = {group: cohort.means[measure].loc[people] for group, people in cohort.groups.items()}
        draw_named(panel, series, cohort.cells_with(measure), people=True)

    figure = measure_panels(cohort, measures, draw, columns=3, height_in=3.4)
    return Plot("groups", f"The groups in each condition: each person, and the mean.{about_bars(cohort)}", figure)


def _interactions(cohort: Cohort, measures: list[str]) -> Iterator[Plot]:
    """For each phase in which factors cross: the first along the axis, and a line for each level of the others."""
    crossings = {(c.phase, m): found for m in measures for c in cell_sets(cohort, m) if (found := crossing(c))}
    phases = list(dict.fromkeys(phase for (phase, _), found in crossings.items() if len(found.factors) > 1))
    for number, phase in enumerate(phases, 1):
        shown = {m: found for (own, m), found in crossings.items() if own == phase and len(found.factors) > 1}

        def draw(panel: Axes, measure: str, shown: dict = shown) -> None:
            rows, (first, *others) = shown[measure].rows, shown[measure].factors
            series = {
                ", ".join(f"{name} {level(value)}" for name, value in zip(others, values, strict=True)): own.pivot(
                    index="subject", columns=first, values=measure
                ).rename(columns=level)
                for values, own in rows.groupby(others)
            }
            draw_named(panel, series, [level(each) for each in sorted(rows[first].unique())])
            panel.set_xlabel(first)

        factors = listed(next(iter(shown.values())).factors)
        caption = f"The effects of {factors}{f' in {phase}' * bool(phase)}. Parallel lines mean no interaction."
        caption += about_bars(cohort)
        name = "interactions" + f"_{number}" * (len(phases) > 1)
        yield Plot(name, caption, measure_panels(cohort, list(shown), draw, columns=3))
