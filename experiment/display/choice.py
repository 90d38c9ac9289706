"""A question whose options stand side by side, and which one key or click answers."""

from experiment.display.events import Click, Event, Key, Typed
from experiment.display.shapes import INK, LINE, MUTED, WHITE, WIDTH, Box, Rect, Shape
from experiment.display.typeface import Typeface
from experiment.engine.screen import Response
from experiment.plugins import Choice
from protocols.texts import Texts

QUESTION = Rect(120, 130, 1040, 170)
ROW = Rect(80, 340, 1120, 170)
HELP = Rect(120, 590, 1040, 40)
WIDEST, GAP = 380, 28


def option_boxes(count: int) -> list[Rect]:
    pitch = min(WIDEST, ROW.width / count)
    centres = (WIDTH / 2 + pitch * (at - (count - 1) / 2) for at in range(count))
    return [Rect.around((x, ROW.centre[1]), pitch - GAP, ROW.height) for x in centres]


class ChoiceDialog:
    """No option is marked or has the focus, so that the screen favours none."""

    page = 0

    def __init__(self, view: Choice, face: Typeface, texts: Texts) -> None:
        self.view, self.caption, self._boxes = view, view.title, option_boxes(len(view.options))
        self._shapes: list[Shape] = [*face.fit(view.title, QUESTION, 46, bold=True, align="centre")]
        for number, (option, box) in enumerate(zip(view.options, self._boxes, strict=True), 1):
            words, digit = Rect(box.x + 12, box.y + 16, box.width - 24, 104), box._replace(y=box.y + 120, height=36)
            self._shapes += [Box(box, WHITE, LINE), *face.fit(option, words, 36, INK, align="centre")]
            self._shapes += face.fit(str(number), digit, 22, MUTED, align="centre")
        self._shapes += face.fit(texts.choice_help, HELP, 20, MUTED, align="centre")

    def shapes(self) -> list[Shape]:
        return self._shapes

    def handle(self, event: Event) -> Response | None:
        match event:
            case Click(at):
                return next((Response(choice=n) for n, box in enumerate(self._boxes) if box.holds(at)), None)
            case Key("left" | "right" as name, repeated=False) if len(self._boxes) == 2:
                return Response(choice=int(name == "right"))
            case Typed(digit=int(digit)) if 1 <= digit <= len(self._boxes):
                return Response(choice=digit - 1)
        return None
