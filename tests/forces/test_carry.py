"""The robot carries the relaxed hand."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from experiment.controller.codes import AttemptState, Carry
from experiment.simulation.cohort import simulate
from experiment.storage.samples import recorded_events
from protocols.errors import ProtocolError
from protocols.texts import Texts
from tests.controller.bench import Bench
from tests.controller.ticking import PROBING, QUICK, REACHING, Ticking, points, running
from tests.studies import BRIEF, design_of, study_of

PURSUIT = Path(__file__).parents[2] / "docs/examples/pursuit/pursuit.py"
BACK = {"carry_back": True}


def carried(samples):
    return samples[samples["carry"] == Carry.carrying]


def top_speed_m_s(samples):
    return abs(np.diff(points(samples, "master_{}_m")[::20])).max() / 0.02


@pytest.mark.parametrize(
    ("base", "condition", "speed_m_s"), [(REACHING, "Only", 0.1), (REACHING, "Only", 0.3), (BRIEF, "Manual", 0.04)]
)
def test_the_hand_is_brought_back_gently_and_the_next_attempt_runs(base, condition, speed_m_s):
    trial = design_of(base, block=BACK | {"carry_speed_m_s": speed_m_s}).trial("", condition, 1)
    ticking = Ticking(trial)
    ticking.attempt()
    samples = ticking.attempt(each_frame=lambda _: None)
    back = carried(samples)
    moved = back[np.flatnonzero(points(back, "carry_back_f{}_n"))[0] :]
    hand_m = points(moved, "master_{}_m")
    assert abs(hand_m[0] - hand_m[-1]) > 0.05 and abs(hand_m[-1] - complex(*trial.scene.start_m)) < 0.001
    assert 0.4 * speed_m_s < top_speed_m_s(moved) <= speed_m_s
    assert abs(np.diff(points(moved, "carry_back_f{}_n"))).max() < 0.1
    assert ticking.times_of("carrying")[0] < ticking.times_of("carried")[0] < running(samples)["t_us"][0] / 1e6
    assert not len(ticking.times_of("resisted")) and not running(samples)["carry_back_fx_n"].any()
    assert ticking.outcome == "completed" and Texts().carrying in {view.prompt for view in ticking.views}
    ticking.assert_replays()


def test_a_hand_that_resists_is_let_go_of_and_can_go_back_by_itself():
    bench = Bench(design_of(PROBING, block=BACK).trial("", "Only", 1), at=(0.06, 0.012))
    samples = bench.wait(3)
    force_n = abs(points(samples, "command_f{}_n"))
    assert 2.9 < force_n.max() <= 3 and abs(np.diff(force_n)).max() < 0.5 and not force_n[-1000:].any()
    assert samples["carry"][-1] == Carry.resisted and not samples["fault"].any()
    bench.move((0.0, 0.012))
    assert bench.wait(0.6)["state"][-1] == AttemptState.running


def test_a_stop_ends_the_move_and_the_next_begins_from_where_the_hand_then_is():
    bench = Bench(design_of(PROBING, block=BACK).trial("", "Only", 1), at=(0.06, 0.012))
    assert bench.wait(0.8)["command_fx_n"][-1] < -0.2
    bench.order["arming"] = 0
    assert not bench.move((-0.06, 0.012), speed_m_s=0.2)["command_fx_n"].any()
    bench.order["arming"] = 2
    force_n = bench.wait(0.8)["command_fx_n"]
    assert force_n.min() >= 0 and 0.2 < force_n[-1] < 1.5


def test_a_whole_attempt_is_carried_through_its_points():
    way = {"law": "carry", "points_m": [[0.02, 0.01], [0.08, 0.0]]}
    ticking = Ticking(design_of(REACHING, task={"directions_deg": [0]}, forces={"robot": way}).trial("", "Only", 1))
    samples = running(ticking.attempt())
    assert abs(points(samples, "master_{}_m") - (0.02 + 0.01j)).min() < 0.003 and top_speed_m_s(samples) <= 0.1
    assert ticking.outcome == "completed"
    ticking.assert_replays()


def test_a_carried_attempt_that_is_resisted_is_a_false_start():
    way = {"law": "carry", "points_m": [[0.06, 0.012]]}
    bench = Bench(design_of(PROBING, forces={"robot": way}).trial("", "Only", 1), at=(0.0, 0.012))
    force_n = bench.wait(2.5)["command_fx_n"]
    assert bench.outcome == "false_start" and force_n[-1] == 0 and abs(np.diff(force_n)).max() < 0.5


def test_a_session_with_a_labs_hand_carries_it_back_and_records_that(tmp_path):
    shutil.copy(PURSUIT, tmp_path)
    task = {"kind": "pursuit", "period_s": 4.0, "ramp_s": 0.3, "reach_m": 0.1}
    settings = QUICK | {"plugins": ["pursuit.py"], "task": task, "conditions": {"Only": {}}}
    study = study_of(tmp_path, settings, block=BACK | {"repetitions": 4})
    list(simulate(study, 1, seed=1))
    session = study.session(1)
    events = recorded_events(session, "samples-001.arrows")
    assert session.status == "complete" and len(events["carried"]) and not len(events["resisted"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"block": BACK, "setup": {"device": "mouse"}}, "'mouse' has no motors, so it cannot carry the hand back"),
        ({"forces": {"robot": {"law": "carry"}}, "setup": {"device": "mouse"}}, "to be carried, and 'mouse' has no"),
        ({"forces": {"robot": {"law": "carry", "points_m": [[0.0, -0.035]]}}}, "cannot carry even a free"),
    ],
)
def test_what_cannot_carry_is_refused(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of(PROBING, **changes)
