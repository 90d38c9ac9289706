"""Measures by condition, group or factor."""

from collections.abc import Iterator
from math import isfinite

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from experiment.analysis.cell_sets import cell_sets
from experiment.analysis.cohort import Cohort
from experiment.analysis.drawing import about_bars, draw_named, draw_people, groups_share_cells, measure_panels
from experiment.analysis.factorial import Crossing, crossing
from experiment.analysis.inference import Result
from experiment.analysis.labels import Labels
from experiment.analysis.style import INK, name_ticks, neutral_looks
from experiment.analysis.wording import listed, stars
from experiment.plugins.task_report import Plot

MAX_CELLS_JOINED = 6
MAX_FACTORS_DRAWN = 4
MAX_BRACKETS = 10
STARRED = ("conditions", "phases", "adjusted", "hypotheses")


def overview_plot(cohort: Cohort, measures: list[str], results: list[Result]) -> Plot:
    return _groups(cohort, measures) if groups_share_cells(cohort) else _conditions(cohort, measures, results)


def _conditions(cohort: Cohort, measures: list[str], results: list[Result]) -> Plot:
    labels = Labels(cohort)
    factors, stacked = _levels_as_names(cohort, labels)
    columns = int(np.clip((12 if stacked else 18) // len(cohort.cells), 1, 4))
    significant = {measure: significant_pairs(cohort, measure, results) for measure in measures}
    joined = len(cohort.cells) <= MAX_CELLS_JOINED

    def draw(panel: Axes, measure: str) -> None:
        cells = cohort.cells_with(measure)
        looks = [labels.cell_look(cell) for cell in cells]
        draw_people(panel, cohort.means[measure][cells], looks, cohort.limits(measure), joined)
        name_ticks(panel, [stacked.get(cell) or labels.cell(cell) for cell in cells], 120 // columns)
        panel.set_xlabel(" / ".join(map(labels.factor, factors)))
        _draw_brackets(panel, cells, significant[measure])

    caption = f"Each person's mean{', joined across conditions' if joined else ''}.{about_bars(cohort)}"
    if any(significant.values()):
        caption += (
            f" Brackets mark up to {MAX_BRACKETS} differences that are significant: "
            f"* p < {cohort.alpha:g}, ** p < 0.01, *** p < 0.001. {_how_starred(results)}"
        )
    return Plot("conditions", caption, measure_panels(cohort, measures, draw, columns=columns, height_in=2.6))


def _how_starred(results: list[Result]) -> str:
    adjusted = any(result.test.startswith("period_adjusted") for result in results)
    words = f"The tests have {'block position in the model, and ' if adjusted else ''}Bonferroni's correction."
    if any(result.family == "hypotheses" for result in results):
        words += " A pair that a hypothesis compares has the p of its verdict."
    return words


def _levels_as_names(cohort: Cohort, labels: Labels) -> tuple[list[str], dict[str, str]]:
    """The factors, and each cell's levels a line each, if they tell the cells apart. Crossed names are long."""
    factors = [name for name in cohort.factors if name not in cohort.between]
    levels = cohort.trials.groupby("cell")[factors].first()
    if not factors or levels.isna().any(axis=None) or levels.duplicated().any():
        return [], {}
    if not all(map(labels.is_crossed, cohort.conditions)):
        return [], {}
    return factors, {cell: "\n".join(map(labels.level, factors, stated)) for cell, *stated in levels.itertuples()}


def significant_pairs(cohort: Cohort, measure: str, results: list[Result]) -> dict[tuple[str, ...], float]:
    """By pair of cells, the p of the last test of it: the adjusted one if there is one, and a verdict's above all."""
    cells = {(found.phase, found.condition): found.cells for found in cell_sets(cohort, measure)}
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
    panel.add_collection(LineCollection(brackets, color=INK, lw=0.7), autolim=False)
    panel.set(yticks=ticks, ylim=(low, high + step * (len(rows) + 0.2)))


def _groups(cohort: Cohort, measures: list[str]) -> Plot:
    labels = Labels(cohort)
    looks = {group: labels.group_look(group) | {"label": labels.group(group)} for group in cohort.groups}

    def draw(panel: Axes, measure: str) -> None:
        series = {group: cohort.means[measure].loc[people] for group, people in cohort.groups.items()}
        ticks = {cell: labels.cell(cell) for cell in cohort.cells_with(measure)}
        draw_named(panel, series, looks, cohort.limits(measure), ticks, people=True)

    figure = measure_panels(cohort, measures, draw, columns=3 if len(cohort.cells) < 10 else 1, height_in=3.4)
    return Plot("groups", f"The groups in each condition: each person, and the mean.{about_bars(cohort)}", figure)


def interaction_plots(cohort: Cohort, measures: list[str]) -> Iterator[Plot]:
    """One for each phase in which factors cross."""
    by_phase: dict[str, dict[str, Crossing]] = {}
    for measure in measures:
        for cell_set in cell_sets(cohort, measure):
            if (crossed := crossing(cell_set)) and 1 < len(crossed.factors) <= MAX_FACTORS_DRAWN:
                by_phase.setdefault(cell_set.phase, {})[measure] = crossed
    for number, (phase, crossings) in enumerate(by_phase.items(), 1):
        yield _interactions(cohort, f"interactions_{number}" if len(by_phase) > 1 else "interactions", phase, crossings)


def _interactions(cohort: Cohort, name: str, phase: str, crossings: dict[str, Crossing]) -> Plot:
    """The first factor along the axis, and a line for each level of the others."""
    labels = Labels(cohort)

    def draw(panel: Axes, measure: str) -> None:
        rows, (first, *others) = crossings[measure].rows, crossings[measure].factors
        series = {
            ", ".join(map(labels.at_level, others, levels)): part.pivot(index="subject", columns=first, values=measure)
            for levels, part in rows.groupby(others)
        }
        looks = dict(zip(series, neutral_looks(len(series)), strict=True))
        levels = rows[first].drop_duplicates().tolist()
        draw_named(
            panel, series, looks, cohort.limits(measure), {level: labels.level(first, level) for level in levels}
        )
        panel.set_xlabel(labels.factor(first))

    factors = listed(map(labels.factor, next(iter(crossings.values())).factors))
    where = f" in {labels.name(phase)}" if phase else ""
    caption = f"The effects of {factors}{where}. Parallel lines mean no interaction.{about_bars(cohort)}"
    return Plot(name, caption, measure_panels(cohort, list(crossings), draw, columns=3))
