"""The comparison's tables, figures and page."""

from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from matplotlib.figure import Figure

from experiment.analysis import style
from experiment.analysis.output import write_csv
from experiment.comparison.methods import ADAPTERS, METHODS, TIMED, TRUE_FRAMES, UNADAPTED, MethodRuns
from experiment.comparison.scenes import BAR_M, PATHS, SCENES, at_obstacle
from experiment.comparison.table import LEAST_CUT, SPEED_ALLOWANCE, verdicts

SIMULATED = "SIMULATED DATA: scripted movements, synthetic demonstrations"
PAGE = "comparison.html"
_COLOURS = style.looks(["generative", "direct", "frames", "igmm", "carried"]) | {
    "none": {"color": style.GREY, "marker": "x"}
}
_COLOURS["plain igmm"] = _COLOURS["igmm"]
BY_THE_CLOCK = [name for name, method in METHODS.items() if "duration_s" in method.adaptation.beside.options]


def write_comparison(comparison: MethodRuns, folder: Path) -> None:
    folder.mkdir()
    table = verdicts(comparison.errors)
    for name, rows in {"table_b1": table, "errors": comparison.errors, "costs": comparison.costs}.items():
        write_csv(rows.with_columns(simulated=True), folder / f"{name}.csv")
    with style.styled("", []):
        for name, figure in {"paths": _paths(comparison), "cost": _cost(comparison.costs)}.items():
            figure.suptitle(SIMULATED, color="#a33b00", fontsize=10)
            handles, labels = figure.axes[0].get_legend_handles_labels()
            figure.legend(handles, labels, loc="outside lower center", ncols=3, handlelength=3)
            style.save(style.Plot(name, "", figure), folder, simulated=False)
    means = comparison.errors.group_by("method", "scene").agg(
        pl.col("final_error_mm", "met_error_mm", "moved_mm").mean()
    )
    template = Path(__file__).with_name(PAGE).read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        simulated=SIMULATED,
        extent=comparison.extent,
        methods=METHODS,
        adapters=ADAPTERS,
        scenes=SCENES,
        table=table.rows_by_key("question", named=True),
        errors=means.rows_by_key(["method", "scene"], unique=True),
        least_cut=LEAST_CUT,
        allowance=SPEED_ALLOWANCE,
    )
    (folder / PAGE).write_text(page, encoding="utf-8")


def _look(method: str) -> dict[str, Any]:
    if method == TRUE_FRAMES:
        return {"color": "black", "label": method, "linestyle": ":"}
    line = "--" if method in BY_THE_CLOCK else "-"
    return _COLOURS[METHODS[method].adaptation.method] | {"label": method, "linestyle": line}


def _paths(comparison: MethodRuns) -> Figure:
    figure, panels = style.panels(len(SCENES), columns=2, height_in=1.85, sharex=True, sharey=True)
    for number, (panel, (name, scene)) in enumerate(zip(panels, SCENES.items(), strict=True)):
        panel.fill(*100 * at_obstacle(PATHS[0], BAR_M).T, fill=False, edgecolor=style.GREY, linestyle=":")
        panel.fill(*100 * at_obstacle(PATHS[0].moved(scene.change), BAR_M).T, color="#777777", label="Real obstacle")
        panel.plot(*100 * comparison.movements_m[name].T, color="black", linewidth=5, alpha=0.2, label="Movement")
        for order, method in enumerate(METHODS):
            marks: dict[str, Any] = {"markevery": (60 + 30 * order, 250), "markersize": 3.5, "linewidth": 1.1}
            panel.plot(*100 * comparison.references_m[name, method].T, **marks, **_look(method))
        panel.set(title=scene.title, aspect="equal", ylabel="" if number % 2 else "y, cm", xlabel="x, cm")
        panel.label_outer()
    return figure


def _cost(costs: pl.DataFrame) -> Figure:
    figure = Figure((style.WIDTH_IN, 4.5), layout="constrained")
    panel = figure.subplots()
    for method in TIMED:
        time_ms = 1000 * pl.col("time_s")
        rows = costs.filter(method=method).group_by("points")
        low, high = (time_ms.quantile(share, "linear") for share in (0.25, 0.75))
        spread = rows.agg(median=time_ms.median(), low=low, high=high).sort("points")
        look: dict[str, Any] = _look(method)
        compiled = METHODS[method].runs_as.startswith("compiled")
        look["label"] = "The tick alone" if method == UNADAPTED else f"{method} ({'compiled' if compiled else 'NumPy'})"
        panel.plot(spread["points"], spread["median"], **look)
        panel.fill_between(spread["points"], spread["low"], spread["high"], color=look["color"], alpha=0.15, lw=0)
    panel.set(xlabel="Points in the movement", ylabel="Time for the whole movement, ms", yscale="log")
    panel.yaxis.set_major_formatter("{x:g}")
    panel.yaxis.set_minor_formatter("")
    return figure
