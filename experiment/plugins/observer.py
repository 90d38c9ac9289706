"""How a virtual participant answers a procedure's questions. It goes by what it felt, and is never told a level."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from experiment.plugins.hand import drawn
from experiment.plugins.questions import Choice, Question
from experiment.storage.trial_records import AnswerValue

# Assumed, and fitted to nobody: each one's median, and its log-normal spread over people
POPULATION = {"weber_fraction": (0.15, 0.3), "lapse": (0.02, 0.3), "faintest": (0.1, 0.3), "answer_s": (0.7, 0.2)}
ORDER_BIAS = 0.3  # the SD over people of the preference for the second interval, in sigmas
NOISE_PER_WEBER = 1 / (NormalDist().inv_cdf(0.75) * math.sqrt(2))  # of one interval, if two are compared


class Felt(NamedTuple):
    """One completed attempt."""

    sensation: float  # how strong it felt, by the virtual hand's `sensation`
    prompt: str  # that the procedure gave it
    hand_m: np.ndarray  # at each tick, as complex numbers
    force_n: np.ndarray


def drawn_observer(rng: np.random.Generator) -> dict[str, float]:
    """One person's traits."""
    return drawn(POPULATION, rng) | {"order_bias": rng.normal(0, ORDER_BIAS)}


class VirtualObserver:
    """One is made for each person and sitting. By default it chooses the attempt that felt strongest."""

    def __init__(self, person: Mapping[str, float], rng: np.random.Generator) -> None:
        self.person, self.rng = person, rng
        self.noise = NOISE_PER_WEBER * person["weber_fraction"]  # the SD of an impression

    def answer(self, question: Question, felt: Sequence[Felt]) -> AnswerValue:
        """`felt` has the trial's attempts so far. Of a choice, return the option's place, from 0."""
        assert isinstance(question, Choice)
        if len(felt) != len(question.options) or self.slips():
            return int(self.rng.integers(len(question.options)))
        return int(np.argmax([self.impression(attempt) for attempt in felt]))

    def begin_set(self) -> None:
        """Called at every page of text."""

    def read(self, feedback: str) -> None:
        """Called with the line of feedback that follows its answer."""

    def impression(self, felt: Felt) -> float:
        """With noise. It is logarithmic far from zero and linear near it, so a sensation may have either sign."""
        strength = math.log1p(abs(felt.sensation) / self.person["faintest"])
        return math.copysign(strength, felt.sensation) + self.rng.normal(0, self.noise)

    def slips(self) -> bool:
        """Now and then, whatever was felt."""
        return self.rng.random() < self.person["lapse"]

    def response_time_s(self) -> float:
        return round(self.person["answer_s"] * self.rng.lognormal(0, 0.3), 3)
