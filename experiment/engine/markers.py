"""What happens in the ticks, as named instants."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from experiment.controller.codes import AttemptState, Outcome
from experiment.controller.events import BUTTONS, event_bit

MARKED = (AttemptState.ready, AttemptState.running)
ONSET_M = 0.002  # a distance, since one step of a coarse encoder or a mouse already looks like a speed


class Markers:
    """Give it every sample, in order. `events` are the study's."""

    def __init__(self, events: Sequence[str] = ()) -> None:
        self._events = events
        self._state, self._outcome, self._buttons = int(AttemptState.returning), 0, 0
        self._start_m: complex | None = None  # of a running attempt in which the hand has not yet moved

    def of(self, samples: np.ndarray) -> list[tuple[int, str]]:
        """Rows of `samples`, each with a name: an event, or one of `events.TICK_MARKERS`."""
        state, outcome, buttons = samples["state"], samples["outcome"], samples["buttons"]
        entered = state != np.append(self._state, state[:-1])
        ended = (outcome != 0) & (np.append(self._outcome, outcome[:-1]) == 0)
        pressed = buttons & ~np.append(self._buttons, buttons[:-1])
        self._state, self._outcome, self._buttons = state[-1], outcome[-1], buttons[-1]
        found = [
            (row, AttemptState(state[row]).name) for row in np.flatnonzero(entered).tolist() if state[row] in MARKED
        ]
        found += [(row, "onset") for row in self._onsets(samples, entered)]
        for row in np.flatnonzero(pressed).tolist():
            found += [(row, f"button_{bit + 1}") for bit in range(BUTTONS) if pressed[row] >> bit & 1]
        for name in self._events:
            found += [(row, name) for row in np.flatnonzero(samples["events"] & event_bit(self._events, name)).tolist()]
        found += [(row, Outcome(outcome[row]).name) for row in np.flatnonzero(ended).tolist()]
        return sorted(found, key=lambda marker: marker[0])

    def _onsets(self, samples: np.ndarray, entered: np.ndarray) -> list[int]:
        onsets = []
        edges = sorted({0, *np.flatnonzero(entered).tolist(), len(samples)})
        for first, end in pairwise(edges):
            if samples["state"][first] != AttemptState.running or not (entered[first] or self._start_m is not None):
                continue
            hand_m = samples["master_x_m"][first:end] + 1j * samples["master_y_m"][first:end]
            start_m = hand_m[0] if entered[first] else self._start_m
            moved = np.flatnonzero(np.abs(hand_m - start_m) > ONSET_M)
            self._start_m = None if len(moved) else start_m
            onsets += (first + moved[:1]).tolist()
        return onsets
