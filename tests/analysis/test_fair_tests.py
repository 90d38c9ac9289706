"""A test that could be worked out but would mislead is refused by `check`, and gets no verdict in a stored study."""

from dataclasses import replace
from pathlib import Path

import pytest

from experiment.analysis import results_paragraph
from experiment.analysis.analyze import analyze_cohort
from experiment.analysis.concerns import concerns
from experiment.analysis.condition_wording import conditions_paragraph, first_mentions
from experiment.analysis.dataset import read_dataset
from experiment.analysis.estimates import main_measures
from experiment.analysis.findings import find
from experiment.analysis.hypotheses import verdicts
from experiment.analysis.labels import Labels
from experiment.analysis.measure_sentences import of_measure
from experiment.analysis.plan import AnalysisPlan
from experiment.engine.design import read_questionnaires
from experiment.engine.hypothesis_checks import cautions
from experiment.simulation.cohort import simulate
from protocols.analysis import Hypothesis, Window
from protocols.errors import ProtocolError
from tests.studies import protocol_of, study_of

ERROR, STIFFNESS = "end_error_m", "forces.surface.stiffness_n_m"
UNTIL = {"metric": ERROR, "below": 0.0015, "last": 2, "max_sets": 3}
WINDOWS = {"First": {"phase": "Practice", "first": 2}, "Last": {"phase": "Practice", "last": 2}}
PRACTICE = {
    "safety": {"ramp_s": 0.2},
    "task": {"kind": "reaching", "targets": 2, "hold_s": 0.1, "feedback_s": 0.1},
    "block": {"repetitions": 1},
    "training": {"block": {"repetitions": 0}},
    "conditions": {"Reach": {}},
    "phases": [{"name": "Practice", "until": UNTIL}, {"name": "Test"}],
    "analysis": {"windows": WINDOWS},
}
FIXED = PRACTICE | {"phases": [{"name": "Practice", "repetitions": 1}]}
PROBING = {
    "safety": {"ramp_s": 0.2},
    "task": {"kind": "probing", "probes": 1, "min_duration_s": 0.3, "pause_s": 0.1},
    "forces": {
        "surface": {"law": "wall", "stiffness_n_m": 200.0, "line_m": [[-1.0, 0.0], [1.0, 0.0]]},
    },
    "training": {"block": {"repetitions": 0}},
}


def probing(procedure, **tables):
    return PROBING | {"conditions": {name: {procedure: {"setting": STIFFNESS} | keys} for name, keys in tables.items()}}


MATCHING = probing("adjustment", Stiff={"reference": 200, "trials": 2}, Soft={"reference": 100, "trials": 2})
MATCHING["conditions"]["Buzz"] = {
    "task": {"action": "hold", "duration_s": 0.5},
    "forces": {"surface": {"enabled": False}, "buzz": {"law": "vibration", "amplitude_n": 0.3}},
    "adjustment": {"setting": "forces.buzz.amplitude_n", "reference": 0.3, "trials": 2},
}
LEVELS = {"levels": [100, 200, 400]}
ESTIMATING = probing(
    "magnitude",
    Free=LEVELS,
    Low={"levels": [50, 100]},
    Hundred=LEVELS | {"standard": 200},
    Ten=LEVELS | {"standard": 200, "standard_number": 10},
) | {"groups": {"a": {}, "b": {}}}
TWO, THREE = {"levels": {"a": 100, "b": 200}}, {"levels": {"a": 100, "b": 200, "c": 400}}
NAMING = probing("identification", Two=TWO, Other=TWO, Three=THREE)


def check(settings, metric, claim):
    protocol = protocol_of(settings, hypotheses=[{"name": "H", "metrics": [metric]} | claim])
    read_questionnaires(protocol, Path())
    return protocol


