"""What pyglet 1.5 leaves undone on X11, through which PsychoPy draws on every Linux desktop."""

import ctypes
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from pyglet.libs.x11 import xlib
from pyglet.window.xlib import XkbSetDetectableAutoRepeat

KEY_EVENTS = (xlib.KeyPress, xlib.KeyRelease)
STAMPED_EVENTS = (*KEY_EVENTS, xlib.ButtonPress, xlib.MotionNotify, xlib.EnterNotify)  # all begin like a key's
MAX_AGE_MS = 60_000  # an older stamp is from another computer's clock
MOUSE_BUTTONS = 32
TOP_ROW = dict(enumerate("1234567890", start=10))  # by key code, which no layout changes


class X11Input:
    """Sees each event of pyglet's window before pyglet does."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self._stamp_ms: int | None = None
        self._key_code = 0  # of the latest key event
        self._held: set[int] = set()  # key codes
        # pyglet asks this only of its first connection to X11; without it a held key is pressed anew.
        XkbSetDetectableAutoRepeat(native._x_display, 1, None)
        native._mouse_buttons = [False] * MOUSE_BUTTONS  # or it drops the side buttons
        # On the only screen it grabs the pointer for good, and no click would reach a console that is brought forward.
        native._applied_mouse_exclusive = confine_pointer(native, False)
        # A key that is let go in another window would otherwise be deaf once, and it may be F12.
        native.on_deactivate = self._held.clear
        native.dispatch_platform_event = partial(self._dispatch, native.dispatch_platform_event)
        native.dispatch_platform_event_view = partial(self._dispatch, native.dispatch_platform_event_view)

    def time_s(self) -> float:
        """When the X server got the event that is being handled. It counts the monotonic clock's milliseconds."""
        now_s = time.perf_counter()  # on Linux, that same clock
        if self._stamp_ms is None or (age_ms := (1000 * now_s - self._stamp_ms) % 2**32) > MAX_AGE_MS:
            return now_s
        return now_s - max(0.0, age_ms - 0.5) / 1000  # the middle of that millisecond

    def top_row_digit(self) -> str:
        """Of the key that is being handled; "" if it is no number key above the letters."""
        return TOP_ROW.get(self._key_code, "")

    def _dispatch(self, handle: Callable[[Any], None], event: Any) -> None:
        self._stamp_ms = event.xkey.time if event.type in STAMPED_EVENTS else None
        if event.type in KEY_EVENTS:
            self._dispatch_key(handle, event)
        else:
            handle(event)
        self._stamp_ms = None

    def _dispatch_key(self, handle: Callable[[Any], None], event: Any) -> None:
        native, code = self._native, event.xkey.keycode
        self._key_code = code
        if event.type == xlib.KeyRelease:
            self._held.discard(code)
        elif code and code not in self._held:
            self._held.add(code)
            native.pressed_keys.clear()  # pyglet tells repeats by symbol, and Shift can change that before the release
        # Dead keys are composed only for the outer window, but keys go to the inner one while the pointer is on it.
        was_inner, event.xkey.window = event.xkey.window != native._window, native._window
        handle(event)
        # A composed letter is put back on the outer window's queue. It must come before the next key.
        if was_inner and xlib.XCheckTypedWindowEvent(
            native._x_display, native._window, xlib.KeyPress, ctypes.byref(event)
        ):
            native.dispatch_platform_event(event)


def confine_pointer(native: Any, confined: bool) -> bool:
    """Keep the pointer in the window, or let it go. Returns whether it is confined: another program may hold it."""
    display, window = native._x_display, native._window
    if not confined:
        xlib.XUngrabPointer(display, xlib.CurrentTime)
        return False
    as_usual = xlib.GrabModeAsync
    return xlib.XGrabPointer(display, window, True, 0, as_usual, as_usual, window, 0, xlib.CurrentTime) == 0


def await_server(native: Any) -> None:
    """Until it has done what was asked, and has sent the events that follow from that."""
    xlib.XSync(native._x_display, False)


def reset_screen_saver(native: Any) -> None:
    """The X server's idle time starts again, and with it blanking, power saving and the lockers that follow them."""
    xlib.XResetScreenSaver(native._x_display)
