"""A sweep's metrics over its grid, and power by sample size."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from experiment.analysis import style
from experiment.simulation.grid import Cell
from experiment.simulation.power import CAVEAT, METRICS

MOST_POWER_PLOTS = 12
MOST_TICKS = 12


def draw(summary: pl.DataFrame, power: pl.DataFrame | None, grid: list[Cell], out: Path, font: str) -> None:
    with style.styled(font, []):
        _save(_metrics(summary, grid), "sweep", "Means over virtual participants, with 95% intervals.", out)
        for number, cell in enumerate(grid[:MOST_POWER_PLOTS], 1):
            if power is not None:
                where = "".join(f"{axis} = {value}. " for axis, value in cell.items())
                name = f"power-{number}" if cell else "power"
                _save(_power(power.filter(cell=number)), name, where + CAVEAT, out)


def _save(figure: Figure, name: str, note: str, out: Path) -> None:
    figure.axes[0].annotate(note, (0, 1.06), xycoords="axes fraction", in_layout=False)
    figure.axes[0].set_title(" ", pad=14)
    style.add_legend(figure)
    style.save(style.Plot(name, note, figure), out, simulated=True)


def _metrics(summary: pl.DataFrame, grid: list[Cell]) -> Figure:
    parts = summary.partition_by("group", "condition", as_dict=True)
    series = {" ".join(names).strip(): rows for names, rows in parts.items()}
    figure, panels = style.panels(len(METRICS), columns=2)
    every = max(1, len(grid) // MOST_TICKS)
    for axes, (metric, label) in zip(panels, METRICS.items(), strict=True):
        for number, (name, look) in enumerate(style.looks(list(series)).items()):
            rows = series[name].cast({metric: float, f"{metric}_sd": float})
            x = rows["cell"].to_numpy() + 0.3 * ((number + 0.5) / len(series) - 0.5)
            spread = 1.96 * rows[f"{metric}_sd"].to_numpy() / np.sqrt(rows["n"].to_numpy())
            axes.errorbar(
                x, rows[metric].to_numpy(), spread, linestyle="-" if len(grid[0]) == 1 else "none", label=name, **look
            )
        axes.set_xticks(range(1, len(grid) + 1, every), ["\n".join(map(str, cell.values())) for cell in grid[::every]])
        axes.set(ylabel=label, xlabel="\n".join(grid[0]).replace("+", " +\n"), ylim=(0, None))
    return figure


def _power(power: pl.DataFrame) -> Figure:
    figure, panels = style.panels(len(METRICS), columns=2)
    for axes, (metric, label) in zip(panels, METRICS.items(), strict=True):
        for effect, look in style.looks(list(power["effect"].unique(maintain_order=True))).items():
            rows = power.filter(metric=metric, effect=effect)
            axes.plot(rows["participants"], rows["power"], label=effect, **look)
        axes.axhline(0.8, color=style.GREY, linewidth=0.8, linestyle=":")
        axes.set(xlabel="Participants", ylabel=f"Power: {label.partition(',')[0].lower()}", ylim=(0, 1.03))
    return figure
