"""The localisation task. It asks nothing itself: [comparison] has the place judged, and [locating] pointed to."""

import cmath
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from experiment.plugins import (
    AttemptState,
    Channel,
    Condition,
    Disc,
    Metric,
    Record,
    Scene,
    Task,
    TaskReport,
    Term,
    Texts,
    Timing,
    Trial,
    TrialData,
    VirtualHand,
)
from experiment.plugins.carry import MAX_SPEED_M_S, PEAK_SPEED, SPEED_MARGIN, Way
from experiment.plugins.scene import GREY, Outline, rectangle
from experiment.plugins.task_report import millimetres
from experiment.tasks.localisation.detour import corner
from experiment.tasks.localisation.hand import RelaxedHand
from experiment.tasks.localisation.kernel import Stage, carry_unseen
from protocols.fields import NonNegative, Point, Positive

LEAST_DETOUR = 1.1  # the way over the straight distance
MARGIN_M = 0.035  # around the start and the places, so that the edge hints at none
START_RADIUS_M, MARK_RADIUS_M = 0.004, 0.002
SETTLING_S = 1.5  # in all, before the moves and after them
CHANNELS = {
    "carry_stage": Channel("", "0 on the way to the start, 1 there, 2 on the way out, 3 arrived, 4 let go"),
    "mark_m": Channel("m", "This attempt's place, where any mark was shown; 0 until the hand set out"),
}


def off_place_m(trial: TrialData) -> float:
    meant_m = complex(trial["mark_x_m"][-1] - Localisation.of(trial.condition).left_m, trial["mark_y_m"][-1])
    return abs(complex(trial["master_x_m"][-1], trial["master_y_m"][-1]) - meant_m)


METRICS = (
    Metric("off_place_m", "From where the hand was meant to end to where it did", "m", off_place_m, test="none"),
    Metric(
        "times_let_go",
        "Times let go",
        "",
        lambda trial: trial.count("false_start"),
        test="ranks",
        meaning="How often the robot was resisted, so that the trial began again",
        reported=False,
        dtype=int,
        lowest=0,
    ),
)


