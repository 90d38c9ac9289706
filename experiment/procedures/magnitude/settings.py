"""The [magnitude] table."""

from typing import Literal

from pydantic import Field, field_validator

from experiment.plugins import (
    Settings,
    VariesSetting,
)
from protocols.fields import Positive

FREE = (
    "That is one trial. At its end, type a number for how strong it felt, and press Enter. In the first trial, choose "
    "any number that seems right. If a later one feels twice as strong, give it twice the number; if half as strong, "
    "half the number.\n\n"
    "Use any number above 0, however large or small. Decimals are fine. There are no wrong answers."
)
WITH_STANDARD = (
    "You do this twice in each trial. The first is always the same, and the screen gives its number. Then type a "
    "number for the second, and press Enter. If it feels twice as strong as the first, give it twice the number; if "
    "half as strong, half the number.\n\n"
    "Use any number above 0, however large or small. Decimals are fine. There are no wrong answers."
)


class MagnitudeTable(VariesSetting):
    name = "magnitude"
    worded_keys = ("instructions", "question", "standard_prompt", "standard_note", "zero_note")

    levels: tuple[Positive, ...] = Field(max_length=50)
    """Each comes block.repetitions times. Space them by equal ratios."""
    standard: Positive | Literal[False] = False
    """A level that comes first in every trial, with a number. Without one, people choose their own scale."""
    standard_number: Positive = 100.0
    """The number that the standard is given."""
    allow_zero: bool = False
    """Whether 0 may be answered, for something that was not felt. Otherwise it is asked again."""

    question: str = Field("How strong did that feel?", min_length=1, max_length=500)
    """What people are asked."""
    instructions: str = ""
    """They follow the task's. By default they explain the method, with or without a standard."""
    standard_prompt: str = "This one is {number}"
    """On the screen during the standard."""
    standard_note: str = "The first was {number}. Give the second its number."
    """With the question, to recall the standard's number."""
    zero_note: str = "Type 0 if you felt nothing at all."
    """With the question, to say that 0 is an answer."""

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        if not 2 <= len(set(levels)) == len(levels):
            raise ValueError("give 2 or more levels, each once. block.repetitions says how often they come")
        return tuple(sorted(levels))

    def introduction(self) -> str:
        return self.instructions or (WITH_STANDARD if self.standard else FREE)

    def levels_shown(self) -> list[Settings]:
        return [self.at(level) for level in self.levels]

    def extremes_shown(self) -> list[Settings]:
        return [self.at(self.levels[0]), self.at(self.levels[-1])]

    def reference_shown(self) -> Settings | None:
        return self.at(self.standard) if self.standard else None

    def at_rest(self) -> Settings:
        return self.at(self.standard or self.levels[len(self.levels) // 2])

    def trials_per_repetition(self, paths: int) -> int:
        return len(self.levels)

    def unused_keys(self) -> dict[str, str]:
        unused = {} if self.allow_zero else {"zero_note": "allow_zero is false"}
        if not self.standard:
            unused |= dict.fromkeys(("standard_number", "standard_prompt", "standard_note"), "standard is not set")
        return unused

    def in_words(self) -> str:
        method = "no standard"
        if self.standard:
            method = f"a standard of {self.shown_unit.quantity(self.standard)} called {self.standard_number:g}"
        return f"{self.settings_in_words} at {self.levels_in_words} (magnitude estimation, {method})"

    @property
    def levels_in_words(self) -> str:
        return self.shown_unit.quantities(self.levels)

    def phrases(self) -> list[str]:
        """Without those that it never shows."""
        unshown = [getattr(self, key) for key in self.unused_keys()]
        return [phrase for phrase in super().phrases() if phrase not in unshown]
