import json
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psignifit
import pytest

from experiment.errors import Refusal
from experiment.procedures.comparison.shifts import pse_test
from experiment.procedures.comparison.thresholds import threshold
from experiment.psychophysics.psychometric import fit_psychometric, sensitivity
from experiment.simulation.precision import precision_rows
from tests.psychophysics.observers import (
    NORMAL,
    Person,
    answers_of,
    comparison_of,
    detecting,
    discriminating,
    fitted,
    judging_ratios,
    population,
    recovery,
    run,
)
from tests.psychophysics.outside import tactile_curves

WIDTH_PER_SIGMA = 3.2897  # psignifit's width


def test_without_lapses_the_real_curves_match_the_probit(reference):
    curves = list(tactile_curves(reference))
    assert len(curves) == 18
    for counts, expected in curves:
        fit = fit_psychometric(*counts, lapse=0.0)
        assert (fit.pse, fit.jnd) == pytest.approx((expected.glm_pse, expected.glm_jnd), rel=1e-3)
        assert not fit.flag


def test_with_lapses_the_curve_that_they_change_most_lies_within_psignifits_intervals(reference):
    counts, _ = min(tactile_curves(reference), key=lambda each: each[1].psignifit_width / each[1].glm_jnd)
    fit = fit_psychometric(*counts)
    theirs = psignifit.psignifit(np.column_stack(counts), experiment_type="equal asymptote").confidence_intervals
    for name, ours in (("threshold", fit.pse), ("width", fit.sigma * WIDTH_PER_SIGMA)):
        assert theirs[name]["0.95"][0] < ours < theirs[name]["0.95"][1]
    assert fit.jnd < 0.8 * fit_psychometric(*counts, lapse=0.0).jnd


def test_a_forced_choice_matches_psignifits_own_example(reference):
    demo = json.loads((reference / "psignifit_demo.json").read_text())
    fit, theirs = (
        fit_psychometric(demo["level"], demo["correct"], demo["trials"], guess=0.5),
        demo["matlab_psignifit_map"],
    )
    assert fit.pse == pytest.approx(theirs["threshold"], rel=0.02)
    assert fit.sigma * WIDTH_PER_SIGMA == pytest.approx(theirs["width"], rel=0.05)


def test_people_who_judge_ratios_and_prefer_an_interval_are_measured_without_bias():
    """A small part of tests/benchmarks/thresholds.py."""
    people = population(100)
    found = recovery(people, run(comparison_of(), people))
    assert abs(found["pse_off"]) < 0.02 and abs(found["jnd_off"]) < 0.1
    assert min(found["jnd_covered"], found["pse_covered"]) >= 0.9
    assert found["error"] < 0.3 and found["flagged"] < 0.05


def test_being_imprecise_is_no_shift_of_the_pse_and_a_true_shift_is_found():
    imprecise = run(comparison_of(), [Person(0.3, 0, 0.02)] * 16)
    assert pse_test(imprecise, "A").p > 0.05
    shifted = pse_test([fitted(comparison_of(), judging_ratios(0.15, pse=180), seed) for seed in range(8)], "A")
    assert shifted.p < 0.01 and shifted.mean_b == pytest.approx(200)
    assert shifted.difference_low < -20 < shifted.difference_high < 0


@pytest.mark.parametrize("bias", [-1, 0.5])
def test_exact_counts_give_back_the_curve_and_the_preference_in_the_levels_own_unit(bias):
    level, interval = np.tile(np.geomspace(60, 400, 9), 2), np.repeat([1, 2], 9)
    yes = np.rint(1000 * np.vectorize(judging_ratios(0.25, 150, bias, lapse=0))(level, interval))
    fit = fit_psychometric(level, yes, 1000, scale="log", interval=interval)
    assert (fit.pse, fit.jnd, fit.order_bias) == pytest.approx((150, 37.5, bias), rel=0.01)
    assert fit.pse_ci[0] < 150 < fit.pse_ci[1] and fit.jnd_ci[0] < 37.5 < fit.jnd_ci[1] < 1.1 * fit.jnd_ci[0]
    quartiles = fit.level_at(np.array([-1, 1]) * NORMAL.inv_cdf(0.75))
    assert (*fit.chance(quartiles), np.ptp(quartiles) / 2) == pytest.approx((0.25, 0.75, fit.jnd), abs=0.002)
    assert math.isnan(fit_psychometric(level, yes, 1000, scale="log").order_bias)


