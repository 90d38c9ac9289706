"""How each kind of item takes an answer, and how it shows it."""

import re
from decimal import Decimal

from experiment.display.events import Typed
from experiment.display.layout import BODY, Field
from experiment.display.shapes import ACCENT, INK, LINE, MUTED, RED, WHITE, Box, Point, Rect, Shape, disc
from experiment.display.typeface import Typeface, reads_leftwards
from protocols.texts import Texts, fill
from questionnaires.schema import Answer

MAX_TEXT_LETTERS = 1000
MAX_NUMBER_LETTERS = 12
MAX_TICKS = 25
NUMBER = re.compile(r"-?(\d+[.,]?\d*|[.,]\d+)")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d\d0")  # "1,000" and "2.500": nobody ends decimals with a 0


class Control:
    """Starts empty. `value` is None until there is an answer that may be sent."""

    def __init__(self, field: Field, face: Typeface, texts: Texts) -> None:
        self.field, self.item, self.face, self.texts = field, field.item, face, texts

    @property
    def value(self) -> Answer:
        raise NotImplementedError

    @property
    def is_settled(self) -> bool:
        return self.value is not None or self.item.optional

    def click(self, at: Point) -> None:
        pass

    def press(self, key: str) -> None:
        raise NotImplementedError

    def take(self, key: Typed) -> bool:
        """Take a typed key, and say whether that finished the answer."""
        return False

    def shapes(self, has_focus: bool) -> list[Shape]:
        raise NotImplementedError


