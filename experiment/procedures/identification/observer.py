"""A virtual participant who learns the names from the screen, and from what it felt while it read them."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from experiment.plugins import AnswerValue, Choice, Felt, Question, VirtualObserver

MEMORY_NOISE = 1.0  # of comparing with a memory, over that of the impression itself. Assumed


class NamingObserver(VirtualObserver):
    """It answers the name whose examples felt most like this. With no examples it takes the names to be in order."""

    def __init__(self, person: Mapping[str, float], rng: np.random.Generator) -> None:
        super().__init__(person, rng)
        self._memories: dict[tuple[str, ...], dict[str, list[float]]] = {}  # impressions, by the options and the name
        self._examples: dict[str, list[float]] = {}  # those of the last question
        self._last = 0.0  # the impression that it last gave a name

    def answer(self, question: Question, felt: Sequence[Felt]) -> AnswerValue:
        if not isinstance(question, Choice):
            return super().answer(question, felt)
        names = tuple(question.options)
        named = [attempt for attempt in felt[:-1] if attempt.prompt in names]
        if named or names not in self._memories:  # the names may mean something else from now on
            self._memories[names] = {name: [] for name in names}
        self._examples, self._last = self._memories[names], self.impression(felt[-1])
        for attempt in named:
            self._examples[attempt.prompt].append(self.impression(attempt))
        if not all(self._examples.values()):
            return super().answer(question, felt[-1:])
        if self.slips():
            return int(self.rng.integers(len(names)))
        recalled = self._last + self.rng.normal(0, MEMORY_NOISE * self.noise)
        return int(np.argmin([abs(recalled - fmean(self._examples[name])) for name in names]))

    def read(self, feedback: str) -> None:
        """The name that ends last in it is the right one: "Very soft", and not the "soft" within that."""
        line = feedback.partition(" · ")[0]
        if found := [name for name in self._examples if name in line]:
            self._examples[max(found, key=lambda name: (line.rfind(name) + len(name), len(name)))].append(self._last)
