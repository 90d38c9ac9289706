"""The participant's window."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from experiment.display.choice import ChoiceDialog
from experiment.display.dialog import Dialog
from experiment.display.events import Click, Event, Key, Move
from experiment.display.graded import NumberDialog, SliderDialog
from experiment.display.place import PlaceDialog, as_task_view
from experiment.display.question import QuestionDialog
from experiment.display.scene import Background, fitted
from experiment.display.screens import physical_widths, require_screen, width_at_m
from experiment.display.shapes import AMBER, Box, Rect, Shape, Viewport
from experiment.display.typeface import Typeface
from experiment.engine.screen import Action, Form, Frame, Notice, Page, Response, TaskView, View
from experiment.errors import Refusal
from experiment.plugins import Choice, Number, Place, Question, Slider
from experiment.plugins.scene import Outline, Point, Scene, outline_key
from experiment.storage.screens import ScreenScale
from hardware.camera.calibration import Calibration
from protocols.texts import Texts

if TYPE_CHECKING:
    from experiment.display.feed import Feed

BADGE = Rect(1014, 6, 260, 28)
ECHO_S = 0.5  # the usual double-click time
ECHO_DISTANCE = 12
NO_TEXT = re.compile(r"mouse_\w+|f\d+|enter|return|escape|tab|up|down|left|right")  # names of presses
NOTICE_KEYS: dict[Event, Action] = {Key("f5"): Action.ARM, Key("f1"): Action.EXPLAIN}
QUESTION_DIALOGS: dict[type[Question], type[QuestionDialog]] = {
    Choice: ChoiceDialog,
    Number: NumberDialog,
    Slider: SliderDialog,
}


class EchoFilter:
    """Drops the second half of a double click or double Enter, after the first half has turned a page."""

    def __init__(self) -> None:
        self._cause: Event | None = None
        self._until_s = 0.0

    def page_turned(self, cause: Event | None = None) -> None:
        if cause or self._cause:
            self._cause, self._until_s = cause or self._cause, time.perf_counter() + ECHO_S

    def drops(self, event: Event) -> bool:
        if isinstance(event, Click | Move) and isinstance(self._cause, Click):
            repeats = math.dist(event.at, self._cause.at) < ECHO_DISTANCE
        else:
            repeats = event == self._cause or isinstance(event, Move)
        if not repeats or time.perf_counter() > self._until_s:
            self._cause = None
        return self._cause is not None and not isinstance(event, Move)


class TaskArea(NamedTuple):
    """What sets the scale of one task on the screen."""

    outlines: Sequence[Outline]  # of all its trials
    hand_way_m: Sequence[Point] = ()  # that a pointer must get to
    first_scale: ScreenScale | None = None  # of this person's first sitting with it. It is kept where it fits


class ParticipantWindow:
    """`outlines` are all those of the study, which share one printed sheet.

    `camera` is a number, "rendered", or a video file, which is looked for from `folder`.
    `draw_tool` is for a real camera over a simulated slave.
    `follows_pointer` is for a task that the mouse moves.
    `areas` are by task. Without them, all outlines share one scale.
    """

    def __init__(
        self,
        texts: Texts,
        *,
        screen: int = 0,
        fullscreen: bool = True,
        simulated: bool = False,
        outlines: Sequence[Outline] = (),
        camera: int | str | None = None,
        calibration: Calibration | None = None,
        folder: Path = Path(),
        draw_tool: bool = False,
        follows_pointer: bool = False,
        areas: Mapping[str, TaskArea] | None = None,
    ) -> None:
        require_screen()
        self._texts, self._face, self._outlines = texts, Typeface(texts.font), list(outlines)
        self._face.check_covers("".join(texts.model_dump(exclude={"font"}).values()))
        self._follows_pointer, self._areas = follows_pointer, areas or {}
        self._drawn: tuple[bytes, str, Texts] | None = None  # what the background was made for
        self._badge: list[Shape] = []
        if simulated:
            words = self._face.fit(texts.simulated, BADGE.inset(8, 0), 19, bold=True, align="centre")
            self._badge = [Box(BADGE, AMBER), *words]
        self._scene: Scene | None = None
        self._hand_at: Point | None = None  # the pointer on the stage, as the task last saw it
        self._pointer_is_lent = False  # to a place question, since then
        self._dialog: Dialog | QuestionDialog | None = None
        self._resumable: Dialog | QuestionDialog | None = None
        self._echoes = EchoFilter()
        self._is_fullscreen, self._makes_way_at_s = fullscreen, math.inf
        self._feed: Feed | None = None
        with ExitStack() as opened, ThreadPoolExecutor() as meanwhile:
            widths = meanwhile.submit(physical_widths)
            if camera is not None:
                from experiment.display import feed

                self._feed = feed.Feed(camera, outlines, calibration or Calibration(), folder, draw_tool or simulated)
                opened.callback(self._feed.close)
            from experiment.display.canvas import Canvas  # needs a screen even to be imported

            self._canvas = opened.enter_context(closing(Canvas(self._face, screen, fullscreen)))
            x, y, width_px, height_px = self._canvas.screen
            self._screen_size = width_px, height_px, width_at_m(widths.result(), (x, y), width_px)
            self._opened = opened.pop_all()

    def frame(self, view: View) -> Response:
        is_away = self._must_make_way(view)
        self._canvas.set_away(is_away)
        if self._experimenter_has_acted(view):
            self._canvas.take_keyboard()
        if isinstance(view, Place):
            self._lend_pointer(view)
        self._canvas.hide_idle_pointer(
            isinstance(view, TaskView), isinstance(view, TaskView) and view.scene.hides_pointer
        )
        self._canvas.keep_pointer_in_sight(self._follows_pointer and isinstance(view, TaskView))
        response, events = self._task_frame(view) if isinstance(view, TaskView) else self._dialog_frame(view)
        if is_away:
            response = replace(response, is_away=True)
        if Key("f12") in events:
            return replace(response, action=Action.STOP)
        if Key("escape") in events:
            return replace(response, action=Action.ESCAPE)
        return response

    def record(self, file: Path | None) -> None:
        """Record the camera's pictures of task views to this .mkv file from now on; None stops."""
        if self._feed:
            self._feed.record(file)
        elif file:
            raise Refusal("There is no camera to record. Set camera under [setup], or turn record_video off.")

    def close(self) -> None:
        self._opened.close()

    def _must_make_way(self, view: View) -> bool:
        """For a console under this window, once the participant has read that the experimenter is needed.

        A desktop may refuse to bring another program forward, but it always lets a window go.
        """
        if not (isinstance(view, Notice) and self._is_fullscreen and view.console_at == self._canvas.screen[:2]):
            self._makes_way_at_s = math.inf
            return False
        self._makes_way_at_s = min(self._makes_way_at_s, time.perf_counter() + view.reading_s)
        return time.perf_counter() >= self._makes_way_at_s

    def _experimenter_has_acted(self, view: View) -> bool:
        """If that was a click in the console, the participant's keys would go there from now on."""
        before = self._dialog.view if self._dialog else None
        return isinstance(before, Notice) and not before.ends_by_itself and not isinstance(view, Notice)

    def _task_frame(self, view: TaskView) -> tuple[Response, list[Event]]:
        self._dialog = self._resumable = None
        self._echoes = EchoFilter()  # or the same answer as last time could pass for an echo
        if view.scene is not self._scene:
            self._set_scene(view)
        background, feed = self._background, self._feed
        if self._pointer_is_lent and self._hand_at:
            self._canvas.put_pointer(self._hand_at)
        self._pointer_is_lent = False
        shapes = background.words_alone(view) if view.scene.only_words else self._picture(view)
        draw = self._draw_stimuli and (lambda _: self._draw_stimuli(view.sample))
        caption = " · ".join(filter(None, [view.progress, view.prompt, view.feedback]))
        flip_s = self._canvas.show(shapes + self._badge, caption, draw, always=True)
        age_s = feed.was_shown() if feed else None
        self._canvas.wait()  # before reading the mouse, so that both it and the next view are fresh
        events, pointer = self._canvas.events(), self._canvas.pointer
        pointer_m, self._hand_at = background.in_metres(pointer) if pointer else None, pointer
        trouble = feed.camera.trouble if feed else None
        (width_px, height_px), buttons = self._canvas.size, self._canvas.buttons()
        pixels_per_m = round(background.scale * Viewport((width_px, height_px)).scale, 2)
        frame = self._frame(view, [flip_s])._replace(
            moves=tuple((each.time_s, *background.in_metres(each.at)) for each in events if isinstance(each, Move)),
            scale=ScreenScale(pixels_per_m, width_px, height_px, *self._screen_size, view.task),
            place=(self._canvas.handle, background.to_metres @ self._canvas.desktop_to_stage),
        )
        keys, wheel = self._canvas.keys_and_wheel()
        pressed = Response(pointer_m=pointer_m, buttons=buttons, keys=keys, wheel=wheel)
        return replace(pressed, frame_age_s=age_s, trouble=trouble, frame=frame), events

    def _picture(self, view: TaskView) -> list[Shape]:
        shapes = self._ground(view, see_through=bool(self._draw_stimuli)) + self._background.overlay(view)
        if not self._feed or self._feed.lacks_tool:
            shapes += self._background.tool(view)
        return shapes

    def _ground(self, view: TaskView, see_through: bool = False) -> list[Shape]:
        """The camera's picture, the outline, or both."""
        feed = self._feed
        shapes: list[Shape] = [feed.photo(view)] if feed else []
        if not feed or feed.to_stage is None:
            shapes.append(self._background.walls if see_through else self._background.underlay)
        return shapes

    def _lend_pointer(self, place: Place) -> None:
        """A pointer that is the hand would show where that is. It is put back when the task goes on."""
        if self._follows_pointer and not (self._resumable and self._resumable.view == place):
            self._canvas.put_pointer(cast(PlaceDialog, self._dialog_for(place)).pointer_start)
            self._pointer_is_lent = True

    def _frame(self, view: View, flips_s: list[float | None], answered_s: float | None = None) -> Frame:
        named = isinstance(view, TaskView | Choice)  # elsewhere somebody may be typing, or still typing, into a form
        presses = (
            (p.time_s, p.name if named or NO_TEXT.fullmatch(p.name) else "typed") for p in self._canvas.presses()
        )
        return Frame(tuple(filter(None, flips_s)), self._canvas.frame_period_s, tuple(presses), answered_s)

    def _set_scene(self, view: TaskView) -> None:
        self._set_background(view)
        self._scene = view.scene
        self._draw_stimuli: Any = view.stimuli and view.stimuli(self._canvas.window, self._pixels)

    def _set_background(self, view: TaskView) -> None:
        outline, texts = view.scene.outline, view.texts or self._texts
        if (wanted := (outline_key(outline), view.task, texts)) != self._drawn:
            self._drawn, self._scene = wanted, None
            to_stage = self._feed.to_stage if self._feed else None
            if to_stage is None:
                area = self._areas.get(view.task, TaskArea(self._outlines))
                to_stage = fitted([outline, *area.outlines], area.hand_way_m, self._scale_to_keep(area.first_scale))
            self._background = Background(outline, to_stage, self._face, texts, on_photo=bool(self._feed))
            if self._feed:
                self._feed.lay(outline)

    def _scale_to_keep(self, first: ScreenScale | None) -> float | None:
        """On the stage. In a window of another size only a mouse needs the same pixels: they are how far it goes."""
        size = self._canvas.size
        if first and (self._follows_pointer or size == (first.width_px, first.height_px)):
            return first.pixels_per_m / Viewport(size).scale
        return None

    def _pixels(self, point_m: tuple[float, float]) -> tuple[float, float]:
        """In PsychoPy's "pix" units, which count from the middle of the window, upwards."""
        width, height = self._canvas.window.size
        x, y = Viewport((width, height)).outward(*self._background.on_stage(point_m))
        return x - width / 2, height / 2 - y

    def _dialog_frame(self, view: Page | Form | Question | Notice) -> tuple[Response, list[Event]]:
        before = self._dialog
        dialog = self._dialog = self._dialog_for(view)
        if isinstance(view, Page) and isinstance(dialog, Dialog):
            dialog.count_down(view.left_s)
        unseen: list[Event] = []
        flips_s = []
        ground = self._ground(as_task_view(view)) if isinstance(view, Place) else []
        if dialog is not before:  # what was pressed before it appeared was not meant for it
            flips_s.append(self._canvas.show(ground + dialog.shapes() + self._badge, "", always=True))
            self._echoes.page_turned()
            unseen = self._canvas.events()
            for event in unseen:
                self._echoes.drops(event)
        flips_s.append(self._canvas.show(ground + dialog.shapes() + self._badge, dialog.caption))
        self._canvas.wait()
        events = self._canvas.events()
        self._canvas.buttons()  # these were for the dialog, not for the task that follows
        self._canvas.keys_and_wheel()
        response, answered_s = self._answer(dialog, events)
        return replace(response, frame=self._frame(view, flips_s, answered_s)), unseen + events

    def _dialog_for(self, view: Page | Form | Question | Notice) -> Dialog | QuestionDialog:
        for dialog in (self._dialog, self._resumable):
            if dialog and dialog.view == view:
                return dialog
        style = self._face, self._texts
        if isinstance(view, Place):
            self._set_background(as_task_view(view))
            dialog = PlaceDialog(view, *style, self._background)
        else:
            dialog = _dialog_kind(view)(view, *style) if isinstance(view, Question) else Dialog(view, *style)
        if not isinstance(view, Notice):
            self._resumable = dialog
        return dialog

    def _answer(self, dialog: Dialog | QuestionDialog, events: list[Event]) -> tuple[Response, float | None]:
        for event in events:
            if self._echoes.drops(event):
                continue
            if event in NOTICE_KEYS and isinstance(dialog.view, Notice):
                return Response(NOTICE_KEYS[event]), None
            page = dialog.page
            response = dialog.handle(event)
            if response or dialog.page != page:
                self._echoes.page_turned(event)
            if response:
                return response, event.time_s
        return Response(), None


def _dialog_kind(question: Question) -> type[QuestionDialog]:
    for kind, dialog in QUESTION_DIALOGS.items():
        if isinstance(question, kind):
            return dialog
    known = ", ".join([*(kind.__name__ for kind in QUESTION_DIALOGS), Place.__name__])
    raise Refusal(f"The window cannot show a {type(question).__name__}. A procedure can ask: {known}.")
