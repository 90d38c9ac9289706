"""Aiming reports: what is explicit and what implicit, the points, and the virtual person's strategy."""

import cmath
import math
import re
import time
from contextlib import closing

import numpy as np
import pytest

from experiment import api
from experiment.engine.screen import Response, TaskView
from experiment.plugins import Place
from experiment.procedures.aiming.metrics import explicit_deg, implicit_deg
from experiment.simulation.cohort import simulate
from experiment.tasks.reaching.perturbations import adaptation_deg, adaptation_signs
from protocols.errors import ProtocolError
from tests.engine.scripted import Scripted
from tests.sessions.running import Running
from tests.studies import BRIEF, bundled, design_of, study_of
from tests.tasks.test_reaching_window import GREEN, PLAIN, Mouse

TASK = {"kind": "reaching", "directions_deg": [30], "target_width_m": 0.012, "hold_s": 0.1, "feedback_s": 0.1}
AIMING = PLAIN | {"task": TASK, "aiming": {}, "block": {"repetitions": 3, "feedback": "points"}}


def measured(aim_deg, reach_deg, **settings):
    row = {"condition": "Only", "cursor": "shown", "rotation_deg": 0, "mirror_deg": None, "curl_ns_m": 0.0}
    row |= {"target_deg": 60, "push_ns_m": None, "excluded": False, **settings}
    row |= {"aim_deg": aim_deg, "reach_angle_deg": reach_deg, "heading_deg": reach_deg}
    row |= {"adaptation_deg": adaptation_deg([row])[0], "adaptation_sign": adaptation_signs([row])[0]}
    return explicit_deg([row])[0], implicit_deg([row])[0]


@pytest.mark.parametrize(
    ("aim_deg", "reach_deg", "settings", "expected"),
    [
        (-30, -40, {"rotation_deg": 45}, (30, 10)),
        (30, 40, {"rotation_deg": -45}, (30, 10)),
        (-175, 177, {"rotation_deg": 170}, (175, 8)),
        (178, 172, {"rotation_deg": 170}, (182, 6)),
        (20, 25, {"curl_ns_m": 10.0}, (20, 5)),
        (55, 50, {"mirror_deg": 90}, (55, -5)),
        (-55, -50, {"mirror_deg": 90, "target_deg": 120}, (55, -5)),
        (-4, -3, {}, (-4, 1)),
    ],
)
def test_both_are_positive_against_the_perturbation(aim_deg, reach_deg, settings, expected):
    assert measured(aim_deg, reach_deg, **settings) == pytest.approx(expected)


def test_virtual_people_use_the_strategy_that_they_report_and_learn_implicitly_besides(tmp_path):
    protocol = bundled("aiming")
    for phase, repetitions in zip(protocol["phases"], (1, 6, 1), strict=True):
        phase["repetitions"] = repetitions
    study = study_of(tmp_path, protocol, training={"block": {"repetitions": 0}})
    list(simulate(study, 2))
    trials = api.load_table(study.folder, "trials")
    assert set(trials.rotation_deg) == {-45, 0, 45}
    assert api.load_table(study.folder, "two_state").empty  # the model cannot describe an aim that is dropped
    for _, of_person in trials.groupby("subject"):
        rotated, after = (of_person[of_person.phase == phase] for phase in ("Rotation", "After"))
        early, late = rotated.iloc[4:12], rotated.tail(8)
        assert early.explicit_deg.mean() > 25 and -3 < early.implicit_deg.mean() < late.implicit_deg.mean() - 4
        assert (late.explicit_deg + late.implicit_deg).mean() == pytest.approx(45, abs=5)
        assert after.adaptation_deg.mean() == pytest.approx(late.implicit_deg.mean(), abs=5)
        assert after.explicit_deg.isna().all() and after.aim_deg.isna().all()


def test_any_task_with_a_start_and_a_target_can_ask(tmp_path):
    def aim_up(run):
        yield from run.until(lambda: isinstance(run.view, Place))
        yield Response(given=(0.0, 0.04))

    study = study_of(tmp_path, BRIEF | {"conditions": {"Manual": BRIEF["conditions"]["Manual"]}}, aiming={})
    Scripted(study, aim_up)
    (trial,) = api.load_table(study.folder, "trials").itertuples()
    assert (trial.explicit_deg, trial.implicit_deg) == (45, pytest.approx(-45, abs=10))


