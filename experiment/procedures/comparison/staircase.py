"""Up-down staircases (Levitt 1971), with steps that may differ in the two directions."""

from collections.abc import Iterable
from typing import NamedTuple

from experiment.procedures.comparison.settings import Staircase


class Track(NamedTuple):
    differences: list[float]  # one for each answer, and then the next
    reversals: list[int]  # the answers, from 0, at which it turned
    bounds: tuple[float, float]


def follow(rule: Staircase, start: float, least: float, most: float, right: Iterable[bool]) -> Track:
    """Where these answers lead."""
    track, run, direction = Track([min(max(start, least), most)], [], (least, most)), 0, 0
    for number, was_right in enumerate(right):
        run = max(run, 0) + 1 if was_right else min(run, 0) - 1  # right answers in a row, or minus the wrong ones
        difference = track.differences[-1]
        if run in (rule.down, -rule.up) or (rule.quick_start and not track.reversals):
            turn = -1 if was_right else 1
            if turn == -direction:
                track.reversals.append(number)
            step = rule.steps[min(len(track.reversals), len(rule.steps) - 1)] * (-rule.step_ratio if was_right else 1)
            difference = difference * 10 ** (step / 20) if rule.scale == "db" else difference + step
            run, direction = 0, turn
        track.differences.append(min(max(difference, least), most))
    return track
