"""A task is what the participant does in one go. Its class is the protocol's [task] table.

Only `name` and `term` are required.
"""

import cmath
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, NamedTuple, Protocol, Self, cast

import numpy as np

from experiment.controller.codes import AttemptState
from experiment.controller.plan import Term, Timing
from experiment.errors import Refusal
from experiment.plugins.hand import VirtualHand
from experiment.plugins.metric import Metric
from experiment.plugins.scene import Disc, Outline, Point, Scene, rectangle
from experiment.plugins.task_report import TaskReport
from experiment.plugins.trial import Trial
from hardware.device import Record
from protocols.condition import Condition
from protocols.fields import Table
from protocols.plugins import TASKS
from protocols.texts import Texts

TARGET_RADIUS_M = 0.004


class Learner(Protocol):
    """Makes a model that a task needs. The study keeps it, so that every session uses the very same numbers."""

    @property
    def files(self) -> list[str]:
        """Beside the protocol, that it learns from."""

    def name(self, folder: Path) -> str:
        """A file name that changes with anything that the model is learnt from."""

    def train(self, folder: Path) -> Any: ...

    def write(self, model: Any, file: BinaryIO) -> None: ...

    def read(self, file: Path) -> Any: ...


class Knob(NamedTuple):
    """A number that can be changed in free practice."""

    setting: str
    low: float
    high: float
    step: float
    decimals: int
    unit: str = ""
    per_si: float = 1.0
    enabled: bool = True


class Task(Table):
    group: ClassVar[str] = TASKS
    name: ClassVar[str]  # as in kind = "NAME"
    metrics: ClassVar[tuple[Metric, ...]] = ()
    may_stand_still: ClassVar[bool] = False  # otherwise block.max_still_s applies
    needs_handle: ClassVar[bool] = True  # otherwise it runs on the device "none", and nobody is told of a handle
    collision_label: ClassVar[str] = "Collision"  # in a replay
    hand_is_passive: ClassVar[bool] = False
    """Only the robot moves the handle. A mouse then lets go of a simulated one, and the session is a demonstration."""
    leftward_settings: ClassVar[tuple[str, ...]] = ()
    """Those that put something further to the left, by their full names. A comparison asks which side it is on."""
    condition_type: ClassVar[type[Condition]] = Condition  # a subclass adds tables beside [task]
    texts: ClassVar[dict[str, str]] = {}  # in place of those in protocols/texts.py

    kind: str
    """Which task people do."""

    @classmethod
    def of(cls, condition: Condition) -> Self:
        """`condition.task`, which a type checker then knows to be of this class."""
        return cast(Self, condition.task)

    # The controller

    @abstractmethod
    def term(self, trial: Trial) -> Term:
        """Its kernel runs at every tick, and says when an attempt is at its start, goes, and ends."""

    def forces(self, trial: Trial) -> dict[str, Term]:
        """The task's own, beside the protocol's [forces]."""
        return {}

    def timing(self, trial: Trial) -> Timing:
        return Timing()

    def learner(self, condition: Condition) -> Learner | None:
        return None

    def check(self, trial: Trial) -> None:
        """Raise ValueError if the trial is impossible."""

    def preparation(self, trial: Trial) -> str:
        """What the experimenter must do or fetch before each attempt, which waits for it. Only they read this."""
        return ""

    @property
    def uses_buttons(self) -> bool:
        """If so, a procedure leaves them alone during an attempt."""
        return False

    @property
    def path_numbers(self) -> range:
        """Of its variants, such as paths or targets. A block repeats each."""
        return range(1, 2)

    @property
    def keeps_path_order(self) -> bool:
        """Whether a block goes through its paths by number, again and again. Otherwise it shuffles them."""
        return False

    # The screen

    def outline(self) -> Outline:
        """The area that the tool moves in. It sets the scale on the screen, and is printed on a camera's sheet."""
        return rectangle(0.24, 0.12)

    def hand_way(self) -> list[Point]:
        """Places beyond the outline that the hand must get to. The device, or the screen, must have room for them."""
        return []

    def scene(self, trial: Trial) -> Scene:
        return Scene(self.outline())

    def marks(self, trial: Trial, sample: Record) -> list[Disc]:
        """What is drawn anew in every frame. `sample` is the latest tick, with the channels by name."""
        target_m = complex(sample["target_m"])
        return [Disc((target_m.real, target_m.imag), TARGET_RADIUS_M)] if cmath.isfinite(target_m) else []

    def prompt(self, trial: Trial, sample: Record, texts: Texts) -> str | None:
        """Words in place of the state's usual prompt, for this frame. "" shows none."""
        return None

    def success(self, trial: Trial, sample: Record) -> Point | None:
        """Where a green tick appears for a moment, once an attempt is completed."""
        return next((sign.at_m for sign in trial.scene.signs if sign.text == "target"), None)

    def stimuli(self, trial: Trial, window: Any, pixels: Callable[[Point], Point]) -> Callable[[Record], None] | None:
        """Make PsychoPy stimuli, and return a function that draws them for a sample."""
        return None

    # Words, figures and rehearsal

    def setting_units(self) -> dict[str, str]:
        """By dotted name, the units of those of its settings whose names end in none."""
        return {}

    def in_words(self, condition: Condition) -> list[str]:
        """What sets a condition apart, for `munin check`."""
        return [f"{name} = {value}" for name, value in self.model_dump(exclude={"kind"}, exclude_defaults=True).items()]

    def was_felt(self, ticks: np.ndarray) -> bool:
        """Whether these ticks of an attempt show that its stimulus has been met. If never, only a whole one counts."""
        return self.may_stand_still and bool((ticks["state"] == AttemptState.running).any())

    def untrue_instructions(self) -> list[str]:
        """Sentences of its default instructions that do not hold under these settings, and are left out."""
        return []

    def seconds(self, trial: Trial) -> float:
        """Roughly how long a trial takes, with the way back and any failed attempts."""
        return 10.0

    def lacks(self, condition: Condition) -> set[str]:
        """The metrics that have no value under these settings."""
        return set()

    def lacks_throughout(self, conditions: list[Condition]) -> dict[str, str]:
        """The metrics that somebody who meets only these settings never has, each with the reason and what to use."""
        return {}

    def cancelling(self, groups: list[list[Condition]]) -> dict[str, str]:
        """Likewise, the metrics that go opposite ways in groups who meet these settings, so that their mean is void."""
        return {}

    def report(self) -> TaskReport:
        return TaskReport()

    def measures(self) -> tuple[Metric, ...]:
        """Those of its report. Give them here too if the report is slow to import, since `munin check` asks."""
        return tuple(self.report().measures)

    def hand(self) -> type[VirtualHand]:
        raise Refusal(f"The task '{self.kind}' has no virtual hand, so it cannot be simulated. Give it a `hand`.")

    # Free practice

    def switches(self, condition: Condition) -> dict[str, bool | None]:
        """Whether each is on. None: it cannot be switched now."""
        return {}

    def switched(self, condition: Condition, switches: dict[str, bool]) -> dict[str, Any]:
        """The differences that these positions make."""
        return {}

    def knobs(self, condition: Condition) -> dict[str, Knob]:
        return {}
