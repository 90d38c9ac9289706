"""Which level comes next. It follows from the comparison, a seed and the answers so far, and from nothing else."""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from experiment.psychophysics.quest import QuestPlus
from experiment.psychophysics.staircase import Track, follow
from protocols.comparison import Comparison

CATCH = 0  # the track of catch trials; the others count from 1
CONSTANT_LEVELS = 7
ADAPTIVE_LEVELS = 41
LEAST = 0.01  # of the largest difference: the smallest that is shown
LAPSE = 0.02  # that QUEST+ assumes
FALSE_ALARMS = 0.1  # likewise, in a yes/no detection
DETECTION_SIGMAS = (0.2, 1.5)  # over the log of the difference; about 1 if d' grows in proportion to it

_normal_cdf = np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2)  # a session need not wait for SciPy


class Stimulus(NamedTuple):
    track: int
    level: float
    interval: int  # the one that has the level, from 1


class Answered(Protocol):
    @property
    def track(self) -> int: ...
    @property
    def level(self) -> float: ...
    @property
    def interval(self) -> int: ...
    @property
    def chose_level(self) -> bool: ...


def next_stimulus(comparison: Comparison, number: int, answers: Sequence[Answered], seed: str) -> Stimulus:
    """For trial `number`, from 0. `answers` are in the order that they were given."""
    levels = reachable(comparison) if comparison.procedure == "constant" else (math.nan,)
    counts = max(comparison.trials, number + 1) - comparison.catch_trials, comparison.catch_trials
    track, level, interval = _shuffled(levels, _catch_levels(comparison), counts, comparison.intervals, seed)[number]
    if track != CATCH and comparison.procedure == "quest+":
        level = _quest_level(comparison, answers)
    elif track != CATCH and comparison.procedure == "staircase":
        track, level = _staircase_level(comparison, answers, f"{seed}/{number}")
    return Stimulus(track, level, interval)


def has_ended(comparison: Comparison, answers: Sequence[Answered]) -> bool:
    """Whether every staircase has its reversals, so that the trials that are left are not needed."""
    return comparison.procedure == "staircase" and not _unfinished(comparison, staircases(comparison, answers))


def reachable(comparison: Comparison) -> tuple[float, ...]:
    """The levels that may be shown. A staircase that has no list of them also goes in between."""
    if comparison.levels:
        return tuple(each for each in comparison.levels if each != comparison.reference or not comparison.detection)
    count = CONSTANT_LEVELS if comparison.procedure == "constant" else ADAPTIVE_LEVELS
    return _spaced(comparison.reference, *comparison.bounds, count)


def staircases(comparison: Comparison, answers: Sequence[Answered]) -> dict[int, Track]:
    rule, tracks = comparison.staircase, {}
    for number, side in enumerate(comparison.sides * rule.tracks, 1):
        near, most = sorted(side * (end - comparison.reference) for end in comparison.bounds)
        right = [bool(comparison.is_right(each.level, each.chose_level)) for each in answers if each.track == number]
        tracks[number] = follow(rule, rule.start or most, max(near, rule.least or LEAST * most), most, right)
    return tracks


@lru_cache(64)
def _shuffled(
    levels: tuple[float, ...], catches: tuple[float, ...], counts: tuple[int, int], intervals: int, seed: str
) -> list[Stimulus]:
    """Each level equally often, as far as the counts allow, and equally often in either interval."""
    chance, stimuli = random.Random(seed), []
    for track, own, count in zip((1, CATCH), (levels, catches), counts, strict=True):
        order, first = chance.sample(own, len(own)), chance.randrange(intervals)
        for lap, place in (divmod(i, len(order)) for i in range(count)):
            stimuli.append(Stimulus(track, order[place], 1 + (first + lap + place) % intervals))
    return chance.sample(stimuli, len(stimuli))


def _catch_levels(comparison: Comparison) -> tuple[float, ...]:
    if comparison.yes_no_detection:
        return (comparison.reference,)
    return tuple(comparison.bounds[side > 0] for side in comparison.sides)


@lru_cache(64)
def _spaced(reference: float, low: float, high: float, count: int) -> tuple[float, ...]:
    if not low < reference < high:  # in equal ratios of the difference
        near, far = sorted((low - reference, high - reference), key=abs)
        least = far * (LEAST if count == ADAPTIVE_LEVELS else 0.05)
        levels = reference + np.geomspace(near or least, far, count)
    elif count == CONSTANT_LEVELS:
        levels = np.linspace(low, high, count)
    else:
        levels = _denser_near(reference, low, high, count)
    return tuple(sorted({_tidy(each, low, high) for each in levels}))


def _denser_near(reference: float, low: float, high: float, count: int) -> np.ndarray:
    scale = (high - low) / 25
    first, last = (math.asinh((end - reference) / scale) for end in (low, high))
    return reference + scale * np.sinh(np.linspace(first, last, count))


def _tidy(level: float, low: float, high: float) -> float:
    """Rounded to about a hundred-thousandth of the range."""
    return min(max(round(float(level), 5 - math.floor(math.log10(high - low))), low), high)


def _quest_level(comparison: Comparison, answers: Sequence[Answered]) -> float:
    levels, guess = reachable(comparison), FALSE_ALARMS if comparison.intervals == 1 else 0.5
    quest, places = _quest(levels, comparison.reference, guess if comparison.detection else None)
    known = [each for each in answers if each.level in places]
    if comparison.detection:
        yes = [bool(comparison.is_right(each.level, each.chose_level)) for each in known]
    else:
        yes = [each.chose_level for each in known]
    return levels[quest.next([places[each.level] for each in known], yes)]


@lru_cache(64)
def _quest(levels: tuple[float, ...], reference: float, guess: float | None) -> tuple[QuestPlus, dict[float, int]]:
    x, low, high = np.array(levels), levels[0], levels[-1]
    if guess is None:
        centres, sigmas = _denser_near(reference, low, high, 21), (high - low) * np.geomspace(0.01, 2, 24)
    else:
        x = np.log(abs(x - reference))
        centres, sigmas = np.linspace(x.min(), x.max(), 41), np.geomspace(*DETECTION_SIGMAS, 6)
    curves = _normal_cdf((x[:, None, None] - centres[:, None]) / sigmas).reshape(len(x), -1)
    floor = guess or LAPSE
    return QuestPlus(floor + (1 - floor - LAPSE) * curves), {level: place for place, level in enumerate(levels)}


def _unfinished(comparison: Comparison, tracks: dict[int, Track]) -> list[int]:
    return [number for number, each in tracks.items() if len(each.reversals) < (comparison.staircase.reversals or 1e9)]


def _staircase_level(comparison: Comparison, answers: Sequence[Answered], seed: str) -> tuple[int, float]:
    """The track that has had the fewest trials goes next, and chance decides among equals."""
    tracks, chance = staircases(comparison, answers), random.Random(seed)
    number = min(_unfinished(comparison, tracks) or tracks, key=lambda n: (len(tracks[n].differences), chance.random()))
    side = comparison.sides[(number - 1) % len(comparison.sides)]
    level = comparison.reference + side * tracks[number].differences[-1]
    if comparison.levels:
        allowed = (each for each in comparison.levels if side * (each - comparison.reference) > 0)
        return number, min(allowed, key=lambda each: abs(each - level))
    return number, _tidy(level, *comparison.bounds)
