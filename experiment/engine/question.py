"""A page, form or question while it waits for its answer: its countdown, the device's buttons, and the time taken."""

import math
from dataclasses import replace

import numpy as np

from experiment.engine.screen import Action, Form, Page, Response
from experiment.plugins import Choice, Question


class OpenQuestion:
    """Times are in microseconds on the session's clock."""

    def __init__(self, view: Page | Form | Question, now_us: int, buttons: int, waits: bool) -> None:
        self._view, self._buttons = view, buttons
        self._until_us = now_us + (round(view.wait_s * 1e6) if waits and isinstance(view, Page) else 0)
        self._shown_us: int | None = None
        self._pressed: tuple[int, int] | None = None  # the option, and when

    def view(self, now_us: int) -> Page | Form | Question:
        if isinstance(self._view, Page) and self._view.wait_s:
            return replace(self._view, left_s=max(0, math.ceil((self._until_us - now_us) / 1e6)))
        return self._view

    def shown(self, t_us: int) -> None:
        self._shown_us = t_us if self._shown_us is None else self._shown_us

    def hidden(self) -> None:
        self._shown_us = self._pressed = None

    def observe(self, samples: np.ndarray) -> None:
        """A button of the device answers a choice by going down while that is on the screen."""
        if not isinstance(self._view, Choice):
            return
        buttons = samples["buttons"].astype(np.int64) & (1 << len(self._view.options)) - 1
        new, self._buttons = buttons & ~np.append(self._buttons, buttons[:-1]), buttons[-1]
        if self._shown_us is not None and not self._pressed:
            single = (new > 0) & (new & (new - 1) == 0)
            for tick in np.flatnonzero(single & (samples["t_us"] > self._shown_us))[:1]:
                self._pressed = int(new[tick]).bit_length() - 1, int(samples["t_us"][tick])

    def answer(self, response: Response, t_us: int) -> Response | None:
        """`response` was given at `t_us`. None if that does not settle it."""
        if self._shown_us is None or t_us < self._until_us:
            return None
        if self._pressed:
            response, t_us = Response(given=self._pressed[0]), self._pressed[1]
        if response.action != Action.GO_ON and response.answers is None and response.given is None:
            return None
        if response.response_time_s is not None:
            return response
        return replace(response, response_time_s=max(0, t_us - self._shown_us) / 1e6)
