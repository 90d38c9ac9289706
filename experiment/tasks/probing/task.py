"""The probing task. The surface is drawn along y = 0, and is whatever the protocol's [forces] make it."""

import cmath
import math
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from experiment.forces.vibration import Vibration
from experiment.forces.wall import Wall
from experiment.plugins import Channel, Disc, Scene, Task, TaskReport, Term, Timing, Trial, VirtualHand
from experiment.plugins.scene import GREY, Outline, rectangle
from experiment.plugins.task_report import millimetres
from experiment.tasks.probing.hand import Prober
from experiment.tasks.probing.kernel import EVENTS, probe
from experiment.tasks.probing.metrics import METRICS, SURFACE
from hardware.device import Record
from protocols.fields import NonNegative, Positive
from protocols.texts import Texts

AREA_M = (0.16, 0.08)
BLOCK_M = (0.15, 0.035)  # as the surface is drawn
USUAL_S = 2.0  # of an interval in which one holds still
PROBE_S = 1.2  # that is allowed for a press
DOT_IS_HIDDEN = " The dot is hidden while it is inside."
CHANNELS = {
    "surface_y_m": Channel("m", "Where the surface was, at or under the one that is drawn"),
    "depth_m": Channel("m", "How far the handle was in the surface"),
    "probes": Channel("", "Presses into the surface so far"),
}


class Probing(Task):
    name = "probing"
    metrics = METRICS
    may_stand_still = True
    texts: ClassVar[dict[str, str]] = Task.texts | {
        "instructions": (
            "Bring the dot into the circle and hold it there. Then feel for what the screen asks.\n\n"
            "If there is a surface, press gently down into it and come back up." + DOT_IS_HIDDEN
        ),
        "returning": "Go to the circle",
        "ready": "Feel",
        "running": "Feel",
    }

    kind: str = "probing"
    action: Literal["press", "hold"] = "press"
    """Press into a surface, or hold still and feel."""
    probes: int = Field(2, ge=1, le=100, strict=True)
    """Presses that make an interval, unless it has a duration."""
    duration_s: Positive | None = Field(None, le=60)
    """Of an interval. It goes on until the handle has left the surface. Holding still takes 2 s by default."""
    min_duration_s: NonNegative | None = Field(None, le=60)
    """Of an interval of presses. A soft surface takes longer to press, and the time must not give that away.
    By default 1.2 s for each press."""
    pause_s: NonNegative = Field(0.5, le=10)
    """In the circle, before each interval."""
    jitter_m: NonNegative = Field(0.008, le=0.03)
    """The surface is felt up to this far under where it is drawn, and elsewhere in every interval."""
    cursor: Literal["hidden", "shown"] = "hidden"
    """Inside the surface. If it is shown there, the surface lies where it is drawn, with no jitter."""
    min_depth_m: Positive = Field(0.001, le=0.02)
    """A press counts from this depth."""
    start_height_m: Positive = Field(0.012, le=0.03)
    """How far above the surface the start is."""
    start_radius_m: Positive = Field(0.008, le=0.03)
    """Of the circle in which the dot waits at the start."""

    @model_validator(mode="after")
    def _starts_clear_of_the_surface(self) -> Self:
        if self.presses and self.start_radius_m >= self.start_height_m:
            raise ValueError("the start circle reaches into the surface. Raise start_height_m, or lower start_radius_m")
        return self

    def unused_keys(self) -> dict[str, str]:
        if not self.presses:
            return {"cursor": "action is hold"}
        return {"jitter_m": "cursor is shown"} if self.shows_depth else {}

    @property
    def shows_depth(self) -> bool:
        return self.presses and self.cursor == "shown"

    @property
    def presses(self) -> bool:
        return self.action == "press"

    @property
    def start_m(self) -> tuple[float, float]:
        return 0.0, self.start_height_m * self.presses

    @property
    def interval_s(self) -> float:
        return self.duration_s or (math.inf if self.presses else USUAL_S)

    @property
    def least_s(self) -> float:
        """Of an interval of presses."""
        return self.probes * PROBE_S if self.min_duration_s is None else self.min_duration_s

    def term(self, trial: Trial) -> Term:
        interval = self.model_dump(include={"start_radius_m", "min_depth_m"}) | {
            "jitter_m": 0.0 if self.shows_depth else self.jitter_m,
            "shows_depth": self.shows_depth,
            "duration_s": self.interval_s,
            "min_duration_s": self.least_s,
            "probes": self.probes if math.isinf(self.interval_s) else 2**62,
            "start_m": complex(*self.start_m),
            "presses": self.presses,
        }
        return Term(probe, interval, channels=CHANNELS, events=EVENTS if self.presses else ())

    def timing(self, trial: Trial) -> Timing:
        return Timing(dwell_s=self.pause_s)

    def check(self, trial: Trial) -> None:
        if self.presses and all(isinstance(law, Vibration) for law in trial.condition.forces.values()):
            raise ValueError(
                'there is no surface to press into. Add a wall under [forces], or set task.action = "hold"'
            )
        for name, law in trial.condition.forces.items():
            if self.presses and isinstance(law, Wall):
                (from_x, from_y), (to_x, to_y) = law.line_m or ((0, 0), (0, 0))
                if from_y or to_y or from_x >= to_x:
                    raise ValueError(f"forces.{name} must lie where the surface is drawn: line_m = [[-1, 0], [1, 0]]")

    def outline(self) -> Outline:
        block = [ring - (0, BLOCK_M[1] / 2) for ring in rectangle(*BLOCK_M)]
        return rectangle(*AREA_M) + (block if self.presses else [])

    def scene(self, trial: Trial) -> Scene:
        return Scene(self.outline(), (), np.array([self.start_m, (0.0, 0.0)]))

    def marks(self, trial: Trial, sample: Record) -> list[Disc]:
        return [Disc(self.start_m, self.start_radius_m, GREY, filled=False)]

    def prompt(self, trial: Trial, sample: Record, texts: Texts) -> str | None:
        return texts.returning if cmath.isfinite(sample["target_m"]) else None

    def in_words(self, condition: Any) -> list[str]:
        if math.isinf(self.interval_s):
            action = f"{self.probes} {'presses' if self.probes > 1 else 'press'} into a surface"
        else:
            action = f"{self.interval_s:g} s of {'pressing into a surface' if self.presses else 'holding still'}"
        return [action, "the cursor shown inside it"] if self.shows_depth else [action]

    def untrue_instructions(self) -> list[str]:
        return [DOT_IS_HIDDEN] if self.shows_depth else []

    def seconds(self, trial: Trial) -> float:
        pressing_s = max(self.probes * PROBE_S, self.least_s)
        return self.pause_s + 0.3 + (pressing_s if math.isinf(self.interval_s) else self.interval_s)

    def lacks(self, condition: Any) -> set[str]:
        return set() if self.presses else set(SURFACE)

    def report(self) -> TaskReport:
        return ProbingReport()

    def hand(self) -> type[VirtualHand]:
        return Prober


class ProbingReport(TaskReport):
    def describe(self, condition: Any) -> str:
        task = condition.task
        words = f"An interval consisted of {task.in_words(condition)[0]}, after {task.pause_s:g} s at the start."
        if math.isinf(task.interval_s) and task.least_s:
            words += f"\nIt lasted at least {task.least_s:g} s, however soon the presses were done."
        if task.shows_depth:
            words += "\nThe cursor stayed visible inside the surface. Any visual gain scaled only its depth there."
        elif task.presses:
            words += "\nThe cursor was hidden inside the surface, which lay at random up to "
            words += f"{millimetres(task.jitter_m)} under the one that was drawn."
        return words
