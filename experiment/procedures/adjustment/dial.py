"""From the keys, the wheel and the buttons to a place among the values."""

from enum import Enum, IntEnum, auto

import numpy as np

from experiment.plugins import Key

REPEAT_AFTER_S = 0.35
REPEATS_PER_S = 12.0


class Control(IntEnum):
    """What is held down. The first three are steps."""

    less = -1
    none = 0
    more = 1
    confirm = 2
    both_buttons = 3


def controls(ticks: np.ndarray, has_buttons: bool) -> np.ndarray:
    keys = ticks["keys"]
    buttons = ticks["buttons"] if has_buttons else np.zeros_like(keys)
    more = ((keys & int(Key.up | Key.right)) != 0) | (buttons == 2)
    less = ((keys & int(Key.down | Key.left)) != 0) | (buttons == 1)
    held = more.astype(int) - less
    held[(keys & int(Key.enter)) != 0] = Control.confirm
    held[buttons == 3] = Control.both_buttons
    return held


class Effect(Enum):
    """What the dial made of a press or a notch."""

    more = auto()
    less = auto()
    at_most = auto()
    at_least = auto()
    too_soon = auto()
    confirmed = auto()


class Dial:
    """It stops at both ends, and no longer moves once the match is confirmed."""

    def __init__(self, place: int, last_place: int, has_buttons: bool = True) -> None:
        self.place, self._last_place, self._has_buttons = place, last_place, has_buttons
        self.may_confirm = False
        self.confirmed_s: float | None = None
        self._effect: Effect | None = None
        self._held: Control | None = None  # None until the first tick, since a key may be down from before
        self._held_since_s, self._repeats, self._place_before = 0.0, 0, place
        self._notches = 0.0  # a touchpad gives parts of one

    def follow(self, ticks: np.ndarray) -> Effect | None:
        """Returns the last thing that happened in these ticks."""
        self._effect = None
        held, times_s = controls(ticks, self._has_buttons), ticks["t_us"] / 1e6
        if self._held is None:
            self._held, self._held_since_s = Control(held[0]), np.inf
        is_news = (held != np.append(self._held, held[:-1])) | (ticks["wheel"] != 0)
        for tick in np.flatnonzero(is_news):
            self._repeat_until(times_s[tick])
            self._turn(float(ticks["wheel"][tick]))
            if held[tick] != self._held:
                self._press(Control(held[tick]), float(times_s[tick]))
        self._repeat_until(times_s[-1])
        return self._effect

    def _press(self, control: Control, t_s: float) -> None:
        if control == Control.both_buttons and self._held in (Control.less, Control.more) and not self._repeats:
            self._move(self._place_before - self.place)  # one of the two came a moment sooner
        self._held, self._held_since_s, self._repeats, self._place_before = control, t_s, 0, self.place
        if control < Control.confirm:
            self._move(control)
        elif not self.may_confirm:
            self._effect = Effect.too_soon
        elif self.confirmed_s is None:
            self.confirmed_s, self._effect = t_s, Effect.confirmed

    def _repeat_until(self, t_s: float) -> None:
        repeating_s = t_s - self._held_since_s - REPEAT_AFTER_S
        if self._held in (Control.less, Control.more) and repeating_s > 0:
            due = 1 + int(repeating_s * REPEATS_PER_S)
            self._move(self._held * (due - self._repeats))
            self._repeats = due

    def _turn(self, notches: float) -> None:
        self._notches += notches
        whole = int(self._notches)
        self._notches -= whole
        self._move(whole)

    def _move(self, steps: int) -> None:
        if not steps or self.confirmed_s is not None:
            return
        self.place = min(max(self.place + steps, 0), self._last_place)
        if steps > 0:
            self._effect = Effect.at_most if self.place == self._last_place else Effect.more
        else:
            self._effect = Effect.at_least if self.place == 0 else Effect.less
