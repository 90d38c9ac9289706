"""Each design gets its tests, and each gap in the data its explanation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from statsmodels.formula.api import ols

from experiment.analysis.analyze import analyze_cohort
from experiment.analysis.dataset import read_dataset
from experiment.analysis.hypotheses import verdicts
from experiment.tasks.steering import steering_law
from tests.analysis.scripted import DEMO, LINE, Move, add_session, new_study, ticked, varied


def analysed(folder, protocol, people, *scripts):
    study = new_study(folder, protocol)
    sessions = [add_session(study, *scripts) for _ in range(people)]
    findings = analyze_cohort(read_dataset(study), sessions)
    cohort, results = findings.cohort, findings.results
    return cohort, results, {(each.metric, each.test, each.effect, each.group): each for each in results}


@pytest.fixture(scope="module")
def thesis(tmp_path_factory):
    def moves(session, block, trial):
        empty_cell = (session.subject, block.condition, trial) == (2, "cHSC", 1)
        return Move(skipped=True) if empty_cell else varied(session, block, trial)

    def answers(session, block, form):
        return [None] * 9 if (session.subject, block.condition) == (3, "Manual") else ticked(session, block, form)

    return analysed(tmp_path_factory.mktemp("thesis"), DEMO, 8, moves, answers)


def test_post_hoc_tests_are_corrected_over_the_conditions_that_have_the_metric(thesis):
    cohort, _, found = thesis
    for metric, pairs in (("completion_time_s", 6), ("max_conflict_force_n", 3)):
        means = cohort.all_trials.pivot_table(metric, "subject", "condition")
        expected, result = stats.ttest_rel(means.wHSC, means.waHSC), found[metric, "paired_t", "wHSC vs waHSC", ""]
        assert (result.statistic, result.p) == pytest.approx((expected.statistic, min(1, pairs * expected.pvalue)))


def test_hypotheses_are_judged_with_position_and_corrected_over_the_six_planned_contrasts(thesis):
    cohort, _, found = thesis
    means = cohort.trials.pivot_table(["max_conflict_force_n", "block"], "subject", "condition")
    score = means.max_conflict_force_n.wHSC - means.max_conflict_force_n.waHSC
    places = {f"p{k}": 1.0 * (means.block.wHSC == k) - (means.block.waHSC == k) for k in (1, 2, 3)}
    fit = ols("score ~ p1 + p2 + p3", score.to_frame("score").assign(**places)).fit()
    t, p = fit.tvalues.Intercept, fit.pvalues.Intercept
    assert found["max_conflict_force_n", "period_adjusted", "wHSC vs waHSC", ""].statistic == pytest.approx(t)
    judged = [evidence.result for verdict in verdicts(cohort, cohort.plan) for evidence in verdict.evidence]
    smaller = sum(result.p_uncorrected < judged[2].p_uncorrected for result in judged)
    assert judged[2].p == pytest.approx((6 - smaller) * p, rel=1e-6, abs=0)  # Holm's step


def test_a_gap_costs_a_person_only_the_tests_that_need_it(thesis):
    found = thesis[2]
    anova = found["completion_time_s", "rm_anova", "condition:path", ""]
    assert (anova.n, anova.note) == (7, "Left out for missing values: subject 2.")
    assert found["completion_time_s", "paired_t", "Manual vs cHSC", ""].n == 7
    assert found["completion_time_s", "paired_t", "Manual vs wHSC", ""].n == 8
    plain, adjusted = (
        found["completion_time_s", test, "Manual vs cHSC", ""] for test in ("paired_t", "period_adjusted")
    )
    assert (adjusted.n, adjusted.mean_a, adjusted.mean_b) == pytest.approx((7, plain.mean_a, plain.mean_b))
    assert adjusted.note.startswith("Left out for missing values: subject 2.")
    assert "subject 3" in found["usefulness", "paired_t", "Manual vs cHSC", ""].note
    assert found["usefulness", "cronbach_alpha", "all conditions", ""].n == 31
    assert found["max_conflict_force_n", "rm_anova", "path", ""].note.endswith("No values in Manual.")
    assert found["wall_hits", "friedman", "condition", ""].note == "Every value is 0."


def test_the_order_analysis_splits_people_by_what_came_first(thesis):
    cohort, _, found = thesis
    early = cohort.people.order.map(lambda order: order.index("wHSC") < order.index("waHSC"))
    means = cohort.all_trials.pivot_table("completion_time_s", "subject", "condition")
    gain = means.wHSC - means.waHSC
    assert found["completion_time_s", "paired_t", "wHSC vs waHSC | wHSC first", ""].difference == pytest.approx(
        gain[early].mean()
    )
    expected = stats.ttest_ind(gain[early], gain[~early], equal_var=False).pvalue
    assert found["completion_time_s", "welch_t", "order", ""].p_uncorrected == pytest.approx(expected)


def test_verdicts_heed_the_direction(thesis):
    cohort = thesis[0]
    assert [each.verdict for each in verdicts(cohort, cohort.plan)] == [
        "not supported",
        "partly supported",
        "contradicted",
    ]
    assert steering_law.fits(cohort) == []


def test_groups_that_share_conditions_get_a_mixed_anova(tmp_path):
    _, _, found = analysed(tmp_path, LINE + "conditions = {A = {}, B = {}}\ngroups = {young = {}, old = {}}", 6)
    assert {key[1:]: each.n for key, each in found.items() if key[0] == "completion_time_s" and each.tested} == {
        ("mixed_anova", "group", ""): 6,
        ("mixed_anova", "condition", ""): 6,
        ("mixed_anova", "group:condition", ""): 6,
        ("welch_t", "group young vs group old", ""): 6,
        ("paired_t", "A vs B", ""): 6,
        ("period_adjusted", "A vs B", ""): 6,
        ("period_anova", "condition", ""): 6,
        ("period_anova", "position", ""): 6,
        ("rm_anova", "condition", "young"): 3,
        ("paired_t", "A vs B", "young"): 3,
        ("rm_anova", "condition", "old"): 3,
        ("paired_t", "A vs B", "old"): 3,
    }


def test_conditions_done_by_different_people_are_not_paired(tmp_path):
    protocol = """
    conditions = {Manual = {guidance.enabled = false}, wHSC = {}}
    groups = {one = {conditions = ["Manual"]}, two = {conditions = ["wHSC"]}}
    hypotheses = [
        {name = "H", metrics = ["completion_time_s"], lower = "Manual", higher = "wHSC"},
    ]
    """
    cohort, results, _ = analysed(tmp_path, LINE + protocol, 6)
    assert {each.test for each in results} == {"welch_anova", "welch_t", "kruskal", "mann_whitney"}
    (declared,) = cohort.plan.hypotheses
    unguided = declared.model_copy(update={"metrics": ("max_conflict_force_n",)})  # as if added after the last session
    later = replace(cohort, plan=replace(cohort.plan, hypotheses=(declared, unguided)))
    assert [each.verdict for each in verdicts(later, cohort.plan)] == ["supported", "not testable"]


def test_the_steering_law_is_recovered_for_each_kind_of_assistance(tmp_path):
    widths = "".join(
        f"conditions.{name}{mm} = {{task.width_m = {mm / 1000}, guidance.enabled = {guided}}}\n"
        for name, guided in (("free", "false"), ("led", "true"))
        for mm in (5, 10, 20)
    )

    def moves(session, block, trial):
        condition = session.condition(block.condition)
        slope_s = (0.01 if condition.guidance.enabled else 0.03) + 0.001 * (session.subject - 2)
        return Move(0.2 + slope_s * 0.2 / condition.task.width_m)

    free, led = steering_law.fits(analysed(tmp_path, LINE + widths, 3, moves)[0])
    assert (free.name, free.times_s.columns.tolist()) == ("free5, free10, free20", [10, 20, 40])
    np.testing.assert_allclose([free[3:6], led[3:6]], [[0.2, 0.03, 1], [0.2, 0.01, 1]])
    assert free.result.statistic == pytest.approx(0.03 / 0.001 * 3**0.5)
