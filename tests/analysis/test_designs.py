"""Factors, phases and ratings after trials reach the tables, and get the tests that they call for."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols

from experiment.analysis import exclusions
from experiment.analysis.analyze import analyze_cohort
from experiment.analysis.cell_sets import residuals
from experiment.analysis.dataset import read_dataset
from experiment.analysis.detail_figures import detail_plots
from experiment.analysis.figures import draw_figures
from experiment.analysis.hypotheses import contrast
from experiment.analysis.main_figures import interaction_plots, overview_plot
from experiment.analysis.methods import methods
from experiment.api import load_table
from experiment.tasks.steering.methods import described
from protocols.analysis import Hypothesis
from tests.analysis.scripted import LINE, Move, add_session, new_study
from tests.studies import protocol_of

FACTORS = """
hypotheses = [{ name = "H", metrics = ["completion_time_s"], lower = 300, higher = 100 }]
[factors]
stiffness = { setting = "guidance.stiffness_n_m", levels = [100, 300] }
delay = { setting = "block.visual_delay_s", levels = [0, 0.3] }
"""
PHASES = """
block.trial_questionnaires = ["sure.toml"]
groups = { guided = {}, control = { guidance.enabled = false } }
conditions = { Practice = {}, Unguided = { guidance.enabled = false } }
hypotheses = [
    { name = "Groups", metrics = ["completion_time_s"], lower = "guided", higher = "control", phase = "Retention" },
    { name = "Phases", metrics = ["completion_time_s"], lower = "Retention", higher = "Baseline", group = "guided" },
    { name = "Catch", metrics = ["completion_time_s"], lower = "Practice", higher = "Unguided" },
]
[[phases]]
name = "Baseline"
conditions = ["Unguided"]
[[phases]]
name = "Learning"
order = "mixed"
repetitions = { Practice = 3, Unguided = 1 }
gradual = { "guidance.stiffness_n_m" = [300, 0] }
[[phases]]
name = "Retention"
visit = 2
conditions = ["Unguided"]
"""


def noise_s(session, block, trial):
    return round(np.random.default_rng([session.subject, block.number, trial]).uniform(0, 0.03), 3)


def analysed(study):
    dataset = read_dataset(study)
    findings = analyze_cohort(dataset, dataset.sessions)
    timed = (each for each in findings.results if each.metric == "completion_time_s")
    return findings, {(each.test, each.effect, each.phase or each.condition, each.group): each for each in timed}


def factorial(folder, protocol, people):
    def moves(session, block, trial):
        levels = session.protocol.levels(block.condition, session.group)
        return Move(0.3 + levels["delay"] * (levels["stiffness"] == 100) + noise_s(session, block, trial))

    study = new_study(folder, LINE + protocol)
    for _ in range(people):
        add_session(study, moves)
    return study, *analysed(study)


def test_a_factorial_gets_its_effects_and_their_plot(tmp_path):
    study, findings, found = factorial(tmp_path, FACTORS, 8)
    times = load_table(study.folder, "trials").pivot_table("completion_time_s", "subject", ["stiffness", "delay"])
    t = stats.ttest_rel(times[100, 0.3] - times[100, 0], times[300, 0.3] - times[300, 0]).statistic
    assert found["rm_anova", "stiffness:delay", "", ""].statistic == pytest.approx(t**2)
    for test in ("rm_anova", "period_anova"):
        assert all(found[test, effect, "", ""].p < 0.01 for effect in ("stiffness", "delay", "stiffness:delay"))
    assert [plot.name for plot in interaction_plots(findings.cohort, ["completion_time_s"])] == ["interactions"]
    blocks = pd.get_dummies(load_table(study.folder, "means"), columns=["block"], dtype=float)
    weights = np.where(blocks.stiffness == 100, 0.5, -0.5)
    scores = blocks.filter(regex="^(completion|block)").mul(weights, axis=0).groupby(blocks.subject).sum()
    fit = ols("completion_time_s ~ block_1 + block_2", scores).fit()
    [judged] = findings.verdicts
    verdict, [(_, _, result)] = judged.verdict, judged.evidence
    assert (verdict, result.test, result.effect) == ("supported", "period_adjusted", "stiffness 100 vs stiffness 300")
    assert result.statistic == pytest.approx(fit.tvalues.Intercept)


def test_a_factor_between_people_is_a_column_of_theirs_and_makes_a_mixed_anova(tmp_path):
    study, findings, found = factorial(tmp_path, FACTORS.replace("[100, 300]", "[100, 300], between = true"), 6)
    assert found["mixed_anova", "stiffness:delay", "", ""].p < 0.001
    for table in ("participants", "wide"):
        assert load_table(study.folder, table).stiffness.tolist() == [100, 300] * 3
    means = load_table(study.folder, "means").pivot_table("completion_time_s", "subject", "stiffness")
    welch = stats.ttest_ind(means[100].dropna(), means[300].dropna(), equal_var=False)
    assert findings.verdicts[0].evidence[0].result.p == pytest.approx(welch.pvalue)
    within = Hypothesis(name="Delay", metrics=["completion_time_s"], factor="delay", lower=0, higher=0.3)
    assert contrast(findings.cohort, within, "completion_time_s").difference == pytest.approx(-0.15, abs=0.02)


@pytest.fixture(scope="module")
def retention(tmp_path_factory):
    def moves(session, block, trial):
        gain_s = 0.2 * (block.trials[trial - 1].condition == "Practice")
        gain_s += 0.3 * (block.phase == "Retention" and session.group == "guided")
        return Move(0.6 - gain_s + noise_s(session, block, trial))

    study = new_study(tmp_path_factory.mktemp("retention"), LINE + PHASES)
    form = 'name = "sure"\ntitle = "Sure?"\n[[items]]\nkind = "likert"\ntext = "Sure?"\n'
    (study.folder / "sure.toml").write_text(form, encoding="utf-8")
    for _ in range(6):
        add_session(study, moves)
    exclusions.exclude(study, study.session(1), 3, "A sneeze")
    return study, *analysed(study)


def test_hypotheses_compare_groups_phases_or_mixed_conditions(retention):
    _, findings, found = retention
    judged = {each.hypothesis.name: (each.verdict, each.evidence[0].result.test) for each in findings.verdicts}
    assert judged == {
        "Groups": ("supported", "welch_t"),
        "Phases": ("supported", "paired_t"),
        "Catch": ("supported", "group_adjusted"),
    }
    vague = findings.cohort.plan.hypotheses[0].model_copy(update={"phase": None})  # as if added after the last session
    assert "could be meant of the phase" in contrast(findings.cohort, vague, "completion_time_s").note
    assert found["mixed_anova", "group:phase", "Unguided", ""].p < 0.001
    assert not any("missing values" in each.note for each in findings.results if "force" in each.metric)


def test_ratings_after_trials_are_averaged_without_the_excluded_trial(retention):
    study, findings, _ = retention
    answers, means = (
        load_table(study.folder, name).set_index(["subject", "phase", "condition"]) for name in ("answers", "means")
    )
    assert answers[answers.excluded][["block", "trial"]].to_numpy().tolist() == [[2, 2]]
    expected = answers[~answers.excluded].groupby(level=[0, 1, 2]).score.mean()
    pd.testing.assert_series_equal(means.sure.dropna().sort_index(), expected, check_names=False)
    assert means.visit.groupby("phase").max().to_dict() == {"Baseline": 1, "Learning": 1, "Retention": 2}
    assert {"sure__Retention__Unguided", "sure__Practice"} <= set(load_table(study.folder, "wide"))
    (learning,) = (each.figure for each in detail_plots(findings.cohort) if each.name == "learning")
    assert [axes.get_title() for axes in learning.axes if axes.get_ylabel() == "Sure"] == ["guided", "control"]


def test_residuals_of_a_phase_with_one_condition_leave_out_each_persons_own_level(retention):
    cohort = retention[1].cohort
    found = residuals(cohort, "completion_time_s")["Unguided (Retention)"].set_axis(cohort.people.index)
    for people in cohort.groups.values():
        means = cohort.means["completion_time_s"].filter(like="Unguided").loc[people]
        cells = means.rename_axis(index="subject", columns="cell").stack().rename("time").reset_index()
        expected = ols("time ~ C(subject) + C(cell)", cells).fit().resid[cells.cell == "Unguided (Retention)"]
        assert found[people].tolist() == pytest.approx(expected.tolist())


def test_a_gradual_setting_is_in_the_trials_and_the_methods(retention):
    study, findings, _ = retention
    trials = load_table(study.folder, "trials", 1).query("phase == 'Learning'")
    assert trials["guidance.stiffness_n_m"].tolist() == [300, 200, 100, 0]
    text = " ".join(paragraph for part in methods(findings).values() for paragraph in part)
    for sentence in (
        "In the phase Learning (visit 1), everyone did 3 trials of Practice and 1 trial of Unguided.",
        "In Learning, the conditions were mixed trial by trial.",
        "Over the trials in Learning, the stiffness of the guidance went in equal steps from 300 to 0 N/m.",
        "Practice, for group control, also had no guidance.",
        "Practice, for group guided, also had 0–300 N/m of guidance towards",
        "was asked after each trial of Unguided (Baseline), Practice,",
    ):
        assert sentence in text


def test_the_methods_name_a_model_file_and_the_carried_estimates_own_settings():
    def told(**changes):
        return " ".join(described(protocol_of("extended", **changes).condition("wcHSC" if not changes else "cHSC")))

    assert "forgetting = " in told() and "period_s" not in told()
    alone = {"model": {"file": "mine.npz"}}
    assert "the model in mine.npz" in told(conditions={"cHSC": alone}) and "synthetic" in told()


def test_a_study_in_which_nobody_has_every_cell_gets_a_report_that_says_so(tmp_path):
    study = new_study(tmp_path / "study", LINE + FACTORS.replace("[100, 300]", "[100, 300], between = true"))
    for _ in range(4):
        exclusions.exclude(study, add_session(study), 1, "A sneeze")
    findings, found = analysed(study)
    assert "at least 3 people" in found["mixed_anova", "stiffness:delay", "", ""].note
    assert findings.verdicts[0].verdict == "not testable"
    assert overview_plot(findings.cohort, ["completion_time_s"], findings.results)
    assert draw_figures(findings, tmp_path / "figures", everything=True, problems=[]).others
