"""How the report's figures look, and how they are saved."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from fontTools import subset
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment.plugins.task_report import Plot

WIDTH_IN = 10.0
LETTER_IN = 0.07  # about how wide one is
OKABE_ITO = ["#0072B2", "#009E73", "#D55E00", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
COLOURS = [*OKABE_ITO[:6], "#332288", "#999933", "#882255", "#44AA99"]  # the last four are Paul Tol's
MARKERS = "osD^vP<X>"
DASHES = ("-", "--", ":")
GREY = "#8a8a8a"
INK = "#222222"  # with GREY, for whatever is no condition and no group
SIMULATED = "SIMULATED DATA: virtual participants, synthetic answers"

RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # placing titles automatically measures every tick again
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "lines.linewidth": 1.4,
    "text.parse_math": False,  # people's names for things stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "munin",
    "pdf.fonttype": 42,  # journals refuse Type 3
}


class _EmbeddingOptions(subset.Options):
    """Half the time of saving a PDF would go on its font's rules for placing letters, which are placed already."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH"]


subset.Options = _EmbeddingOptions  # Matplotlib has no setting for it


@contextmanager
def styled(font: str, problems: list[str]) -> Iterator[None]:
    """`font` is the protocol's, for scripts that the default one lacks."""
    family = ["sans-serif", font] if font else ["sans-serif"]
    with mpl.rc_context(RC | {"font.family": family}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        yield
    if any(str(warning.message).startswith("Glyph") for warning in caught):
        problems.append("The PDF figures show boxes for letters that their font lacks. Use the SVG figures.")


def palette(count: int) -> list[dict[str, Any]]:
    """Colours, each with a marker, so that they are told apart with any colour vision and in grey print."""
    colours: list[Any] = COLOURS
    if count > len(COLOURS):
        colours = [mpl.colormaps["viridis"](0.9 * index / count) for index in range(count)]
    return [{"color": colours[index], "marker": MARKERS[index % len(MARKERS)]} for index in range(count)]


def looks(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For a figure outside the report. In it, `Labels` says what has which."""
    return dict(zip(names, palette(len(names)), strict=True))


def restyled(look: dict[str, Any], **changes: Any) -> dict[str, Any]:
    return look | changes


def neutral_looks(count: int) -> list[dict[str, Any]]:
    """For lines that are no condition and no group, since a colour would say that they are."""
    return [
        {"color": (INK, GREY)[index % 2], "marker": MARKERS[index % len(MARKERS)], "linestyle": DASHES[index % 3]}
        for index in range(count)
    ]


def panels(count: int, columns: int = 4, height_in: float = 2.8, **shared: Any) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = Figure((WIDTH_IN if count > 1 else WIDTH_IN * 0.65, rows * height_in + 0.6), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def name_ticks(axes: Axes, names: Sequence[object], room: int = 24) -> None:
    """Slanted, if they need more `room` than that many letters."""
    labels = [str(name) for name in names]
    crowded = max((len(line) for label in labels for line in label.splitlines()), default=0) * len(labels) > room
    axes.set_xticks(range(len(labels)), labels, rotation=35 if crowded else 0, ha="right" if crowded else "center")
    axes.set_xlim(-0.5, max(len(labels), 1) - 0.5)


def add_legend(figure: Figure) -> None:
    entries = {
        name: handle for axes in figure.axes for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        fitting = max(1, int(figure.get_figwidth() / (0.6 + LETTER_IN * max(map(len, entries)))))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=min(len(entries), fitting))


def save(plot: Plot, folder: Path, simulated: bool) -> Path:
    """As PDF and as SVG. Returns the latter."""
    if simulated:
        plot.figure.suptitle(SIMULATED, color="#a33b00", fontsize=min(10, 2 * plot.figure.get_figwidth()))
    svg = folder / f"{plot.name}.svg"
    if engine := plot.figure.get_layout_engine():
        engine.execute(plot.figure)  # once for both files
    plot.figure.set_layout_engine(None)
    plot.figure.savefig(svg, metadata={"Date": None})
    plot.figure.savefig(svg.with_suffix(".pdf"), metadata={"CreationDate": None})
    return svg
