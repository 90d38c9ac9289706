"""Finding a font, and measuring and wrapping plain text in it."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from PIL import ImageFont

from experiment.display.fonts import Face, check_covers, find_faces
from experiment.display.shapes import INK, Label, Rect

LEADING = 1.36
MEASURING_SIZE = 200
SHRINK = 0.93

# A line may break after a space, and after any Chinese or Japanese character but not before its punctuation.
IDEOGRAPH = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
WORD = re.compile(f"[{IDEOGRAPH}][、。，．！？：；）」』]* *|[^ {IDEOGRAPH}]+ *| +")

Align = Literal["start", "centre", "left", "right"]  # "start" follows the script's direction


class Typeface:
    def __init__(self, name: str = "") -> None:
        self.name = name
        self._faces = find_faces(name)

    def font(self, size_px: float, bold: bool = False) -> ImageFont.FreeTypeFont:
        return _load(self._faces[bold], size_px)

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return _length(self._faces[bold], text) * size / MEASURING_SIZE

    def wrap(self, text: str, width: float, size: float, bold: bool = False) -> list[str]:
        lines = []
        for paragraph in text.expandtabs(4).splitlines():
            line, used = "", 0.0
            for word in WORD.findall(paragraph):
                too_long = self.width(word.rstrip(), size, bold) > width
                for piece in word if too_long else [word]:
                    if line and used + self.width(piece.rstrip(), size, bold) > width:
                        lines.append(line.rstrip())
                        line, used = "", 0.0
                    line += piece
                    used += self.width(piece, size, bold)
            lines.append(line.rstrip())
        return lines

    def height(self, text: str, width: float, size: float) -> float:
        return len(self.wrap(text, width, size)) * size * LEADING

    def fit(
        self,
        text: str,
        rect: Rect,
        size: float,
        colour: str = INK,
        *,
        bold: bool = False,
        align: Align = "start",
        top: bool = False,
    ) -> list[Label]:
        """`text` wrapped inside `rect`, at `size` or as much smaller as it takes."""
        while len(lines := self.wrap(text, rect.width, size, bold)) * size * LEADING > rect.height + 0.01:
            size *= SHRINK
        step = size * LEADING
        y = rect.y if top else rect.centre[1] - len(lines) * step / 2
        share = {"start": _reads_leftwards(text), "left": 0, "centre": 0.5, "right": 1}[align]
        labels = []
        for number, line in enumerate(lines):
            width = self.width(line, size, bold)
            place = Rect(rect.x + share * (rect.width - width), y + number * step, width, step)
            labels.append(Label(place, line, size, colour, bold))
        return [label for label in labels if label.text]

    def check_covers(self, text: str) -> None:
        """Refuse a text that would show as empty boxes."""
        check_covers(self.name, text)


def _reads_leftwards(text: str) -> bool:
    directions = (unicodedata.bidirectional(letter) for letter in text)
    return next((each != "L" for each in directions if each in ("L", "R", "AL")), False)


@lru_cache(maxsize=64)
def _load(face: Face, size_px: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face.file, size_px, face.number)


@lru_cache(maxsize=16384)
def _length(face: Face, text: str) -> float:
    return _load(face, MEASURING_SIZE).getlength(text)