@pytest.mark.parametrize(
    ("settings", "metric", "claim", "reason"),
    [
        (PRACTICE, ERROR, {"lower": "Last", "higher": "First"}, "Add a phase of fixed length after Practice"),
        (PRACTICE, "movement_time_s", {"lower": "Last", "than": 1}, "happen to be good"),
        (PRACTICE, ERROR, {"lower": "Practice", "higher": "Test"}, "happen to be good"),
        (PRACTICE, "sets_needed", {"lower": "Practice", "than": 3}, "nobody can do more than 3 sets"),
        (FIXED, ERROR, {"same": ["First", "Last"], "within": 1}, "2 trials among both"),
        (MATCHING, "jnd", {"lower": "Buzz", "higher": "Stiff"}, "different quantities"),
        (ESTIMATING, "log_estimate", {"lower": "Ten", "higher": "Hundred"}, "called 10 in Ten"),
        (ESTIMATING, "log_estimate", {"lower": "a", "higher": "b", "condition": "Free"}, "their own scale"),
        (NAMING, "information_bits", {"higher": "Two", "than": 0}, "Test corrected_information_bits"),
        (NAMING, "corrected_information_bits", {"lower": "Two", "than": 1}, "errs low"),
        (NAMING, "information_bits", {"lower": "Two", "higher": "Three"}, "3 names in"),
    ],
)
def test_a_claim_that_the_design_itself_would_support_is_refused(settings, metric, claim, reason):
    with pytest.raises(ProtocolError, match=reason):
        check(settings, metric, claim)


@pytest.mark.parametrize(
    ("settings", "metric", "claim"),
    [
        (PRACTICE, ERROR, {"lower": "Test", "higher": "First"}),
        (PRACTICE, "movement_time_s", {"lower": "Test", "higher": "Practice"}),
        (MATCHING, "jnd", {"lower": "Soft", "higher": "Stiff"}),
        (MATCHING, "weber_fraction", {"lower": "Buzz", "higher": "Stiff"}),
        (ESTIMATING, "log_estimate", {"lower": "Low", "higher": "Free"}),
        (ESTIMATING, "log_estimate", {"lower": "a", "higher": "b", "condition": "Ten"}),
        (NAMING, "information_bits", {"lower": "Two", "higher": "Other"}),
    ],
)
def test_its_fair_neighbour_is_accepted(settings, metric, claim):
    assert cautions(check(settings, metric, claim), {}) == []


def test_a_length_that_was_probably_meant_in_millimetres_is_pointed_out():
    (caution,) = cautions(check(FIXED, ERROR, {"lower": "Last", "than": 5}), {})
    assert "which is 5000 mm. For 5 mm, write 0.005" in caution
    assert cautions(check(FIXED, ERROR, {"lower": "Last", "than": 0.005}), {}) == []


def test_windows_that_overlap_are_pointed_out():
    (caution,) = cautions(check(FIXED, ERROR, {"lower": "Last", "higher": "First"}), {})
    assert "2 trials among both the first 2 trials of Practice and the last 2" in caution


@pytest.mark.parametrize(
    ("settings", "metric", "bound", "reason"),
    [
        (NAMING, "correct", 80, "0.8 for 80%"),
        (NAMING, "identified", 1, "a share"),
        (probing("magnitude", Free=LEVELS), "correct", 0.8, "cannot take from Free"),
    ],
)
def test_a_criterion_that_nobody_can_meet_is_refused(settings, metric, bound, reason):
    phases = [{"name": "Practice", "until": {"metric": metric, "above": bound, "max_sets": 3}}]
    with pytest.raises(ProtocolError, match=reason):
        read_questionnaires(protocol_of(settings, phases=phases), Path())


def test_the_two_state_model_is_not_asked_of_people_who_aim():
    with pytest.raises(ProtocolError, match="does not describe aiming"):
        check("aiming", "fast_learning", {"higher": "Rotation", "than": 0})


def simulated(folder, settings, people):
    study = study_of(folder, settings)
    list(simulate(study, people))
    dataset = read_dataset(study)
    return analyze_cohort(dataset, dataset.sessions)


def judged(cohort, metric, **claim):
    windows = {name: Window(**window) for name, window in WINDOWS.items()}
    settings = cohort.analysis.model_copy(update={"windows": windows})
    plan = AnalysisPlan(settings, (Hypothesis(name="H", metrics=[metric], **claim),))
    (verdict,) = verdicts(replace(cohort, plan=plan), plan)
    return verdict.verdict, verdict.evidence[0].result.note


