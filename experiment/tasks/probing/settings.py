"""The [task] table of probing."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from experiment.plugins import Task
from protocols.fields import NonNegative, Positive

USUAL_S = 2.0  # of an interval in which one holds still
PROBE_S = 1.2  # that is allowed for a press


class ProbingTable(Task):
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
        return 0.0, self.start_height_m if self.presses else 0.0

    @property
    def interval_s(self) -> float:
        return self.duration_s or (math.inf if self.presses else USUAL_S)

    @property
    def least_s(self) -> float:
        """Of an interval of presses."""
        return self.probes * PROBE_S if self.min_duration_s is None else self.min_duration_s
