"""One person's answers to a comparison, as the numbers that are reported."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from experiment.procedures.comparison.judgements import Answered
from experiment.procedures.comparison.levels import staircases
from experiment.procedures.comparison.quest_levels import DETECTION_SIGMAS
from experiment.procedures.comparison.settings import Comparison
from experiment.procedures.comparison.spacing import LEAST
from experiment.psychophysics.alternatives import d_prime_among
from experiment.psychophysics.psychometric import (
    NOT_RISING,
    OUT_OF_RANGE,
    TOO_COARSE,
    TOO_WIDE,
    Fit,
    fit_psychometric,
    sensitivity,
)

MIN_ANSWERS = 10
TOO_FEW = "too few answers"
AT_BOUND = "ran into its bound"
UNSETTLED = "had not settled"
STUCK = 0.5  # of a staircase's later trials, at one of its bounds


class Threshold(NamedTuple):
    """NaN where a number does not apply, and everywhere if there is a flag."""

    pse: float = math.nan
    pse_low: float = math.nan
    pse_high: float = math.nan
    jnd: float = math.nan
    jnd_low: float = math.nan
    jnd_high: float = math.nan
    weber_fraction: float = math.nan
    order_bias: float = math.nan
    lapse: float = math.nan
    d_prime: float = math.nan
    criterion: float = math.nan
    flag: str = ""

    @property
    def log_jnd(self) -> float:
        return math.log(self.jnd) if self.jnd > 0 else math.nan


def threshold(comparison: Comparison, answers: Sequence[Answered], told: Sequence[Answered] = ()) -> Threshold:
    """`told` are all the answers that the procedure went by, if some of them are not to be fitted."""
    if len(answers) < MIN_ANSWERS:
        return Threshold(flag=TOO_FEW)
    if comparison.single_level and comparison.intervals > 2:
        right = sum(answer.chose_level for answer in answers)
        return Threshold(d_prime=d_prime_among(comparison.intervals, right, len(answers), oddity=comparison.oddity))
    if comparison.single_level:
        return _signal_detection(comparison, answers)
    fit = curve(comparison, answers)
    if flag := _flag(comparison, fit, told or answers):
        return Threshold(flag=flag)
    found = Threshold(order_bias=fit.order_bias, lapse=fit.lapse)
    if comparison.detection:  # the JND is the difference at which the curve is halfway up
        found = found._replace(jnd=fit.pse, jnd_low=fit.pse_ci[0], jnd_high=fit.pse_ci[1])
    else:
        found = found._replace(pse=fit.pse, pse_low=fit.pse_ci[0], pse_high=fit.pse_ci[1])
        found = found._replace(jnd=fit.jnd, jnd_low=fit.jnd_ci[0], jnd_high=fit.jnd_ci[1])
    return found._replace(weber_fraction=_weber_fraction(comparison, found.jnd, found.pse))


def held_at_bounds(comparison: Comparison, answers: Sequence[Answered]) -> Threshold:
    """For a flagged person: the best guess, held within what the levels could measure.

    Answers that follow no rising curve get the largest JND.
    """
    if len(answers) < MIN_ANSWERS or comparison.single_level:
        return Threshold()
    fit, (low, high) = curve(comparison, answers), comparison.bounds
    has_curve = not math.isnan(fit.pse) and fit.flag != NOT_RISING
    if comparison.detection:
        pse, jnd, largest = math.nan, fit.pse, comparison.span
    else:
        pse = min(max(fit.pse, low), high) if has_curve else _pse_without_curve(comparison, answers)
        jnd, largest = fit.jnd, (high - low) / 2
    jnd = min(max(jnd, LEAST * largest), largest) if has_curve else largest
    # A PSE at the lowest level would make the fraction as large as the range happens to be wide.
    worst = _weber_fraction(comparison, largest, comparison.reference)
    return Threshold(pse=pse, jnd=jnd, weber_fraction=min(worst, _weber_fraction(comparison, jnd, pse)))


def curve(comparison: Comparison, answers: Sequence[Answered]) -> Fit:
    """Over what `plotted` gives."""
    x, yes, intervals = plotted(comparison, answers)
    if len(set(x)) < 2:
        return Fit(flag=AT_BOUND if len(x) >= MIN_ANSWERS else TOO_FEW)
    interval = intervals if comparison.intervals == len(set(intervals)) == 2 else None
    if not comparison.detection:
        return fit_psychometric(x, yes, 1, scale=comparison.fitted_scale, interval=interval)
    guess = 1 / comparison.intervals
    if comparison.yes_no_detection:
        false_alarms = [answer.chose_level for answer in answers if answer.level == comparison.reference]
        guess = (sum(false_alarms) + 0.5) / (len(false_alarms) + 1)
    return fit_psychometric(x, yes, 1, guess=guess, sigmas=DETECTION_SIGMAS, scale="log", interval=interval)


def plotted(comparison: Comparison, answers: Sequence[Answered]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each answer's level, whether it was chosen, and its interval.

    In a detection: its difference from the reference, whether it was noticed, and which of two intervals was right.
    """
    rows: list[tuple[float, bool, int]] = []
    for answer in answers:
        if not comparison.detection:
            rows.append((answer.level, answer.chose_level, answer.interval))
        elif answer.level != comparison.reference:
            was_right = bool(comparison.is_right(answer.level, answer.chose_level))
            right_interval = answer.interval if was_right == answer.chose_level else 3 - answer.interval
            rows.append((comparison.difference(answer.level), was_right, right_interval))
    x, yes, intervals = np.array(rows, float).reshape(-1, 3).T
    return x, yes, intervals


