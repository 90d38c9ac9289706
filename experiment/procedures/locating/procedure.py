"""The task is done once, and the person points to where they feel their hand."""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import Self

import numpy as np
from pydantic import Field

from experiment.plugins import (
    Charts,
    Column,
    Condition,
    Disc,
    Place,
    Procedure,
    Scene,
    TaskReport,
    TrialRecord,
    TrialRun,
)
from experiment.plugins.scene import GREY, Point
from experiment.procedures.locating.measures import METRICS, SCATTER

POINTING_S = 2.5
START_RADIUS_M = 0.004


class Locating(Procedure):
    name = "locating"
    has_right_answers = False
    metrics = METRICS

    question: str = Field("Where is your hand now?", min_length=1, max_length=200)
    """What people are asked."""
    instructions: str = (
        "After each movement, leave your hand where it is. With your other hand, show on the screen where the dot "
        "would now be: click there, or move the orange marker with the arrow keys and press Enter."
    )
    """A page before its first trial."""

    def run(self, trial: TrialRun) -> None:
        hand_x_m, hand_y_m = trial.attempt().hand_m
        trial.ask(Place(self.question, _anywhere(trial.scene, trial.rng), _start_mark(trial.scene)), "pointed")
        trial.record(hand_x_m=round(hand_x_m, 6), hand_y_m=round(hand_y_m, 6))

    def seconds(self, attempt_s: float) -> float:
        return attempt_s + POINTING_S

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        rightwards, forwards = [], []
        for number, record in enumerate(records, 1):
            x_m, y_m = record["pointed"]
            rightwards.append((float(number), 1000 * (x_m - record["hand_x_m"])))
            forwards.append((float(number), 1000 * (y_m - record["hand_y_m"])))
        return {"Direction of the error, mm": {"to the right": rightwards, "forwards": forwards}}

    def answers_in_words(self, record: TrialRecord, condition: Condition) -> str:
        error_m = math.dist(record["pointed"], (record["hand_x_m"], record["hand_y_m"]))
        return f"a place {1000 * error_m:.0f} mm from the hand"

    def in_words(self) -> str:
        return "pointing to the unseen hand after each trial"

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        meanings = {"pointed": "Where the person pointed", "hand": "Where their hand was"}
        return {
            f"{name}_{axis}_m": Column(float, "m", f"{meaning}, {axis}")
            for name, meaning in meanings.items()
            for axis in "xy"
        }

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        from experiment.procedures.locating.report import LocatingReport  # slow to import

        return LocatingReport()

    def measure_names(self, tables: Sequence[Self]) -> list[str]:
        return [SCATTER.name]


def _start_mark(scene: Scene) -> list[Disc]:
    return [Disc(scene.start_m, START_RADIUS_M, GREY, filled=False)]


def _anywhere(scene: Scene, rng: Random) -> Point:
    """A marker that always began in one place would pull the answers towards it."""
    corners_m = np.concatenate(scene.outline)
    x_m, y_m = corners_m.min(axis=0) + np.ptp(corners_m, axis=0) * (rng.random(), rng.random())
    return float(x_m), float(y_m)