def test_a_stored_study_gets_no_verdict_from_selected_trials_or_unfinished_practice(tmp_path):
    findings = simulated(tmp_path, PRACTICE, 4)
    cohort = findings.cohort
    verdict, note = judged(cohort, ERROR, lower="Last", higher="First")
    assert verdict == "not testable" and "happen to be good" in note
    compared = {result.metric for result in findings.results if result.effect == "Practice vs Test"}
    assert ERROR not in compared and "movement_time_s" in compared

    criteria = cohort.exported["criteria"]
    for unmet, is_testable in ((None, True), (2, False)):
        exported = cohort.exported | {"criteria": criteria.assign(met=criteria.subject != unmet)}
        verdict, note = judged(replace(cohort, exported=exported), "sets_needed", lower="Practice", than=2.99)
        assert (verdict != "not testable") == is_testable == ("never met by subject 2" not in note)


@pytest.fixture(scope="module")
def matched(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("matched"), MATCHING, 4)


def test_different_settings_keep_their_units_and_are_never_tested_together(matched):
    findings = matched
    assert not [result for result in findings.results if result.metric == "pse" and result.tested]
    assert findings.labels.axis("pse") == "PSE, N/m in Stiff and Soft; N in Buzz"
    stiffness, vibration, against, *_ = (words.striptags() for words in of_measure("pse", findings))
    assert " N/m" in stiffness and "Buzz" not in stiffness and " N," in vibration
    pses = findings.cohort.means["pse"].Stiff
    assert f"the reference of 200 N/m, geometric mean = {pses.prod() ** (1 / 4):.2f} N/m" in against
    assert "t test of logarithms" in against

    # One flagged fit, in a study that fits only two of its conditions.
    cohort = findings.cohort
    at_bounds = cohort.measures_at_bounds.drop(index="Buzz", level="cell").reindex(cohort.person_measures.index)
    measures = at_bounds.copy()
    measures.loc[(1, "Stiff"), "pse"] = None
    flagged = find(replace(cohort, person_measures=measures, measures_at_bounds=at_bounds), cohort.plan, None)
    assert "1 fit of 8 had a flag, and no value to test (subject 1)." in concerns(flagged)
    assert "without 1 flagged fit" in results_paragraph.paragraph(flagged)
    assert "PSE = point of subjective equality" in results_paragraph.paragraph(flagged)


def test_matches_whose_force_was_cut_are_counted_and_not_drawn(matched):
    trials = matched.cohort.recorded_trials
    is_cut = (trials.condition == "Stiff") & (trials.trial == 1)
    # Beside an identification, the answers are text.
    cohort = replace(matched.cohort, recorded_trials=trials.assign(force_limited=is_cut, answer=trials.answer.map(str)))
    assert any("4 of 24 answers (17%) were left out" in words for words in concerns(replace(matched, cohort=cohort)))
    (plot,) = (plot for plot in cohort.report.figures(cohort) if plot.name == "matches")
    drawn = {value for dots in plot.figure.axes[0].collections[:2] for value in dots.get_offsets()[:, 1]}
    assert drawn == set(trials.answer[(trials.condition == "Stiff") & ~is_cut])


def test_unlike_identifications_open_with_the_corrected_information_transfer(tmp_path):
    two = {"levels": {"Soft": 80, "Hard": 400}, "introductions": 1}
    settings = probing("identification", Few=two, Many=two)
    settings["conditions"]["Few"]["block"] = {"repetitions": 1}
    findings = simulated(tmp_path, settings | {"block": {"repetitions": 2}}, 1)
    assert findings.main_measures == ["corrected_information_bits"]
    trials = findings.cohort.recorded_trials
    alike = replace(findings.cohort, recorded_trials=trials[trials.condition == "Many"])
    assert main_measures(alike) == ["information_bits"]


def test_a_condition_is_explained_by_what_sets_it_apart(matched):
    ((stiff, soft, buzz),) = first_mentions(matched)
    assert stiff.startswith("Stiff: ") and "match 200 N/m" in stiff and "holding still" in buzz
    trials = matched.cohort.recorded_trials
    cohort = replace(matched.cohort, recorded_trials=trials[trials.condition != "Buzz"])
    ((stiff, soft),) = first_mentions(find(cohort, cohort.plan, None))
    assert stiff.startswith("Stiff: stiffness of the surface adjusted to match 200 N/m")
    assert "100 N/m" in soft and "wall" not in soft and "press" not in soft
    assert conditions_paragraph(cohort, Labels(cohort)).startswith(
        "Stiff and Soft had 1 press into a surface. Stiff also"
    )
