"""The sheet as a PDF at true scale."""

import io

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from hardware.camera.markers import black_cells_m
from hardware.camera.sheet import WALL_M, Sheet

INCH_M = 0.0254
RULER_MM = 200
GREY = "0.35"


def underlay_pdf(sheet: Sheet) -> bytes:
    content = io.BytesIO()
    # A user's matplotlibrc may crop or pad saved figures.
    with matplotlib.style.context("default"), PdfPages(content, metadata={"CreationDate": None}) as pdf:
        for page in range(len(sheet.outlines)):
            pdf.savefig(_page(sheet, page))
    return content.getvalue()


def _page(sheet: Sheet, page: int) -> Figure:
    size_m = np.array(sheet.page_m)
    (left, bottom), (right, top) = sheet.centre_m - size_m / 2, sheet.centre_m + size_m / 2
    figure = Figure(tuple(size_m / INCH_M))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    _stroke(axes, list(sheet.outlines[page]), WALL_M, "black")
    # One path for all cells, or a printer leaves hairlines between them.
    cells = Path.make_compound_path_from_polys(black_cells_m(sheet))
    axes.add_patch(PathPatch(cells, facecolor="black", linewidth=0, snap=False))
    _stroke(axes, list(sheet.cross_strokes_m()), 0.0003, GREY)
    for number, (x, y) in enumerate(sheet.crosses_m, 1):
        axes.text(x + 0.0015, y + 0.001, str(number), size=8, color=GREY)
    _ruler(axes, sheet.centre_m[0] - RULER_MM / 2000, bottom + 0.014)
    note = f"Sheet {page + 1} of {len(sheet.outlines)}. On A3 at 100%, the ruler measures {RULER_MM} mm."
    axes.text(sheet.centre_m[0], top - 0.016, note, size=10, color=GREY, ha="center")
    return figure


def _ruler(axes: Axes, x: float, y: float) -> None:
    strokes = [[(x, y), (x + RULER_MM / 1000, y)]]
    for mm in range(RULER_MM + 1):
        height_m = 0.004 if mm % 10 == 0 else 0.003 if mm % 5 == 0 else 0.0018
        strokes.append([(x + mm / 1000, y), (x + mm / 1000, y + height_m)])
        if mm % 10 == 0:
            axes.text(x + mm / 1000, y - 0.001, str(mm), size=7, color=GREY, ha="center", va="top")
    _stroke(axes, strokes, 0.00015, "black")


def _stroke(axes: Axes, lines: list, thickness_m: float, colour: str) -> None:
    collection = LineCollection(lines, linewidths=72 * thickness_m / INCH_M, colors=colour, capstyle="round")
    axes.add_collection(collection, autolim=False)
