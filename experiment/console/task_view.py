"""The participant's screen as it is now, and beside their cursor the hand, which they may not see."""

from collections import deque

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QPainter, QPainterPath
from PyQt6.QtWidgets import QGraphicsPathItem, QStackedWidget

# isort: split
import pyqtgraph as pg  # after PyQt6, so that it takes no other binding

from experiment.console.plots import LivePlot, legend
from experiment.console.style import AMBER, BLUE, DESK, FAINT, MUTED, PURPLE, RED
from experiment.console.widgets import Card, label, named
from experiment.engine.monitor import TRACE
from experiment.engine.remote import Message

TRAIL_POINTS = 1200
MARGIN_M = 0.01  # a wrong reference, or a hand, lies outside the outline
CURSOR, HAND, REFERENCE = "● cursor", "✚ hand", "— reference"


class TaskPlot(LivePlot):
    def __init__(self) -> None:
        super().__init__()
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.setAspectLocked()
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._walls = QGraphicsPathItem()
        self._walls.setPen(pg.mkPen(FAINT))
        self._walls.setBrush(pg.mkBrush(DESK))
        self._walls.setCacheMode(QGraphicsPathItem.CacheMode.DeviceCoordinateCache)
        self.addItem(self._walls)
        self._marks: list[QGraphicsPathItem] = []
        self._sign_words: list[pg.TextItem] = []
        self._reference = self.curve(AMBER, 2, smooth=True)
        self._hand_trail, self._cursor_trail = self.curve(PURPLE, smooth=True), self.curve(BLUE, smooth=True)
        self._signs = pg.ScatterPlotItem(size=16, pen=pg.mkPen(RED, width=2), brush=None)
        self._hand = pg.ScatterPlotItem([0], [0], symbol="+", size=19, pen=None, brush=PURPLE)
        self._cursor = pg.ScatterPlotItem([0], [0], size=10, pen=None, brush=BLUE)
        for item in (self._signs, self._hand, self._cursor):
            self.addItem(item)
        self._trace: deque[list[float]] = deque(maxlen=TRAIL_POINTS)
        self._drawn: Message = {}
        self._attempt = 0  # whose trace that is

    def follow(self, status: Message) -> None:
        picture = status["picture"] | {"reference_m": status.get("reference_m", [])}
        for part, draw in (
            ("outline_m", self._draw_outline),
            ("signs", self._draw_signs),
            ("marks", self._draw_marks),
            ("reference_m", self._draw_reference),
        ):
            if picture[part] != self._drawn.get(part):
                draw(picture[part])
        self._drawn = picture
        self._draw_trails(status, picture["delay_s"])
        _put(self._cursor, *picture["cursor_m"])
        _put(self._hand, *picture["hand_m"])

    def forget(self) -> None:
        self._trace.clear()

    def _draw_outline(self, rings_m: list[list[list[float]]]) -> None:
        outline = QPainterPath()
        for ring_m in rings_m:
            outline.addPath(pg.arrayToQPath(*np.transpose(ring_m)))
        self._walls.setPath(outline)
        self.setRange(outline.boundingRect().adjusted(-MARGIN_M, -MARGIN_M, MARGIN_M, MARGIN_M), padding=0)

    def _draw_signs(self, signs: list[tuple[list[float], str]]) -> None:
        self._signs.setData(*np.reshape([at_m for at_m, _ in signs], (-1, 2)).T)
        for words in self._sign_words:
            self.removeItem(words)
        self._sign_words = [pg.TextItem(text.capitalize(), RED, anchor=(0.5, -0.3)) for _, text in signs]
        for words, (at_m, _) in zip(self._sign_words, signs, strict=True):
            words.setPos(*at_m)
            self.addItem(words)

    def _draw_marks(self, marks: list[tuple[list[float], float, str, bool]]) -> None:
        while len(self._marks) < len(marks):
            self._marks.append(QGraphicsPathItem(self._walls))
        for unused in self._marks[len(marks) :]:
            unused.hide()
        for item, ((x_m, y_m), radius_m, colour, is_filled) in zip(self._marks, marks, strict=False):
            disc = QPainterPath()
            disc.addEllipse(QRectF(x_m - radius_m, y_m - radius_m, 2 * radius_m, 2 * radius_m))
            item.setPath(disc)
            item.setPen(pg.mkPen(colour, width=1.5))
            item.setBrush(pg.mkBrush(colour if is_filled else None))
            item.show()

    def _draw_reference(self, curve_m: list[list[float]]) -> None:
        self._reference.setData(*np.reshape(curve_m, (-1, 2)).T)

    def _draw_trails(self, status: Message, delay_s: float) -> None:
        """They stay until the next attempt runs."""
        for row in status["trace"]:
            if attempt := row[TRACE.index("attempt")]:
                if attempt != self._attempt:
                    self._trace.clear()
                self._attempt = attempt
                self._trace.append(row)
        trace = dict(zip(TRACE, np.reshape(self._trace, (-1, len(TRACE))).T, strict=True))
        was_shown = trace["t_s"] <= status["t_s"] - delay_s
        self._hand_trail.setData(trace["hand_x_m"], trace["hand_y_m"])
        self._cursor_trail.setData(trace["cursor_x_m"][was_shown], trace["cursor_y_m"][was_shown])


def _put(marker: pg.ScatterPlotItem, x_m: float, y_m: float) -> None:
    """NaN hides it."""
    is_somewhere = bool(np.isfinite([x_m, y_m]).all())
    marker.setVisible(is_somewhere)
    if is_somewhere:
        marker.setPos(x_m, y_m)


class TaskCard(Card):
    """The task under its prompt, or else the words of the page or question that stands in its place."""

    def __init__(self) -> None:
        self.plot = TaskPlot()
        heading, self._key_labels = legend("Their screen", {CURSOR: BLUE, HAND: PURPLE, REFERENCE: AMBER})
        self._prompt, self._page = named(label(role="name", wrap=False), "Prompt"), label(role="title")
        self._prompt.setMinimumWidth(1)  # a long one must not widen the card
        self._page.setStyleSheet(f"color: {MUTED}")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.plot)
        self._pages.addWidget(self._page)
        for words in (self._prompt, self._page):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        super().__init__("", heading, self._prompt, self._pages)
        self.box.setSpacing(4)
        self.box.setStretch(2, 1)

    def follow(self, status: Message, is_mirrored: bool) -> None:
        picture, words = status.get("picture"), status.get("words", "")
        self._prompt.setText(words if picture else "")
        self._page.setText("" if picture else words)
        self._pages.setCurrentWidget(self.plot if picture else self._page)
        self._key_labels[CURSOR].setVisible(bool(picture))
        self._key_labels[HAND].setVisible(bool(picture))
        self._key_labels[REFERENCE].setVisible(bool(status.get("reference_m")))
        self.plot.invertX(is_mirrored)
        if picture:
            self.plot.follow(status)
        else:
            self.plot.forget()
