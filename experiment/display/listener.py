"""The window's input. pyglet's events are taken as they come: PsychoPy polls the mouse, and misses a quick click."""

import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from experiment.controller import codes
from experiment.display.events import Click, Event, Key, Move, Press, Typed
from experiment.display.shapes import Point, Viewport
from experiment.display.toolkit import key, mouse

MAX_UNREAD_PRESSES = 1000
JOINERS = "\u200c\u200d"  # unprintable, but part of Persian and Indic spelling
BUTTONS = {mouse.LEFT: "left", mouse.MIDDLE: "middle", mouse.RIGHT: "right"}
BITS = {mouse.LEFT: 1, mouse.RIGHT: 2, mouse.MIDDLE: 4}  # as in the samples

TASK_KEYS = {
    key.LEFT: codes.Key.left,
    key.RIGHT: codes.Key.right,
    key.UP: codes.Key.up,
    key.DOWN: codes.Key.down,
    key.SPACE: codes.Key.space,
    key.ENTER: codes.Key.enter,
    key.NUM_ENTER: codes.Key.enter,
    key.LSHIFT: codes.Key.left_shift,
    key.RSHIFT: codes.Key.right_shift,
    key.D: codes.Key.d,
    key.F: codes.Key.f,
    key.J: codes.Key.j,
    key.K: codes.Key.k,
}

# These count once however long they are held; the motions repeat.
KEYS = {
    key.ENTER: "enter",
    key.NUM_ENTER: "enter",
    key.TAB: "tab",
    0xFE20: "backtab",  # what X11 calls Shift+Tab
    key.ESCAPE: "escape",
    key.F1: "f1",
    key.F5: "f5",
    key.F12: "f12",
}
MOTIONS = {
    key.MOTION_UP: "up",
    key.MOTION_DOWN: "down",
    key.MOTION_LEFT: "left",
    key.MOTION_RIGHT: "right",
    key.MOTION_BEGINNING_OF_LINE: "home",
    key.MOTION_END_OF_LINE: "end",
    key.MOTION_BACKSPACE: "erase",
    key.MOTION_DELETE: "erase",
}

DIGITS = {getattr(key, f"{place}_{digit}"): str(digit) for place in ("", "NUM") for digit in range(10)}
# While Num Lock is off, the number pad's keys go by these names and type nothing.
UNLOCKED_PAD = {
    key.NUM_INSERT: "0",
    key.NUM_END: "1",
    key.NUM_DOWN: "2",
    key.NUM_NEXT: "3",
    key.NUM_LEFT: "4",
    key.NUM_BEGIN: "5",
    key.NUM_RIGHT: "6",
    key.NUM_HOME: "7",
    key.NUM_UP: "8",
    key.NUM_PRIOR: "9",
}


class InputListener:
    def __init__(self, native: Any) -> None:
        """`native` is pyglet's window."""
        self.events: list[Event] = []
        self.presses: deque[Press] = deque(maxlen=MAX_UNREAD_PRESSES)
        self.pointer: Point | None = None
        self.moved_s = 0.0
        self._native = native
        self._held_digit, self._repeating = "", False
        self._key_digit = ""  # of the key that has just gone down, until its text comes
        self._top_row_digit: Callable[[], str] = lambda: ""  # elsewhere than on X11, pyglet names these keys by digit
        self._down = self._clicked = 0
        self._keys_down = self._keys_tapped = 0
        self._wheel = 0.0
        self._time_s: Callable[[], float] = time.perf_counter  # of the event that is being handled
        if sys.platform == "linux":
            from experiment.display.x11 import X11Input

            x11 = X11Input(native)
            self._time_s, self._top_row_digit = x11.time_s, x11.top_row_digit
        native.on_mouse_press, native.on_key_press = self._on_mouse_press, self._on_key_press
        native.on_text_motion, native.on_text = self._on_text_motion, self._on_text
        native.on_key_release = self._on_key_release
        native.on_mouse_enter = native.on_mouse_motion = lambda x, y, *_: self._add(Move, self._locate(x, y))
        native.on_mouse_drag = lambda x, y, *_: self._add(Move, self._locate(x, y), True)
        native.on_mouse_release = self._on_mouse_release
        native.on_mouse_leave, native.on_mouse_scroll = lambda *_: None, self._on_mouse_scroll
        native.push_handlers(on_deactivate=self._on_deactivate)
        native.on_close = lambda: self._add(Key, "escape")

    def buttons(self) -> int:
        """The mouse's buttons that are down, or were pressed since the last call."""
        clicked, self._clicked = self._clicked, 0
        return self._down | clicked

    def keys_and_wheel(self) -> tuple[int, float]:
        """The keys of a task that are down, or were pressed since the last call, and the wheel's notches since then."""
        keys, wheel = self._keys_down | self._keys_tapped, self._wheel
        self._keys_tapped, self._wheel = 0, 0.0
        return int(keys), wheel

    def _on_mouse_scroll(self, _x: int, _y: int, _sideways: float, notches: float) -> None:
        self._wheel += notches

    def _on_deactivate(self) -> None:
        """Another window hears when the keys are let go."""
        self._keys_down = 0

    def _add(self, kind: Callable[..., Event], *fields: object) -> None:
        self.events.append(kind(*fields, time_s=self._time_s()))

    def _locate(self, x: int, y: int) -> Point:
        width, height = self._native.get_size()
        self.pointer = Viewport((width, height)).inward(x, height - 1 - y)
        self.moved_s = time.perf_counter()
        return self.pointer

    def _on_mouse_press(self, x: int, y: int, button: int, _: int) -> None:
        self.presses.append(Press(f"mouse_{BUTTONS.get(button, button.bit_length())}", time_s=self._time_s()))
        self._down |= BITS.get(button, 0)
        self._clicked |= BITS.get(button, 0)
        if button == mouse.LEFT:
            self._add(Click, self._locate(x, y))

    def _on_mouse_release(self, x: int, y: int, button: int, _: int) -> None:
        self._down &= ~BITS.get(button, 0)

    def _on_key_press(self, symbol: int, modifiers: int) -> None:
        self._repeating = False
        self._keys_down |= TASK_KEYS.get(symbol, 0)
        self._keys_tapped |= TASK_KEYS.get(symbol, 0)
        self.presses.append(Press(key.symbol_string(symbol).lower().lstrip("_"), time_s=self._time_s()))
        self._key_digit = DIGITS.get(symbol) or self._top_row_digit()
        if name := KEYS.get(symbol):
            self._add(Key, "backtab" if name == "tab" and modifiers & key.MOD_SHIFT else name)
        elif symbol in UNLOCKED_PAD:
            self._add(Typed, "", UNLOCKED_PAD[symbol])
        elif symbol == key.NUM_DELETE:  # the pad's decimal mark, or 2.5 would become 25
            self._add(Typed, ".")

    def _on_key_release(self, symbol: int, _: int) -> None:
        self._held_digit = ""
        self._keys_down &= ~int(TASK_KEYS.get(symbol, 0))

    def _on_text_motion(self, motion: int) -> None:
        if motion in MOTIONS:
            self._add(Key, MOTIONS[motion], self._repeating)
            self._repeating = True

    def _on_text(self, text: str) -> None:
        key_digit, self._key_digit = self._key_digit, ""
        if (text.isprintable() or text in JOINERS) and text != self._held_digit:
            self._add(Typed, text, key_digit)
            self._held_digit = text if text.isdecimal() or key_digit else ""  # or it would answer line after line
