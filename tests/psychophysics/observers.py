"""Observers with a known curve, who answer from the level alone. They try the procedures and the fit, with no task."""

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiment.procedures.comparison.answers import Answers
from experiment.procedures.comparison.levels import has_ended, next_stimulus
from experiment.procedures.comparison.procedure import ComparisonProcedure

NORMAL = NormalDist()


class Answer(NamedTuple):
    track: int
    level: float
    interval: int
    chose_level: bool


class Person(NamedTuple):
    weber_fraction: float
    bias: float
    lapse: float


def comparison_of(**settings):
    return ComparisonProcedure.model_validate({"setting": "forces.surface.stiffness_n_m", "reference": 200} | settings)


def judging_ratios(weber_fraction, pse=200, bias=0.0, lapse=0.02):
    """`bias` is its preference for the second interval, in sigmas."""
    sigma = math.asinh(weber_fraction) / NORMAL.inv_cdf(0.75)

    def chance(level, interval):
        evidence = math.log(level / pse) / sigma + (bias if interval == 2 else -bias)
        return lapse + (1 - 2 * lapse) * NORMAL.cdf(evidence)

    return chance


def discriminating(jnd, pse=200, lapse=0.02):
    return lambda level, _=None: lapse + (1 - 2 * lapse) * NORMAL.cdf(NORMAL.inv_cdf(0.75) * (level - pse) / jnd)


def detecting(halfway, guess=0.5):
    return lambda level, _=None: guess + (0.98 - guess) * (NORMAL.cdf(math.log(level / halfway) / 0.5) if level else 0)


def answers_of(comparison, chance, seed=0):
    rng, answers = np.random.default_rng(seed), []
    while len(answers) < comparison.trials and not has_ended(comparison, answers):
        stimulus = next_stimulus(comparison, len(answers), answers, str(seed))
        answers.append(Answer(*stimulus, bool(rng.random() < chance(stimulus.level, stimulus.interval))))
    return answers


def fitted(comparison, chance, seed=0):
    """As the report has it."""
    answers = answers_of(comparison, chance, seed)
    return Answers(comparison, answers, answers)


def population(count, seed=0):
    """Weber fractions of 0.1 to 0.35, a preference for the second interval of up to one sigma, up to 4% of lapses."""
    rng = np.random.default_rng(seed)
    return [Person(*traits) for traits in rng.uniform((0.1, 0, 0), (0.35, 1, 0.04), (count, 3))]


def run(comparison, people, seed=0):
    chances = (judging_ratios(person.weber_fraction, bias=person.bias, lapse=person.lapse) for person in people)
    return [fitted(comparison, chance, seed + number) for number, chance in enumerate(chances)]


def recovery(people, found):
    """The mean relative errors and the coverage among those who are not flagged. `error` is the RMS of log JND."""
    table = pd.DataFrame([answers.threshold for answers in found])
    table["true_jnd"] = [200 * person.weber_fraction for person in people]
    kept = table[table.flag == ""]
    return {
        "pse_off": kept.pse.mean() / 200 - 1,
        "jnd_off": (kept.jnd / kept.true_jnd).mean() - 1,
        "pse_covered": ((kept.pse_low <= 200) & (kept.pse_high >= 200)).mean(),
        "jnd_covered": kept.true_jnd.between(kept.jnd_low, kept.jnd_high).mean(),
        "error": np.sqrt((np.log(kept.jnd / kept.true_jnd) ** 2).mean()),
        "flagged": 1 - len(kept) / len(table),
    }


def among_several(comparison, weber_fraction, lapse=0.02):
    """Its chance of being right, and its true JND. Between two intervals it would have this Weber fraction."""
    count, oddity = comparison.intervals, comparison.oddity
    sigma = math.asinh(weber_fraction) / NORMAL.inv_cdf(0.75) / math.sqrt(2)
    d_primes = np.linspace(0, 8, 41)
    shares = _shares_right(count, oddity, tuple(d_primes))

    def chance(level, _=None):
        return lapse / count + (1 - lapse) * np.interp(abs(math.log(level / 200)) / sigma, d_primes, shares)

    return chance, 200 * math.expm1(sigma * np.interp((1 + 1 / count) / 2, shares, d_primes))


@cache
def _shares_right(count, oddity, d_primes):
    """By trying, so that it shares no formula with the product."""
    noise, shares = np.random.default_rng(0).normal(size=(count, 40_000)), []
    for d_prime in d_primes:
        felt = noise + d_prime * (np.arange(count) == 0)[:, None]
        shares.append(np.mean((abs(felt - felt.mean(axis=0)) if oddity else felt).argmax(axis=0) == 0))
    return shares


def recovery_among_several(comparison, people):
    """The mean error of log JND and its root mean square, among those who are not flagged."""
    rows = []
    for seed, person in enumerate(people):
        chance, jnd = among_several(comparison, person.weber_fraction, person.lapse)
        rows.append(fitted(comparison, chance, seed).threshold._asdict() | {"true_jnd": jnd})
    table = pd.DataFrame(rows)
    kept = table[table.flag == ""]
    errors = np.log(kept.jnd / kept.true_jnd)
    return {
        "jnd_off": errors.mean(),
        "jnd_covered": kept.true_jnd.between(kept.jnd_low, kept.jnd_high).mean(),
        "error": np.sqrt((errors**2).mean()),
        "flagged": 1 - len(kept) / len(table),
    }
