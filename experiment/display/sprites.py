"""Turning a shape into smooth-edged pixels."""

import math

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from experiment.display.shapes import Box, Figure, Label
from experiment.display.typeface import Typeface

Sprite = tuple[Image.Image, int, int]  # RGBA pixels, and their offset from the shape's top left corner

WHOLE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
TILE_PX = 32


def paint(shape: Label | Box | Figure, scale: float, typeface: Typeface) -> Sprite:
    if isinstance(shape, Label):
        return _paint_label(shape, scale, typeface)
    # Pillow draws hard edges, so draw large and reduce.
    oversampling = 2 if scale > 1.6 else 4 if isinstance(shape, Box) else 3
    width, height = (max(1, round(side * scale)) * oversampling for side in shape.rect[2:])
    image = Image.new("RGBA", (width, height))
    if isinstance(shape, Box):
        _draw_box(image, shape, scale * oversampling)
    else:
        _draw_figure(image, shape, scale * oversampling)
    return image.reduce(oversampling), 0, 0


def inked_quads(image: Image.Image) -> np.ndarray:
    """Rectangles that cover all that shows. Most of a corridor's sprite is empty, and costs time to blend."""
    inked = np.asarray(image.getchannel("A")) > 0
    for axis in (0, 1):
        inked = np.logical_or.reduceat(inked, range(0, inked.shape[axis], TILE_PX), axis)
    rows, edges = np.nonzero(np.diff(inked, axis=1, prepend=False, append=False))
    corners = np.column_stack([edges[::2], rows[::2]])
    sizes = np.column_stack([edges[1::2] - edges[::2], np.ones(len(corners))])
    return np.minimum(TILE_PX * (corners[:, None] + WHOLE * sizes[:, None]) / image.size, 1).reshape(-1, 2)


def _paint_label(label: Label, scale: float, typeface: Typeface) -> Sprite:
    font = typeface.font(label.size * scale, label.bold)
    left, top, right, bottom = map(math.ceil, font.getbbox(label.text, anchor="ls"))
    mask = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(mask).text((-left, -top), label.text, 255, font, anchor="ls")
    image = Image.new("RGBA", mask.size, label.colour)
    image.putalpha(mask)
    baseline = round((label.rect.height / 2 + 0.35 * label.size) * scale)
    return image, left, baseline + top


def _draw_box(image: Image.Image, box: Box, scale: float) -> None:
    corners = (0, 0, image.width - 1, image.height - 1)
    stroke = round(box.stroke * scale)
    ImageDraw.Draw(image).rounded_rectangle(corners, box.radius * scale, box.fill, box.border, stroke)


def _draw_figure(image: Image.Image, figure: Figure, scale: float) -> None:
    rings = [((ring - figure.rect[:2]) * scale).ravel().tolist() for ring in figure.rings]
    if figure.fill:
        inside = Image.new("1", image.size)
        for ring in rings:
            one = Image.new("1", image.size)
            ImageDraw.Draw(one).polygon(ring, 1)
            inside = ImageChops.logical_xor(inside, one)
        image.paste(figure.fill, mask=inside)
    for ring in rings:
        ImageDraw.Draw(image).line(ring + ring[:4], figure.border, round(figure.stroke * scale), "curve")
