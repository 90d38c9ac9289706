"""Three or four intervals: which was the strongest, and which was different."""

from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from experiment.api import load_table
from experiment.engine.screen import Page, TaskView
from experiment.plugins import Choice
from experiment.procedures.comparison.levels import reachable
from experiment.psychophysics.alternatives import d_prime_among, share_right
from protocols.errors import ProtocolError
from tests.engine.scripted import Scripted
from tests.psychophysics.observers import (
    Person,
    among_several,
    answers_of,
    comparison_of,
    fitted,
    recovery_among_several,
)
from tests.psychophysics.studies import short
from tests.psychophysics.test_comparison_trials import HOLDING
from tests.studies import design_of


@pytest.mark.parametrize(("intervals", "oddity"), [(3, False), (4, False), (3, True), (4, True)])
def test_d_prime_is_that_of_a_simulated_observer(intervals, oddity):
    felt = np.random.default_rng(0).normal(size=(intervals, 100_000))
    felt[0] += 1.5
    right = int(((abs(felt - felt.mean(axis=0)) if oddity else felt).argmax(axis=0) == 0).sum())
    assert d_prime_among(intervals, right, 100_000, oddity=oddity) == pytest.approx(1.5, abs=0.03)
    assert share_right(0, intervals, oddity=oddity) == pytest.approx(1 / intervals, abs=0.001)
    assert 3 < d_prime_among(intervals, 40, 40, oddity=oddity) < 7
    assert -4 < d_prime_among(intervals, 0, 40, oddity=oddity) <= 0


@pytest.mark.parametrize("procedure", ["quest+", "staircase", "constant"])
def test_a_known_oddity_threshold_is_found(procedure):
    comparison = comparison_of(intervals=3, oddity=True, procedure=procedure)
    found = recovery_among_several(comparison, [Person(0.15, 0, 0.02)] * 16)
    assert abs(found["jnd_off"]) < 0.15 and found["flagged"] < 0.1


def test_guessing_among_four_is_at_chance():
    assert fitted(comparison_of(intervals=4, procedure="constant"), lambda *_: 0.25).threshold.flag == "at chance"


@pytest.mark.parametrize("procedure", ["quest+", "staircase", "constant"])
def test_the_odd_one_lies_on_either_side_and_in_any_interval_and_is_never_the_reference(procedure):
    comparison = comparison_of(intervals=4, oddity=True, procedure=procedure, trials=96)
    answers = answers_of(comparison, among_several(comparison, 0.15)[0])
    assert Counter(answer.interval for answer in answers) == dict.fromkeys((1, 2, 3, 4), 24)
    assert 35 < sum(answer.level > 200 for answer in answers) < 61
    assert all(80 <= answer.level <= 500 and answer.level != 200 for answer in answers)
    ratios = np.array(reachable(comparison)) / 200
    assert ratios * ratios[::-1] == pytest.approx(1, abs=1e-4)


def test_a_staircase_among_three_settles_at_three_right_answers_in_four():
    comparison = comparison_of(intervals=3, procedure="staircase", trials=600)
    answers = answers_of(comparison, among_several(comparison, 0.15)[0])
    assert np.mean([answer.chose_level for answer in answers[20:]]) == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    ("asked", "question"),
    [
        ({"intervals": 3, "levels": [0.9]}, "Which felt strongest?"),
        ({"intervals": 3, "levels": [0.1]}, "Which felt weakest?"),
        ({"intervals": 4, "levels": [0.05], "oddity": True}, "Which felt different from the others?"),
    ],
)
def test_the_screen_the_virtual_participant_and_the_tables_agree(tmp_path, asked, question):
    comparison = {"setting": "forces.buzz.amplitude_n", "reference": 0.4, "procedure": "constant", "question": ""}
    study = short(tmp_path, "stiffness", 12, comparison=comparison | asked, **HOLDING)
    views, count = [view for view, _ in Scripted(study).views], asked["intervals"]
    assert any(isinstance(view, Page) and "all the same, except for one" in view.body for view in views)
    assert {(view.title, len(view.options)) for view in views if isinstance(view, Choice)} == {(question, count)}
    prompts = {view.prompt for view in views if isinstance(view, TaskView) and view.state == "running"}
    assert prompts - {"Go to the circle"} == set(["First", "Second", "Third", "Fourth"][:count])
    responses = load_table(study.folder, "responses")
    assert list(responses.correct) == list(responses.answer == responses.interval) and responses.correct.sum() >= 10
    assert responses.reference_peak_force_n.to_numpy() == pytest.approx(0.4, abs=0.005)
    (row,) = load_table(study.folder, "thresholds").itertuples()
    assert row.d_prime == d_prime_among(count, responses.correct.sum(), 12, oddity="oddity" in asked)


@pytest.mark.parametrize(
    ("soft", "firm", "name"),
    [
        ({}, {"intervals": 3}, "jnd_three_intervals"),
        ({"intervals": 3}, {"intervals": 3, "oddity": True}, "jnd_odd_of_three"),
        ({"intervals": 3}, {"intervals": 4}, "jnd_four_intervals"),
    ],
)
def test_a_hypothesis_cannot_set_jnds_of_two_kinds_against_each_other(soft, firm, name):
    with pytest.raises(ProtocolError, match=rf"not measured in the condition 'Firm'.*{name}"):
        design_of("stiffness", conditions={"Soft": {"comparison": soft}, "Firm": {"comparison": firm}})


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"oddity": True}, "three intervals"),
        ({"intervals": 3, "range": [100, 300]}, "none is the strongest"),
        ({"intervals": 3, "answers": ["A", "B"]}, "needs 3 texts"),
    ],
)
def test_a_question_without_one_right_answer_is_refused(mistake, cause):
    with pytest.raises(ValidationError, match=cause):
        comparison_of(**mistake)
