"""The small pictures of the gallery and the Design page: a task, one person's trials, and the participant's screen."""

from itertools import groupby

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from experiment.console.style import BLUE, FAINT, GREEN, INK, LINE, MUTED
from experiment.preview.reviews import Stretch
from experiment.preview.sketch import Sketch
from protocols.schedule import TRAINING

COLOURS = ("#3b7dc4", "#e0893a", "#3f9d6b", "#a565b8", "#c9a227", "#3aa6b0", "#c76a86", "#8a6d4b")
MARGIN = 8
LEAST_SPAN_M = 0.03
STALE = 0.25  # the opacity of what is about an earlier text


class Picture(QWidget):
    """It is pale while it is disabled."""

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(1.0 if self.isEnabled() else STALE)
            self.draw(painter)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError


class SketchView(Picture):
    _sketch = Sketch([], [], [])

    def show_sketch(self, sketch: Sketch) -> None:
        self._sketch = sketch
        self.update()

    def draw(self, painter: QPainter) -> None:
        outline, ends, curves = self._sketch
        parts = [*outline, *(np.array([at_m]) for _, at_m in ends), *(curve for _, curve in curves)]
        if not parts:
            return
        points_m = np.vstack(parts)
        low, high = np.nanmin(points_m, axis=0), np.nanmax(points_m, axis=0)
        size = np.array([self.width(), self.height()])
        scale = ((size - 2 * MARGIN) / np.maximum(high - low, LEAST_SPAN_M)).min()

        def placed(line_m: np.ndarray) -> QPolygonF:
            return QPolygonF(QPointF(x, y) for x, y in (line_m - (low + high) / 2) * (scale, -scale) + size / 2)

        painter.setPen(QPen(QColor(INK), 1.2))
        for ring_m in outline:
            painter.drawPolyline(placed(ring_m))
        painter.setPen(QPen(QColor(BLUE), 1.2))
        for _, curve_m in curves:
            painter.drawPolyline(placed(curve_m[:: 1 + len(curve_m) // 200]))
        for end, at_m in sorted(ends, key=lambda mark: mark[0] != "start"):
            painter.setPen(QPen(QColor(MUTED if end == "start" else GREEN), 7, cap=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(placed(np.array([at_m])))


class Timeline(Picture):
    """A lane for each condition, from the first trial to the last. The phases' names stand above, in two rows."""

    NAMES_WIDTH, HEADING, LANE, MAX_LANES_HEIGHT = 96, 26, 15, 110

    def __init__(self) -> None:
        super().__init__()
        self._stretches: list[Stretch] = []

    def show_stretches(self, stretches: list[Stretch]) -> None:
        self._stretches = stretches
        lanes = len({stretch.condition for stretch in stretches})
        self.setFixedHeight(self.HEADING + min(self.MAX_LANES_HEIGHT, self.LANE * lanes))
        self.update()

    def draw(self, painter: QPainter) -> None:
        labels = {stretch.condition: stretch.label for stretch in self._stretches}
        names = list(labels)
        if not names:
            return
        lane = (self.height() - self.HEADING) / len(names)
        step = (self.width() - self.NAMES_WIDTH) / sum(stretch.trials for stretch in self._stretches)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        for number, name in enumerate(labels.values() if lane >= 10 else ()):
            self._write(painter, QRectF(0, self.HEADING + number * lane, self.NAMES_WIDTH - 4, lane), name)
        x, last_visit = float(self.NAMES_WIDTH), 1
        starts = []
        for (visit, phase), stretches in groupby(self._stretches, key=lambda stretch: stretch[:2]):
            left = x
            for stretch in stretches:
                number = names.index(stretch.condition)
                colour = FAINT if stretch.condition == TRAINING else COLOURS[number % len(COLOURS)]
                bar = QRectF(x, self.HEADING + number * lane + 1, step * stretch.trials, max(1, lane - 2))
                painter.fillRect(bar, QColor(colour))
                x = bar.right()
            painter.setPen(QPen(QColor(INK), 2) if visit != last_visit else QPen(QColor(LINE), 1))
            painter.drawLine(QPointF(left, self.HEADING), QPointF(left, self.height()))
            if phase:
                starts.append((left, phase))
            last_visit = visit
        self._name_phases(painter, starts)

    def _name_phases(self, painter: QPainter, starts: list[tuple[float, str]]) -> None:
        """Each begins with its phase, unless the next in its row or the edge leaves it no room there."""
        rights = [float(self.width())] * 2
        for number, (start, phase) in reversed(list(enumerate(starts))):
            line, width = number % 2, painter.fontMetrics().horizontalAdvance(phase) + 2
            left = max(0, min(start, rights[line] - width))
            self._write(painter, QRectF(left, line * self.HEADING / 2, rights[line] - left, self.HEADING / 2), phase)
            rights[line] = left - 6

    def _write(self, painter: QPainter, box: QRectF, text: str) -> None:
        painter.setPen(QColor(MUTED))
        fitting = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, max(0, int(box.width())))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, fitting)


class ScreenView(Picture):
    _image: QImage | None = None

    def show_image(self, image: QImage) -> None:
        self._image = image
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self._image is None:
            return
        smooth = Qt.TransformationMode.SmoothTransformation
        ratio = self.devicePixelRatioF()
        image = self._image.scaled(self.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        image.setDevicePixelRatio(ratio)
        painter.drawImage(0, 0, image)
        painter.setPen(QColor(FAINT))
        painter.drawRect(QRectF(QPointF(0, 0), image.deviceIndependentSize()))