def _flag(comparison: Comparison, fit: Fit, told: Sequence[Answered]) -> str:
    """The fit's own, or its cause in the procedure. A staircase at its bound is no fault if the fit is sound."""
    at_bound = _share_at_bound(comparison, told)
    if fit.flag == OUT_OF_RANGE and comparison.method != "constant":
        return UNSETTLED if comparison.method == "staircase" and not at_bound else AT_BOUND
    if at_bound > STUCK and fit.flag in (TOO_COARSE, TOO_WIDE):
        return AT_BOUND
    return fit.flag


def _weber_fraction(comparison: Comparison, jnd: float, pse: float) -> float:
    """The JND was measured around the PSE, which may lie far from the reference."""
    around = comparison.reference if comparison.detection else pse
    return jnd / abs(around) if comparison.reference and around else math.nan


def _pse_without_curve(comparison: Comparison, answers: Sequence[Answered]) -> float:
    """Somebody who nearly always chose the level has it under all levels, and the other way round."""
    chosen, (low, high) = np.mean([answer.chose_level for answer in answers]), comparison.bounds
    if chosen > 0.75:
        return low
    return high if chosen < 0.25 else comparison.reference


def _share_at_bound(comparison: Comparison, answers: Sequence[Answered]) -> float:
    """The most of its second half that any staircase spent at one bound."""
    shares = [0.0]
    for track in staircases(comparison, answers).values() if comparison.method == "staircase" else ():
        if len(later := track.differences[len(track.differences) // 2 :]) >= MIN_ANSWERS / 2:
            shares.append(max(map(later.count, track.bounds)) / len(later))
    return max(shares)


def _signal_detection(comparison: Comparison, answers: Sequence[Answered]) -> Threshold:
    """With two intervals, the signal is "the level came first", and d' is that of one interval."""
    if comparison.intervals == 1:
        pairs = [(answer.level != comparison.reference, answer.chose_level) for answer in answers]
    else:
        right = (bool(comparison.is_right(answer.level, answer.chose_level)) for answer in answers)
        pairs = [
            (answer.interval == 1, (answer.interval == 1) == was) for answer, was in zip(answers, right, strict=True)
        ]
    signals, blanks = ([said for signal, said in pairs if signal == wanted] for wanted in (True, False))
    if not (signals and blanks):
        return Threshold(flag=TOO_FEW)
    d_prime, criterion = sensitivity(sum(signals), len(signals), sum(blanks), len(blanks))
    return Threshold(d_prime=d_prime / math.sqrt(comparison.intervals), criterion=criterion)
