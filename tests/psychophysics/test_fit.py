import json
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psignifit
import pytest

from experiment.errors import Refusal
from experiment.psychophysics.psychometric import fit_psychometric, sensitivity
from experiment.psychophysics.thresholds import threshold
from experiment.simulation.precision import precision_rows
from tests.psychophysics.observers import NORMAL, answers_of, comparison_of, detecting, discriminating, study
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


def test_the_intervals_cover_and_the_default_procedure_is_precise():
    """A tenth of the study in tests/benchmarks/thresholds.py."""
    found = study(comparison_of(), 50)
    assert min(found["jnd_covered"], found["pse_covered"]) >= 0.9
    assert found["error"] < 0.28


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
        ({"reference": 0, "range": [-1, 0], "procedure": "staircase"}, lambda x: detecting(0.1)(-x), 0.1),
        ({"reference": 0, "range": [0, 1], "intervals": 1}, detecting(0.2, guess=0.25), 0.2),
        ({"range": [50, 200]}, lambda x: 1 - detecting(30)(200 - x), 30),  # asked for the stiffer: the reference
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
        ({}, lambda _: 0.5, "at chance"),
        ({}, lambda _: 1.0, "at chance"),
        ({"reference": 0, "range": [0, 1]}, lambda _: 0.5, "at chance"),
        ({"procedure": "constant"}, lambda level: 1 - discriminating(20)(level), "answers reversed"),
        ({"range": [180, 220], "trials": 400}, discriminating(40), "ran into its bound"),
        ({"procedure": "staircase", "staircase": {"least": 40}}, discriminating(20), "ran into its bound"),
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
    found = threshold(yes_no, answers_of(yes_no, lambda level: NORMAL.cdf(0.5 if level > 200 else -1)))
    assert (found.d_prime, found.criterion) == pytest.approx((1.5, 0.25), abs=0.2)
    found = threshold(forced, answers_of(forced, lambda _: NORMAL.cdf(1.5 / math.sqrt(2))))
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
