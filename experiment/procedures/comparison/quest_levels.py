"""QUEST+ for a comparison: the curves that it weighs, and the level that it shows."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from experiment.procedures.comparison.judgements import Answered
from experiment.procedures.comparison.settings import Comparison, Scale
from experiment.procedures.comparison.spacing import denser_near, reachable
from experiment.psychophysics.quest import QuestPlus

LAPSE = 0.02  # that QUEST+ assumes
FALSE_ALARMS = 0.1  # likewise, in a yes/no detection
ORDER_BIAS = 0.7  # likewise: the SD over people of the preference for one interval, in sigmas
DETECTION_SIGMAS = (0.2, 1.5)  # over the log of the difference; about 1 if d' grows in proportion to it

_normal_cdf = np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2)  # a session need not wait for SciPy


class _Curves:
    """Cumulative normals with every centre and sigma. `x` are the levels on their scale."""

    def __init__(
        self, levels: tuple[float, ...], x: np.ndarray, centres: np.ndarray, sigmas: np.ndarray, floor: float
    ) -> None:
        self._centres, self._sigmas = centres, sigmas
        self._levels, self._places = levels, {level: place for place, level in enumerate(levels)}
        curves = _normal_cdf((x[:, None, None] - centres[:, None]) / sigmas).reshape(len(x), -1)
        self._quest = QuestPlus(floor + (1 - floor - LAPSE) * curves)

    def next_level(self, answers: list[tuple[float, bool]], log_prior: float | np.ndarray = 0.0) -> float:
        return self._levels[self._quest.next(*self._known(answers), log_prior)]

    def log_prior_from(self, other_interval: list[tuple[float, bool]]) -> np.ndarray:
        """Each interval has its own curve. They share a sigma, and a preference moves their centres apart."""
        weights = self._quest.posterior(*self._known(other_interval)).reshape(len(self._centres), -1)
        return np.log(np.einsum("ijs,js->is", self._pairs, weights).ravel() + 1e-300)

    @cached_property
    def _pairs(self) -> np.ndarray:
        """The chance of each centre in one interval, given that in the other and the sigma."""
        biases = (self._centres[:, None] - self._centres)[..., None] / (2 * self._sigmas)
        density = np.exp(-((biases / ORDER_BIAS) ** 2) / 2)
        return density / density.sum(axis=0)

    def _known(self, answers: list[tuple[float, bool]]) -> tuple[list[int], list[bool]]:
        known = [(self._places[level], yes) for level, yes in answers if level in self._places]
        return [place for place, _ in known], [yes for _, yes in known]


def detection_level(comparison: Comparison, answers: Sequence[Answered], side: int) -> float:
    """On this side of the reference. Both sides of an oddity share one curve."""
    levels = reachable(comparison)
    differences = tuple(map(comparison.difference, levels))
    guess = FALSE_ALARMS if comparison.intervals == 1 else 1 / comparison.intervals
    best = _detection_curves(levels, differences, guess).next_level(
        [(answer.level, bool(comparison.is_right(answer.level, answer.chose_level))) for answer in answers]
    )
    on_side = (level for level in levels if side * (level - comparison.reference) > 0)
    return min(on_side, key=lambda level: abs(comparison.difference(level) - comparison.difference(best)))


def quest_level(comparison: Comparison, answers: Sequence[Answered], interval: int) -> float:
    """For a curve with a PSE, and a trial that has the level in this interval."""
    levels, reference = reachable(comparison), comparison.reference
    curves = _discrimination_curves(levels, reference, comparison.level_spacing)
    if not comparison.expect_bias:
        return curves.next_level([(answer.level, answer.chose_level) for answer in answers])
    if comparison.intervals == 1:
        level = curves.next_level([(answer.level, answer.chose_level) for answer in answers])
        return _balancing(comparison, level, [answer.level for answer in answers])
    same = [(answer.level, answer.chose_level) for answer in answers if answer.interval == interval]
    other = [(answer.level, answer.chose_level) for answer in answers if answer.interval != interval]
    return curves.next_level(same, curves.log_prior_from(other))


def _balancing(comparison: Comparison, level: float, shown: list[float]) -> float:
    """The level, or its mirror image if those shown lie more on its side of the reference.

    With one interval people judge against the mean of what they have met. Left alone, QUEST+ and that mean would
    chase each other away from the reference.
    """

    def offsets(levels: ArrayLike) -> np.ndarray:
        if comparison.level_spacing == "log":
            return np.log(np.divide(levels, comparison.reference))
        return np.subtract(levels, comparison.reference)

    if offsets(level) * offsets(shown).sum() <= 0:
        return level
    levels = reachable(comparison)
    return levels[abs(offsets(levels) + offsets(level)).argmin()]


@lru_cache(64)
def _detection_curves(levels: tuple[float, ...], differences: tuple[float, ...], guess: float) -> _Curves:
    x = np.log(differences)
    return _Curves(levels, x, np.linspace(x.min(), x.max(), 41), np.geomspace(*DETECTION_SIGMAS, 6), guess)


@lru_cache(64)
def _discrimination_curves(levels: tuple[float, ...], reference: float, spacing: Scale) -> _Curves:
    x, middle = (np.log(levels), math.log(reference)) if spacing == "log" else (np.array(levels), reference)
    centres, sigmas = denser_near(middle, x[0], x[-1], 21), (x[-1] - x[0]) * np.geomspace(0.01, 2, 24)
    return _Curves(levels, x, centres, sigmas, LAPSE)
