"""The [task] table of reaching, and where its starts and targets lie."""

import cmath
import math
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from experiment.plugins import Task
from protocols.fields import NonNegative, Point, Positive

Degrees = Annotated[float, Field(ge=-360, le=360, strict=True)]


class Settings(Task):
    layout: Literal["centre_out", "ring"] = "centre_out"
    """centre_out: every reach leaves the centre. ring: each goes across a ring, from where the last one ended."""
    centre_m: Point = (0.0, 0.0)
    """The middle of the layout, as x, y."""
    targets: int = Field(8, ge=1, le=32, strict=True)
    """Evenly spaced, with the first at the top. A ring needs an odd number."""
    directions_deg: tuple[Degrees, ...] = Field((), max_length=32)
    """Of the targets, anticlockwise from the +x axis, in place of evenly spaced ones."""
    distance_m: Positive = Field(0.06, le=0.5)
    """From a start to its target."""
    target_width_m: Positive = Field(0.008, le=0.2)
    """Across a target."""
    start_width_m: Positive = Field(0.008, le=0.2)
    """Across the start circle."""
    hold_s: NonNegative = Field(0.5, le=10)
    """At the centre, before the target appears."""
    jitter_s: NonNegative = Field(0.3, le=10)
    """The hold is longer by a random time of up to this."""
    ending: Literal["crossing", "stopping", "click"] = "crossing"
    """A reach ends as it crosses the target's distance, when the hand stops, or at a click."""

    cursor: Literal["shown", "hidden", "end"] = "shown"
    """During the reach. end: it is shown only where the reach ended."""
    rotation_deg: Degrees = 0.0
    """Of the cursor about the start, anticlockwise."""
    gain: Positive = Field(1.0, ge=0.1, le=10)
    """The cursor goes this many times as far as the hand."""
    mirror_deg: Degrees | None = None
    """The direction of a line through the start, in which the cursor is mirrored. 90 swaps left and right."""
    clamped: bool = False
    """The cursor has the hand's distance, but always goes towards the target, turned by rotation_deg."""
    pull: NonNegative = Field(0.0, le=0.9)
    """Near a target, the cursor is drawn to its middle by up to this share of the way."""
    return_radius_m: NonNegative = Field(0.012, le=2)
    """Between reaches the cursor is shown only this near the centre. Further out, a circle shows its distance."""

    feedback_s: NonNegative = Field(0.5, le=10)
    """The cursor stays where the reach ended for this long. A ring has no such pause."""
    fastest_s: NonNegative = Field(0.0, le=60)
    """A shorter movement is called too fast."""
    slowest_s: Annotated[Positive, Field(le=60)] | None = None
    """A longer movement is called too slow."""
    onset_m: Positive = Field(0.002, le=0.05)
    """The movement has begun when the hand has gone this far."""
    angle_at: Positive = Field(0.5, le=1)
    """The reach angle is taken at this share of the distance."""

    @field_validator("directions_deg", mode="before")
    @classmethod
    def _one_is_a_list(cls, given: object) -> object:
        """So that a table's row, a factor or `gradual` can give a target's angle."""
        return [given] if isinstance(given, int | float) else given

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        perturbed = self.rotation_deg or self.gain != 1 or self.mirror_deg is not None or self.clamped
        start_width_m = self.target_width_m if self.is_ring else self.start_width_m
        ring_faults = {
            "a ring needs an odd number of targets, 3 or more": self.targets < 3 or self.targets % 2 == 0,
            "a ring's targets are evenly spaced. Leave out directions_deg": self.directions_deg,
            'a ring needs ending = "click" or "stopping"': self.ending == "crossing",
            "a ring's cursor cannot be rotated, scaled, mirrored, clamped or hidden": perturbed
            or self.cursor != "shown",
            "a ring has no pause for feedback on speed. Leave out fastest_s and slowest_s": self.judges_speed,
        }
        faults = {
            "the start and the target touch. Raise distance_m, or lower their widths": (
                start_width_m + self.target_width_m >= 2 * self.distance_m
            ),
            "the hand could end a reach without leaving the start. Raise distance_m, or lower the gain": (
                not self.is_ring and self.distance_m / self.gain <= self.start_width_m + 2 * self.onset_m
            ),
            "fastest_s must be less than slowest_s": self.fastest_s >= (self.slowest_s or math.inf),
            "a clamped cursor ignores the hand's direction, so it cannot be mirrored": (
                self.clamped and self.mirror_deg is not None
            ),
            "feedback_s is 0, so the end of a reach and its speed would never be shown": (
                not self.feedback_s and (self.cursor == "end" or self.judges_speed)
            ),
        }
        for fault, applies in ((ring_faults if self.is_ring else {}) | faults).items():
            if applies:
                raise ValueError(fault)
        return self

    def unused_keys(self) -> dict[str, str]:
        if self.is_ring:
            return dict.fromkeys(("start_width_m", "jitter_s", "return_radius_m", "feedback_s"), "layout is ring")
        return {"targets": "directions_deg takes its place"} if self.directions_deg else {}

    @property
    def is_ring(self) -> bool:
        return self.layout == "ring"

    @property
    def judges_speed(self) -> bool:
        return bool(self.fastest_s or self.slowest_s)

    @property
    def path_numbers(self) -> range:
        return range(1, 1 + (len(self.directions_deg) or self.targets))

    def start(self, path: int) -> complex:
        return self.target(path - 1) if self.is_ring else complex(*self.centre_m)

    def target(self, path: int) -> complex:
        """A ring's paths are numbered as they are visited, so that the last ends where the first begins."""
        if self.is_ring:
            radius_m = self.distance_m / (2 * math.cos(math.pi / (2 * self.targets)))
            direction_deg = 90 - 360 / self.targets * path * (self.targets + 1) / 2
        else:
            radius_m = self.distance_m
            direction_deg = (
                self.directions_deg[path - 1] if self.directions_deg else 90 + 360 / self.targets * (path - 1)
            )
        return complex(*self.centre_m) + cmath.rect(radius_m, math.radians(direction_deg))
