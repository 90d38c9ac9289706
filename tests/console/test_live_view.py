"""What the console and a replay are told of a session: the participant's screen, the hand, and each trial."""

import cmath
import math
from datetime import timedelta

import numpy as np
import pytest

from experiment.analysis.playback import Playback
from experiment.analysis.trial_words import TrialWords
from experiment.console.measures import TrialMeasures
from experiment.console.reading import Overview, attempts_to_replay
from experiment.console.trials import trial_ticks
from experiment.engine.numbering import TrialNumber
from experiment.engine.screen import Page
from experiment.export.formats import export_study
from experiment.replay.picture import Picture
from tests.engine.scripted import Scripted
from tests.engine.test_results_steer import DAMPING, REACHING
from tests.studies import rows_of, study_of

DELAY_S = 0.1
HIDDEN_CHANGES = REACHING | {
    "task": REACHING["task"] | {"distance_m": 0.06, "ending": "crossing"},
    "conditions": {
        "Aligned": {},
        "Rotated": {"task": {"rotation_deg": 30}},
        "Hidden": {"task": {"cursor": "hidden"}},
        "Late": {"block": {"visual_delay_s": DELAY_S, "visual_gain": 1.5}},
    },
    "groups": {"first": {}, "second": {"task": {"feedback_s": 0.2}}},
    "phases": [
        {"name": "Baseline", "conditions": ["Aligned"]},
        {"name": "Rotation", "conditions": ["Rotated"], "announced": False},
        {"name": "After", "conditions": ["Hidden"]},
        {"name": "Delay", "conditions": ["Late"], "announced": False},
        {"name": "Tomorrow", "conditions": ["Aligned"], "visit": 2, "min_gap_h": 20, "max_gap_h": 30},
    ],
}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A study, its first visit, and each status in which the hand was well on its way."""
    statuses = []

    def watch(run):
        while not run.session.progress.next_visit:
            run.caller.send("status")
            statuses.extend(status for status in run.caller.replies() if status["state"] == "running")
            yield None

    study = study_of(tmp_path_factory.mktemp("live"), HIDDEN_CHANGES)
    run = Scripted(study, watch)
    return study, run, [status for status in statuses if 0.02 < math.hypot(*status["picture"]["hand_m"]) < 0.05]


def playback_of(session, condition):
    done = (attempt for attempt in session.progress.attempts.values() if attempt.outcome == "completed")
    return Playback.of(session, next(attempt.number for attempt in done if attempt.condition == condition))


def test_the_live_view_has_the_cursor_that_was_shown_beside_the_hand(watched):
    def pictures(condition):
        return [status["picture"] for status in watched[2] if status["condition"] == condition]

    turns = [complex(*picture["cursor_m"]) / complex(*picture["hand_m"]) for picture in pictures("Rotated")]
    assert turns and turns == pytest.approx([cmath.rect(1, math.radians(30))] * len(turns), abs=1e-3)
    assert pictures("Hidden") and np.isnan([picture["cursor_m"] for picture in pictures("Hidden")]).all()
    for picture in pictures("Hidden"):
        (target_m,) = (at_m for at_m, _, _, is_filled in picture["marks"] if is_filled)
        assert math.hypot(*target_m) == pytest.approx(0.06)


def test_a_replay_has_the_cursor_as_late_and_as_large_as_it_was_shown(watched):
    session = watched[0].session(1)
    late = playback_of(session, "Late")
    hand_m = np.column_stack([late.samples["master_x_m"], late.samples["master_y_m"]])
    half_way = np.argmax(np.hypot(*hand_m.T) > 0.02)
    assert late.cursor_m[half_way + round(1000 * DELAY_S)] == pytest.approx(1.5 * hand_m[half_way], abs=0.003)

    def has_cursor(condition):
        playback = playback_of(session, condition)
        pixels = Picture(playback).at(playback.duration_s)[80:500, :, :3]
        return (pixels == (0, 114, 178)).all(axis=2).any()

    assert has_cursor("Rotated") and not has_cursor("Hidden")


def test_a_trial_has_the_participant_s_number_everywhere(watched, tmp_path):
    study, _, statuses = watched
    session = study.session(1)
    export_study(study, tmp_path / "out", samples="none")
    rows = rows_of(tmp_path / "out" / "trials.csv")
    assert " ".join("{set_number}.{trial_in_set}".format(**row) for row in rows) == "1.1 1.2 1.3 1.4 2.1 2.2 2.3 2.4"
    on_screen = {status["attempt"]: status["showing"] for status in statuses}
    offered = {number: words for words, number in attempts_to_replay(session)}
    for row, measured in zip(rows, TrialMeasures().read(session).trials, strict=True):
        attempt, name = int(row["attempt"]), "Set {set_number}, trial {trial_in_set}".format(**row)
        assert on_screen[attempt] == "Set {set_number} of 2 · Trial {trial_in_set} of 4".format(**row)
        assert measured.number.in_words() == name and offered[attempt].startswith(name)
    assert playback_of(session, "Late").number.in_words() == "Set 2, trial 3"


def test_the_first_chart_is_the_main_measure_with_the_values_of_the_tables(watched, tmp_path):
    title, lines = next(iter(TrialMeasures().read(watched[0].session(1)).charts({}).items()))
    export_study(watched[0], tmp_path / "out", samples="none")
    exported = [float(row["adaptation_deg"]) for row in rows_of(tmp_path / "out" / "trials.csv")]
    assert title == "Adaptation, °"
    assert [value for points in lines.values() for _, value in points] == pytest.approx(exported, rel=1e-4)


def test_the_last_page_of_a_visit_says_when_to_return(watched):
    study, run, _ = watched
    page, _ = run.views[-1]
    ended = study.session(1).next_visit.last_ended
    assert isinstance(page, Page)
    for hours in (20, 30):
        moment = (ended + timedelta(hours=hours)).astimezone()
        assert f"{moment.day} {moment:%B at %H:%M}" in page.body


def test_the_next_person_s_group_is_not_shown(watched, munin):
    printed = munin("status", watched[0].folder).stdout
    for words in (*Overview.of(watched[0]).places.values(), printed[printed.index("Next:") :]):
        assert "first" not in words and "second" not in words and "Aligned" not in words


def test_a_comparison_s_trial_says_its_level_its_answer_and_whether_that_was_right(tmp_path):
    comparison = {"setting": DAMPING, "reference": 2.0, "levels": [0.5, 8.0], "procedure": "constant", "trials": 4}
    session = Scripted(study_of(tmp_path, REACHING, comparison=comparison)).session
    for place, record in session.progress.records.items():
        level, answer, verdict = TrialWords.of(session, *place)
        chosen = record["level"] if record["answer"] == record["interval"] else 2.0
        assert level == f"{record['level']:g} Ns/m"
        assert answer == f"The {('first', 'second')[record['answer'] - 1]} ({chosen:g} Ns/m)"
        assert verdict == ("right" if chosen == max(record["level"], 2.0) else "wrong")
    assert len(session.progress.records) == 4
    assert next(iter(TrialMeasures().read(session).charts({"Level": {}}))) == "Level"


def test_an_axis_of_trials_names_each_set_and_counts_within_it():
    numbers = [TrialNumber(1, set_number, trial) for set_number in (1, 2) for trial in range(1, 31)]
    assert trial_ticks(numbers) == [
        (1, "Set 1"),
        (10, "10"),
        (20, "20"),
        (31, "Set 2"),
        (40, "10"),
        (50, "20"),
        (60, "30"),
    ]
