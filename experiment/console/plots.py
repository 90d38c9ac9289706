"""The live plots. The axes of those that move stand still, so a redraw costs little."""

import html
from collections import deque
from itertools import cycle

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainter, QPainterPath
from PyQt6.QtWidgets import QBoxLayout, QGraphicsPathItem

# isort: split
import pyqtgraph as pg  # after PyQt6, so that it takes no other binding

from experiment.console.style import AMBER, BLUE, DESK, FAINT, GREEN, INK, MUTED, PAPER
from experiment.console.widgets import label, row
from experiment.engine.remote import Message

SHOWN_S = 15
TRAIL_POINTS = 600
SERIES = (INK, BLUE, AMBER, GREEN, "#8a4fb0", "#1593a5")
MAX_NAMED = len(SERIES)
MARGIN_M = 0.02  # a wrong reference lies outside the corridor


def legend(heading: str, keys: dict[str, str]) -> QBoxLayout:
    labels = [label(text, wrap=False) for text in keys]
    for each, colour in zip(labels, keys.values(), strict=True):
        each.setStyleSheet(f"color: {colour}")
    return row(label(heading, "heading", wrap=False), None, *labels)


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


class TaskPlot(LivePlot):
    def __init__(self) -> None:
        super().__init__()
        self.legend = legend("Task", {"● tool": INK, "— reference": BLUE, "○ start and target": MUTED})
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.setAspectLocked()
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._walls = QGraphicsPathItem()
        self._walls.setPen(pg.mkPen(FAINT))
        self._walls.setBrush(pg.mkBrush(DESK))
        self._walls.setCacheMode(QGraphicsPathItem.CacheMode.DeviceCoordinateCache)
        self.addItem(self._walls)
        self._reference, self._trail = self.curve(BLUE, 2, smooth=True), self.curve(INK, smooth=True)
        self._ends = pg.ScatterPlotItem(size=16, pen=pg.mkPen(MUTED, width=2), brush=None)
        self._tool = pg.ScatterPlotItem([0], [0], size=11, pen=None, brush=INK)
        self.addItem(self._ends)
        self.addItem(self._tool)
        self._trail_m: deque[list[float]] = deque(maxlen=TRAIL_POINTS)
        self._laid: list[np.ndarray] | None = None
        self._drawn: tuple[object, ...] = ()
        self._state: str | None = None
        self.follow({})

    def lay(self, walls: list[np.ndarray]) -> None:
        if walls is self._laid:
            return
        self._laid, self._drawn, outline = walls, (), QPainterPath()
        for ring in walls:
            outline.addPath(pg.arrayToQPath(*ring.T))
        self._walls.setPath(outline)
        self.setRange(outline.boundingRect().adjusted(0, -MARGIN_M / 2, 0, MARGIN_M / 2), padding=0.02)

    def follow(self, status: Message) -> None:
        state, signs_m, reference_m = status.get("state"), status.get("signs_m", []), status.get("reference_m", [])
        if (signs_m, reference_m) != self._drawn:
            self._drawn = signs_m, reference_m
            self._reference.setData(*np.reshape(reference_m, (-1, 2)).T)
            self._ends.setData(*np.reshape(signs_m, (-1, 2)).T)
        if state != self._state and state in ("ready", "running", None):
            self._trail_m.clear()
        if state == "running":
            self._trail_m.extend(point[1:3] for point in status["trace"])
        if state == "running" or state != self._state:
            self._trail.setData(*np.reshape(self._trail_m, (-1, 2)).T)
        self._state = state
        tool_m = status.get("slave_x_m", np.nan), status.get("slave_y_m", np.nan)
        self._tool.setVisible(visible := bool(state and np.isfinite(tool_m).all()))
        if visible:
            self._tool.setPos(*tool_m)


class ForcePlot(LivePlot):
    def __init__(self) -> None:
        super().__init__()
        self.legend = legend("Force", {"— wanted, before the limit": AMBER, "— sent to the device": INK})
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
        t_s, _, _, wanted_n, command_n = np.reshape(self._points, (-1, 5)).T
        ago_s = t_s - status.get("t_s", 0)
        self._wanted.setData(ago_s, wanted_n)
        self._command.setData(ago_s, command_n)


class SeriesPlot(LivePlot):
    """Named lines of points by trial. It is drawn anew only between trials."""

    def __init__(self) -> None:
        super().__init__()
        self.label_axes()
        self._key = self.addLegend(offset=(-2, 1), labelTextColor=INK, verSpacing=-6, colCount=3, labelTextSize="8pt")

    def draw(self, lines: dict[str, list[tuple[float, float]]]) -> None:
        self.plotItem.clear()
        for (name, points), colour in zip(lines.items(), cycle(SERIES)):
            marks = {"symbol": "o", "symbolSize": 5, "symbolPen": None, "symbolBrush": colour}
            line = self.plot(*np.reshape(points, (-1, 2)).T, pen=colour, antialias=True, **marks)
            if len(self._key.items) < MAX_NAMED:
                self._key.addItem(line, html.escape(name))
        if everything := [point for points in lines.values() for point in points]:
            (first, low), (last, high) = np.min(everything, axis=0), np.max(everything, axis=0)
            span = high - low or abs(high) or 1
            self.setRange(xRange=(first, max(last, first + 9)), yRange=(low, high + 0.4 * span))  # room for the names
