import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from experiment.procedures.comparison.levels import CATCH, next_stimulus, reachable, staircases
from experiment.procedures.comparison.settings import Staircase
from experiment.procedures.comparison.staircase import follow
from experiment.psychophysics.quest import QuestPlus
from tests.psychophysics.observers import NORMAL, answers_of, comparison_of, discriminating, judging_ratios
from tests.psychophysics.outside import DECIBELS, watson_chances, watson_examples
from tests.studies import protocol_of


def test_quest_plus_picks_every_published_stimulus(reference):
    picked, published = [], []
    for example in watson_examples(reference).values():
        quest, shown, right = QuestPlus(watson_chances(example)), [], example["correct"]
        for count in range(len(right)):
            shown.append(quest.next(shown, right[:count]))
        picked += DECIBELS[shown].tolist()
        published += example["expected_stimuli_db"]
        grid = np.meshgrid(DECIBELS, example["slope"], example["lapse"], indexing="ij")
        mode = quest.posterior(shown, right).argmax()
        assert [each.flat[mode] for each in grid] == example["expected_mode_threshold_slope_lapse"]
    assert picked == published
    assert len(picked) == 224


def test_staircases_give_psychopys_levels(reference):
    for example in json.loads((reference / "psychopy_staircases.json").read_text()):
        theirs = example["settings"]
        rule = Staircase(
            down=theirs["nDown"],
            up=theirs["nUp"],
            steps=theirs["stepSizes"],
            scale={"db": "db", "lin": "linear"}[theirs["stepType"]],
            down_ratio=1,
            quick_start=theirs["applyInitialRule"],
        )
        track = follow(rule, theirs["startVal"], theirs.get("minVal", 0), theirs.get("maxVal", 1), example["correct"])
        assert track.differences[:-1] == pytest.approx(example["expected_levels"], rel=1e-12)
        assert track.reversals == example["expected_reversal_trials_from_0"]


@pytest.mark.parametrize(("down", "aim"), [(1, 0.7785), (2, 0.8035), (3, 0.8315), (4, 0.8584)])
def test_unequal_steps_converge_on_the_published_share_of_right_answers(down, aim):
    rule, rng, right = Staircase(down=down, steps=[2]), np.random.default_rng(down), []
    difference, run = 1.0, []
    while len(right) < 6000:  # a step at a time, each from a fresh track
        run.append(rng.random() < NORMAL.cdf(difference))
        after = follow(rule.model_copy(update={"quick_start": False}), difference, 1e-3, 10, run).differences[-1]
        if after != difference:
            difference, right, run = after, right + run, []
    assert np.mean(right) == pytest.approx(aim, abs=0.015)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(["quest+", "staircase", "constant"]),
    st.sampled_from([{}, {"range": [200, 260]}, {"range": [50, 190]}, {"levels": [120, 180, 200, 210, 330]}]),
    st.sampled_from([1, 2]),
    st.sampled_from([None, 0.2]),
    st.integers(1, 40),
    st.floats(0, 1),
)
def test_whatever_is_answered_levels_stay_in_bounds_and_follow_from_the_history(
    procedure, levels, intervals, catch_share, trials, chance
):
    comparison = comparison_of(
        procedure=procedure, intervals=intervals, catch_share=catch_share, trials=trials, **levels
    )
    answers, (low, high) = answers_of(comparison, lambda *_: chance), comparison.bounds
    assert len(answers) == trials
    assert sum(each.track == CATCH for each in answers) == comparison.catch_trials
    for number, answer in enumerate(answers):
        assert answer[:3] == next_stimulus(comparison, number, answers[:number], "0")
        assert 1 <= answer.interval <= intervals
        if answer.track == CATCH:
            assert answer.level in ([200] if comparison.yes_no_detection else [low, high])
        elif procedure == "staircase" and not comparison.levels:
            assert low <= answer.level <= high
        else:
            assert answer.level in reachable(comparison)