def test_a_preference_does_not_raise_a_threshold_of_detection():
    level, interval = np.tile(np.geomspace(0.2, 8, 9), 2), np.repeat([1, 2], 9)
    evidence = [NORMAL.inv_cdf(0.5 + 0.5 * NORMAL.cdf(math.log(x) / 0.7)) for x in level]
    right = np.rint(1000 * np.vectorize(NORMAL.cdf)(evidence + 0.8 * (2 * interval - 3)))
    fit = fit_psychometric(level, right, 1000, guess=0.5, scale="log", interval=interval)
    assert (fit.pse, fit.order_bias) == pytest.approx((1, 0.8), rel=0.02)


@pytest.mark.parametrize("levels", [{}, {"range": [200, 400]}, {"range": [80, 200]}])
def test_the_order_bias_is_positive_for_the_second_interval_wherever_the_levels_lie(levels):
    found = fitted(comparison_of(trials=300, **levels), judging_ratios(0.1, bias=0.7)).threshold
    assert found.order_bias == pytest.approx(0.7, abs=0.3)


def test_the_weber_fraction_is_taken_at_the_pse():
    found = fitted(comparison_of(trials=600), judging_ratios(0.16, pse=100)).threshold
    assert found.pse == pytest.approx(100, rel=0.04) and found.weber_fraction == found.jnd / found.pse


@pytest.mark.parametrize(
    ("counts", "guess", "flag"),
    [
        (([-2, -1, 0, 1, 2], [20, 15, 9, 15, 20], 20), 0.5, "does not rise throughout"),
        (([1, 2, 3, 4, 5, 6], [0, 1, 10, 19, 20, 11], 20), 0, "does not rise throughout"),
        (([1, 2, 3, 4, 5, 6], [0, 1, 1, 2, 2, 3], 3), 0, "too uncertain"),
    ],
)
def test_a_hopeless_fit_is_flagged(counts, guess, flag):
    assert fit_psychometric(*counts, guess=guess).flag == flag


@pytest.mark.parametrize(
    ("chance", "pse", "jnd"),
    [(lambda *_: 0.5, 200, 160), (lambda *_: 1.0, 40, 160), (lambda _, interval: interval == 1, 200, 160)],
)
def test_answers_without_a_curve_are_held_at_the_worst_that_the_levels_could_measure(chance, pse, jnd):
    answers = fitted(comparison_of(), chance)
    assert answers.threshold.flag == "at chance"
    assert (answers.at_bounds.pse, answers.at_bounds.jnd, answers.at_bounds.weber_fraction) == (pse, jnd, jnd / 200)


def test_units_and_the_order_and_pooling_of_rows_change_nothing():
    fit = fit_psychometric([1, 2, 3, 4, 5], [1, 4, 9, 17, 19], 20)
    split = fit_psychometric(np.array([5, 3, 1, 2, 3, 4]) * 1e-6 + 1, [19, 4, 1, 4, 5, 17], [20, 10, 20, 20, 10, 20])
    assert ((split.pse - 1) * 1e6, *np.multiply(split.jnd_ci, 1e6)) == pytest.approx((fit.pse, *fit.jnd_ci), rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "chance", "true_jnd"),
    [
        ({"procedure": "staircase"}, discriminating(20), 20),
        ({"intervals": 1}, discriminating(30, pse=230), 30),
        ({"reference": 0, "range": [0, 0.02]}, detecting(0.004), 0.004),
        ({"reference": 0, "range": [-1, 0], "procedure": "staircase"}, lambda x, _: detecting(0.1)(-x), 0.1),
        ({"reference": 0, "range": [0, 1], "intervals": 1}, detecting(0.2, guess=0.25), 0.2),
        ({"range": [50, 200]}, lambda x, _: 1 - detecting(30)(200 - x), 30),  # asked for the stiffer: the reference
    ],
)
def test_each_kind_of_comparison_finds_the_observers_jnd(settings, chance, true_jnd):
    comparison = comparison_of(trials=600, **settings)
    found = threshold(comparison, answers_of(comparison, chance))
    assert found.jnd == pytest.approx(true_jnd, rel=0.25)
    assert found.jnd_low < found.jnd < found.jnd_high < 2 * found.jnd_low
    assert math.isnan(found.pse) == comparison.detection


