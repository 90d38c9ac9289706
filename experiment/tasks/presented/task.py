"""An attempt is one presentation: the experimenter puts a thing in place, and the participant feels it."""

import math
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from experiment.plugins import (
    Channel,
    Condition,
    Outcome,
    Record,
    Scene,
    Task,
    TaskReport,
    Term,
    Timing,
    Trial,
    Unit,
    VirtualHand,
    kernel,
    record,
)
from experiment.tasks.presented.hand import Holder
from protocols.fields import Positive

Value = Annotated[float, Field(strict=True)]
MAX_THINGS = 200
PLACING_S = 4.0  # that the experimenter is thought to need


@kernel(record("duration_s", "value"), record("thing"))
def present(io: Record, presentation: Record, state: Record) -> None:
    io.at_start = io.go = True
    io.cursor_m, state.thing = complex(math.nan, math.nan), presentation.value
    if io.running and io.t_s >= presentation.duration_s:
        io.outcome = Outcome.completed.value


class Presented(Task):
    name = "presented"
    may_stand_still = True
    needs_handle = False
    texts: ClassVar[dict[str, str]] = {
        "welcome": (
            "In this study the experimenter gives you things to feel, and you answer questions about them.\n\n"
            "We record your answers under a number, never under your name.\n\n"
            "You may stop whenever you like, without giving a reason. Please ask any questions now."
        ),
        "instructions": (
            "The experimenter puts one thing at a time in place. Do not look at it. "
            "Feel it once the screen stops asking you to wait, and let go when the screen changes again."
        ),
        "training": "First come {trials} trials to get used to the task.",
        "timed_break": "Rest your hand. You can go on when the time is up.",
        "returning": "",
        "ready": "Feel it now",
        "running": "Feel it now",
        "preparing_title": "Let go, and wait",
        "paused": "Please wait for the experimenter.",
        "leave_body": "Everything so far is saved, and the session can be resumed.",
    }

    kind: str = "presented"
    things: tuple[Value, ...] | dict[str, Value] = Field(min_length=1, max_length=MAX_THINGS)
    """All that there are: their values, or a value for each name. A virtual participant feels that value."""
    thing: Value | str | None = None
    """The value or name of the one that is presented. By default the first."""
    unit: str = Field("", max_length=20)
    """Of the values, such as "g"."""
    duration_s: Positive = Field(3.0, le=600)
    """For which it is felt."""

    @model_validator(mode="after")
    def _values_differ(self) -> Self:
        if len(self._labels) < len(self.things):
            raise ValueError("two of task.things have the same value. Give each its own")
        return self

    @property
    def _labels(self) -> dict[float, str]:
        """What the experimenter calls each, by its value."""
        if isinstance(self.things, dict):
            return {value: name for name, value in self.things.items()}
        return {value: Unit(self.unit).quantity(value) for value in self.things}

    @property
    def value(self) -> float:
        """Of the thing that is presented. NaN for a name that there is not."""
        if isinstance(self.thing, str):
            return self.things.get(self.thing, math.nan) if isinstance(self.things, dict) else math.nan
        return next(iter(self._labels)) if self.thing is None else self.thing

    def setting_units(self) -> dict[str, str]:
        return {"task.thing": self.unit}

    def things_in_words(self) -> str:
        if isinstance(self.things, dict):
            return ", ".join(f"{name} ({Unit(self.unit).quantity(value)})" for name, value in self.things.items())
        return ", ".join(self._labels.values())

    def term(self, trial: Trial) -> Term:
        felt = Channel(self.unit, "The value of the thing that was presented", shown=True)
        return Term(present, {"duration_s": self.duration_s, "value": self.value}, channels={"thing": felt})

    def timing(self, trial: Trial) -> Timing:
        return Timing(dwell_s=0.0)

    def check(self, trial: Trial) -> None:
        if self.value not in self._labels:
            raise ValueError(
                f"task.thing is {self.thing!r}, and there are only {self.things_in_words()}. "
                "Add it to task.things, or give the procedure only levels that are there"
            )
        for name, law in trial.condition.forces.items():
            if law.enabled:
                raise ValueError(f"nobody holds a handle while a thing is presented. Turn forces.{name} off")

    def preparation(self, trial: Trial) -> str:
        return self._labels[self.value]

    def scene(self, trial: Trial) -> Scene:
        return Scene(self.outline(), only_words=True)

    def in_words(self, condition: Condition) -> list[str]:
        varied = "task.thing" in condition.procedure.varied
        return [
            f"{'a thing' if varied else self._labels.get(self.value, self.thing)} presented for {self.duration_s:g} s"
        ]

    def seconds(self, trial: Trial) -> float:
        return PLACING_S + self.duration_s

    def report(self) -> TaskReport:
        return PresentedReport()

    def hand(self) -> type[VirtualHand]:
        return Holder


class PresentedReport(TaskReport):
    def describe(self, condition: Condition) -> str:
        task = Presented.of(condition)
        return (
            f"The experimenter presented one thing at a time, from a set of {task.things_in_words()}.\n"
            f"The participant was asked to feel it for {task.duration_s:g} s. The experimenter knew which it was, and "
            "the participant's screen did not say."
        )
