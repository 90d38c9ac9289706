"""How a virtual participant adjusts. It knows what it felt and how far it has turned the wheel, and no value."""

from collections.abc import Mapping, Sequence

import numpy as np

from experiment.plugins import Felt, Key, Pressed, VirtualObserver

GUESSED_EFFECT = 0.03  # of a notch on its impression, until it has felt otherwise
TRUST_IN_GUESS = 100.0  # as much as in one turn of ten notches
MOST_NOTCHES = 25
CORRECTIONS = 3  # stopping once they feel alike would leave it on the side that it came from


class AdjustingObserver(VirtualObserver):
    """After each round it turns by as much as should make up the difference. After a few, it confirms."""

    def __init__(self, person: Mapping[str, float], rng: np.random.Generator) -> None:
        super().__init__(person, rng)
        self._products, self._squares = GUESSED_EFFECT * TRUST_IN_GUESS, TRUST_IN_GUESS  # of a regression
        self._differences: list[float] = []  # in this trial, of its own stimulus from the reference
        self._notches = 0

    def press(self, felt: Sequence[Felt]) -> Pressed:
        if not felt:
            self._differences = []
        if not felt or len(felt) % 2:
            return Pressed()
        if len(self._differences) == CORRECTIONS:
            return Pressed(keys=Key.enter)
        difference = self.impression(felt[-1]) - self.impression(felt[-2])
        if len(self._differences) == 1:  # the first turn is large, and shows best what a notch does
            self._products += self._notches * (difference - self._differences[0])
            self._squares += self._notches**2
        self._differences.append(difference)
        wanted = -difference * self._squares / self._products
        self._notches = round(min(max(wanted, -MOST_NOTCHES), MOST_NOTCHES))
        return Pressed(wheel=self._notches)
