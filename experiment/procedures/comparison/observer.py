"""A virtual participant's answers to a comparison."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from experiment.plugins import Choice, Felt, Question, VirtualObserver


class ComparingObserver(VirtualObserver):
    """It judges sensations by their ratio, with noise and a preference for one interval, and now and then slips."""

    def __init__(self, person: Mapping[str, float], rng: np.random.Generator) -> None:
        super().__init__(person, rng)
        self._singles: list[float] = []  # the impressions of this set's trials with one interval

    def begin_set(self) -> None:
        """What was usual in the last set says nothing of this one."""
        self._singles.clear()

    def answer(self, question: Question, felt: Sequence[Felt]) -> int:
        """The interval that felt stronger. Of a single one: yes if it felt stronger than they do on average."""
        if isinstance(question, Choice) and question.sides:  # the hand's sensation is to the left, with its own noise
            return int((felt[-1].sensation < 0) != self.slips())
        last = self.impression(felt[-1])
        if len(felt) == 2:
            preference = self.person["order_bias"] * self.noise * math.sqrt(2)
            second_answer = last + preference > self.impression(felt[0])
        else:
            second_answer = not self._is_above_usual(last)
        return int(second_answer != self.slips())

    def _is_above_usual(self, impression: float) -> bool:
        """The first of a set can only be guessed."""
        is_above = impression > fmean(self._singles) if self._singles else self.rng.random() < 0.5
        self._singles.append(impression)
        return is_above


class WeakestObserver(VirtualObserver):
    def answer(self, question: Question, felt: Sequence[Felt]) -> int:
        if self.slips():
            return int(self.rng.integers(len(felt)))
        return int(np.argmin([self.impression(attempt) for attempt in felt]))


class OddityObserver(VirtualObserver):
    """It does not know which way the odd one differs, and picks the one that is furthest from the mean."""

    def answer(self, question: Question, felt: Sequence[Felt]) -> int:
        if self.slips():
            return int(self.rng.integers(len(felt)))
        impressions = np.array([self.impression(attempt) for attempt in felt])
        return int(np.argmax(abs(impressions - impressions.mean())))
