"""The axes of a psychometric curve, in the unit that people think in."""

from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullFormatter

from experiment.procedures.comparison.answers import Answers
from experiment.procedures.comparison.settings import Comparison
from experiment.reporting import Labels
from experiment.reporting.figures import scale_ticks

AXIS_LETTERS = 36  # that fit under a narrow panel


def name_curve_axes(panel: Axes, answers: Answers, labels: Labels) -> None:
    """After the curves are drawn."""
    comparison, varied = answers.comparison, labels.settings(answers.comparison.settings)
    if comparison.detection or comparison.fitted_scale == "log":
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(_log_ticks(*panel.dataLim.intervalx))
        panel.xaxis.set_minor_formatter(NullFormatter())
    name_level_axis(panel.xaxis, comparison, f"{varied}: difference" if comparison.detection else varied)
    panel.set(ylabel=_share(answers), ylim=(-0.06, 1.06))


def _share(answers: Answers) -> str:
    if answers.comparison.detection:
        return "Share right"
    if answers.asks_side:
        return "Share of answers “left”"
    return "Share chosen"


def name_level_axis(axis: Axis, comparison: Comparison, name: str) -> None:
    unit = comparison.shown_unit
    axis.set_label_text(fill(unit.caption(name), AXIS_LETTERS))
    scale_ticks(axis, unit)


def _log_ticks(low: float, high: float) -> Locator:
    """Few enough for a narrow panel."""
    if high < 4 * low:
        return MaxNLocator(4)
    return LogLocator(subs=(1, 2, 5) if high < 30 * low else (1,))
