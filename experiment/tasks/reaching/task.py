"""The reaching task. Its heavy parts load when they are first used, so that reading a protocol stays quick."""

import cmath
import math
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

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
    VirtualHand,
)
from experiment.plugins.scene import BLUE, GREEN, GREY, RED, Outline, Point
from experiment.tasks.reaching import wording
from experiment.tasks.reaching.measures import MEASURES
from experiment.tasks.reaching.metrics import METRICS, cancelling, lacking, lacking_throughout
from experiment.tasks.reaching.settings import Settings

MARGIN_M = 0.008  # around the targets
CURSOR_RADIUS_M = 0.0025  # or less, so that a target shows around it
CIRCLE_STEP = 1.03  # the window keeps a picture of every size that it has drawn
RING_START = 0.25  # of the distance. After a pause, the hand must come this near to the last target.
PULL_WIDTHS = 2  # from a target's middle, where the pull ends
GO_THROUGH = " Do not stop on it: move right through it."
CHANNELS = {
    "cursor_m": Channel("m", "Where the cursor was, or would have been if it was hidden"),
    "target_m": Channel("m", "Where the target was, once it had appeared"),
    "reach_stage": Channel("", "0 until the hand sets off, 1 while it reaches, 2 after that; 3 awaits a first click"),
    "moved_s": Channel("s", "How long the movement took; 0 until it has ended"),
}


