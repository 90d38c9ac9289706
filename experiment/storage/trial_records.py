"""What a procedure keeps of a trial, as the journal has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

RecordedValue = str | int | float | bool | None
AnswerValue = str | int | float | tuple[float, float]  # an option, a number, or a place in metres


@dataclass(frozen=True)
class Answer:
    name: str
    value: AnswerValue
    response_time_s: float | None  # from the flip that showed the question
    correct: bool | None  # None where no answer was right

    @classmethod
    def of(cls, detail: Mapping[str, Any]) -> Self:
        value = detail["value"]
        return cls(**{**detail, "value": tuple(value) if isinstance(value, list) else value})


@dataclass(frozen=True)
class TrialRecord:
    block: int
    trial: int
    condition: str
    attempts: Sequence[int]  # that were completed, in order
    references: Sequence[int]  # those of them that the others were judged against
    answers: Sequence[Answer]
    values: Mapping[str, RecordedValue]
    is_last: bool  # the procedure needs no more trials of this condition in this phase
    ended_with: Mapping[str, float] = field(default_factory=dict)  # a live setting, as the counted attempt left it

    @classmethod
    def of(cls, detail: Mapping[str, Any]) -> Self:
        return cls(**{**detail, "answers": [Answer.of(answer) for answer in detail["answers"]]})

    def __getitem__(self, name: str) -> Any:
        """A recorded value, or the last answer of that name."""
        if name in self.values:
            return self.values[name]
        return {answer.name: answer.value for answer in self.answers}[name]

    @property
    def counted_attempt(self) -> int | None:
        """The one that has the trial's row in trials.csv."""
        return next((number for number in reversed(self.attempts) if number not in self.references), None)

    def outcome_of(self, attempt: int) -> str:
        if attempt == self.counted_attempt:
            return "completed"
        return "reference" if attempt in self.references else "earlier"
