"""People whose learning is known, and how well the analysis of reaching recovers it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from experiment.analysis import inference
from experiment.plugins.metric import in_context
from experiment.tasks.reaching.adaptation import Course
from experiment.tasks.reaching.measures import RATES
from experiment.tasks.reaching.metrics import METRICS
from experiment.tasks.reaching.two_state import TwoStateFit, assess_two_state, fit_two_state
from experiment.tasks.reaching.two_state_tables import median_fit_interval, median_interval

SCHEDULE = np.repeat([0, 30, -30, np.nan], [32, 100, 12, 20])  # that of `rotation`
TWO_STATES, ONE_STATE = (0.996, 0.05, 0.7, 0.3), (0.97, 0.0, 0.97, 0.15)
ADAPTATION = [metric for metric in METRICS if metric.in_context and metric.name != "selection_time_s"]


class Noise(NamedTuple):
    """Standard deviations, in degrees."""

    measuring: float = 0.0  # which the person does not see
    moving: float = 0.0  # which they see, and learn from
    planning: float = 0.0  # which stays in the fast state


MEASURING, MOVING, BOTH = Noise(measuring=2.3), Noise(moving=2.3), Noise(moving=2.3, planning=1.0)


def deviations(rates, noise, rng):
    """Less the mean over the second half of the baseline, as the report takes them."""
    slow, fast, angles = 0.0, 0.0, []
    for rotation, (measuring, moving, planning) in zip(SCHEDULE, rng.normal(0, noise, (len(SCHEDULE), 3)), strict=True):
        angles.append(slow + fast + moving + measuring)
        error = 0.0 if np.isnan(rotation) else slow + fast + moving + rotation
        slow, fast = rates[0] * slow - rates[1] * error, rates[2] * fast - rates[3] * error + planning
    return np.array(angles) - np.mean(angles[16:32])


def drawn_rates(rng):
    """Of one person. The medians are TWO_STATES."""
    forgetting, learning, fast_forgetting, fast_learning = rng.lognormal(0, [0.3, 0.2, 0.15, 0.15])
    return 1 - 0.004 * forgetting, 0.05 * learning, 1 - 0.3 * fast_forgetting, 0.3 * fast_learning


def one_persons_fit(noise, people, rng):
    """By rate, the bias and the intervals' coverage; and how often two states win where they are true."""
    found = [assess_two_state(SCHEDULE, deviations(TWO_STATES, noise, rng)) for _ in range(people)]
    bias = np.mean([evidence.fit[:4] for evidence in found], axis=0) - TWO_STATES
    covered = _covered([(evidence.low, evidence.high) for evidence in found], TWO_STATES)
    return bias, covered, np.mean([evidence.bic_difference > 0 for evidence in found])


def two_win_where_one_is_true(noise, people, rng):
    found = (assess_two_state(SCHEDULE, deviations(ONE_STATE, noise, rng)) for _ in range(people))
    return np.mean([evidence.bic_difference > 0 for evidence in found])


def population(people, rng):
    """Each person's deviations, and their fitted rates."""
    series = np.array([deviations(drawn_rates(rng), BOTH, rng) for _ in range(people)])
    return series, pd.DataFrame([fit_two_state(SCHEDULE, person)[:4] for person in series], columns=list(RATES))


def null_rejections(values, size, studies, rng):
    """Between two groups of the same population."""
    groups = (rng.choice(values, (2, size), replace=False) for _ in range(studies))
    return np.mean([inference.independent(first, second, "", False).p < 0.05 for first, second in groups])


def median_coverage(rates, size, studies, rng):
    return _covered([median_interval(rates.sample(size, random_state=rng)) for _ in range(studies)], TWO_STATES)


def median_fit_coverage(series, size, studies, rng):
    """The truth is the fit to the median of the whole population."""
    plain = pd.DataFrame({"number": range(len(SCHEDULE)), "perturbation": SCHEDULE, "rotation_deg": 0.0})
    plain = plain.assign(mirror_deg=np.nan, curl_ns_m=0.0, clamped=False, procedure_name="plain")
    intervals = []
    for _ in range(studies):
        people = [plain.assign(deviation=person) for person in rng.choice(series, size, replace=False)]
        intervals.append(median_fit_interval(Course("", dict(enumerate(people)))))
    return _covered(intervals, fit_two_state(SCHEDULE, np.median(series, axis=0))[:4])


def _covered(intervals, truth):
    low, high = np.array(intervals).transpose(1, 0, 2)
    return ((low <= truth) & (truth <= high)).mean(axis=0)


def among_trials(name, trials):
    """A metric of one person's trials, each given by how it differs from a plain reach."""
    plain = dict.fromkeys(["mirror_deg", "push_ns_m", "reach_angle_deg", "phase"])
    plain |= {"condition": "A", "cursor": "shown", "rotation_deg": 0, "curl_ns_m": 0, "target_deg": 0}
    return [row[name] for row in in_context([plain | {"excluded": False} | trial for trial in trials], ADAPTATION)]


def rebound_deg(truth_deg, rng):
    """One person's adaptation_deg in the last ten clamps. Their rotation has either sign, and each target a bias."""
    side, biases_deg = rng.choice([-1, 1]), rng.normal(3, 3, 4)
    learnt_deg = -TwoStateFit(*drawn_rates(rng), 0).states(SCHEDULE).sum(axis=0)
    learnt_deg[-10:] = rng.normal(truth_deg, 2)
    angles_deg = np.resize(biases_deg, len(SCHEDULE)) - side * learnt_deg + rng.normal(0, 2.3, len(SCHEDULE))
    trials = [
        {"target_deg": 90 * (number % 4), "rotation_deg": side * rotation_deg, "reach_angle_deg": angle_deg}
        for number, (rotation_deg, angle_deg) in enumerate(zip(np.nan_to_num(SCHEDULE), angles_deg, strict=True))
    ]
    return np.mean(among_trials("adaptation_deg", trials)[-10:])


def adaptation_index(truth, rng):
    """One person's mean over 24 channels. Their field has either sign, and they have a habit of pushing."""
    field_ns_m, habit_ns_m, share = rng.choice([-10, 10]), rng.normal(1, 1), rng.normal(truth, 0.1)
    trials = [{"push_ns_m": rng.normal(habit_ns_m)} for _ in range(8)] + [{"curl_ns_m": field_ns_m}]
    trials += [{"push_ns_m": rng.normal(habit_ns_m + share * field_ns_m)} for _ in range(24)]
    return np.mean(among_trials("adaptation_index", trials)[-24:])


def mean_recovery(measure, truth, size, studies, rng):
    """The bias, and how often the 95% interval of a study's mean holds the truth."""
    values = np.array([[measure(truth, rng) for _ in range(size)] for _ in range(studies)])
    results = [inference.paired(study, np.zeros(size), "", False) for study in values]
    return values.mean() - truth, np.mean([test.difference_low <= truth <= test.difference_high for test in results])
