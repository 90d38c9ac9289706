"""Observers with a known curve, who answer from the level alone. They try the procedures and the fit, with no task."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from experiment.psychophysics.procedure import has_ended, next_stimulus
from experiment.psychophysics.thresholds import curve, threshold
from protocols.comparison import Comparison

NORMAL = NormalDist()


class Answer(NamedTuple):
    track: int
    level: float
    interval: int
    chose_level: bool


def comparison_of(**settings):
    return Comparison.model_validate({"setting": "forces.surface.stiffness_n_m", "reference": 200} | settings)


def discriminating(jnd, pse=200, lapse=0.02):
    return lambda level: lapse + (1 - 2 * lapse) * NORMAL.cdf(NORMAL.inv_cdf(0.75) * (level - pse) / jnd)


def detecting(halfway, guess=0.5):
    return lambda level: guess + (0.98 - guess) * (NORMAL.cdf(math.log(level / halfway) / 0.5) if level else 0)


def answers_of(comparison, chance, seed=0):
    rng, answers = np.random.default_rng(seed), []
    while len(answers) < comparison.trials and not has_ended(comparison, answers):
        stimulus = next_stimulus(comparison, len(answers), answers, str(seed))
        answers.append(Answer(*stimulus, bool(rng.random() < chance(stimulus.level))))
    return answers


def study(comparison, observers, lapse=0.02):
    """Over Weber fractions of 5 to 35%. A flagged observer counts as a miss of both intervals.

    `error` is the RMS error of log JND, with the best guess for those who are flagged. `unflagged` leaves them out.
    """
    jnds = comparison.reference * np.linspace(0.05, 0.35, observers)
    answers = [answers_of(comparison, discriminating(jnd, lapse=lapse), seed) for seed, jnd in enumerate(jnds)]
    found = [threshold(comparison, each) for each in answers]
    guessed = [curve(comparison, own).jnd if each.flag else each.jnd for each, own in zip(found, answers, strict=True)]
    return {
        "jnd_covered": np.mean([each.jnd_low <= jnd <= each.jnd_high for each, jnd in zip(found, jnds, strict=True)]),
        "pse_covered": np.mean([each.pse_low <= comparison.reference <= each.pse_high for each in found]),
        "flagged": np.mean([bool(each.flag) for each in found]),
        "error": np.sqrt(np.nanmean(np.log(guessed / jnds) ** 2)),
        "unflagged": np.sqrt(np.nanmean(np.log([each.jnd for each in found] / jnds) ** 2)),
    }
