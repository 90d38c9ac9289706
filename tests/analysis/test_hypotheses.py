"""Each kind of hypothesis means what it says, keeps its error rate, and is refused where it could not be tested."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiment.analysis.factorial import rank_tests
from experiment.analysis.findings import FLAGGED, find, hypothesis_rows
from experiment.analysis.hypotheses import contrast, verdicts
from experiment.analysis.hypothesis_wording import planned_tests
from experiment.analysis.main_figures import significant_pairs
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.report_tables import summary
from experiment.analysis.statistics import all_tests
from experiment.analysis.statistics_methods import statistics_methods
from experiment.engine.design import read_questionnaires
from experiment.engine.hypothesis_checks import cautions
from experiment.simulation.power import power_rows
from protocols.analysis import Hypothesis, Window
from protocols.errors import ProtocolError
from tests.benchmarks.recovery.designs import FURTHER, PLAIN, claims, protocol_named
from tests.benchmarks.recovery.measuring import recover
from tests.benchmarks.recovery.planted import PlantedDesign
from tests.studies import protocol_of

TIME = "completion_time_s"
STUDY = "study_0"  # the planted measure
CATCH = {
    "conditions": {"Main": {}, "Catch": {}},
    "phases": [{"name": "Before", "conditions": ["Main"]}, {"name": "Mixed", "order": "mixed"}],
}
CATCH["phases"][1]["repetitions"] = {"Main": 16, "Catch": 4}


def one_study(design, truth=0.0, windows=None, **by_name):
    """A cohort whose plan has these claims."""
    cohort = design.cohort(TIME, design.values(TIME, truth, 1, np.random.default_rng(1)))
    stated = tuple(Hypothesis(name=name, metrics=[STUDY], **claim) for name, claim in by_name.items())
    settings = cohort.analysis.model_copy(update={"windows": cohort.analysis.windows | (windows or {})})
    return replace(cohort, plan=AnalysisPlan(settings, stated))


def judged(cohort):
    return {verdict.hypothesis.name: verdict for verdict in verdicts(cohort, cohort.plan)}


@pytest.fixture(scope="module")
def phased():
    return PlantedDesign(protocol_named("phased"))


@pytest.mark.parametrize(
    ("name", "hypothesis"),
    [
        ("factorial", "H1"),
        ("retention", "H1"),
        ("thesis", "H1"),
        ("crossed", "constant"),
        ("crossed", "equivalence"),
        ("phased", "windows"),
    ],
)
def test_planted_truths_are_recovered(name, hypothesis):
    """A part of `tests.benchmarks.recovery`, whose bounds are wider here for the fewer studies."""
    design = PlantedDesign(protocol_named(name))
    (stated,) = (other for other in design.protocol.hypotheses if other.name == hypothesis)
    recovery = recover(design, stated, TIME, 300)
    assert 0.02 <= recovery.rejected <= 0.085 and 0.91 <= recovery.covered <= 0.985
    assert recovery.found > 0.1


def test_verdicts_of_each_kind_heed_their_claims(phased):
    cohort = one_study(
        phased,
        3.0 * phased.where("Late"),
        above={"higher": "Late", "than": 1},
        below={"lower": "Late", "than": 1},
        windows_differ={"lower": "Early", "higher": "Late"},
        same={"same": ["Before", "After"], "within": 2},
        not_same={"same": ["Early", "Late"], "within": 2},
    )
    found = judged(cohort)
    assert {name: verdict.verdict for name, verdict in found.items()} == {
        "above": "supported",
        "below": "contradicted",
        "windows_differ": "supported",
        "same": "supported",
        "not_same": "not supported",
    }
    practice = cohort.trials[cohort.trials.phase == "Practice"]
    late = practice.groupby("subject").tail(6).groupby("subject")[STUDY].mean()
    assert found["above"].evidence[0].result.mean_a == pytest.approx(late.mean())


def test_a_window_in_a_mixed_phase_counts_all_trials_unless_it_names_a_condition():
    design = PlantedDesign(protocol_of(PLAIN, **CATCH, hypotheses=claims(H={"lower": "Main", "higher": "Catch"})))
    windows = {"All": Window(phase="Mixed", last=12), "Own": Window(phase="Mixed", last=2, condition="Catch")}
    cohort = one_study(
        design, 0.0, windows, All={"higher": "All", "than": 0, "condition": "Catch"}, Own={"higher": "Own", "than": 0}
    )
    trials = cohort.trials[cohort.trials.phase == "Mixed"]
    meant = {
        "All": trials[trials.trial > 8].query("condition == 'Catch'"),
        "Own": trials.query("condition == 'Catch'").groupby("subject").tail(2),
    }
    for name, verdict in judged(cohort).items():
        expected = stats.ttest_1samp(meant[name].groupby("subject")[STUDY].mean().dropna(), 0)
        assert verdict.evidence[0].result.statistic == pytest.approx(expected.statistic)


def test_moving_a_window_makes_only_its_hypothesis_post_hoc(phased):
    stated = {"Late": {"higher": "Late", "than": 0}, "Early": {"higher": "Early", "than": 0}}
    before = one_study(phased, **stated)
    after = one_study(phased, 0.0, {"Late": Window(phase="Practice", last=2)}, **stated)
    moved, kept, dropped = verdicts(after, before.plan)
    assert [moved.status, kept.status, dropped.status] == ["post hoc", "planned", "planned, and since dropped"]
    assert dropped.evidence[0].result.p == judged(before)["Late"].evidence[0].result.p


@pytest.mark.parametrize("people", range(3, 8))
def test_no_verdict_rests_on_one_degree_of_freedom(people):
    for name in ("thesis", "factorial", "retention", "stiffness"):
        design = PlantedDesign(protocol_named(name), people)
        hypothesis = design.protocol.hypotheses[0]
        metric = hypothesis.metrics[0]
        cohort = design.cohort(metric, design.values(metric, 0.0, 3, np.random.default_rng(people)))
        for result in (contrast(cohort, hypothesis, study) for study in cohort.records):
            assert result.df1 >= 2 if result.tested else "at least" in result.note


def test_a_star_and_a_verdict_agree():
    design = PlantedDesign(protocol_named("thesis"))
    cohort = one_study(design, 1.0 * design.where("wHSC"), H={"lower": "waHSC", "higher": "wHSC"})
    ((_, _, result),) = judged(cohort)["H"].evidence
    results = all_tests(cohort)
    (pair,) = (other for other in results if other.family == "adjusted" and other.effect == result.effect)
    assert pair.statistic == result.statistic and pair.p == pytest.approx(6 * result.p)
    assert significant_pairs(cohort, STUDY, [*results, result])["wHSC", "waHSC"] == result.p


def test_the_summary_gives_the_sd_over_people():
    design = PlantedDesign(protocol_named("thesis"))
    cohort = one_study(design, 5.0 * design.trials.path.to_numpy())
    means = cohort.trials.query("condition == 'Manual'").groupby("subject")[STUDY].mean()
    assert summary(cohort, cohort.people.index)[0][1][0].startswith(f"{means.mean():.2f} ({means.std():.2f})")


@pytest.mark.parametrize(
    ("name", "claim", "effect"),
    [
        ("crossed", {"higher": "b2", "than": 0}, 0.6),
        ("crossed", {"same": ["b1", "b3"], "within": 0.4}, 0.0),
        ("phased", {"lower": "one", "higher": "two", "phase": "After", "baseline": "Before"}, 1.2),
    ],
)
def test_a_sweeps_power_is_how_often_smaller_studies_succeed(name, claim, effect):
    hypothesis = Hypothesis(name="H", metrics=[STUDY], **claim)

    def truth(design):
        raised = design.where(hypothesis.higher or hypothesis.same[0])
        return effect * (raised & (design.trials.phase != "Before").to_numpy())

    large, small = (PlantedDesign(protocol_named(name), people) for people in (240, 24))
    (row,) = (row for row in power_rows(one_study(large, truth(large), H=claim), [24], {}) if row["hypothesis"])
    studies = small.cohort(TIME, small.values(TIME, truth(small), 200, np.random.default_rng(0)))
    found = np.mean([contrast(studies, hypothesis, study).p < 0.05 for study in studies.records])
    assert row["power_low"] - 0.07 < found < row["power_high"] + 0.07
    assert row["power_high"] - row["power_low"] < 0.7


def test_a_hypothesis_that_the_people_contradict_has_no_power():
    design = PlantedDesign(protocol_named("crossed"), 48)
    for side, power in (("higher", 1), ("lower", 0)):
        cohort = one_study(design, 5.0 * design.where("b2"), H={side: "b2", "than": 0})
        (row,) = (row for row in power_rows(cohort, [24], {}) if row["hypothesis"])
        assert (row["power"], row["power_high"]) == pytest.approx((power, power), abs=0.01)
        assert row["opposite"] is (not power)  # a sweep stores it as JSON, which takes no NumPy bool


@pytest.mark.parametrize(
    ("windows", "claim", "cause"),
    [
        ({}, {"higher": "Mixed"}, "has higher. Give it lower and higher"),
        ({}, {"same": ["Main", "Catch"]}, "same and within"),
        ({}, {"lower": "Main", "higher": "Catch", "than": 0}, "has higher and lower and than"),
        ({}, {"interaction": ["phase", "speed"]}, "names 'speed', but the factors are"),
        ({}, {"interaction": ["phase", "group"]}, "two levels of group"),
        ({}, {"interaction": ["phase", "condition"]}, "phase 'Before' with condition 'Catch', which has no trials"),
        ({}, {"higher": "Mixed", "than": 0}, 'as in condition = "Catch"'),
        ({}, {"higher": "Before", "than": 0, "baseline": "Mixed"}, "a baseline that comes before"),
        ({"W": {"phase": "Mixed"}}, {"higher": "W", "than": 0}, "either `first` or `last`"),
        ({"W": {"phase": "Mixed", "last": 0}}, {"higher": "W", "than": 0}, "greater than or equal to 1"),
        ({"W": {"phase": "Mixed", "last": 21}}, {"higher": "W", "than": 0}, "there are only 20"),
        ({"W": {"phase": "Later", "last": 2}}, {"higher": "W", "than": 0}, "the phases are Before, Mixed"),
        ({"W": {"phase": "Before", "last": 2, "condition": "Catch"}}, {"higher": "W", "than": 0}, "is empty"),
        ({"W": {"phase": "Mixed", "last": 3}}, {"higher": "Catch", "than": 0, "phase": "W"}, "would have none"),
        ({"Main": {"phase": "Mixed", "last": 3}}, {"higher": "Main", "than": 0}, "has the name of a condition"),
    ],
)
def test_what_could_not_be_tested_is_refused(windows, claim, cause):
    with pytest.raises(ProtocolError, match=cause):
        protocol = protocol_of(PLAIN, **CATCH, analysis={"windows": windows}, hypotheses=claims(H=claim))
        read_questionnaires(protocol, Path())


def test_a_threshold_has_no_window():
    plan = {"phases": [{"name": "P"}], "analysis": {"windows": {"W": {"phase": "P", "last": 5}}}}
    stated = [{"name": "H", "metrics": ["jnd"], "lower": "Soft", "higher": "Firm", "phase": "W"}]
    with pytest.raises(ProtocolError, match="not measured trial by trial"):
        read_questionnaires(protocol_of("stiffness", **plan, hypotheses=stated), Path())


@pytest.mark.parametrize("name", FURTHER)
def test_the_plan_in_words_names_the_model_that_the_report_fits(name):
    design = PlantedDesign(protocol_named(name), 24)
    for planned in planned_tests(design.protocol, {}):
        cohort = design.cohort(planned.metric, design.values(planned.metric, 0.0, 1, np.random.default_rng(0)))
        test = contrast(cohort, planned.hypothesis, STUDY).test
        assert ("block-position indicators" in planned.test) == test.startswith("period_adjusted")
        assert ("their value in Before" in planned.test) == test.startswith("baseline_adjusted")
        assert ("ranks" in planned.test) == test.endswith("_ranks")


def test_a_verdict_is_also_given_with_the_flagged_fits_at_their_bounds():
    design = PlantedDesign(protocol_named("stiffness"))
    cohort = design.cohort("jnd", design.values("jnd", 0.0, 1, np.random.default_rng(0)))
    plan = AnalysisPlan(cohort.analysis, (Hypothesis(name="H", metrics=[STUDY], lower="Soft", higher="Firm"),))
    fitted = cohort.person_measures
    poorest = (fitted.index.get_level_values("cell") == "Firm") & (fitted.index.get_level_values("subject") > 10)
    bounded = fitted.assign(**{STUDY: fitted[STUDY].mask(poorest, 5.0)})
    left_out = fitted.assign(**{STUDY: fitted[STUDY].mask(poorest)})
    findings = find(replace(cohort, plan=plan, person_measures=left_out, measures_at_bounds=bounded), plan, None)
    (row,) = hypothesis_rows(findings)
    assert (row["verdict"], row["verdict_at_bounds"]) == ("not supported", "supported")
    assert findings.variants(0) == {FLAGGED: findings.verdicts_at_bounds[0]}


def test_a_condition_in_which_everybody_is_flagged_was_still_measured():
    design = PlantedDesign(protocol_named("stiffness"))
    cohort = design.cohort("jnd", design.values("jnd", 0.0, 1, np.random.default_rng(0)))
    fitted = cohort.person_measures
    left_out = fitted.assign(**{STUDY: fitted[STUDY].mask(fitted.index.get_level_values("cell") == "Firm")})
    cohort = replace(cohort, person_measures=left_out, measures_at_bounds=fitted)
    result = contrast(cohort, Hypothesis(name="H", metrics=[STUDY], lower="Soft", higher="Firm"), STUDY)
    assert not result.tested and "Flagged fits count as missing" in result.note and "not measured" not in result.note


def test_a_baseline_of_one_condition_may_come_before_a_balanced_phase_that_has_it_too():
    phases = [{"name": "Base", "conditions": ["A"]}, {"name": "Main", "order": "balanced"}]
    claim = {"lower": "Base", "higher": "Main"}
    design = PlantedDesign(protocol_of(PLAIN, conditions={"A": {}, "B": {}}, phases=phases, hypotheses=claims(H=claim)))
    results = all_tests(one_study(design, H=claim))
    tests = {(result.test, result.effect, result.phase) for result in results if result.tested}
    assert {("period_anova", "condition", "Main"), ("paired_t", "Base vs Main", "")} <= tests


def test_a_rank_tests_interaction_is_a_difference_of_differences():
    cells = pd.MultiIndex.from_product([[100, 300], ["off", "on"]], names=["stiffness", "delay"])
    wide = pd.DataFrame(np.random.default_rng(0).poisson([1, 8, 1, 2], (12, 4)), columns=cells)
    soft, stiff = (wide[level]["off"] - wide[level]["on"] for level in (100, 300))
    _, delay, interaction = rank_tests(wide, ["stiffness", "delay"], None)
    assert delay.difference == pytest.approx((soft + stiff).mean() / 2) and "delay off less on" in delay.note
    assert interaction.difference == pytest.approx((soft - stiff).mean()) and np.isnan(interaction.mean_a)
    assert interaction.note == "The difference is (stiffness 100 less 300) × (delay off less on)."


APART = {
    "conditions": {"Z": {}, "A": {}, "B": {}},
    "phases": [
        {"name": "Base", "conditions": ["Z"]},
        {"name": "Main", "conditions": ["A", "B"]},
        {"name": "Post", "conditions": ["Z"]},
    ],
}


def checked(**settings):
    protocol = protocol_of(PLAIN, **settings)
    read_questionnaires(protocol, Path())
    return protocol


def test_a_condition_is_compared_with_a_phase_of_another():
    up, down = {"lower": "Base", "higher": "B"}, {"lower": "B", "higher": "Base"}
    design = PlantedDesign(checked(**APART, hypotheses=claims(up=up, down=down)))
    cohort = one_study(design, 3.0 * design.where("B"), up=up, down=down, back={"lower": "Base", "higher": "Z"})
    found = judged(cohort)
    assert (found["up"].verdict, found["down"].verdict) == ("supported", "contradicted")
    for name, cell in (("up", "B"), ("back", "Z (Post)")):
        means = cohort.means[STUDY][["Z (Base)", cell]].dropna()
        result = found[name].evidence[0].result
        assert [result.mean_a, result.mean_b] == pytest.approx(means.mean().tolist())


@pytest.mark.parametrize(
    ("claim", "advice", "mended"),
    [
        ({"lower": "Base", "higher": "Main"}, 'such as "Base" with "A"', {"higher": "A"}),
        ({"lower": "Z", "higher": "B"}, 'such as "B" with "Base"', {"lower": "Base"}),
        ({"lower": "Z", "higher": "Main", "phase": "Post"}, 'as in condition = "B"', {"condition": "B"}),
        ({"lower": "Z", "higher": "Main", "condition": "B"}, 'as in phase = "Post"', {"phase": "Post"}),
        ({"lower": "Z", "higher": "Base", "phase": "Base"}, "the same trials", {"phase": "Post"}),
    ],
)
def test_following_a_refusals_advice_mends_the_hypothesis(claim, advice, mended):
    with pytest.raises(ProtocolError, match=advice):
        checked(**APART, hypotheses=claims(H=claim))
    checked(**APART, hypotheses=claims(H=claim | mended))


@pytest.mark.parametrize(
    ("metric", "control", "advice"),
    [
        ("adaptation_deg", {"task": {"rotation_deg": 0}}, "Use reach_angle_deg"),
        ("adaptation_deg", {"task": {"rotation_deg": 30, "cursor": "hidden"}}, "Use reach_angle_deg"),
        ("adaptation_deg", {"forces": {"field": {"law": "curl", "viscosity_ns_m": 0.0}}}, "Use reach_angle_deg"),
        ("adaptation_index", {"task": {"rotation_deg": 30}}, "Use push_ns_m"),
    ],
)
def test_adaptation_is_refused_for_people_who_are_never_perturbed(metric, control, advice):
    field, channel = {"law": "curl", "viscosity_ns_m": 10.0}, {"law": "channel"}
    settings = {
        "task": {"kind": "reaching"},
        "conditions": {
            "Field": {"forces": {"field": field}},
            "Sham": control,
            "Probe": {"forces": {"walls": channel}},
        },
        "groups": {"field": {"conditions": ["Field", "Probe"]}, "control": {"conditions": ["Sham", "Probe"]}},
    }

    def check(**claim):
        stated = claims(H={"metrics": [metric], "condition": "Probe"} | claim)
        read_questionnaires(protocol_of(settings, hypotheses=stated), Path())

    check(higher="field", than=0)
    with pytest.raises(ProtocolError, match=f"not measured in the group 'control'.*{advice}"):
        check(lower="control", higher="field")


def test_a_planned_verdict_keeps_its_alpha(phased):
    before = one_study(phased, H={"higher": "Late", "than": 0})
    late = judged(before)["H"].evidence[0].result
    near_miss = {"higher": "Late", "than": late.difference - 1.6 * late.standard_error}
    before = one_study(phased, H=near_miss)

    def changed(**settings):
        plan = replace(before.plan, settings=before.analysis.model_copy(update=settings))
        return [(found.status, found.verdict) for found in verdicts(replace(before, plan=plan), before.plan)]

    assert changed(alpha=0.2) == [("post hoc", "supported"), ("planned, and since dropped", "not supported")]
    assert all("post hoc" in status for status, _ in changed(alpha=0.2, filter_hz=5.0))


@pytest.mark.parametrize(("other_deg", "group", "cancels"), [(-30, None, True), (45, None, False), (-30, "one", False)])
def test_angles_that_cancel_between_groups_are_pointed_out(other_deg, group, cancels):
    claim = {"lower": "Rotated", "higher": "Aligned"} | ({"group": group} if group else {})
    settings = {
        "task": {"kind": "reaching"},
        "groups": {"one": {"task": {"rotation_deg": 30}}, "two": {"task": {"rotation_deg": other_deg}}},
        "conditions": {"Aligned": {"task": {"rotation_deg": 0}}, "Rotated": {}},
    }
    protocol = protocol_of(settings, hypotheses=claims(H=claim | {"metrics": ["reach_angle_deg"]}))
    assert ("Use adaptation_deg" in "".join(cautions(protocol, {}))) == cancels
    design = PlantedDesign(protocol, 8)
    cohort = design.cohort("reach_angle_deg", design.values("reach_angle_deg", 0.0, 1, np.random.default_rng(0)))
    cohort = replace(
        cohort,
        recorded_trials=cohort.recorded_trials.rename(columns={STUDY: "reach_angle_deg"}),
        records={"reach_angle_deg": cohort.records[STUDY]},
    )
    result = contrast(cohort, protocol.hypotheses[0], "reach_angle_deg")
    assert result.tested and ("Use adaptation_deg" in result.note) == cancels


def test_groups_with_a_phase_of_their_own_are_told_how_to_compare_their_change():
    phases = [{"name": "Pre"}, {"name": "Own", "groups": ["one"]}, {"name": "Post"}]
    design = {"conditions": {"A": {}}, "groups": {"one": {}, "two": {}}, "phases": phases}
    with pytest.raises(ProtocolError, match="with a `phase` and a `baseline`"):
        checked(**design, hypotheses=claims(H={"interaction": ["group", "phase"]}))
    checked(**design, hypotheses=claims(H={"lower": "one", "higher": "two", "phase": "Post", "baseline": "Pre"}))


def test_the_methods_say_what_was_tested_and_claim_no_test_that_was_not_made(phased):
    stated = {"Up": {"higher": "Late", "than": 0}, "Same": {"same": ["Before", "After"], "within": 1}}
    cohort = one_study(phased, **stated)
    text = " ".join(statistics_methods(find(cohort, cohort.plan, None)))
    assert "For Up, the window Late was the last 6 trials of Practice." in text and "one-sided" in text
    few = one_study(PlantedDesign(phased.protocol, 2), **stated)
    assert "one-sided" not in " ".join(statistics_methods(find(few, few.plan, None)))


def test_the_summary_keeps_the_digits_of_a_small_cell_beside_a_large_one():
    design = PlantedDesign(protocol_named("thesis"))
    values = np.where(design.where("wHSC"), 0.3 * design.trials.subject, 0.0042)
    cohort = design.cohort(TIME, values[:, None])
    assert summary(cohort, cohort.people.index)[0][1][0].startswith("0.0042")
