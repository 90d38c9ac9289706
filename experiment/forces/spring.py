"""A spring towards, or away from, a point or the trial's path."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from experiment.plugins import ForceLaw, Impedance, Record, Term, Trial, kernel, record
from experiment.plugins.plane import MAX_POINTS, closest_on_line, packed
from protocols.fields import NonNegative, Point, Positive

SPRING = record("stiffness_n_m", "dead_band_m", "reach_m", repel="?", count="i8", anchor_m=("c16", MAX_POINTS))


@kernel(SPRING)
def pull(io: Record, spring: Record, _: Record) -> None:
    away_m = io.hand_m - closest_on_line(spring.anchor_m, spring.count, io.hand_m)
    stretch_m = abs(away_m) - spring.dead_band_m
    if spring.repel:  # it grows for half its reach and falls again, so that a free handle is not thrown
        stretch_m = min(stretch_m, spring.reach_m - stretch_m)
    if stretch_m > 0:
        io.force_n = (1 if spring.repel else -1) * spring.stiffness_n_m * stretch_m * away_m / abs(away_m)


class Spring(ForceLaw):
    name = "spring"

    stiffness_n_m: NonNegative = Field(le=10_000)
    """How hard it pulls, for each metre from its anchor."""
    anchor: Literal["start", "target", "path"] | None = None
    """A place of the trial. "path" is the nearest point of the line from its start to its target."""
    anchor_m: Point | None = None
    """A fixed point, as x, y, in place of `anchor`."""
    dead_band_m: NonNegative = Field(0.0, le=0.2)
    """There is no force this near the anchor."""
    repel: bool = False
    """It pushes away from the anchor."""
    reach_m: Positive = Field(0.02, le=0.2)
    """A repelling spring ends this far beyond its dead band."""

    @model_validator(mode="after")
    def _has_one_anchor(self) -> Self:
        if (self.anchor is None) == (self.anchor_m is None):
            raise ValueError('give either anchor = "start", "target" or "path", or anchor_m = [x, y]')
        return self

    def term(self, trial: Trial) -> Term:
        settings = self.model_dump(include={"stiffness_n_m", "dead_band_m", "reach_m", "repel"})
        anchor_m = packed([self._anchor_m(trial)])
        settings |= {"count": len(anchor_m), "anchor_m": anchor_m}
        # It is meant to move the hand. But beyond the limit it would be a full push, and no longer this spring.
        return Term(pull, settings, Impedance(self.stiffness_n_m), push_n=trial.safety.max_force_n)

    def in_words(self) -> str:
        anchor = f"the {self.anchor}" if self.anchor else f"{self.anchor_m} m"
        band = f", with a dead band of {self.dead_band_m * 1000:g} mm" if self.dead_band_m else ""
        return f"a spring of {self.stiffness_n_m:g} N/m {'away from' if self.repel else 'towards'} {anchor}{band}"

    def _anchor_m(self, trial: Trial) -> np.ndarray:
        if self.anchor is None:
            return np.array([self.anchor_m] * 2)
        if (way_m := trial.scene.way_m) is None:
            raise ValueError(f"the task has no {self.anchor} to anchor a spring at. Give anchor_m = [x, y]")
        return {"start": way_m[[0, 0]], "target": way_m[[-1, -1]], "path": way_m}[self.anchor]
