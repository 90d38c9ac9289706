"""A sweep's metrics over its grid, and power by sample size."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiment.analysis import style
from experiment.simulation.grid import Cell

MOST_POWER_PLOTS = 12
MOST_TICKS = 12
MOST_EFFECTS = 10

Labels = dict[str, str]  # by metric


def draw(
    summary: pd.DataFrame, power: pd.DataFrame, labels: Labels, grid: list[Cell], caveat: str, out: Path, font: str
) -> None:
    with style.styled(font, []):
        if labels:
            _save(_metrics(summary, labels, grid), "sweep", "Means over virtual participants, with 95% intervals.", out)
        for number, rows in list(power.groupby("cell"))[:MOST_POWER_PLOTS] if len(power) else ():
            cell = grid[number - 1]
            where = "".join(f"{axis} = {value}. " for axis, value in cell.items())
            name = f"power-{number}" if cell else "power"
            _save(_power(_drawn(rows), labels, "power"), name, f"{where}Bands are 95% intervals.\n{caveat}", out)
            if "smallest" in rows and len(rows := rows.dropna(subset="smallest_power")):
                least = "; ".join(
                    f"{metric} = {value:g}" for metric, value in rows.groupby("metric").smallest.max().items()
                )
                note = f"{where}For a difference of {least}.\n{caveat}"
                _save(_power(_drawn(rows), labels, "smallest_power"), f"smallest-{name}", note, out)


def _save(figure: Figure, name: str, note: str, out: Path) -> None:
    figure.axes[0].annotate(note, (0, 1.06), xycoords="axes fraction", in_layout=False)
    figure.axes[0].set_title(" ", pad=16 + 12 * note.count("\n"))
    style.add_legend(figure)
    style.save(style.Plot(name, note, figure), out, simulated=True)


def _names(table: pd.DataFrame, *columns: str) -> pd.Series:
    return table[list(columns)].apply(lambda row: ", ".join(filter(None, row)), axis=1)


def _metrics(summary: pd.DataFrame, labels: Labels, grid: list[Cell]) -> Figure:
    series = dict(list(summary.groupby(_names(summary, "group", "condition", "phase"), sort=False)))
    figure, panels = style.panels(len(labels), columns=2)
    every = max(1, len(grid) // MOST_TICKS)
    for axes, (metric, label) in zip(panels, labels.items(), strict=True):
        for number, (name, look) in enumerate(style.looks(list(series)).items()):
            rows = series[name]
            x = rows.cell + 0.3 * ((number + 0.5) / len(series) - 0.5)
            spread = 1.96 * rows[f"{metric}_sd"] / np.sqrt(rows.n)
            axes.errorbar(x, rows[metric], spread, linestyle="-" if len(grid[0]) == 1 else "none", label=name, **look)
        axes.set_xticks(range(1, len(grid) + 1, every), ["\n".join(map(str, cell.values())) for cell in grid[::every]])
        axes.set(ylabel=label, xlabel="\n".join(grid[0]).replace("+", " +\n"))
        axes.set_ylim(0 if summary[metric].min() >= 0 else None, None)
    return figure


def _drawn(power: pd.DataFrame) -> pd.DataFrame:
    """The hypotheses, or else the factors' effects, or else the pairs. Each once, by its first test."""
    chosen = next(
        rows for rows in (power[power.hypothesis != ""], power[power.family == "factors"], power) if len(rows)
    )
    chosen = chosen.sort_values("family", kind="stable")  # with block position in the model, where that was tested
    chosen = chosen.assign(name=_names(chosen, "hypothesis", "effect", "phase", "condition", "group"))
    chosen = chosen.drop_duplicates(["metric", "name", "participants"])
    return chosen[chosen.name.isin(chosen.name.unique()[:MOST_EFFECTS])]


def _power(power: pd.DataFrame, labels: Labels, column: str) -> Figure:
    metrics, looks = power.groupby("metric", sort=False), style.looks(list(power.name.unique()))
    figure, panels = style.panels(len(metrics), columns=2)
    for axes, (metric, of_metric) in zip(panels, metrics, strict=True):
        for name, rows in of_metric.groupby("name", sort=False):
            axes.plot(rows.participants, rows[column], label=name, **looks[name])
            low, high = rows[f"{column}_low"], rows[f"{column}_high"]
            axes.fill_between(rows.participants, low, high, color=looks[name]["color"], alpha=0.15, linewidth=0)
        axes.axhline(0.8, color=style.GREY, linewidth=0.8, linestyle=":")
        axes.set(xlabel="Participants", ylabel=f"Power: {labels[metric].partition(',')[0].lower()}", ylim=(0, 1.03))
    return figure
