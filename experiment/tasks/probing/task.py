"""The probing task. The surface is drawn along y = 0, and is whatever the protocol's [forces] make it."""

import cmath
import math
from typing import ClassVar

import numpy as np

from experiment.forces.vibration import Vibration
from experiment.forces.wall import Wall
from experiment.plugins import (
    Channel,
    Condition,
    Disc,
    Record,
    Scene,
    Task,
    TaskReport,
    Term,
    Texts,
    Timing,
    Trial,
    VirtualHand,
)
from experiment.plugins.scene import GREY, Outline, rectangle
from experiment.plugins.task_report import millimetres
from experiment.tasks.probing.hand import Prober
from experiment.tasks.probing.kernel import EVENTS, probe
from experiment.tasks.probing.metrics import METRICS, SURFACE
from experiment.tasks.probing.settings import PROBE_S, ProbingTable

AREA_M = (0.16, 0.08)
BLOCK_M = (0.15, 0.035)  # as the surface is drawn
DOT_IS_HIDDEN = " The dot is hidden while it is inside."
CHANNELS = {
    "surface_y_m": Channel("m", "Where the surface was, at or under the one that is drawn"),
    "depth_m": Channel("m", "How far the handle was in the surface"),
    "probes": Channel("", "Presses into the surface so far"),
}


class Probing(ProbingTable):
    name = "probing"
    metrics = METRICS
    may_stand_still = True
    texts: ClassVar[dict[str, str]] = Task.texts | {
        "instructions": (
            "Bring the dot into the circle and hold it there, until the words at the top change.\n\n"
            "A box under the circle is a surface: press gently down into it and come back up, until the words change "
            f"again.{DOT_IS_HIDDEN} If there is no box, keep still and feel."
        ),
        "returning": "Go to the circle",
        "ready": "Feel",
        "running": "Feel",
    }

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

    def in_words(self, condition: Condition) -> list[str]:
        if math.isinf(self.interval_s):
            action = f"{self.probes} {'presses' if self.probes > 1 else 'press'} into a surface"
        else:
            action = f"{self.interval_s:g} s of {'pressing into a surface' if self.presses else 'holding still'}"
        return [action, "the cursor shown inside it"] if self.shows_depth else [action]

    def was_felt(self, ticks: np.ndarray) -> bool:
        return super().was_felt(ticks[ticks["probes"] > 0] if self.presses else ticks)

    def untrue_instructions(self) -> list[str]:
        return [DOT_IS_HIDDEN] if self.shows_depth else []

    def seconds(self, trial: Trial) -> float:
        pressing_s = max(self.probes * PROBE_S, self.least_s)
        return self.pause_s + 0.3 + (pressing_s if math.isinf(self.interval_s) else self.interval_s)

    def lacks(self, condition: Condition) -> set[str]:
        return set() if self.presses else set(SURFACE)

    def report(self) -> TaskReport:
        return ProbingReport()

    def hand(self) -> type[VirtualHand]:
        return Prober


class ProbingReport(TaskReport):
    def describe(self, condition: Condition) -> str:
        task = Probing.of(condition)
        words = f"An interval consisted of {task.in_words(condition)[0]}, after {task.pause_s:g} s at the start."
        if math.isinf(task.interval_s) and task.least_s:
            words += f"\nIt lasted at least {task.least_s:g} s, however soon the presses were done."
        if task.shows_depth:
            words += "\nThe cursor stayed visible inside the surface. Any visual gain scaled only its depth there."
        elif task.presses:
            words += "\nThe cursor was hidden inside the surface, which lay at random up to "
            words += f"{millimetres(task.jitter_m)} under the one that was drawn."
        return words
