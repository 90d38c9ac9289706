"""What a procedure can ask. A question is only what the participant sees, so it never holds the right answer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Integral, Real
from typing import Self, cast

from experiment.storage.trial_records import AnswerValue
from protocols.texts import Texts, fill

MAX_OPTIONS = 30


@dataclass(frozen=True)
class Question(ABC):
    title: str
    _: KW_ONLY
    # munin fills these in
    number: int = 0  # differs between two showings in a row
    intervals: tuple[str, ...] = ()  # the prompts of the trial's attempts so far
    reason: str = ""  # why it is asked again
    observer: type | None = field(default=None, compare=False)  # the `VirtualObserver` that would answer it

    def translated(self, phrase: Callable[[str], str]) -> Self:
        return replace(self, title=phrase(self.title))

    def objection(self, given: AnswerValue, texts: Texts) -> str:
        """Why that cannot be the answer, in the participant's words. Empty if it can."""
        return ""

    @abstractmethod
    def value_of(self, given: AnswerValue) -> AnswerValue:
        """What is stored, from what the screen reports."""


@dataclass(frozen=True)
class Choice(Question):
    """One press answers it: a click, an option's number, or the device's button of that number.

    Of two options, the left and right arrow keys choose too. Of more than nine, Enter follows the number.
    """

    options: Sequence[str]  # from left to right
    values: Sequence[AnswerValue] = ()  # that are stored for them. By default the options, untranslated
    sides: bool = False  # the options are places from left to right. In a mirrored session the answer is mirrored back

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) <= MAX_OPTIONS:
            raise ValueError(f"a choice has 2 to {MAX_OPTIONS} options, not {len(self.options)}")
        if self.values and len(self.values) != len(self.options):
            raise ValueError("a choice needs as many values as options")

    def translated(self, phrase: Callable[[str], str]) -> Self:
        return replace(self, title=phrase(self.title), options=tuple(map(phrase, self.options)))

    def objection(self, given: AnswerValue, texts: Texts) -> str:
        if isinstance(given, Integral) and 0 <= int(given) < len(self.options):
            return ""
        return fill(texts.whole_number_help, minimum=1, maximum=len(self.options))

    def value_of(self, given: AnswerValue) -> AnswerValue:
        return (self.values or self.options)[cast(int, given)]  # the option, from 0


@dataclass(frozen=True)
class Number(Question):
    """It is typed, with a decimal point or comma, and Enter sends it."""

    minimum: float = -math.inf
    maximum: float = math.inf
    positive: bool = False  # above 0, however little
    whole: bool = False
    note: str = ""  # a line under the title

    def __post_init__(self) -> None:
        if not self.lowest < self.maximum:
            raise ValueError(f"a number's maximum must lie above {self.lowest:g}")

    @property
    def lowest(self) -> float:
        return max(0, self.minimum) if self.positive else self.minimum

    def translated(self, phrase: Callable[[str], str]) -> Self:
        return replace(self, title=phrase(self.title), note=phrase(self.note))

    def objection(self, given: AnswerValue, texts: Texts) -> str:
        if not (isinstance(given, Real) and math.isfinite(given)):
            return texts.not_a_number
        number = float(given)
        if self.positive and number <= 0:
            return texts.not_positive
        if number < self.minimum:
            return fill(texts.number_too_low, minimum=f"{self.minimum:.12g}")
        if number > self.maximum:
            return fill(texts.number_too_high, maximum=f"{self.maximum:.12g}")
        if self.whole and not number.is_integer():
            return texts.not_whole
        return ""

    def value_of(self, given: AnswerValue) -> AnswerValue:
        number = cast(float, given)
        return int(number) if self.whole else float(number)


@dataclass(frozen=True)
class Slider(Question):
    """A line between two labels. It has no mark until the person sets one, so that no start pulls the answer."""

    left: str = ""  # with no labels, the line shows its numbers
    right: str = ""
    minimum: float = 0.0
    maximum: float = 100.0
    step: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.step <= self.maximum - self.minimum < math.inf:
            raise ValueError("a slider needs a step above 0, and a maximum at least one step above its minimum")

    def translated(self, phrase: Callable[[str], str]) -> Self:
        return replace(self, title=phrase(self.title), left=phrase(self.left), right=phrase(self.right))

    def objection(self, given: AnswerValue, texts: Texts) -> str:
        return Number(self.title, self.minimum, self.maximum).objection(given, texts)

    def value_of(self, given: AnswerValue) -> AnswerValue:
        """The nearest step."""
        last = int((self.maximum - self.minimum) / self.step + 1e-9)
        steps = min(last, round((cast(float, given) - self.minimum) / self.step))
        return round(float(self.minimum + steps * self.step), 12)
