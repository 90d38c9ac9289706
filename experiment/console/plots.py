"""The live plots. The axes of those that move stand still, so a redraw costs little."""

import html
from collections import deque
from itertools import cycle

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QBoxLayout, QLabel

# isort: split
import pyqtgraph as pg  # after PyQt6, so that it takes no other binding

from experiment.console.style import AMBER, BLUE, FAINT, GREEN, INK, MUTED, PAPER
from experiment.console.widgets import label, row
from experiment.engine.monitor import TRACE
from experiment.engine.remote import Message

SHOWN_S = 15
SERIES = (INK, BLUE, AMBER, GREEN, "#8a4fb0", "#1593a5")
MAX_NAMED = len(SERIES)


def legend(heading: str, colours: dict[str, str]) -> tuple[QBoxLayout, dict[str, QLabel]]:
    """With the label of each key."""
    keys = {text: label(text, wrap=False) for text in colours}
    for text, key in keys.items():
        key.setStyleSheet(f"color: {colours[text]}")
    return row(label(heading, "heading", wrap=False), None, *keys.values()), keys


class LivePlot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(background=PAPER, enableMenu=False)
        self.setInteractive(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.disableAutoRange()

    def label_axes(self) -> None:
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(FAINT)
            self.getAxis(side).setTextPen(MUTED)
        self.getAxis("left").setWidth(44)

    def curve(self, colour: str, width: int = 1, smooth: bool = False) -> pg.PlotCurveItem:
        curve = pg.PlotCurveItem(pen=pg.mkPen(colour, width=width), connect="finite", antialias=smooth)
        self.addItem(curve)
        return curve


class ForcePlot(LivePlot):
    def __init__(self) -> None:
        super().__init__()
        self.legend, _ = legend("Force", {"— wanted, before the limit": AMBER, "— sent to the device": INK})
        self._wanted, self._command = self.curve(AMBER), self.curve(INK)
        self._points: deque[list[float]] = deque()
        self.label_axes()
        self.getAxis("bottom").setTicks([[(-t_s, f"{-t_s} s" if t_s else "now") for t_s in range(0, SHOWN_S + 1, 5)]])
        self.setXRange(-SHOWN_S, 0, padding=0.03)
        self.limit(5.0)

    def limit(self, force_n: float) -> None:
        self.setYRange(-0.1 * force_n, 1.15 * force_n, padding=0)
        self.getAxis("left").setTicks([[(each, f"{each:g} N") for each in (0, force_n / 2, force_n)]])

    def follow(self, status: Message) -> None:
        if not status:
            self._points.clear()
        elif not status["trace"]:
            return
        self._points.extend(status.get("trace", ()))
        while self._points and self._points[0][0] < status["t_s"] - SHOWN_S:
            self._points.popleft()
        trace = dict(zip(TRACE, np.reshape(self._points, (-1, len(TRACE))).T, strict=True))
        ago_s = trace["t_s"] - status.get("t_s", 0)
        self._wanted.setData(ago_s, trace["wanted_n"])
        self._command.setData(ago_s, trace["command_n"])


class SeriesPlot(LivePlot):
    """Named lines of points by trial. It is drawn anew only between trials."""

    def __init__(self) -> None:
        super().__init__()
        self.label_axes()
        self._key = self.addLegend(offset=(-2, 1), labelTextColor=INK, verSpacing=-6, colCount=2, labelTextSize="8pt")

    def draw(
        self, lines: dict[str, list[tuple[float, float]]], across: str, ticks: list[tuple[float, str]] | None = None
    ) -> None:
        """`across` names what the points are counted by. A point of NaN breaks its line."""
        self.plotItem.clear()
        for (name, points), colour in zip(lines.items(), cycle(SERIES)):
            marks = {"symbol": "o", "symbolSize": 5, "symbolPen": None, "symbolBrush": colour}
            line = self.plot(*np.reshape(points, (-1, 2)).T, pen=colour, antialias=True, connect="finite", **marks)
            if len(self._key.items) < MAX_NAMED:
                self._key.addItem(line, html.escape(name))
        self.getAxis("bottom").setLabel(across, color=MUTED)
        self.getAxis("bottom").setTicks(None if ticks is None else [ticks])
        if everything := [point for points in lines.values() for point in points]:
            (first, low), (last, high) = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
            if low == high:
                low -= abs(high) or 1
            self.setXRange(first, max(last, first + 9), padding=0.09)  # room for the name of a set
            self.setYRange(low, high + 0.4 * (high - low))  # and for those of the lines
