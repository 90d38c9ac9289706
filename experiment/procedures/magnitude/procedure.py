"""The [magnitude] table and its trial: perhaps a standard, then one level, and a number for it."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, Self

from pydantic import Field, field_validator

from experiment.plugins import (
    Charts,
    Column,
    Number,
    Settings,
    TaskReport,
    TrialRecord,
    TrialRun,
    VariesSetting,
    VirtualObserver,
)
from experiment.procedures.magnitude.observer import EstimatingObserver
from protocols.fields import Positive

TYPING_S = 4.0
FREE = (
    "After each one, type a number for how strong it felt, and press Enter. Give the first any number that seems "
    "right. If a later one feels twice as strong, give it twice the number; if half as strong, half the number.\n\n"
    "Use any number above 0, however large or small. Decimals are fine. There are no wrong answers."
)
WITH_STANDARD = (
    "You do this twice in each trial. The first is always the same, and the screen gives its number. Then type a "
    "number for the second, and press Enter. If it feels twice as strong as the first, give it twice the number; if "
    "half as strong, half the number.\n\n"
    "Use any number above 0, however large or small. Decimals are fine. There are no wrong answers."
)


class Magnitude(VariesSetting):
    name = "magnitude"
    worded_keys = ("instructions", "question", "standard_prompt", "standard_note", "zero_note")

    levels: tuple[Positive, ...] = Field(max_length=50)
    """Each comes block.repetitions times. Space them by equal ratios."""
    standard: Positive | Literal[False] = False
    """A level that comes first in every trial, with a number. Without one, people choose their own scale."""
    standard_number: Positive = 100.0
    allow_zero: bool = False
    """Whether 0 may be answered, for something that was not felt. Otherwise it is asked again."""

    question: str = Field("How strong did that feel?", min_length=1, max_length=500)
    instructions: str = ""
    """They follow the task's. By default they explain the method, with or without a standard."""
    standard_prompt: str = "This one is {number}"
    standard_note: str = "The first was {number}. Give the second its number."
    zero_note: str = "Type 0 if you felt nothing at all."

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        if not 2 <= len(set(levels)) == len(levels):
            raise ValueError("give 2 or more levels, each once. block.repetitions says how often they come")
        return tuple(sorted(levels))

    def introduction(self) -> str:
        return self.instructions or (WITH_STANDARD if self.standard else FREE)

    def run(self, trial: TrialRun) -> None:
        level, attempts, notes = trial.balanced(self.levels), [], []
        if self.standard:
            prompt = self._with_number(trial.phrase(self.standard_prompt))
            attempts.append(trial.attempt(self.at(self.standard), prompt, reference=True))
            notes.append(self._with_number(trial.phrase(self.standard_note)))
        if self.allow_zero:
            notes.append(trial.phrase(self.zero_note))
        attempts.append(trial.attempt(self.at(level), trial.texts.second_interval if self.standard else ""))
        trial.ask(Number(self.question, minimum=0, positive=not self.allow_zero, note=" ".join(notes)))
        force_limited = any(attempt.force_limited for attempt in attempts)
        trial.record(level=level, force_limited=force_limited)
        if force_limited:
            trial.feedback(trial.texts.too_hard)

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

    def seconds(self, attempt_s: float) -> float:
        return (2 if self.standard else 1) * attempt_s + TYPING_S

    def unused_keys(self) -> dict[str, str]:
        unused = {} if self.allow_zero else {"zero_note": "allow_zero is false"}
        if not self.standard:
            unused |= dict.fromkeys(("standard_number", "standard_prompt", "standard_note"), "standard is not set")
        return unused

    def in_words(self) -> str:
        method = f"a standard of {self.unit.quantity(self.standard)}" if self.standard else "no standard"
        return f"{self.settings_in_words} at {self.levels_in_words} (magnitude estimation, {method})"

    @property
    def levels_in_words(self) -> str:
        return self.unit.after(", ".join(f"{level:g}" for level in self.levels))

    def phrases(self) -> list[str]:
        """Without those that it never shows."""
        unshown = [getattr(self, key) for key in self.unused_keys()]
        return [phrase for phrase in super().phrases() if phrase not in unshown]

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        """With a line for each level. They lie one above the other if the person tells the levels apart."""
        lines: dict[float, list[tuple[float, float]]] = {}
        for number, record in enumerate(records, 1):
            if record["answer"] > 0:
                lines.setdefault(record["level"], []).append((number, math.log10(record["answer"])))
        return {"Log10 of the estimate": {self.unit.quantity(level): lines[level] for level in sorted(lines)}}

    def observer(self) -> type[VirtualObserver]:
        return EstimatingObserver

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        units = {table.unit.symbol for table in tables}
        return {
            "level": Column(float, units.pop() if len(units) == 1 else "", "The value that the procedure chose"),
            "answer": Column(float, "", "What the person answered"),
            "force_limited": Column(bool, "", "True if the force limit cut the force. The measures leave it out"),
        }

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        from experiment.procedures.magnitude.report import MagnitudeReport  # slow to import

        return MagnitudeReport(tables)

    def _with_number(self, words: str) -> str:
        return words.replace("{number}", f"{self.standard_number:g}")
