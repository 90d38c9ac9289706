"""The PsychoPy window: shapes go in, events come out."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import takewhile

import numpy as np
from PIL import ImageColor

from experiment.display.awake import kept_awake
from experiment.display.events import Event, Press
from experiment.display.listener import InputListener
from experiment.display.painter import Painter
from experiment.display.refresh import refresh_period_s
from experiment.display.shapes import HEIGHT, PAPER, WIDTH, Photo, Point, Shape, Viewport
from experiment.display.toolkit import logging, pyglet, visual
from experiment.display.typeface import Typeface

PACE = 0.97  # of the screen's period: a little quicker, so that vsync leads where there is one
POINTER_SHOWN_S = 2.0


class Canvas:
    def __init__(self, typeface: Typeface, screen: int, fullscreen: bool) -> None:
        logging.console.setLevel(logging.ERROR)
        self.window = visual.Window(
            (WIDTH, HEIGHT) if fullscreen else _windowed_size(),
            screen=screen,
            fullscr=fullscreen,
            color=ImageColor.getrgb(PAPER),
            colorSpace="rgb255",
            units="pix",
            winType="pyglet",
            allowGUI=True,
            checkTiming=False,
            autoLog=False,
            gammaErrorPolicy="ignore",
        )
        self._native = self.window.winHandle
        self._painter, self._listener = Painter(typeface), InputListener(self._native)
        self._shown: list[Shape] | None = None
        self._desktop_to_stage: np.ndarray | None = None
        self._next_frame_s, self._is_away = 0.0, False
        self._pointer_is_visible, self._pointer_is_confined = True, False
        self._native.on_expose = self._native.on_resize = self._native.on_move = self._forget_shown
        self._opened = ExitStack()
        self._opened.callback(self.window.close)
        self._stay_awake = self._opened.enter_context(kept_awake(self._native))
        self.frame_period_s = refresh_period_s(self.window.flip)
        """The time from one frame to the next, when none is dropped."""

    @property
    def pointer(self) -> Point | None:
        return self._listener.pointer

    @property
    def handle(self) -> int:
        """The window's number in Windows; elsewhere 1."""
        return getattr(self._native, "_hwnd", 1)

    @property
    def size(self) -> tuple[int, int]:
        """In the pointer's pixels."""
        return self._native.get_size()

    @property
    def screen(self) -> tuple[int, int, int, int]:
        """The x, y, width and height of the screen that the window was opened on, in those same pixels."""
        screen = self._native.screen
        return screen.x, screen.y, screen.width, screen.height

    @property
    def desktop_to_stage(self) -> np.ndarray:
        if self._desktop_to_stage is None:
            (left, top), viewport = self._native.get_location(), Viewport(self.size)
            (x, y), step = viewport.inward(-left, -top), 1 / viewport.scale
            self._desktop_to_stage = np.array([[step, 0, x], [0, step, y], [0, 0, 1]])
        return self._desktop_to_stage

    def show(
        self,
        shapes: list[Shape],
        title: str,
        draw: Callable[[visual.Window], object] | None = None,
        always: bool = False,
    ) -> float | None:
        """Returns the `time.perf_counter()` just after the flip, or None if the screen showed these shapes already.

        `draw` is called on every frame to draw PsychoPy stimuli: over a camera's picture, and under the other shapes.
        With `always` it flips in any case, so that a missing flip is a dropped frame.
        """
        flipped_s = None
        if always or draw or shapes != self._shown:
            self._shown, size = None if draw else shapes, self._native.get_framebuffer_size()
            photos = list(takewhile(lambda shape: isinstance(shape, Photo), shapes)) if draw else []
            if photos:
                self._painter.paint(photos, size)
            if draw:
                draw(self.window)
            self._painter.paint(shapes[len(photos) :], size)
            self.window.flip()
            flipped_s = time.perf_counter()
        if (caption := f"Munin · {title}") != self._native.caption:
            self._native.set_caption(caption)
        self._stay_awake()
        return flipped_s

    def wait(self) -> None:
        """Sleep out what is left of this frame."""
        now_s = time.perf_counter()
        time.sleep(max(0.0, self._next_frame_s - now_s))
        self._next_frame_s = max(now_s, self._next_frame_s) + PACE * self.frame_period_s

    def events(self) -> list[Event]:
        """Since the last call."""
        self._native.dispatch_events()
        events, self._listener.events = self._listener.events, []
        return events

    def presses(self) -> list[Press]:
        """Every key and mouse button that went down since the last call, up to the latest call of `events`."""
        presses = list(self._listener.presses)
        self._listener.presses.clear()
        return presses

    def buttons(self) -> int:
        """The mouse's buttons that are down, or were pressed since the last call."""
        return self._listener.buttons()

    def keys_and_wheel(self) -> tuple[int, float]:
        """The keys of a task that are down, or were pressed since the last call, and the wheel's notches since then."""
        return self._listener.keys_and_wheel()

    def hide_idle_pointer(self, hide: bool, moving_too: bool = False) -> None:
        visible = not hide or (not moving_too and time.perf_counter() - self._listener.moved_s < POINTER_SHOWN_S)
        if visible != self._pointer_is_visible:
            self._pointer_is_visible = visible
            self._native.set_mouse_visible(visible)

    def take_keyboard(self) -> None:
        if not self._is_away:
            self._native.activate()

    def set_away(self, is_away: bool) -> None:
        """Take a window that fills its screen off it, or bring it back."""
        if is_away == self._is_away:
            return
        self._is_away = is_away
        if sys.platform == "linux" and not is_away:
            self._native._set_wm_state("_NET_WM_STATE_FULLSCREEN")  # X11 forgets that of a hidden window
        self._native.set_visible(not is_away)
        self._forget_shown()
        if not is_away:
            self.take_keyboard()

    def put_pointer(self, at: Point) -> None:
        """Where the desktop allows it. A tablet's pen stays where it is."""
        x, y = Viewport(self.size).outward(*at)
        self._native.set_mouse_position(round(x), self.size[1] - round(y))
        if sys.platform == "linux":
            from experiment.display.x11 import await_server

            await_server(self._native)
        self._native.dispatch_events()  # or a move from before would be taken for the latest
        self._listener.pointer = at

    def keep_pointer_in_sight(self, keep: bool) -> None:
        """Wayland tells a program nothing of a pointer that has left its window, so there it must not leave."""
        if sys.platform == "linux" and keep != self._pointer_is_confined and os.environ.get("WAYLAND_DISPLAY"):
            from experiment.display.x11 import confine_pointer

            self._pointer_is_confined = confine_pointer(self._native, keep)

    def close(self) -> None:
        self._opened.close()

    def _forget_shown(self, *_: int) -> None:
        self._shown = self._desktop_to_stage = None


def _windowed_size() -> tuple[int, int]:
    desktop = pyglet.canvas.get_display().get_default_screen()
    stage = Viewport((0.85 * desktop.width, 0.85 * desktop.height)).rect
    return round(stage.width), round(stage.height)
