"""How a virtual participant answers a procedure's questions. It goes by what it felt, and is never told a level."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np

from experiment.plugins.hand import Seen, VirtualHand, drawn
from experiment.plugins.place import Place
from experiment.plugins.questions import Choice, Number, Question, Slider
from experiment.storage.trial_records import AnswerValue

# Assumed, and fitted to nobody: each one's median, and its log-normal spread over people
POPULATION = {"weber_fraction": (0.15, 0.3), "lapse": (0.02, 0.3), "faintest": (0.1, 0.3), "answer_s": (0.7, 0.2)}
OF_NUMBERS = {
    "exponent": (0.8, 0.2),
    "number_scale": (0.1, 1.0),
}  # likewise, of its magnitude estimates
ORDER_BIAS = 0.3  # the SD over people of the preference for the second interval, in sigmas
SCALE_SPREAD = 0.7  # an impression this far above the usual one is put at 84% of a scale
NOISE_PER_WEBER = 1 / (NormalDist().inv_cdf(0.75) * math.sqrt(2))  # of one interval, if two are compared


class Felt(NamedTuple):
    """One completed attempt."""

    sensation: float  # how strong it felt, by the virtual hand's `sensation`
    prompt: str  # that the procedure gave it
    hand_m: np.ndarray  # at each tick, as complex numbers
    force_n: np.ndarray
    seen: Seen | None = None


class Pressed(NamedTuple):
    keys: int = 0  # bits of `Key`, each tapped once
    wheel: float = 0.0  # notches


def drawn_observer(rng: np.random.Generator) -> dict[str, float]:
    """One person's traits."""
    return drawn(POPULATION, rng) | {"order_bias": rng.normal(0, ORDER_BIAS)} | drawn(OF_NUMBERS, rng)


class VirtualObserver:
    """One is made for each person and sitting. By default it answers any question with how strong things felt."""

    hand: VirtualHand  # the person's own, in the task that is under way

    def __init__(self, person: Mapping[str, float], rng: np.random.Generator) -> None:
        self.person, self.rng = person, rng
        self.noise = NOISE_PER_WEBER * person["weber_fraction"]  # the SD of an impression
        self._rated: list[float] = []  # the impressions that it has put on a scale

    def answer(self, question: Question, felt: Sequence[Felt]) -> AnswerValue:
        """`felt` has the trial's attempts so far. Of a choice, return the option's place, from 0.

        After an impossible answer it is asked again, with `question.reason`.
        """
        match question:
            case Choice():
                return self._option(len(question.options), felt)
            case Number():
                return self._number(question, felt)
            case Slider():
                return question.minimum + self._share(felt) * (question.maximum - question.minimum)
            case Place():
                return self.hand.felt_place(felt[-1].hand_m) if felt else question.from_m
        raise TypeError(f"{type(self).__name__} cannot answer a {type(question).__name__}")

    def press(self, felt: Sequence[Felt]) -> Pressed:
        """Called as an attempt with `each_frame` is awaited. `felt` has the trial's attempts before it."""
        return Pressed()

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

    def _option(self, options: int, felt: Sequence[Felt]) -> int:
        """The attempt that felt strongest, if each has an option. Otherwise the options run from weak to strong."""
        if self.slips():
            return int(self.rng.integers(options))
        if len(felt) == options:
            return int(np.argmax([self.impression(attempt) for attempt in felt]))
        return min(options - 1, int(self._share(felt) * options))

    def _number(self, question: Number, felt: Sequence[Felt]) -> float:
        if math.isfinite(question.maximum - question.lowest):
            number = question.lowest + self._share(felt) * (question.maximum - question.lowest)
        else:
            strength = math.exp(self.impression(felt[-1])) if felt else self.rng.lognormal()
            number = min(max(strength, question.lowest), question.maximum)
        return round(number) if question.whole else number

    def _share(self, felt: Sequence[Felt]) -> float:
        """From 0 to 1: where the last attempt lies among those that it has rated."""
        if not felt:
            return self.rng.random()
        self._rated.append(self.impression(felt[-1]))
        return NormalDist(fmean(self._rated), SCALE_SPREAD).cdf(self._rated[-1])
