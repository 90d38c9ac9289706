"""Questions that are answered with a number, typed or marked on a line, and then sent. They use the forms' controls."""

from abc import abstractmethod

from experiment.display import controls
from experiment.display.events import Click, Event, Key, Move, Typed
from experiment.display.layout import Field
from experiment.display.question import Kind, QuestionDialog
from experiment.display.shapes import ACCENT, INK, MUTED, RED, SHADE, WHITE, WIDTH, Box, Rect, Shape
from experiment.display.typeface import Typeface
from experiment.engine.screen import Response
from experiment.plugins import Number, Slider
from protocols.texts import Texts
from questionnaires.schema import Item

TITLE = Rect(120, 100, 1040, 150)
NOTE = Rect(120, 255, 1040, 60)
ENTRY = Rect.around((WIDTH / 2, 375), 340, 80)
TRACK = Rect.around((WIDTH / 2, 330), 860, 80)
END_LABEL = 360, 66
REASON = Rect(120, 436, 1040, 44)
SEND = Rect.around((WIDTH / 2, 526), 220, 56)


class GradedDialog(QuestionDialog[Kind]):
    """Nothing leaves it before Enter or its button, and then only a possible answer."""

    control: controls.Control

    def __init__(self, view: Kind, face: Typeface, texts: Texts) -> None:
        super().__init__(view, face, texts)
        self._reason = view.reason

    @abstractmethod
    def given(self) -> float | None:
        """None while there is no number."""

    @abstractmethod
    def why_no_number(self) -> str: ...

    def handle(self, event: Event) -> Response | None:
        match event:
            case Key("enter"):
                return self._send()
            case Click(at) if SEND.holds(at):
                return self._send()
            case Click(at):
                self.control.click(at)
            case Key("left" | "right" | "home" | "end" | "erase" as name):
                self.control.press(name)
            case Typed():
                self.control.take(event)
            case _:
                return None
        if not self._objection():
            self._reason = ""
        self.changed()
        return None

    def draw(self) -> list[Shape]:
        fill, ink = (SHADE, MUTED) if self._objection() else (ACCENT, WHITE)
        return [
            *self.title(TITLE),
            *self.control.shapes(has_focus=True),
            *self.face.fit(self._reason, REASON, 24, RED, align="centre"),
            Box(SEND, fill),
            *self.face.fit(self.texts.go_on, SEND.inset(12, 2), 24, ink, bold=True, align="centre"),
        ]

    def _objection(self) -> str:
        given = self.given()
        return self.why_no_number() if given is None else self.view.objection(given, self.texts)

    def _send(self) -> Response | None:
        self._reason = self._objection()
        if not self._reason:
            return Response(given=self.given())
        self.refused()
        self.changed()
        return None

    def refused(self) -> None:
        """After an answer that could not be sent."""


class NumberDialog(GradedDialog[Number]):
    control: controls.NumberEntry

    def __init__(self, view: Number, face: Typeface, texts: Texts) -> None:
        super().__init__(view, face, texts)
        item = Item.model_construct(kind="number", minimum=view.lowest, maximum=view.maximum)
        self.control = controls.NumberEntry(Field(0, item, ENTRY, [], [ENTRY], 44), face, texts)

    def given(self) -> float | None:
        return None if self.control.may_mean_thousands else self.control.number

    def why_no_number(self) -> str:
        return self.texts.not_a_number

    def refused(self) -> None:
        self.control.typed = ""  # or the next digits would join it

    def draw(self) -> list[Shape]:
        note = self.face.fit(self.view.note, NOTE, 26, INK, align="centre")
        return [*super().draw(), *note, *self.help(self.texts.entry_help)]


class SliderDialog(GradedDialog[Slider]):
    control: controls.Slider

    def __init__(self, view: Slider, face: Typeface, texts: Texts) -> None:
        super().__init__(view, face, texts)
        scale = {name: getattr(view, name) for name in ("left", "right", "minimum", "maximum", "step")}
        item = Item.model_construct(kind="slider", **scale)
        self.control = controls.Slider(Field(0, item, TRACK, [], [TRACK], 26), face, texts)
        self._is_dragged = False

    def given(self) -> float | None:
        value = self.control.value
        return None if value is None else float(value)

    def why_no_number(self) -> str:
        return self.texts.slider_unset

    def handle(self, event: Event) -> Response | None:
        match event:
            case Click(at):
                self._is_dragged = self.control.is_under(at)
            case Move(at, dragging=True) if self._is_dragged:
                self.control.drag(at)
                self.changed()
        return super().handle(event)

    def draw(self) -> list[Shape]:
        view, shapes = self.view, super().draw() + self.help(self.texts.slider_help)
        ends = (view.left, view.right) if view.left or view.right else (f"{view.minimum:g}", f"{view.maximum:g}")
        for words, x in zip(ends, (TRACK.x, TRACK.right), strict=True):
            place = Rect.around((x, TRACK.bottom + END_LABEL[1] / 2 - 8), *END_LABEL)
            shapes += self.face.fit(words, place, 26, align="centre", top=True)
        return shapes
