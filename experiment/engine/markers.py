"""What happens in the ticks, as named instants."""

from itertools import pairwise

import numpy as np

from experiment.controller.codes import Outcome, Phase

MARKED = (Phase.ready, Phase.running)
ONSET_M = 0.002  # a distance, since one step of a coarse encoder or a mouse already looks like a speed


class Markers:
    """Give it every sample, in order."""

    def __init__(self) -> None:
        self._state, self._outcome, self._buttons = int(Phase.returning), 0, 0
        self._start_m: complex | None = None  # of a running attempt in which the hand has not yet moved

    def of(self, samples: np.ndarray) -> list[tuple[int, str]]:
        """Rows of `samples`, each with a name: ready, running, onset, an outcome, or button_1, button_2, ..."""
        state, outcome, buttons = samples["state"], samples["outcome"], samples["buttons"]
        entered = state != np.append(self._state, state[:-1])
        ended = (outcome != 0) & (np.append(self._outcome, outcome[:-1]) == 0)
        pressed = buttons & ~np.append(self._buttons, buttons[:-1])
        self._state, self._outcome, self._buttons = state[-1], outcome[-1], buttons[-1]
        found = [(row, Phase(state[row]).name) for row in np.flatnonzero(entered).tolist() if state[row] in MARKED]
        found += [(row, "onset") for row in self._onsets(samples, entered)]
        for row in np.flatnonzero(pressed).tolist():
            found += [(row, f"button_{bit + 1}") for bit in range(15) if pressed[row] >> bit & 1]
        found += [(row, Outcome(outcome[row]).name) for row in np.flatnonzero(ended).tolist()]
        return sorted(found, key=lambda each: each[0])

    def _onsets(self, samples: np.ndarray, entered: np.ndarray) -> list[int]:
        onsets = []
        edges = sorted({0, *np.flatnonzero(entered).tolist(), len(samples)})
        for first, end in pairwise(edges):
            if samples["state"][first] != Phase.running or not (entered[first] or self._start_m is not None):
                continue
            hand_m = samples["master_x_m"][first:end] + 1j * samples["master_y_m"][first:end]
            start_m = hand_m[0] if entered[first] else self._start_m
            moved = np.flatnonzero(np.abs(hand_m - start_m) > ONSET_M)
            self._start_m = None if len(moved) else start_m
            onsets += (first + moved[:1]).tolist()
        return onsets