class Localisation(Task):
    name = "localisation"
    metrics = METRICS
    may_stand_still = True
    hand_is_passive = True
    leftward_settings = ("task.left_m",)
    texts: ClassVar[dict[str, str]] = {
        "instructions": (
            "Hold the handle lightly, relax your arm, and do not look at your hand. The handle moves by itself, "
            "slowly. If you hold it back, it lets go.\n\n"
            "First it takes your hand to the grey circle, where a dot shows your hand. Then it takes it somewhere "
            "else, by a detour. Feel where your hand is when it stops: you will be asked."
        ),
        "carrying": "Relax, and let your hand be moved",
        "running": "Feel where your hand is",
    }

    kind: str = "localisation"
    start_m: Point = (0.0, -0.03)
    """Where the hand is taken first, as x, y."""
    places_m: tuple[Point, ...] = Field(((-0.025, 0.025), (0.0, 0.03), (0.025, 0.025)), min_length=1, max_length=32)
    """Each is a path."""
    jitter_m: NonNegative = Field(0.008, le=0.1)
    """A place, with its mark, is moved at random by up to this, so that it cannot be learnt."""
    left_m: float = Field(0.0, ge=-0.2, le=0.2, strict=True)
    """The hand is taken this far to the left of the mark."""
    mark: bool | None = None
    """Whether the place is shown once the hand has arrived. By default, only if the procedure varies left_m."""
    shows_hand: bool = False
    """The dot is shown all the way, as in training. Otherwise it is shown only at the start."""
    way_m: Positive = Field(0.11, le=1)
    """The length of every way from the start, with its detour."""
    speed_m_s: Positive = Field(0.1, ge=0.01, le=MAX_SPEED_M_S)
    """The most at which the hand is carried."""
    stiffness_n_m: Positive = Field(150.0, le=2000)
    """Of the spring that carries the hand."""
    let_go_n: Positive = Field(3.0, le=10)
    """The robot lets go if carrying takes more force than this."""
    start_s: NonNegative = Field(0.7, le=10)
    """At the start, with the dot in sight."""
    hold_s: Positive = Field(1.5, le=10)
    """At the place, before the question."""

    @model_validator(mode="after")
    def _has_room_for_a_detour(self) -> Self:
        furthest_m = max(abs(self._end_m(path) - complex(*self.start_m)) for path in self.path_numbers) + self.jitter_m
        if self.way_m < LEAST_DETOUR * furthest_m:
            raise ValueError(
                f"the hand may end {1000 * furthest_m:.0f} mm from the start, which leaves no room for a detour. "
                f"Raise way_m to {LEAST_DETOUR * furthest_m + 0.0005:.3f}, or bring the places nearer"
            )
        return self

    @property
    def path_numbers(self) -> range:
        return range(1, len(self.places_m) + 1)

    def shows_mark(self, condition: Condition) -> bool:
        return "task.left_m" in condition.procedure.varied if self.mark is None else self.mark

    def term(self, trial: Trial) -> Term:
        journey = self.model_dump(include={"way_m", "jitter_m", "left_m", "start_s", "hold_s", "shows_hand"}) | {
            "way": self._way([self.start_m]).parameters(),
            "start_m": complex(*self.start_m),
            "place_m": complex(*self.places_m[trial.path - 1]),
            "shows_mark": self.shows_mark(trial.condition),
        }
        return self._way([self.start_m, *self._extremes_m(trial.path)]).term(carry_unseen, journey, channels=CHANNELS)

    def timing(self, trial: Trial) -> Timing:
        return Timing(dwell_s=0.0)  # the move itself waits for a still hand

    def outline(self) -> Outline:
        """It is the same whatever left_m is."""
        points_m = np.array([self.start_m, *self.places_m])
        middle_m = (points_m.min(axis=0) + points_m.max(axis=0)) / 2
        width_m, height_m = np.ptp(points_m, axis=0) + 2 * MARGIN_M
        return [ring + middle_m for ring in rectangle(width_m, height_m)]

    def scene(self, trial: Trial) -> Scene:
        way_m = np.array([self.start_m, self.places_m[trial.path - 1]])
        return Scene(self.outline(), way_m=way_m, hides_pointer=True)

    def marks(self, trial: Trial, sample: Record) -> list[Disc]:
        marks = [Disc(self.start_m, START_RADIUS_M, GREY, filled=False)]
        if cmath.isfinite(mark_m := complex(sample["target_m"])):
            marks.append(Disc((mark_m.real, mark_m.imag), MARK_RADIUS_M))
        return marks

    def prompt(self, trial: Trial, sample: Record, texts: Texts) -> str | None:
        if sample["state"] != AttemptState.running:
            return None if sample["state"] == AttemptState.collided else ""
        if sample["carry_stage"] == Stage.let_go:
            return texts.resisted
        return None if sample["carry_stage"] == Stage.arrived else texts.carrying

    def in_words(self, condition: Condition) -> list[str]:
        hand = "visible" if self.shows_hand else "unseen"
        count = len(self.places_m)
        places = f"one of {count} places" if count > 1 else "a place"
        return [f"the {hand} hand carried to {places} at up to {self.speed_m_s:g} m/s"]

    def check(self, trial: Trial) -> None:
        limit_s, carrying_s = (
            trial.condition.block.time_limit_s,
            PEAK_SPEED * self.way_m / (SPEED_MARGIN * self.speed_m_s),
        )
        if limit_s and limit_s < carrying_s + self.hold_s:
            raise ValueError(
                f"the hand is carried and held for over {carrying_s + self.hold_s:.1f} s. Raise block.time_limit_s"
            )

    def seconds(self, trial: Trial) -> float:
        there_and_back_m = self.way_m + abs(self._end_m(trial.path) - complex(*self.start_m))
        moving_s = PEAK_SPEED * there_and_back_m / (SPEED_MARGIN * self.speed_m_s)
        return moving_s + SETTLING_S + self.start_s + self.hold_s

    def report(self) -> TaskReport:
        return LocalisationReport()

    def hand(self) -> type[VirtualHand]:
        return RelaxedHand

    def _end_m(self, path: int) -> complex:
        """Without the jitter."""
        return complex(*self.places_m[path - 1]) - self.left_m

    def _way(self, points_m: list[tuple[float, float]]) -> Way:
        return Way(points_m, self.speed_m_s, self.stiffness_n_m, let_go_n=self.let_go_n)

    def _extremes_m(self, path: int) -> list[tuple[float, float]]:
        """The furthest ends and corners that chance can give, so that `check` sees whether the device gets there."""
        points_m = []
        for direction in (1, 1j, -1, -1j):
            end_m = self._end_m(path) + self.jitter_m * direction
            chances = 0, 0.25, 0.499, 0.5, 0.75, 0.999
            points_m += [end_m, *(corner(complex(*self.start_m), end_m, self.way_m, chance) for chance in chances)]
        return [(point_m.real, point_m.imag) for point_m in points_m]


class LocalisationReport(TaskReport):
    def describe(self, condition: Condition) -> str:
        task = Localisation.of(condition)
        places = ", ".join(f"({1000 * x_m:g}, {1000 * y_m:g})" for x_m, y_m in np.subtract(task.places_m, task.start_m))
        lines = [
            f"The robot carried the relaxed hand on minimum-jerk paths, at up to {task.speed_m_s:g} m/s. If that took "
            f"over {task.let_go_n:g} N it let go, the participant was told so, and the trial began again.",
            f"From the start, the hand went by a random detour, {millimetres(task.way_m)} in all, to a place at "
            f"{places} mm to the right and forwards, and was held there for {task.hold_s:g} s.",
            "A dot showed the hand throughout." if task.shows_hand else "A dot showed the hand only at the start.",
        ]
        if task.jitter_m:
            lines.append(f"Each place was moved at random by up to {millimetres(task.jitter_m)}.")
        if task.shows_mark(condition):
            lines.append("A mark then showed the place on the screen, and the hand lay to its left by the task.left_m.")
        return "\n".join(lines)