def test_constant_stimuli_show_each_level_equally_often_in_each_interval():
    comparison = comparison_of(procedure="constant", range=[110, 290], trials=56, scale="linear")
    answers = answers_of(comparison, discriminating(30))
    shown = Counter((each.level, each.interval) for each in answers)
    assert shown == {(level, interval): 4 for level in range(110, 291, 30) for interval in (1, 2)}
    assert answers != sorted(answers)


@pytest.mark.parametrize("settings", [{"procedure": "constant"}, {"intervals": 1}])
def test_levels_of_a_magnitude_lie_at_the_same_ratios_under_the_reference_as_above_it(settings):
    ratios = np.array(reachable(comparison_of(**settings))) / 200
    assert ratios * ratios[::-1] == pytest.approx(1, abs=1e-4)
    assert ratios[-1] == 1.8


def test_two_staircases_that_get_the_same_answers_mirror_each_other_in_ratio():
    answers = answers_of(comparison_of(procedure="staircase", trials=16), lambda level, _: level > 200)
    under, above = (np.array([answer.level for answer in answers if answer.track == track]) for track in (1, 2))
    assert under * above == pytest.approx(200**2, rel=1e-4)
    assert above[0] == 360 and above[-1] < 220


@pytest.mark.parametrize(
    ("settings", "scale"),
    [
        ({}, "log"),
        ({"range": [0, 400]}, "linear"),
        ({"reference": -15}, "linear"),
        ({"setting": "task.rotation_deg", "reference": 30}, "linear"),
        ({"spacing": "linear"}, "log"),
    ],
)
def test_only_positive_magnitudes_are_fitted_on_a_log_scale(settings, scale):
    assert comparison_of(**settings).fitted_scale == scale


def test_quest_plus_follows_a_preference_with_the_levels_of_each_interval():
    answers = answers_of(comparison_of(trials=200), judging_ratios(0.1, bias=1))[100:]
    first, second = (np.log([answer.level for answer in answers if answer.interval == own]).mean() for own in (1, 2))
    assert first - second == pytest.approx(2 * 0.1 / NORMAL.inv_cdf(0.75), rel=0.4)


@pytest.mark.parametrize(
    ("changes", "shown"),
    [
        ({}, {30: 3, 270: 3}),
        ({"comparison": {"procedure": "staircase", "staircase": {"reversals": 1}}}, {83.3333: 3, 270: 3}),
        ({"comparison": {"range": [150, 400], "intervals": 1}}, {150: 3, 400: 3}),
        ({"training": {"comparison": {"procedure": "constant", "levels": [50, 90, 250]}}}, {50: 2, 90: 2, 250: 2}),
    ],
)
def test_training_shows_the_easiest_levels_unless_it_chooses_its_own(changes, shown):
    comparison = protocol_of("stiffness", hypotheses=[], **changes).condition("Training").comparison
    assert Counter(answer.level for answer in answers_of(comparison, lambda *_: 0.5)) == shown


def test_interleaved_staircases_take_turns_and_stop_on_their_reversals():
    comparison = comparison_of(procedure="staircase", trials=500, staircase={"reversals": 6, "tracks": 2})
    answers = answers_of(comparison, discriminating(30))
    assert [len(each.reversals) for each in staircases(comparison, answers).values()] == [6] * 4
    assert {each.track for each in answers[:4]} == {1, 2, 3, 4}
    assert all((each.level > 200) == (each.track % 2 == 0) for each in answers)
    assert len(answers) < 200


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"reference": 0}, "Give range"),
        ({"range": [300, 100]}, "lowest level to the highest"),
        ({"range": [100, 300], "levels": [100]}, "not both"),
        ({"range": [0, 300], "scale": "log"}, "above 0"),
        ({"levels": [250]}, "nothing to adapt"),
        ({"range": [200, 300], "intervals": 1, "catch_share": 0}, "always saying yes"),
        ({"procedure": "staircase", "staircase": {"start": 300}}, "a difference from the reference"),
        ({"staircase": {"scale": "linear"}}, "needs steps"),
    ],
)
def test_a_comparison_that_cannot_work_is_refused(mistake, cause):
    with pytest.raises(ValidationError, match=cause):
        comparison_of(**mistake)
