import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from experiment.analysis import inference
from experiment.analysis.linear_models import anova
from tests.analysis.null_tables import (
    CELLS,
    between_p_values,
    by_condition,
    hits,
    rejection_rates,
    table,
    within_p_values,
)


def close(value):
    return pytest.approx(value, abs=1e-8, rel=0)


def test_the_other_tests_agree_with_scipy_and_statsmodels():
    a, b, c = by_condition(table(2)).to_numpy().T[:3]
    counts = hits(2)
    x, y, z = (counts[name].to_numpy() for name in "ABC")
    whole_x, whole_y = np.round(12 * x), np.round(12 * y)  # their differences tie exactly
    pairs = [
        (inference.paired(a, b, "", False), stats.ttest_rel(a, b)),
        (inference.independent(a, c[:9], "", False), stats.ttest_ind(a, c[:9], equal_var=False)),
        (inference.welch_anova([a, b[:7], c]), anova_oneway([a, b[:7], c])),
        (inference.friedman(counts), stats.friedmanchisquare(*counts.to_numpy().T)),
        (inference.paired(x, y, "", True), stats.wilcoxon(whole_x, whole_y)),
        (inference.independent(x, y[:9], "", True), stats.mannwhitneyu(x, y[:9])),
        (inference.kruskal([x, y, z[:5]]), stats.kruskal(x, y, z[:5])),
    ]
    for ours, theirs in pairs:
        assert (ours.statistic, ours.p) == close((theirs.statistic, theirs.pvalue)), ours.test
        low, high = ours.interval()
        assert low <= ours.effect_size <= high, ours.test


def test_rank_effect_sizes_by_hand():
    assert inference.paired(np.array([3.0, 5, 0, 7]), np.array([1.0, 2, 1, 7]), "", True).effect_size == close(4 / 6)
    assert inference.independent(np.array([2.0, 4, 6]), np.array([1.0, 3, 5]), "", True).effect_size == close(3 / 9)
    result = inference.friedman(hits(3))
    assert result.effect_size == close(result.statistic / (16 * 3))


def test_cronbachs_alpha_follows_its_formula():
    items = hits(4)
    assert inference.cronbach(items, "").statistic == close(4 / 3 * (1 - items.var().sum() / items.sum(axis=1).var()))


def test_intervals_put_the_observed_statistic_in_the_tails():
    a, b = by_condition(table(5)).to_numpy().T[:2]
    for shift in (0, 1, 30):
        result = inference.paired(a + shift, b, "", False)
        assert stats.nct.cdf(result.statistic, 15, 4 * np.array(result.interval())) == close([0.975, 0.025])
    result = anova(pd.DataFrame({"A": a + 2, "B": b}).rename_axis(columns="condition"))[0]
    limits = np.array(result.interval())
    assert stats.ncf.cdf(result.statistic, 1, 15, 17 * limits / (1 - limits)) == close([0.975, 0.025])


def test_no_test_rejects_more_than_its_share_of_a_thousand_null_tables():
    assert max(rejection_rates(within_p_values).values()) <= 0.065


@pytest.mark.parametrize("p_values", [within_p_values, between_p_values])
def test_a_planted_effect_is_found(p_values):
    assert all(p < 0.05 for p in p_values(0, planted=1).values())


def test_an_effect_that_is_only_rounding_noise_is_not_tested():
    same_on_every_path = by_condition(table(6)).to_numpy().repeat(4, axis=1)
    condition, path, interaction = anova(pd.DataFrame(same_on_every_path, columns=CELLS))
    assert (condition.tested, path.tested, interaction.tested) == (True, False, False)
    assert "no error term" in path.note


@pytest.mark.parametrize(
    ("values", "why"),
    [
        (np.zeros((8, 4)), "Every value is 0."),
        (np.eye(2, 4), "Needs at least 3 people with values; found 2."),
        (np.arange(8.0).repeat(4).reshape(8, 4), "Nobody's values differ."),
    ],
)
def test_what_cannot_be_tested_says_why(values, why):
    wide = pd.DataFrame(values, columns=CELLS.levels[0])
    for result in (*anova(wide), inference.friedman(wide)):
        assert (result.tested, result.note) == (False, why)
    assert not any(inference.paired(*values.T[:2], "", by_rank).tested for by_rank in (False, True))
