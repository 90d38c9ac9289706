"""Up-down staircases (Levitt 1971), with steps that may differ in the two directions."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from experiment.procedures.comparison.settings import Staircase


@dataclass
class Track:
    rule: Staircase
    bounds: tuple[float, float]
    differences: list[float]  # one for each answer, and then the next
    reversals: list[int] = field(default_factory=list)  # the answers, from 0, at which it turned
    _run: int = 0  # right answers in a row, or minus the wrong ones
    _direction: int = 0

    def add(self, was_right: bool) -> None:
        rule, difference = self.rule, self.differences[-1]
        self._run = max(self._run, 0) + 1 if was_right else min(self._run, 0) - 1
        if self._run in (rule.down, -rule.up) or (rule.quick_start and not self.reversals):
            turn = -1 if was_right else 1
            if turn == -self._direction:
                self.reversals.append(len(self.differences) - 1)
            step = rule.steps[min(len(self.reversals), len(rule.steps) - 1)] * (-rule.step_ratio if was_right else 1)
            difference = difference * 10 ** (step / 20) if rule.scale == "db" else difference + step
            self._run, self._direction = 0, turn
        least, most = self.bounds
        self.differences.append(min(max(difference, least), most))


def follow(rule: Staircase, start: float, least: float, most: float, right: Iterable[bool]) -> Track:
    """Where these answers lead."""
    track = Track(rule, (least, most), [min(max(start, least), most)])
    for was_right in right:
        track.add(was_right)
    return track
