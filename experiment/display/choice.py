"""A question whose options stand side by side, or in rows if they are many."""

import math

from experiment.display.events import Click, Event, Key, Typed
from experiment.display.question import QuestionDialog
from experiment.display.shapes import ACCENT, INK, LINE, MUTED, TINT, WHITE, WIDTH, Box, Rect, Shape
from experiment.engine.screen import Response
from experiment.plugins import Choice

ROW = Rect(80, 340, 1120, 170)
WIDEST, GAP = 380, 28
MARGIN = 12  # within a box
SMALLEST = 18  # of the letters
MOST_IN_A_ROW = 7
GRID = Rect(60, 170, 1160, 470)
ABOVE_GRID = Rect(120, 50, 1040, 110)
BELOW_GRID = Rect(120, 650, 1040, 40)
GRID_COLUMNS, GRID_GAP, TALLEST = 5, 14, 150
DIGITS = 9  # options that one key can tell apart


def option_boxes(count: int) -> list[Rect]:
    if count > MOST_IN_A_ROW:
        return _grid(count)
    pitch = min(WIDEST, ROW.width / count)
    centres = (WIDTH / 2 + pitch * (at - (count - 1) / 2) for at in range(count))
    return [Rect.around((x, ROW.centre[1]), pitch - GAP, ROW.height) for x in centres]


def _grid(count: int) -> list[Rect]:
    """In reading order, with rows as even as may be."""
    rows = math.ceil(count / GRID_COLUMNS)
    columns = math.ceil(count / rows)
    width, height = GRID.width / columns, min(TALLEST, GRID.height / rows)
    top = GRID.centre[1] - rows * height / 2
    cells = (Rect(GRID.x + at % columns * width, top + at // columns * height, width, height) for at in range(count))
    return [cell.inset(GRID_GAP / 2, GRID_GAP / 2) for cell in cells]


class ChoiceDialog(QuestionDialog[Choice]):
    """No option is marked or has the focus at first, so that the screen favours none."""

    _typed = 0  # the number so far, among more options than digits

    def draw(self) -> list[Shape]:
        count = len(self.view.options)
        words = self.texts.long_choice_help if count > DIGITS else self.texts.choice_help
        if count > MOST_IN_A_ROW:
            shapes = self.title(ABOVE_GRID) + self.help(words, BELOW_GRID)
        else:
            shapes = self.title() + self.help(words)
        boxes = option_boxes(count)
        size = self._size(boxes[0].width - 2 * MARGIN)
        for number, (option, box) in enumerate(zip(self.view.options, boxes, strict=True), 1):
            shapes += self._option(number, option, box, size)
        return shapes

    def handle(self, event: Event) -> Response | None:
        count = len(self.view.options)
        match event:
            case Click(at):
                return next((Response(given=n) for n, box in enumerate(option_boxes(count)) if box.holds(at)), None)
            case Key("left" | "right" as name, repeated=False) if count == 2:
                return Response(given=int(name == "right"))
            case Typed(digit=int(digit)) if count > DIGITS:
                self._mark(10 * self._typed + digit)
            case Typed(digit=int(digit)) if 1 <= digit <= count:
                return Response(given=digit - 1)
            case Key("erase"):
                self._mark(self._typed // 10)
            case Key("enter") if self._typed:
                return Response(given=self._typed - 1)
        return None

    def _mark(self, number: int) -> None:
        """A number that no option has marks none, so that Enter sends nothing unmeant."""
        self._typed = number if number <= len(self.view.options) else 0
        self.changed()

    def _size(self, room: float) -> float:
        """One for all options, at which no word has to be broken, if that can still be read."""
        usual = 36 if len(self.view.options) <= 4 else 28
        words = (word for option in self.view.options for word in option.split())
        widest = max((self.face.width(word, usual) for word in words), default=0)
        return usual if widest < room else max(SMALLEST, 0.97 * usual * room / widest)

    def _option(self, number: int, option: str, box: Rect, size: float) -> list[Shape]:
        digits_height = min(36, 0.36 * box.height)
        digits = Rect(box.x, box.bottom - 0.08 * box.height - digits_height, box.width, digits_height)
        top = box.y + 0.09 * box.height
        words = Rect(box.x + MARGIN, top, box.width - 2 * MARGIN, digits.y - top)
        return [
            Box(box, TINT, ACCENT, stroke=4) if number == self._typed else Box(box, WHITE, LINE),
            *self.face.fit(option, words, size, INK, align="centre"),
            *self.face.fit(str(number), digits, 22, MUTED, align="centre"),
        ]
