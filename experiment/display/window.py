"""The participant's window."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from experiment.display.dialog import Dialog
from experiment.display.events import Click, Event, Key, Move
from experiment.display.scene import Scene, fitted
from experiment.display.screens import screen_is_available
from experiment.display.shapes import AMBER, Box, Rect, Shape
from experiment.display.typeface import Typeface
from experiment.engine.screen import Action, Form, Notice, Page, Response, TaskView, View
from experiment.errors import Refusal
from protocols.task import Task
from protocols.texts import Texts

BADGE = Rect(1014, 6, 260, 28)
ECHO_S = 0.5  # the usual double-click time
ECHO_DISTANCE = 12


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


class ParticipantWindow:
    """`tasks` are all the corridors of the study: naming them keeps one scale for all."""

    def __init__(
        self,
        texts: Texts,
        *,
        screen: int = 0,
        fullscreen: bool = True,
        simulated: bool = False,
        camera: int | str | None = None,
        tasks: Sequence[Task] = (),
    ) -> None:
        if not screen_is_available():
            raise Refusal("There is no screen to open a window on. Run this from a desktop.")
        self._texts, self._face, self._tasks = texts, Typeface(texts.font), list(tasks)
        self._badge: list[Shape] = []
        if simulated:
            words = self._face.fit(texts.simulated, BADGE.inset(8, 0), 19, bold=True, align="centre")
            self._badge = [Box(BADGE, AMBER), *words]
        self._scene: Scene | None = None
        self._dialog: Dialog | None = None
        self._resumable: Dialog | None = None
        self._echoes = EchoFilter()

        from experiment.display.canvas import Canvas  # needs a screen even to be imported

        self._canvas = Canvas(self._face, screen, fullscreen)

    def frame(self, view: View) -> Response:
        self._canvas.hide_idle_pointer(isinstance(view, TaskView))
        response, events = self._task_frame(view) if isinstance(view, TaskView) else self._dialog_frame(view)
        if Key("f12") in events:
            return replace(response, action=Action.STOP)
        if Key("escape") in events:
            return replace(response, action=Action.ESCAPE)
        return response

    def close(self) -> None:
        self._canvas.close()

    def _task_frame(self, view: TaskView) -> tuple[Response, list[Event]]:
        self._dialog = self._resumable = None
        if self._scene is None or (view.task is not self._scene.task and view.task != self._scene.task):
            self._scene = Scene(view.task, fitted([view.task, *self._tasks]), self._face, self._texts)
        scene = self._scene
        shapes = [scene.underlay, *scene.overlay(view), *scene.tool(view)]
        self._canvas.show(shapes + self._badge, f"Munin · {view.progress} · {view.prompt}")
        self._canvas.wait()  # before reading the mouse, so that both it and the next view are fresh
        events, pointer = self._canvas.events(), self._canvas.pointer
        return Response(pointer_m=scene.in_metres(pointer) if pointer else None), events

    def _dialog_frame(self, view: Page | Form | Notice) -> tuple[Response, list[Event]]:
        before = self._dialog
        dialog = self._dialog = self._dialog_for(view)
        unseen: list[Event] = []
        if dialog is not before:  # what was pressed before it appeared was not meant for it
            self._canvas.show(dialog.shapes() + self._badge, "Munin")
            self._echoes.page_turned()
            unseen = self._canvas.events()
            for event in unseen:
                self._echoes.drops(event)
        self._canvas.show(dialog.shapes() + self._badge, f"Munin · {dialog.caption}")
        self._canvas.wait()
        events = self._canvas.events()
        return self._answer(dialog, events), unseen + events

    def _dialog_for(self, view: Page | Form | Notice) -> Dialog:
        for dialog in (self._dialog, self._resumable):
            if dialog and dialog.view == view:
                return dialog
        dialog = Dialog(view, self._face, self._texts)
        if not isinstance(view, Notice):
            self._resumable = dialog
        return dialog

    def _answer(self, dialog: Dialog, events: list[Event]) -> Response:
        for event in events:
            if self._echoes.drops(event):
                continue
            if event == Key("f5") and isinstance(dialog.view, Notice):
                return Response(Action.ARM)
            page = dialog.page
            response = dialog.handle(event)
            if response or dialog.page != page:
                self._echoes.page_turned(event)
            if response:
                return response
        return Response()
