"""Which level comes next. It follows from the comparison, a seed and the answers so far, and from nothing else."""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from experiment.plugins import TrialRecord
from experiment.procedures.comparison.judgements import Answered, Judgement
from experiment.procedures.comparison.quest_levels import detection_level, quest_level
from experiment.procedures.comparison.settings import Comparison
from experiment.procedures.comparison.spacing import LEAST, reachable, tidy
from experiment.procedures.comparison.staircase import Track, follow

__all__ = ["CATCH", "History", "has_ended", "next_stimulus", "reachable", "staircases"]

CATCH = 0  # the track of catch trials; the others count from 1


class Stimulus(NamedTuple):
    track: int
    level: float
    interval: int  # the one that has the level, from 1


class History:
    """The answers so far, and where they have led each staircase."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.answers: list[Answered] = []
        self.tracks = staircases(comparison, []) if comparison.method == "staircase" else {}

    def add(self, record: TrialRecord) -> None:
        self.answers.append(answer := Judgement.of(record))
        if track := self.tracks.get(answer.track):
            track.add(bool(self._comparison.is_right(answer.level, answer.chose_level)))


def next_stimulus(
    comparison: Comparison, number: int, answers: Sequence[Answered], seed: str, tracks: dict[int, Track] | None = None
) -> Stimulus:
    """For trial `number`, from 0. `answers` are in the order given, and `tracks` are their staircases, if known."""
    levels = reachable(comparison) if comparison.method == "constant" else (math.nan,)
    counts = max(comparison.trials, number + 1) - comparison.catch_trials, comparison.catch_trials
    track, level, interval = _shuffled(levels, _catch_levels(comparison), counts, comparison.intervals, seed)[number]
    if track != CATCH and comparison.method == "quest+" and comparison.detection:
        level = detection_level(comparison, answers, random.Random(f"{seed}/{number}").choice(comparison.sides))
    elif track != CATCH and comparison.method == "quest+":
        level = quest_level(comparison, answers, interval)
    elif track != CATCH and comparison.method == "staircase":
        track, level = _staircase_level(comparison, tracks or staircases(comparison, answers), f"{seed}/{number}")
    return Stimulus(track, level, interval)


def has_ended(comparison: Comparison, answers: Sequence[Answered]) -> bool:
    """Whether every staircase has its reversals, so that the trials that are left are not needed."""
    if comparison.method != "staircase" or not comparison.staircase.reversals:
        return False
    return not _unfinished(comparison, staircases(comparison, answers))


def staircases(comparison: Comparison, answers: Sequence[Answered]) -> dict[int, Track]:
    rule, tracks = comparison.rule, {}
    for number, side in enumerate(comparison.sides * rule.tracks, 1):
        near, most = sorted(_difference(comparison, side, end) for end in comparison.bounds)
        right = [
            bool(comparison.is_right(answer.level, answer.chose_level)) for answer in answers if answer.track == number
        ]
        tracks[number] = follow(rule, rule.start or most, max(near, rule.least or LEAST * most), most, right)
    return tracks


@lru_cache(64)
def _shuffled(
    levels: tuple[float, ...], catches: tuple[float, ...], counts: tuple[int, int], intervals: int, seed: str
) -> list[Stimulus]:
    """Each level equally often, as far as the counts allow, and equally often in each interval."""
    chance, stimuli = random.Random(seed), []
    for track, of_track, count in zip((1, CATCH), (levels, catches), counts, strict=True):
        order, first = chance.sample(of_track, len(of_track)), chance.randrange(intervals)
        for lap, place in (divmod(i, len(order)) for i in range(count)):
            stimuli.append(Stimulus(track, order[place], 1 + (first + lap + place) % intervals))
    return chance.sample(stimuli, len(stimuli))


def _catch_levels(comparison: Comparison) -> tuple[float, ...]:
    return (comparison.reference,) if comparison.yes_no_detection else comparison.easiest


def _unfinished(comparison: Comparison, tracks: dict[int, Track]) -> list[int]:
    return [
        number for number, track in tracks.items() if len(track.reversals) < (comparison.staircase.reversals or 1e9)
    ]


def _staircase_level(comparison: Comparison, tracks: dict[int, Track], seed: str) -> tuple[int, float]:
    """The track that has had the fewest trials goes next, and chance decides among equals."""
    chance = random.Random(seed)
    number = min(_unfinished(comparison, tracks) or tracks, key=lambda n: (len(tracks[n].differences), chance.random()))
    side = comparison.sides[(number - 1) % len(comparison.sides)]
    level = _level(comparison, side, tracks[number].differences[-1])
    if comparison.levels:
        allowed = (listed for listed in comparison.levels if side * (listed - comparison.reference) > 0)
        return number, min(allowed, key=lambda listed: abs(listed - level))
    return number, tidy(level, *comparison.bounds)


def _goes_by_ratio(comparison: Comparison, side: int) -> bool:
    """Whether a staircase lies under the reference by the ratio at which its difference would lie above it."""
    return (
        side < 0
        and comparison.level_spacing == "log"
        and comparison.staircase.scale == "db"
        and len(comparison.sides) == 2
    )


def _level(comparison: Comparison, side: int, difference: float) -> float:
    reference = comparison.reference
    return (
        reference**2 / (reference + difference) if _goes_by_ratio(comparison, side) else reference + side * difference
    )


def _difference(comparison: Comparison, side: int, level: float) -> float:
    reference = comparison.reference
    return reference**2 / level - reference if _goes_by_ratio(comparison, side) else side * (level - reference)
