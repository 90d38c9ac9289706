"""A page, notice or form while it is on screen: its answers so far, its focus and its buttons."""

from experiment.display import layout
from experiment.display.controls import CONTROLS, Control, OptionList, Slider, TextEntry
from experiment.display.events import Click, Event, Key, Move, Typed
from experiment.display.shapes import (
    ACCENT,
    BLUSH,
    INK,
    LINE,
    MUTED,
    RED,
    SHADE,
    TINT,
    WHITE,
    Box,
    Point,
    Shape,
)
from experiment.display.typeface import Typeface
from experiment.engine.screen import Action, Form, Notice, Page, Response
from protocols.texts import Texts, fill

FOCUS_STEPS = {"down": 1, "tab": 1, "up": -1, "backtab": -1}


def _refuses_consent(control: Control) -> bool:
    return control.item.must_agree and control.item.agreeing_option not in (None, control.value)


class Dialog:
    def __init__(self, view: Page | Form | Notice, face: Typeface, texts: Texts) -> None:
        self.view, self._face, self._texts = view, face, texts
        if isinstance(view, Form):
            self._title, self.leaves = view.questionnaire.title, layout.form_leaves(face, view.questionnaire)
        elif isinstance(view, Page):
            self._title, self.leaves = view.title, layout.reading_leaves(face, view.title, view.body)
        else:
            self._title, self.leaves = view.title, [layout.notice_leaf(face, view.title, view.body)]
        self._controls = [
            [CONTROLS[field.item.kind](field, face, texts) for field in leaf.fields] for leaf in self.leaves
        ]
        self.page = 0
        self._focus = 0  # counts through the page's controls, then its buttons
        self._was_refused = False
        self._asks_to_skip = False
        self._dragged: Slider | None = None
        self._left_s = 0
        self._shapes: list[Shape] | None = None

    @property
    def caption(self) -> str:
        if self._asks_to_skip:
            return self._texts.skip_title
        return " · ".join(filter(None, [self._title, self._page_number]))

    @property
    def controls(self) -> list[Control]:
        return [] if self._asks_to_skip else self._controls[self.page]

    @property
    def buttons(self) -> list[str]:
        if isinstance(self.view, Notice):
            return ["stay", "leave"] if self.view.asks_to_leave else []
        if self._left_s and self.page + 1 == len(self.leaves):
            return []
        if self._asks_to_skip:
            return ["back", "decline"]
        may_decline = isinstance(self.view, Form) and self.view.may_decline
        return ["go_on"] + ["back"] * (self.page > 0) + ["skip"] * may_decline

    def count_down(self, left_s: int) -> None:
        if left_s != self._left_s:
            self._left_s, self._shapes = left_s, None

    def handle(self, event: Event) -> Response | None:
        """Act on one event. There is a response once the participant is through."""
        control = self.controls[self._focus] if self._focus < len(self.controls) else None
        match event:
            case Move(at, dragging):
                if not (dragging and self._dragged):
                    return None
                self._dragged.drag(at)
            case Click(at):
                self._shapes = None
                return self._click(at)
            case Key("enter"):
                self._shapes = None
                return self._enter(control)
            case Key("up" | "down" as name) if isinstance(control, OptionList) and len(self.controls) == 1:
                control.press("left" if name == "up" else "right")
            case Key(name) if name in FOCUS_STEPS:
                self._move_focus(FOCUS_STEPS[name])
            case Key("left" | "right" as name) if control is None:
                self._move_focus(1 if name == "left" else -1)  # the buttons run from right to left
            case Key("left" | "right" | "home" | "end" | "erase" as name) if control:
                control.press(name)
            case Typed() if control and control.take(event):
                self._focus = min(self._focus + 1, len(self.controls) - 1)
        self._shapes = None
        return None

    def shapes(self) -> list[Shape]:
        if self._shapes is None:
            leaf = self.leaves[self.page]
            if self._asks_to_skip:
                leaf = layout.notice_leaf(self._face, self._texts.skip_title, self._texts.skip_body)
            self._shapes = [*leaf.labels, *self._fields(), *self._footer()]
        return self._shapes

    def _turn_to(self, page: int) -> None:
        self.page, self._focus, self._was_refused = page, 0, False
        self._dragged = self._shapes = None

    def focus_on(self, item: int) -> None:
        """Of a form's items, one that is on this page."""
        self._focus = next((at for at, control in enumerate(self.controls) if control.field.index == item), 0)

    def _move_focus(self, step: int) -> None:
        self._focus = max(0, min(self._focus + step, len(self.controls) + len(self.buttons) - 1))

    def _click(self, at: Point) -> Response | None:
        self._dragged = None
        for number, control in enumerate(self.controls):
            if control.field.area.holds(at):
                self._focus = number
                if isinstance(control, Slider) and control.is_under(at):
                    self._dragged = control
                control.click(at)
        hit = [name for name in self.buttons if layout.BUTTONS[name].holds(at)]
        return self._push(hit[0]) if hit else None

    def _enter(self, control: Control | None) -> Response | None:
        if isinstance(control, TextEntry) and control is not self.controls[-1]:
            self._move_focus(1)
            return None
        return self._push(self.buttons[max(0, self._focus - len(self.controls))]) if self.buttons else None

    def _push(self, button: str) -> Response | None:
        everything = [control for page in self._controls for control in page]
        if button in ("stay", "leave"):
            return Response(Action.STAY if button == "stay" else Action.LEAVE)
        if button == "decline":
            return Response(answers=(None,) * len(everything))
        if button == "skip" or self._asks_to_skip:  # there, or back again with every answer still in place
            self._asks_to_skip = not self._asks_to_skip
            self._turn_to(self.page)
        elif button == "back":
            self._turn_to(self.page - 1)
        elif unsettled := [at for at, control in enumerate(self.controls) if not control.is_settled]:
            self._focus, self._was_refused = unsettled[0], True
        elif self.page + 1 < len(self.leaves) and not any(map(_refuses_consent, self.controls)):
            self._turn_to(self.page + 1)
        elif isinstance(self.view, Form):
            return Response(answers=tuple(control.value for control in everything))
        else:
            return Response(Action.GO_ON)
        return None

    @property
    def _page_number(self) -> str:
        pages = 1 if self._asks_to_skip else len(self.leaves)
        return fill(self._texts.page_number, page=self.page + 1, pages=pages) if pages > 1 else ""

    def _fields(self) -> list[Shape]:
        shapes: list[Shape] = []
        for number, control in enumerate(self.controls):
            has_focus = number == self._focus
            if self._was_refused and not control.is_settled:
                shapes.append(Box(control.field.area.inset(0, 1), BLUSH, RED if has_focus else None))
            elif has_focus and len(self.controls) > 1:
                shapes.append(Box(control.field.area, TINT))
            shapes += [*control.shapes(has_focus), *control.field.labels]
        return shapes

    def _footer(self) -> list[Shape]:
        is_complete = all(control.is_settled for control in self.controls)
        shapes: list[Shape] = [Box(layout.FOOTER_RULE, SHADE, radius=0)] if self.controls else []
        for number, name in enumerate(self.buttons, len(self.controls)):
            if number == self._focus and len(self.controls) + len(self.buttons) > 1:
                shapes.append(Box(layout.BUTTONS[name].inset(-5, -5), None, ACCENT, radius=15))
            shapes += self._button(name, is_complete)
        if self._left_s:
            time_left = "{}:{:02d}".format(*divmod(self._left_s, 60))
            shapes += self._face.fit(time_left, layout.COUNTDOWN, 56, ACCENT, bold=True, align="centre")
        if self._was_refused and not is_complete:
            shapes += self._face.fit(self._texts.incomplete, layout.FOOTNOTE, 20, RED, align="centre")
        elif self.controls:
            shapes += self._face.fit(self._texts.form_help, layout.FOOTNOTE, 19, MUTED, align="centre")
        return [*shapes, *self._face.fit(self._page_number, layout.PAGE_NUMBER, 22, MUTED, align="right")]

    def _button(self, name: str, is_complete: bool) -> list[Shape]:
        rect, text = layout.BUTTONS[name], getattr(self._texts, name)
        if name == "skip":  # a link, because a white box would look like one more option
            labels = self._face.fit(text, rect.inset(4, 2), 20, MUTED, align="left")
            lines = (each.rect._replace(y=each.rect.bottom - 2, height=1) for each in labels)
            return [*labels, *(Box(line, MUTED, radius=0) for line in lines)]
        if not (is_primary := name == self.buttons[0]):
            box, colour = Box(rect, WHITE, LINE), INK
        else:
            box, colour = (Box(rect, ACCENT), WHITE) if is_complete else (Box(rect, SHADE), MUTED)
        return [box, *self._face.fit(text, rect.inset(12, 2), 24, colour, bold=is_primary, align="centre")]
