"""Measuring and wrapping plain text. Qt shapes it and breaks its lines, in every script and on every system."""

import locale
import unicodedata
from functools import cache, lru_cache
from typing import Literal

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QFont, QFontDatabase, QGuiApplication, QTextLayout, QTextOption

from experiment.display.fonts import Face, check_covers, find_faces
from experiment.display.shapes import INK, Label, Rect

LEADING = 1.36
MEASURING_SIZE = 200  # unhinted, so a text's size at any other is in proportion
SHRINK = 0.93
UNBROKEN = 4e6  # wider than any line, and within Qt's fixed-point range
DIRECTION_MARKS = {False: "\N{LEFT-TO-RIGHT MARK}", True: "\N{RIGHT-TO-LEFT MARK}"}

Align = Literal["start", "centre", "left", "right"]  # "start" follows the script's direction


class Typeface:
    def __init__(self, name: str = "") -> None:
        self.name = name
        self._faces = find_faces(name)

    def shaped(self, line: str, bold: bool = False) -> QTextLayout:
        """One line at `MEASURING_SIZE`, ready to be drawn."""
        return _laid_out(_font(self._faces[bold], bold), line, UNBROKEN)

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return _length(self._faces[bold], bold, text) * size / MEASURING_SIZE

    def wrap(self, text: str, width: float, size: float, bold: bool = False) -> list[str]:
        room = min(UNBROKEN, width * MEASURING_SIZE / size)
        paragraphs = text.expandtabs(4).splitlines()
        return [line for paragraph in paragraphs for line in _lines(self._faces[bold], bold, paragraph, room)]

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
        labels = []
        for number, line in enumerate(lines):
            width = self.width(line, size, bold)
            share = {"start": reads_leftwards(line), "left": 0, "centre": 0.5, "right": 1}[align]
            place = Rect(rect.x + share * (rect.width - width), y + number * step, width, step)
            labels.append(Label(place, line, size, colour, bold))
        return [label for label in labels if label.text]

    def check_covers(self, text: str) -> None:
        """Refuse a text that would show as empty boxes."""
        check_covers(self.name, text)


def reads_leftwards(text: str) -> bool:
    directions = (unicodedata.bidirectional(letter) for letter in text)
    return next((each != "L" for each in directions if each in ("L", "R", "AL")), False)


@lru_cache(maxsize=4096)
def _lines(face: Face, bold: bool, paragraph: str, room: float) -> tuple[str, ...]:
    layout, leftwards = _laid_out(_font(face, bold), paragraph, room), reads_leftwards(paragraph)
    units = paragraph.encode("utf-16-le")  # in which Qt counts
    lines = []
    for span in map(layout.lineAt, range(layout.lineCount())):
        line = units[2 * span.textStart() :][: 2 * span.textLength()].decode("utf-16-le").rstrip()
        if line.endswith("\N{SOFT HYPHEN}"):
            line = line[:-1] + "-"
        # A line is drawn on its own, and must keep its paragraph's direction whatever it begins with.
        lines.append(line if reads_leftwards(line) == leftwards or not line else DIRECTION_MARKS[leftwards] + line)
    return tuple(lines)


@lru_cache(maxsize=16384)
def _length(face: Face, bold: bool, text: str) -> float:
    layout = _laid_out(_font(face, bold), text, UNBROKEN)  # named, because its lines do not keep it alive
    return layout.lineAt(0).naturalTextWidth()


def _laid_out(font: QFont, text: str, width: float) -> QTextLayout:
    option = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    directions = Qt.LayoutDirection
    option.setTextDirection(directions.RightToLeft if reads_leftwards(text) else directions.LeftToRight)
    layout = QTextLayout(text, font)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
    layout.endLayout()
    return layout


@cache
def _font(face: Face, bold: bool) -> QFont:
    _application()
    # By its file: off screen, Qt does not see the installed fonts on Windows.
    families = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(face.file))
    font = QFont(face.family if face.family in families or not families else families[0])
    font.setPixelSize(MEASURING_SIZE)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font


@cache
def _application() -> object:
    """Qt's fonts need one. It opens no window, so it stays out of PsychoPy's way."""
    before = locale.setlocale(locale.LC_ALL)
    arguments = ["munin", "-platform", "offscreen", "-platformtheme", "offscreen"]
    application = QGuiApplication.instance() or QGuiApplication(arguments)
    locale.setlocale(locale.LC_ALL, before)  # Qt takes the user's, with its decimal comma
    return application