def test_a_task_whose_start_is_its_target_is_refused():
    with pytest.raises(ProtocolError, match="aiming needs a task with a start, and a target somewhere else"):
        design_of(AIMING | {"task": {"kind": "probing", "action": "hold"}}, conditions={"Only": {}})


def test_a_hypothesis_cannot_name_the_aim_where_it_is_not_asked():
    hypothesis = {"name": "H", "metrics": ["explicit_deg"], "higher": "After", "than": 0}
    with pytest.raises(ProtocolError, match="explicit_deg"):
        design_of("aiming", hypotheses=[hypothesis])


def points_shown(run):
    lines = (view.feedback for view, _ in run.views if isinstance(view, TaskView | Place) and view.feedback)
    return [tuple(map(int, re.findall(r"\d+", line))) for line in dict.fromkeys(lines)]


def test_points_go_on_through_a_resume_and_a_hidden_change_and_tell_nothing_of_unscored_trials(tmp_path):
    def leave(run):
        yield from run.until(lambda: len(run.session.progress.records) == 2 and isinstance(run.view, Place))
        run.loop.leave()

    conditions = {"Cheap": {}, "Silent": {"block": {"feedback": "none"}}, "Dear": {"block": {"points_per_hit": 25}}}
    phases = [{"name": f"In{name}", "conditions": [name], "announced": name == "Cheap"} for name in conditions]
    study = study_of(tmp_path, AIMING, task={"target_width_m": 0.04}, conditions=conditions, phases=phases)
    assert points_shown(Scripted(study, leave)) == [(10, 10), (10, 20)]
    assert points_shown(Scripted(study, subject=1))[:3] == [(10, 30), (25, 55), (25, 80)]


@pytest.mark.real_time
def test_a_left_hander_with_a_mouse_aims_by_click_and_keys_through_a_kill(tmp_path, screen):
    """All angles here are as they see them, which is the other way round in the tables."""
    study = study_of(tmp_path, AIMING, task={"directions_deg": [90], "rotation_deg": 45}, conditions={"Only": {}})

    def towards(angle_deg, distance_m=0.06):
        return cmath.rect(distance_m, math.radians(90 + angle_deg))

    def pointer():
        return [int(word.partition(":")[2]) for word in mouse.xdotool("getmouselocation").split()[:2]]

    def reach(angle_deg):
        mouse.wait_for("Go to the start", "Hold still", "Go")
        mouse.put(0j)
        mouse.see(GREEN, towards(0))
        mouse.slide(0, towards(angle_deg, 0.07), 0.15)

    with closing(Mouse(screen, study.protocol().task)) as mouse:
        with Running(study, "--mirror", env=screen):
            for title in ("Welcome", "Your task", "Set 1"):
                mouse.read(title)
            mouse.wait_for("Where will you aim?")
            mouse.put(towards(20))
            mouse.tap()
            reach(45)
            assert "+10 · 10 points" in mouse.wait_for("Where will you aim?")
            assert pointer() == pytest.approx(mouse.at(0j), abs=1)  # and not where the hand is
            mouse.put(towards(-170))
            time.sleep(0.2)
            mouse.tap()
            mouse.wait_for("Go to the start")
            assert pointer() == pytest.approx(mouse.at(towards(45, 0.07)), abs=1)
        with Running(study, "--resume", env=screen) as session:
            for title in ("Your task", "Set 1"):
                mouse.read(title)
            for reach_deg, points in ((10, "+0 · 10 points"), (45, "+10 · 20 points")):
                mouse.wait_for("Where will you aim?")
                mouse.press(*["Left"] * 6, "Return")
                reach(reach_deg)
                mouse.wait_for(points)
            mouse.read("Thank you")
            session.output()
    trials = api.load_table(study.folder, "trials")
    assert trials.aim_deg.tolist() == pytest.approx([-20, -6, -6], abs=0.7)
    assert np.array([trials.explicit_deg, trials.implicit_deg]) == pytest.approx(
        np.array([(20, 6, 6), (25, 4, 39)]), abs=1
    )
    assert trials.aim_response_time_s.between(0, 30).all()
    assert len([entry for entry in study.session(1).entries() if entry.kind == "answer_given"]) == 4
