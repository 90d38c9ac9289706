"""Finding a font, and measuring and wrapping plain text in it."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Literal

from PIL import ImageFont

from experiment.display.shapes import INK, Label, Rect
from experiment.errors import Refusal

LEADING = 1.36
MEASURING_SIZE = 200
SHRINK = 0.93

# A line may break after a space, and after any Chinese or Japanese character but not before its punctuation.
IDEOGRAPH = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
WORD = re.compile(f"[{IDEOGRAPH}][、。，．！？：；）」』]* *|[^ {IDEOGRAPH}]+ *| +")

Align = Literal["start", "centre", "left", "right"]  # "start" follows the script's direction
Face = tuple[str, int]  # a font file, and an index in it


class Typeface:
    def __init__(self, name: str = "") -> None:
        self.name = name
        self._faces = _installed(name) if name else _bundled()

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
        font = self.font(24)
        empty_box = bytes(font.getmask("\U0010ffff"))
        letters = (letter for letter in dict.fromkeys(text) if unicodedata.category(letter)[0] in "LNPS")
        if missing := [letter for letter in letters if bytes(font.getmask(letter)) == empty_box]:
            raise Refusal(
                f"The font {self.name or 'Noto Sans'} cannot show {' '.join(missing[:8])}. "
                "Set font under [texts] in the protocol to an installed font that can."
            )


def _reads_leftwards(text: str) -> bool:
    directions = (unicodedata.bidirectional(letter) for letter in text)
    return next((each != "L" for each in directions if each in ("L", "R", "AL")), False)


@lru_cache(maxsize=64)
def _load(face: Face, size_px: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face[0], size_px, face[1])


@lru_cache(maxsize=16384)
def _length(face: Face, text: str) -> float:
    return _load(face, MEASURING_SIZE).getlength(text)


def _bundled() -> tuple[Face, Face]:
    """PsychoPy ships Noto Sans, which has Latin, Greek and Cyrillic letters."""
    psychopy = find_spec("psychopy")
    assert psychopy and psychopy.origin
    folder = Path(psychopy.origin).parent / "assets" / "fonts"
    return (str(folder / "NotoSans-Regular.ttf"), 0), (str(folder / "NotoSans-Bold.ttf"), 0)


@cache
def _installed(name: str) -> tuple[Face, Face]:
    styles = {style: face for family, style, face in _system_faces() if family == name.strip().casefold()}
    if not styles:
        raise Refusal(f"The font '{name}' is not installed. Install it, or change font under [texts] in the protocol.")
    regular = styles.get("regular") or styles.get("book") or styles[min(styles, key=len)]
    return regular, styles.get("bold", regular)


def _system_faces() -> Iterator[tuple[str, str, Face]]:
    from matplotlib.font_manager import findSystemFonts

    for path in sorted(findSystemFonts()):
        with contextlib.suppress(OSError):  # past the file's last face
            for index in count():
                family, style = ImageFont.truetype(path, index=index).getname()
                yield str(family).casefold(), str(style).casefold(), (path, index)
