"""The person marks where they will aim, and then reaches."""

from collections.abc import Mapping, Sequence
from typing import Self, cast

from pydantic import Field

from experiment.plugins import (
    AnswerValue,
    Charts,
    Column,
    Condition,
    Disc,
    Felt,
    Place,
    Procedure,
    Question,
    Ring,
    TaskReport,
    Trial,
    TrialRecord,
    TrialRun,
    VirtualObserver,
)
from experiment.plugins.scene import GREY, Point
from experiment.procedures.aiming.line import Line
from experiment.procedures.aiming.metrics import METRICS

MARK_RADIUS_M = 0.004  # where the scene does not say how wide its target is
REPORT_S = 2.0


class AimingObserver(VirtualObserver):
    def answer(self, question: Question, felt: Sequence[Felt]) -> AnswerValue:
        """It reports what its hand means to do."""
        assert isinstance(question, Place) and question.ring
        return self.hand.aim(question.ring.centre_m, question.from_m)


class Aiming(Procedure):
    name = "aiming"
    has_right_answers = False
    metrics = METRICS

    question: str = Field("Where will you aim?", min_length=1, max_length=200)
    """What people are asked."""
    instructions: str = (
        "Each trial begins with a question, before that movement. You see the target on a dotted line. Show where on "
        "that line you will aim your hand, so that the dot hits the target: click there, or turn the orange marker "
        "with the arrow keys and press Enter.\n\n"
        "That may be the target itself, or somewhere else. Then go to the start, and move as you said."
    )
    """A page before its first trial."""

    def run(self, trial: TrialRun) -> None:
        line = Line.of(trial.scene)
        radius_m = MARK_RADIUS_M if trial.scene.widths_m is None else float(trial.scene.widths_m[-1]) / 2
        marks = Disc(line.start_m, MARK_RADIUS_M, GREY, filled=False), Disc(line.target_m, radius_m)
        aim = trial.ask(Place(self.question, line.target_m, marks, Ring(line.start_m, line.length_m)), "aim")
        reach = trial.attempt()
        trial.record(
            aim_deg=round(line.angle_deg(cast(Point, aim.value)), 2),
            end_angle_deg=round(line.angle_deg(reach.end_m), 2) if reach.end_m else None,
        )
        trial.feedback(reach.feedback)

    def seconds(self, attempt_s: float) -> float:
        return REPORT_S + attempt_s

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        aims, ends = [], []
        for number, record in enumerate(records, 1):
            aims.append((float(number), record["aim_deg"]))
            if record["end_angle_deg"] is not None:
                ends.append((float(number), record["end_angle_deg"]))
        return {"Angle from the target, °": {"aim": aims, "hand": ends}}

    def answers_in_words(self, record: TrialRecord, condition: Condition) -> str:
        return f"an aim {round(record['aim_deg'])}° from the target"

    def in_words(self) -> str:
        return "a report of the aim before each trial"

    @classmethod
    def check(cls, conditions: Sequence[Condition]) -> None:
        for condition in conditions:
            Line.of(Trial(condition).scene)

    def observer(self) -> type[VirtualObserver]:
        return AimingObserver

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        return {
            "aim_x_m": Column(float, "m", "Where the person said that they would aim, x"),
            "aim_y_m": Column(float, "m", "Where the person said that they would aim, y"),
            "aim_deg": Column(float, "°", "That aim, anticlockwise from the target"),
            "end_angle_deg": Column(float, "°", "Where the movement really ended, anticlockwise from the target"),
        }

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        from experiment.procedures.aiming.report import AimingReport  # slow to import

        return AimingReport()

    def measure_names(self, tables: Sequence[Self]) -> list[str]:
        return []  # all are metrics of a trial