class Steps(Control):
    """One of a row of positions, counted from 0."""

    position: int | None = None

    @property
    def last(self) -> int:
        return len(self.field.targets) - 1

    @property
    def value(self) -> Answer:
        return None if self.position is None else self.position + 1

    def click(self, at: Point) -> None:
        for position, target in enumerate(self.field.targets):
            if target.holds(at):
                self.position = position

    def press(self, key: str) -> None:
        stride = max(1, self.last // 100)
        if key == "erase":
            self.position = None
        elif key in ("home", "end"):
            self.position = 0 if key == "home" else self.last
        elif self.position is None:
            self.position = 0 if self.item.kind == "choice" else self.last // 2
        else:
            self.position = min(self.last, max(0, self.position + (stride if key == "right" else -stride)))

    def take(self, key: Typed) -> bool:
        if (digit := key.digit) is None:
            return False
        joined = 10 * (self.position + 1) + digit if self.position is not None else digit
        box = joined if joined <= self.last + 1 else digit  # "1" then "2" is box 12 where there is one
        if 1 <= box <= self.last + 1:
            self.position = box - 1
        return 1 <= box <= self.last + 1 < 10 * box


class Boxes(Steps):
    def shapes(self, has_focus: bool) -> list[Shape]:
        shapes: list[Shape] = []
        for position, cell in enumerate(self.field.targets):
            chosen = position == self.position
            box = Rect.around(cell.centre, 0.84 * cell.width, 1.45 * self.field.size)
            shapes.append(Box(box, ACCENT if chosen else WHITE, ACCENT if chosen else LINE, 8))
            if self.item.kind == "likert":
                size, colour = min(0.8 * self.field.size, 0.6 * box.width), WHITE if chosen else MUTED
                shapes += self.face.fit(str(position + 1), box, size, colour, align="centre")
            elif chosen:
                shapes.append(disc(cell.centre, 12, WHITE))
        return shapes


class OptionList(Steps):
    def shapes(self, has_focus: bool) -> list[Shape]:
        shapes: list[Shape] = []
        size = self.field.size
        for position, cell in enumerate(self.field.targets):
            chosen, centre = position == self.position, (cell.x + size, cell.centre[1])
            edge = ACCENT if chosen else LINE
            shapes += [
                Box(cell, WHITE, edge, stroke=3 if chosen else 2),
                disc(centre, 0.9 * size, WHITE, edge),
            ]
            if chosen:
                shapes.append(disc(centre, 0.55 * size, ACCENT))
        return shapes


class Slider(Steps):
    @property
    def last(self) -> int:
        return max(1, int((self.item.maximum - self.item.minimum) / self.item.step + 1e-9))

    @property
    def value(self) -> Answer:
        if self.position is None:
            return None
        return _plain(Decimal(str(self.item.minimum)) + self.position * Decimal(str(self.item.step)))

    def place(self, position: float) -> Point:
        track = self.field.targets[0]
        return track.x + track.width * position / self.last, track.centre[1]

    def is_under(self, at: Point) -> bool:
        return self.field.targets[0].inset(-20, 0).holds(at)

    def click(self, at: Point) -> None:
        if self.is_under(at):
            self.drag(at)

    def drag(self, at: Point) -> None:
        track = self.field.targets[0]
        self.position = round(self.last * min(1, max(0, (at[0] - track.x) / track.width)))

    def take(self, key: Typed) -> bool:
        return False

    def shapes(self, has_focus: bool) -> list[Shape]:
        track = self.field.targets[0]
        shapes: list[Shape] = [Box(Rect.around(track.centre, track.width, 4), LINE, radius=0)]
        for position in range(self.last + 1) if self.last <= MAX_TICKS else (0, self.last):
            height = 30 if 2 * position % self.last == 0 else 16
            shapes.append(Box(Rect.around(self.place(position), 2, height), MUTED, radius=0))
        if self.position is not None and (self.item.left or self.item.right):
            shapes.append(disc(self.place(self.position), 30, ACCENT, WHITE))
        elif self.position is not None:  # a scale of bare numbers shows the number
            thumb = Rect.around(self.place(self.position), 46, 34)
            shapes.append(Box(thumb, ACCENT))
            shapes += self.face.fit(str(self.value), thumb.inset(2, 0), 20, WHITE, align="centre")
        return shapes


class TextEntry(Control):
    typed = ""
    limit = MAX_TEXT_LETTERS

    @property
    def value(self) -> Answer:
        return self.typed.strip() or None

    def press(self, key: str) -> None:
        if key == "erase":
            self.typed = self.typed[:-1]

    def take(self, key: Typed) -> bool:
        self.typed = (self.typed + (key.text or key.key_digit))[: self.limit]
        return False

    def shapes(self, has_focus: bool) -> list[Shape]:
        box, size = self.field.targets[0], self.field.size
        inner = box.inset(14, 0.2 * size)
        lines = self.face.fit(self.typed, inner, size, top=True)
        shapes: list[Shape] = [Box(box, WHITE, ACCENT if has_focus else LINE), *lines]
        if has_focus:
            end = lines[-1].rect if lines else Rect(inner.x, inner.y, 0, 1.36 * size)
            gap = 0.3 * size if self.typed.endswith(" ") else 2
            x = end.x - gap - 2 if lines and reads_leftwards(lines[-1].text) else end.right + gap
            shapes.append(Box(Rect(x, end.y + 0.1 * end.height, 2, 0.8 * end.height), INK, radius=0))
        return shapes


class NumberEntry(TextEntry):
    limit = MAX_NUMBER_LETTERS

    def take(self, key: Typed) -> bool:
        is_sign = key.text == "-" and not self.typed and self.item.minimum < 0  # a French keyboard has it on the 6
        return super().take(key if is_sign or key.digit is None else Typed(str(key.digit)))

    @property
    def number(self) -> int | float | None:
        """Whatever the limits."""
        if not NUMBER.fullmatch(typed := self.typed.strip()):
            return None
        return _plain(Decimal(typed.replace(",", ".")))

    @property
    def may_mean_thousands(self) -> bool:
        return bool(THOUSANDS.fullmatch(self.typed.strip()))


class Number(NumberEntry):
    @property
    def value(self) -> Answer:
        if (number := self.number) is None:
            return None
        if self._is_whole and not self.typed.strip().lstrip("-").isdecimal():  # "1,000" must not become 1
            return None
        return number if self.item.minimum <= number <= self.item.maximum else None

    @property
    def is_settled(self) -> bool:
        return self.value is not None or (self.item.optional and not self.typed.strip())

    @property
    def _is_whole(self) -> bool:
        return self.item.step % 1 == 0 and self.item.minimum % 1 == 0

    def shapes(self, has_focus: bool) -> list[Shape]:
        box = self.field.targets[0]
        template = self.texts.whole_number_help if self._is_whole else self.texts.number_help
        hint = fill(template, minimum=f"{self.item.minimum:.12g}", maximum=f"{self.item.maximum:.12g}")
        colour = RED if self.typed and self.value is None and not has_focus else MUTED
        beside = Rect(box.right + 20, box.y, BODY.right - box.right - 20, box.height)
        return [*super().shapes(has_focus), *self.face.fit(hint, beside, 22, colour, align="left")]


def _plain(number: Decimal) -> int | float:
    return int(number) if number % 1 == 0 else float(number)


CONTROLS: dict[str, type[Control]] = {
    "bipolar": Boxes,
    "likert": Boxes,
    "choice": OptionList,
    "slider": Slider,
    "number": Number,
    "text": TextEntry,
}
