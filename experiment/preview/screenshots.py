"""A page or a form, laid out and painted by the code of the participant's window."""

from collections.abc import Iterator
from typing import NamedTuple

from PyQt6.QtGui import QColor, QImage, QPainter

from experiment.display import sprites
from experiment.display.dialog import Dialog
from experiment.display.shapes import HEIGHT, PAPER, WIDTH, Photo
from experiment.display.typeface import Typeface
from experiment.engine.screen import Form, Page
from protocols.texts import Texts

FORMAT = QImage.Format.Format_ARGB32_Premultiplied
SIZE = WIDTH, HEIGHT


class Screenshot(NamedTuple):
    pixels: bytes  # in FORMAT
    number: int  # from 0
    of: int

    def image(self) -> QImage:
        return QImage(self.pixels, *SIZE, FORMAT).copy()


def screenshot(view: Page | Form, wording: dict[str, str], number: int, item: int | None) -> Iterator[Screenshot]:
    """Of the screen that has this item of a form, or else of that with this number."""
    texts = Texts.model_validate(wording)
    face = Typeface(texts.font)
    dialog = Dialog(view, face, texts)
    holding = (at for at, leaf in enumerate(dialog.leaves) if any(field.index == item for field in leaf.fields))
    dialog.page = next(holding, min(number, len(dialog.leaves) - 1))
    if item is not None:
        dialog.focus_on(item)
    shapes = [shape for shape in dialog.shapes() if not isinstance(shape, Photo)]
    image = QImage(*SIZE, FORMAT)
    image.fill(QColor(PAPER))
    with QPainter(image) as painter:
        for shape in shapes:
            pixels, across, down = sprites.paint(shape, 1.0, face)
            sprite = QImage(pixels.tobytes(), pixels.shape[1], pixels.shape[0], FORMAT)
            painter.drawImage(round(shape.rect.x) + across, round(shape.rect.y) + down, sprite)
    bits = image.constBits()
    assert bits
    yield Screenshot(bits.asstring(image.sizeInBytes()), dialog.page, len(dialog.leaves))
