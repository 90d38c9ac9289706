"""The axes of a psychometric curve, in the unit that people think in."""

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullFormatter

from experiment.procedures.comparison.settings import Comparison
from experiment.reporting.figures import scale_ticks
from protocols.units import for_people


def name_curve_axes(panel: Axes, comparison: Comparison) -> None:
    """After the curves are drawn."""
    if comparison.detection or comparison.fitted_scale == "log":
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(_log_ticks(*panel.dataLim.intervalx))
        panel.xaxis.set_minor_formatter(NullFormatter())
    name_level_axis(panel.xaxis, comparison, "Difference" if comparison.detection else "Level")
    panel.set(ylabel="Share right" if comparison.detection else "Share chosen", ylim=(-0.06, 1.06))


def name_level_axis(axis: Axis, comparison: Comparison, name: str) -> None:
    unit = for_people(comparison.unit.symbol)
    axis.set_label_text(unit.caption(name))
    scale_ticks(axis, unit)


def _log_ticks(low: float, high: float) -> Locator:
    """Few enough for a narrow panel."""
    if high < 4 * low:
        return MaxNLocator(4)
    return LogLocator(subs=(1, 2, 5) if high < 30 * low else (1,))
