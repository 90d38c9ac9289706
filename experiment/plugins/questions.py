"""What a procedure can ask. A question is only what the participant sees, so it never holds the right answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self

from experiment.storage.trial_records import AnswerValue

MAX_OPTIONS = 9


@dataclass(frozen=True)
class Question(ABC):
    title: str
    _: KW_ONLY
    # munin fills these in
    number: int = 0  # differs between two showings in a row
    intervals: tuple[str, ...] = ()  # the prompts of the trial's attempts so far
    observer: type | None = field(default=None, compare=False)  # the `VirtualObserver` that would answer it

    def translated(self, phrase: Callable[[str], str]) -> Self:
        return replace(self, title=phrase(self.title))

    @abstractmethod
    def value_of(self, given: AnswerValue) -> AnswerValue:
        """What is stored, from what the screen reports."""


@dataclass(frozen=True)
class Choice(Question):
    """One press answers it: a click, an option's number, or the device's button of that number.

    Of two options, the left and right arrow keys choose too.
    """

    options: Sequence[str]  # from left to right
    values: Sequence[AnswerValue] = ()  # that are stored for them. By default the options, untranslated

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) <= MAX_OPTIONS:
            raise ValueError(f"a choice has 2 to {MAX_OPTIONS} options, not {len(self.options)}")
        if self.values and len(self.values) != len(self.options):
            raise ValueError("a choice needs as many values as options")

    def translated(self, phrase: Callable[[str], str]) -> Self:
        return replace(self, title=phrase(self.title), options=tuple(map(phrase, self.options)))

    def value_of(self, given: AnswerValue) -> AnswerValue:
        assert isinstance(given, int)  # the option, from 0
        return (self.values or self.options)[given]
