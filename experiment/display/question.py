"""What the dialogs of all kinds of question share."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from experiment.display.events import Event
from experiment.display.shapes import MUTED, Rect, Shape
from experiment.display.typeface import Typeface
from experiment.engine.screen import Response
from experiment.plugins import Question
from protocols.texts import Texts

QUESTION = Rect(120, 130, 1040, 170)
HELP = Rect(120, 590, 1040, 40)

Kind = TypeVar("Kind", bound=Question)


class QuestionDialog(ABC, Generic[Kind]):
    """Another kind of question needs one of these, and a row in the window's QUESTION_DIALOGS."""

    page = 0

    def __init__(self, view: Kind, face: Typeface, texts: Texts) -> None:
        self.view, self.caption, self.face, self.texts = view, view.title, face, texts
        self._shapes: list[Shape] | None = None

    @abstractmethod
    def draw(self) -> list[Shape]:
        """Called again after `changed`."""

    @abstractmethod
    def handle(self, event: Event) -> Response | None:
        """There is a response, with `given`, once the question is answered."""

    def shapes(self) -> list[Shape]:
        if self._shapes is None:
            self._shapes = self.draw()
        return self._shapes

    def changed(self) -> None:
        self._shapes = None

    def title(self, place: Rect = QUESTION) -> list[Shape]:
        return [*self.face.fit(self.view.title, place, 46, bold=True, align="centre")]

    def help(self, words: str, place: Rect = HELP) -> list[Shape]:
        return [*self.face.fit(words, place, 20, MUTED, align="centre")]
