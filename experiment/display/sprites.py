"""Turning a shape into smooth-edged pixels."""

import math

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from experiment.display.shapes import Box, Figure, Label
from experiment.display.typeface import MEASURING_SIZE, Typeface

Sprite = tuple[np.ndarray, int, int]  # premultiplied BGRA pixels, and their offset from the shape's top left corner

WHOLE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
TILE_PX = 32


def paint(shape: Label | Box | Figure, scale: float, typeface: Typeface) -> Sprite:
    margin = math.ceil(shape.size * scale) if isinstance(shape, Label) else 0  # letters may reach out of their line
    width, height = (max(1, round(side * scale)) for side in shape.rect[2:])
    image = QImage(width + 2 * margin, height + 2 * margin, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(margin, margin)
        if isinstance(shape, Label):
            _draw_label(painter, shape, scale, typeface)
        elif isinstance(shape, Box):
            _draw_box(painter, shape, QRectF(0, 0, width, height), scale)
        else:
            _draw_figure(painter, shape, scale)
    bits = image.constBits()
    assert bits
    pixels = np.frombuffer(bits.asstring(image.sizeInBytes()), np.uint8).reshape(image.height(), image.width(), 4)
    rows, columns = (np.flatnonzero(pixels[..., 3].any(axis)) for axis in (1, 0))
    if not len(rows):
        return pixels[:1, :1], 0, 0
    top, left = int(rows[0]), int(columns[0])
    return pixels[top : rows[-1] + 1, left : columns[-1] + 1], left - margin, top - margin


def inked_quads(pixels: np.ndarray) -> np.ndarray:
    """Rectangles that cover all that shows. Most of a corridor's sprite is empty, and costs time to blend."""
    inked = pixels[..., 3] > 0
    for axis in (0, 1):
        inked = np.logical_or.reduceat(inked, range(0, inked.shape[axis], TILE_PX), axis)
    rows, edges = np.nonzero(np.diff(inked, axis=1, prepend=False, append=False))
    corners = np.column_stack([edges[::2], rows[::2]])
    sizes = np.column_stack([edges[1::2] - edges[::2], np.ones(len(corners))])
    return np.minimum(TILE_PX * (corners[:, None] + WHOLE * sizes[:, None]) / pixels.shape[1::-1], 1).reshape(-1, 2)


def _draw_label(painter: QPainter, label: Label, scale: float, typeface: Typeface) -> None:
    layout = typeface.shaped(label.text, label.bold)
    painter.translate(0, round((label.rect.height / 2 + 0.35 * label.size) * scale))  # to the baseline
    painter.scale(*[label.size * scale / MEASURING_SIZE] * 2)
    painter.setPen(QColor(label.colour))
    layout.draw(painter, QPointF(0, -layout.lineAt(0).ascent()))


def _draw_box(painter: QPainter, box: Box, outer: QRectF, scale: float) -> None:
    inset = round(box.stroke * scale) / 2 if box.border else 0  # the border lies inside
    path, radius = QPainterPath(), max(0, box.radius * scale - inset)
    path.addRoundedRect(outer.adjusted(inset, inset, -inset, -inset), radius, radius)
    _fill_and_stroke(painter, path, box, 2 * inset)


def _draw_figure(painter: QPainter, figure: Figure, scale: float) -> None:
    path, corner = QPainterPath(), figure.rect[:2]
    for ring in figure.rings:
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in (ring - corner) * scale]))
        path.closeSubpath()
    _fill_and_stroke(painter, path, figure, figure.stroke * scale)


def _fill_and_stroke(painter: QPainter, path: QPainterPath, shape: Box | Figure, stroke_px: float) -> None:
    if shape.fill:
        painter.fillPath(path, QColor(shape.fill))
    if shape.border:
        painter.strokePath(path, QPen(QColor(shape.border), stroke_px, join=Qt.PenJoinStyle.RoundJoin))
