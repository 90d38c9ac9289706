"""The robot takes the relaxed hand through a trial, in any task, and lets go at the end."""

from pydantic import Field

from experiment.plugins import ForceLaw, Term, Trial
from experiment.plugins.carry import MAX_SPEED_M_S, MAX_STOPS, Way, carry_and_release
from protocols.fields import Point, Positive


class Carrying(ForceLaw):
    name = "carry"

    points_m: tuple[Point, ...] | None = Field(None, min_length=1, max_length=MAX_STOPS)
    """The hand goes straight to each in turn, and comes to rest there. By default, to the trial's target."""
    speed_m_s: Positive = Field(0.1, ge=0.01, le=MAX_SPEED_M_S)
    """The most."""

    def term(self, trial: Trial) -> Term:
        if self.lag_s:
            raise ValueError("a force that carries the hand cannot have a lag_s")
        way = Way(self.points_m or [_target_m(trial)], self.speed_m_s)
        return way.term(carry_and_release, way.parameters())

    def in_words(self) -> str:
        where = "to the target"
        if self.points_m:
            where = "to " + ", then ".join(f"({1000 * x_m:g}, {1000 * y_m:g}) mm" for x_m, y_m in self.points_m)
        return f"the relaxed hand carried {where} at up to {self.speed_m_s:g} m/s"


def _target_m(trial: Trial) -> Point:
    if (way_m := trial.scene.way_m) is None:
        raise ValueError("the task has no target to carry the hand to. Give points_m = [[x, y]]")
    return float(way_m[-1][0]), float(way_m[-1][1])