class Reaching(Settings):
    name = "reaching"
    texts: ClassVar[dict[str, str]] = Task.texts | {
        "instructions": (
            "Bring the dot into the grey circle and hold it there. While the dot is hidden, a ring shows how far "
            "away it is: make the ring shrink.\n\n"
            "When a green target appears, bring the dot to it in one quick, straight movement." + GO_THROUGH
        ),
        "training": "First come {trials} trials to get used to the task.",
        "returning": "Go to the start",
        "ready": "Hold still",
        "running": "Go",
        "score_feedback": "{score} of {trials} hit",
    }

    kind: str = "reaching"

    @property
    def metrics(self) -> tuple[Metric, ...]:  # type: ignore[override]
        """All are in the tables. The report keeps to those that this kind of study is about."""
        aside = ("reach_angle_deg", "lateral_error_m") if self.is_ring else ("missed",)
        return tuple(replace(each, reported=False) if each.name in aside else each for each in METRICS)

    @property
    def uses_buttons(self) -> bool:
        """Also where no click is needed: a hand that has come to rest on a target tends to click."""
        return True

    def term(self, trial: Trial) -> Term:
        from experiment.tasks.reaching.kernel import EVENTS, reach_out

        start_m, target_m = self.start(trial.path), self.target(trial.path)
        opens_ring = self.is_ring and trial.path == 1
        course = {
            "start_m": start_m,
            "target_m": target_m,
            "start_radius_m": self.start_width_m / 2,
            "target_radius_m": self.target_width_m / 2,
            "turn": self._turn * (target_m - start_m) / self.distance_m if self.clamped else self._turn,
            "pull_radius_m": min(PULL_WIDTHS * self.target_width_m, self.distance_m / 2),
            "mirrored": self.mirror_deg is not None,
            "shows_way": self.cursor == "shown",
            "shows_end": self.cursor != "hidden",
            "follows_on": self.is_ring and not opens_ring,
            "starts_on_click": self.is_ring and self.ending == "click",
        }
        course |= {f"ends_on_{ending}": self.ending == ending for ending in ("crossing", "stopping", "click")}
        for name in ("return_radius_m", "hold_s", "jitter_s", "feedback_s", "onset_m", "pull", "clamped", "is_ring"):
            course[name] = getattr(self, name)
        if self.is_ring:  # only its first reach waits
            radius_m = self.target_width_m / 2
            course["start_radius_m"] = radius_m if opens_ring else max(radius_m, RING_START * self.distance_m)
            course |= {"return_radius_m": math.inf, "hold_s": self.hold_s * opens_ring, "jitter_s": 0, "feedback_s": 0}
        return Term(reach_out, course, channels=CHANNELS, events=EVENTS)

    def timing(self, trial: Trial) -> Timing:
        return Timing(dwell_s=0.0)  # the hold is the ready state

    @property
    def keeps_path_order(self) -> bool:
        return self.is_ring

    def outline(self) -> Outline:
        return self._outline

    @cached_property
    def _outline(self) -> Outline:
        """A circle around all starts and targets."""
        places_m = np.array([place(path) for path in self.path_numbers for place in (self.start, self.target)])
        middle_m = complex(*(np.min(axis) + np.ptp(axis) / 2 for axis in (places_m.real, places_m.imag)))
        radius_m = abs(places_m - middle_m).max() + max(self.target_width_m, self.start_width_m) / 2 + MARGIN_M
        rim_m = middle_m + radius_m * np.exp(1j * np.radians(np.arange(0, 361, 3) % 360))
        return [np.column_stack([rim_m.real, rim_m.imag])]

    def hand_way(self) -> list[Point]:
        """A hand that has not adapted heads for the target, and one that has for where the cursor then meets it."""
        points_m = []
        for path in self.path_numbers:
            start_m, line_m = self.start(path), self.target(path) - self.start(path)
            length_m = self.distance_m / self.gain
            turns = np.linspace(0, cmath.phase(self._adapted(line_m) / line_m), 13)
            points_m += [start_m + cmath.rect(length_m, cmath.phase(line_m) + turn) for turn in turns]
        return [_point(point_m) for point_m in points_m]

    def _adapted(self, line_m: complex) -> complex:
        """The hand's movement that takes the cursor along this line."""
        if self.clamped:
            return line_m
        moved_m = line_m / self._turn
        return moved_m if self.mirror_deg is None else moved_m.conjugate()

    @property
    def _turn(self) -> complex:
        return cmath.rect(self.gain, math.radians(self.rotation_deg + 2 * (self.mirror_deg or 0)))

    def scene(self, trial: Trial) -> Scene:
        way_m = np.array([_point(self.start(trial.path)), _point(self.target(trial.path))])
        radius_m = min(CURSOR_RADIUS_M, self.target_width_m / 3)
        return Scene(self.outline(), (), way_m, np.array([self.target_width_m]), radius_m, hides_pointer=True)

    @cached_property
    def _circles(self) -> list[Disc]:
        if self.is_ring:
            return [Disc(_point(self.target(path)), self.target_width_m / 2, GREY, False) for path in self.path_numbers]
        return [Disc(self.centre_m, self.start_width_m / 2, GREY, False)]

    def marks(self, trial: Trial, sample: Record) -> list[Disc]:
        if cmath.isfinite(target_m := complex(sample["target_m"])):
            colour = {"too_fast": RED, "too_slow": BLUE}.get(self._verdict(sample), GREEN)
            return [*self._circles, Disc(_point(target_m), self.target_width_m / 2, colour)]
        if self.is_ring:
            return [*self._circles, Disc(_point(self.start(trial.path)), self.target_width_m / 2, GREY)]
        away_m = math.dist((sample["master_x_m"], sample["master_y_m"]), self.centre_m)
        if cmath.isfinite(sample["cursor_m"]) or not math.isfinite(away_m):
            return self._circles
        return [*self._circles, Disc(self.centre_m, self._return_circle_m(away_m), GREY, False)]

    def _return_circle_m(self, away_m: float) -> float:
        """Beyond the targets it grows slowly, so that it stays on the screen and still shows the way."""
        radius_m = min(away_m, (away_m + 3 * self.distance_m) / 4, 2 * self.distance_m)
        return CIRCLE_STEP ** round(math.log(max(radius_m, CURSOR_RADIUS_M), CIRCLE_STEP))

    def prompt(self, trial: Trial, sample: Record, texts: Texts) -> str | None:
        from experiment.tasks.reaching.kernel import Stage

        if sample["reach_stage"] == Stage.awaiting_click and sample["state"] == AttemptState.ready:
            return texts.click_start
        if self.is_ring and (trial.path > 1 or sample["state"] == AttemptState.running):
            return ""  # words that changed with every reach would only flicker
        if verdict := self._verdict(sample):
            return getattr(texts, verdict)
        has_ended = sample["state"] == AttemptState.running and sample["moved_s"] > 0
        return "" if has_ended else None

    def untrue_instructions(self) -> list[str]:
        return [] if self.ending == "crossing" else [GO_THROUGH]

    def _verdict(self, sample: Record) -> str:
        if not (sample["moved_s"] > 0 and cmath.isfinite(sample["target_m"])):
            return ""
        too_slow = sample["moved_s"] > (self.slowest_s or math.inf)
        return "too_fast" if sample["moved_s"] < self.fastest_s else "too_slow" if too_slow else ""

    def in_words(self, condition: Condition) -> list[str]:
        count = len(self.path_numbers)
        targets = f"{count} targets" if count > 1 else "a target"
        return [f"{targets} {wording.sizes(self)}", *(f"the cursor {words}" for words in wording.cursor(self))]

    def seconds(self, trial: Trial) -> float:
        return 1.0 if self.is_ring else 2.2 + self.hold_s + self.jitter_s / 2 + self.feedback_s

    def lacks(self, condition: Condition) -> set[str]:
        return lacking(condition)

    def lacks_throughout(self, conditions: list[Condition]) -> dict[str, str]:
        return lacking_throughout(conditions)

    def cancelling(self, groups: list[list[Condition]]) -> dict[str, str]:
        return cancelling(groups)

    def report(self) -> TaskReport:
        from experiment.tasks.reaching.report import ReachingReport

        return ReachingReport()

    def measures(self) -> tuple[Metric, ...]:
        return MEASURES

    def hand(self) -> type[VirtualHand]:
        from experiment.tasks.reaching.hand import Reacher, Slicer

        return Slicer if self.ending == "crossing" else Reacher


def _point(point_m: complex) -> Point:
    return point_m.real, point_m.imag
