"""Figures in the report's style."""

from experiment.analysis.drawing import about_bars, name_axis, scale_ticks
from experiment.analysis.style import (
    DASHES,
    GREY,
    INK,
    MARKERS,
    OKABE_ITO,
    WIDTH_IN,
    add_legend,
    name_ticks,
    neutral_looks,
    panels,
    restyled,
)

__all__ = [
    "DASHES",
    "GREY",
    "INK",
    "MARKERS",
    "OKABE_ITO",
    "WIDTH_IN",
    "about_bars",
    "add_legend",
    "name_axis",
    "name_ticks",
    "neutral_looks",
    "panels",
    "restyled",
    "scale_ticks",
]