@pytest.mark.parametrize(
    ("settings", "chance", "flag"),
    [
        ({}, lambda *_: 0.5, "at chance"),
        ({}, lambda *_: 1.0, "at chance"),
        ({"reference": 0, "range": [0, 1]}, lambda *_: 0.5, "at chance"),
        ({"procedure": "constant"}, lambda level, _: 1 - discriminating(20)(level), "answers reversed"),
        ({"range": [180, 220], "trials": 400}, discriminating(40), "ran into its bound"),
        ({"procedure": "staircase", "staircase": {"least": 60}}, discriminating(20), "ran into its bound"),
        ({"reference": 0, "range": [0.5, 1]}, detecting(0.01), "ran into its bound"),
        (
            {"reference": 0, "range": [0, 1], "procedure": "staircase", "trials": 24, "staircase": {"steps": [0.5]}},
            detecting(0.01),
            "had not settled",
        ),
        ({"procedure": "constant"}, discriminating(1, lapse=0), "finer than the levels shown"),
        ({"trials": 9}, discriminating(20), "too few answers"),
    ],
)
def test_answers_that_hold_no_threshold_are_flagged_and_get_none(settings, chance, flag):
    comparison = comparison_of(**settings)
    *numbers, found = threshold(comparison, answers_of(comparison, chance))
    assert found == flag
    assert np.isnan(numbers).all()


def test_d_prime_and_criterion():
    assert sensitivity(8413, 10_000, 3085, 10_000) == pytest.approx((1.5, -0.25), abs=1e-3)
    assert np.isfinite(sensitivity(20, 20, 0, 20)).all()
    one_level = {"procedure": "constant", "levels": [220], "trials": 600}
    yes_no, forced = comparison_of(intervals=1, **one_level), comparison_of(**one_level)
    found = threshold(yes_no, answers_of(yes_no, lambda level, _: NORMAL.cdf(0.5 if level > 200 else -1)))
    assert (found.d_prime, found.criterion) == pytest.approx((1.5, 0.25), abs=0.2)
    found = threshold(forced, answers_of(forced, lambda *_: NORMAL.cdf(1.5 / math.sqrt(2))))
    assert (found.d_prime, found.criterion) == pytest.approx((1.5, 0), abs=0.2)


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        (([1, 2, 3], [1, 2], 5), "equally many"),
        (([1, 2], [0.2, 0.9], 10), "not a share"),
        (([1, 2], [3, 11], 10), "from 0 to trials"),
        (([1, math.nan], [3, 4], 10), "missing values"),
        (([1, 1], [3, 4], 10), "different levels"),
    ],
)
def test_counts_that_make_no_sense_are_refused(counts, cause):
    with pytest.raises(Refusal, match=cause):
        fit_psychometric(*counts)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scale": "log"}, "above 0, but one is 0"),
        ({"scale": "db"}, '"linear" or "log"'),
        ({"interval": [0, 1, 0]}, "1 or 2"),
        ({"interval": 1}, "both occur"),
        ({"interval": [1, 2]}, "equally many"),
        ({"interval": [1, 2, 1], "guess": 0.25}, "guess is 0"),
    ],
)
def test_a_scale_or_intervals_that_do_not_suit_the_counts_are_refused(options, cause):
    with pytest.raises(Refusal, match=cause):
        fit_psychometric([0, 1, 2], [1, 5, 9], 10, **options)


def test_the_trials_that_a_sweep_advises_give_the_wanted_precision():
    def advice(trials):
        comparison = comparison_of(trials=trials)
        found = [threshold(comparison, answers_of(comparison, discriminating(30), seed)) for seed in range(11)]
        table = pd.DataFrame(found).assign(
            group="", phase="", condition="A", answers=trials, force_limited=0, flag=None
        )
        return list(precision_rows(SimpleNamespace(exported={"thresholds": table}), [25, 2]))

    wanted, hopeless = advice(80)
    assert hopeless["trials_for_half"] is None
    assert advice(int(wanted["trials_for_half"]))[0]["reached_percent"] == pytest.approx(25, abs=3)
