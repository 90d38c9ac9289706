"""Reaching through the tick, with the hand put wherever a test wants it."""

import cmath
import math
from types import SimpleNamespace

import numpy as np
import pytest

from experiment.controller.codes import AttemptState
from experiment.controller.plan import Impedance, copy_plan
from experiment.controller.stability import is_stable
from experiment.display.scene import fitted
from experiment.display.shapes import HEIGHT, WIDTH
from experiment.engine.design import Design, outlines
from experiment.engine.enrolment import enrol
from experiment.plugins import TrialData
from experiment.plugins.metric import metric_row
from experiment.tasks.reaching.kernel import cursor_for
from experiment.tasks.reaching.metrics import METRICS
from hardware.camera.calibration import project
from protocols.blocks import schedule
from protocols.errors import ProtocolError
from protocols.safety import Safety
from protocols.schedule import Slot
from protocols.texts import Texts
from tests.controller.bench import Bench
from tests.studies import protocol_of, study_of, write_protocol
from tests.tasks.learners import among_trials

PLAIN = {"safety": {"ramp_s": 0.2}, "conditions": {"A": {}}}
PLAIN["task"] = {"kind": "reaching", "directions_deg": [0], "hold_s": 0.05, "jitter_s": 0.0, "feedback_s": 0.05}
RING = {"layout": "ring", "targets": 5, "ending": "click", "directions_deg": []}
CURL, CHANNEL = {"law": "curl", "viscosity_ns_m": 10.0}, {"law": "channel"}


def started(forces=None, path=1, at=(0, 0), **task):
    """By default the target is 60 mm to the right."""
    bench = Bench(Design(protocol_of(PLAIN, task=task, forces=forces or {})).trial("", "A", path), at=at)
    bench.wait(0.3)
    return bench


def measured(bench, *parts, attempts=()):
    samples = np.concatenate([*parts, bench.wait(0.25)])
    assert bench.outcome == "completed"
    samples["shown_state"] = samples["state"]
    trial = bench.trial
    data = TrialData(
        samples[samples["state"] == AttemptState.running], attempts, trial.condition, trial.path, None, 1000
    )
    return SimpleNamespace(**metric_row(data, METRICS))


def click(bench):
    bench.reading["buttons"] = 1
    samples = bench.wait(0.01)
    bench.reading["buttons"] = 0
    return np.concatenate([samples, bench.wait(0.002)])


@pytest.mark.parametrize(
    ("settings", "cursor_m"),
    [
        ({}, 0.02 + 0.01j),
        ({"rotation_deg": 90}, -0.01 + 0.02j),
        ({"gain": 1.5}, 0.03 + 0.015j),
        ({"mirror_deg": 90}, -0.02 + 0.01j),
        ({"mirror_deg": 45}, 0.01 + 0.02j),
        ({"clamped": True, "directions_deg": [90]}, 0.01j * math.sqrt(5)),
        ({"clamped": True, "directions_deg": [90], "rotation_deg": 90}, -0.01 * math.sqrt(5)),
    ],
)
def test_the_cursor_is_changed_and_the_true_hand_is_recorded(settings, cursor_m):
    sample = started(**settings).move((0.02, 0.01), speed_m_s=0.5)[-1]
    assert sample["cursor_m"] == pytest.approx(cursor_m, abs=1e-7)
    assert [sample["master_x_m"], sample["master_y_m"]] == pytest.approx([0.02, 0.01])


@pytest.mark.parametrize(("cursor", "seen"), [("shown", (1, 1)), ("end", (0, 1)), ("hidden", (0, 0))])
def test_the_cursor_is_seen_only_when_it_should_be(cursor, seen):
    bench = started(cursor=cursor, rotation_deg=30)
    samples = bench.move((0.065, 0), speed_m_s=0.5)
    during, after = (samples["cursor_m"][samples["reach_stage"] == stage] for stage in (1, 2))
    assert (np.isfinite(during).mean(), np.isfinite(after).mean()) == seen
    assert not seen[1] or after == pytest.approx(cmath.rect(0.06, math.pi / 6))
    bench.wait(0.06)
    back = bench.move((0, 0), speed_m_s=0.5)
    shown = np.isfinite(back["cursor_m"])
    assert back["master_x_m"][shown].max() <= 0.012 and not back["cursor_m"][shown].imag.any()


def test_leaving_during_the_hold_starts_it_again():
    bench = started(hold_s=0.5)
    assert bench.phase == "ready"
    bench.move((0.01, 0), (0, 0), speed_m_s=0.5)
    assert np.isnan(bench.wait(0.45)["target_m"]).all() and bench.wait(0.06)["target_m"][-1] == pytest.approx(0.06)


def test_the_metrics_of_a_reach_that_stops():
    bench = started(ending="stopping", slowest_s=0.2)
    parts = bench.wait(0.2), bench.move((0.036, -0.015), (0.062, 0.0), speed_m_s=0.2), bench.wait(0.16)
    assert bench.trial.condition.task.prompt(bench.trial, bench.sample, protocol_of(PLAIN).texts) == "Too slow"
    row = measured(bench, *parts)
    assert row.reach_angle_deg == pytest.approx(-math.degrees(math.atan2(15, 36)), abs=0.01)
    assert (row.lateral_error_m, row.end_error_m, row.missed) == pytest.approx((-0.015, 0.002, 0), abs=1e-4)
    assert (row.reaction_time_s, row.movement_time_s) == pytest.approx((0.21, 0.335), abs=0.006)


def test_a_double_click_and_a_held_button_select_nothing():
    ring = protocol_of(PLAIN, task=RING).task
    start, target = ((point_m.real, point_m.imag) for point_m in (ring.start(1), ring.target(1)))
    bench = started(at=start, **RING)
    assert bench.phase == "ready"
    click(bench), bench.move(np.add(start, 0.003), speed_m_s=0.5), click(bench)
    bench.reading["buttons"] = 1
    bench.move(target, speed_m_s=0.5)
    assert bench.phase == "running"
    bench.reading["buttons"] = 0
    bench.step(), click(bench)
    assert bench.outcome == "completed"


@pytest.mark.parametrize(("lasted_s", "is_timed"), [(0.4, True), (9.999, False)])
def test_a_selection_after_a_long_rest_has_no_time(lasted_s, is_timed):
    ring = protocol_of(PLAIN, task=RING).task
    start, target = ((point_m.real, point_m.imag) for point_m in (ring.start(1), ring.target(1)))
    bench = started(at=start, **RING)
    parts = click(bench), bench.move(target, speed_m_s=0.5), click(bench)
    earlier = SimpleNamespace(outcome="interrupted", started_t_s=5.0, ended_t_s=5.0 + lasted_s)
    assert (measured(bench, *parts, attempts=[earlier]).selection_time_s is not None) == is_timed


def test_a_pull_draws_the_cursor_only_near_the_target():
    samples = started(pull=0.5, ending="click").move((0.068, 0), speed_m_s=0.5)
    ahead_m = samples["cursor_m"].real - samples["master_x_m"]
    assert not ahead_m[samples["master_x_m"] < 0.0439].any() and ahead_m[-1] == pytest.approx(-0.002, abs=1e-6)
    assert (np.diff(samples["cursor_m"].real) > 0).all()


def test_a_ring_is_visited_across_it_each_time_from_the_last_target():
    protocol = protocol_of("pointing")
    for block in schedule(protocol, Slot("", 1), 1, 1):
        task = protocol.condition(block.condition).task
        starts, targets = (np.array([place(path) for path in block.paths]) for place in (task.start, task.target))
        assert starts[1:] == pytest.approx(targets[:-1]) and abs(targets - starts) == pytest.approx(task.distance_m)
        assert len(set(targets.round(6))) == 13


def test_a_channel_begins_at_the_hand_and_pushes_only_sideways():
    bench = started({"it": CHANNEL}, at=(0, 0.003))
    assert bench.phase == "running" and bench.force_n < 1e-5
    left = 1j * (0.06 - 0.003j) / abs(0.06 - 0.003j)
    aside_m = 0.03 + 0.0015j + 0.001 * left
    bench.move((aside_m.real, aside_m.imag), speed_m_s=0.2)
    sample = bench.wait(0.1)[-1]
    assert complex(sample["it_fx_n"], sample["it_fy_n"]) == pytest.approx(-2 * left, abs=1e-3)


def test_a_channel_measures_the_field_that_the_hand_pushes_against():
    bench = started({"field": CURL | {"enabled": False}, "it": CHANNEL | {"damping_ns_m": 0.0}}, ending="stopping")
    share = np.linspace(0, 1, 401)
    x_m, speed_m_s = 0.03 * (1 - np.cos(np.pi * share)), 0.03 * np.pi / 0.4 * np.sin(np.pi * share)
    samples = np.array([bench.step(point) for point in zip(x_m, 0.7 * 10 * speed_m_s / 2000, strict=True)])
    assert measured(bench, samples).push_ns_m == pytest.approx(7, rel=0.01)


@pytest.mark.parametrize(
    ("law", "curl_ns_m"),
    [
        (CURL, 10),
        (CURL | {"viscosity_ns_m": -4.5, "damping_ns_m": 12.0}, -4.5),
        ({"law": "damper", "damping_ns_m": 8.0}, 0),
        ({"law": "spring", "anchor": "target", "stiffness_n_m": 15.0}, 0),
        ({"law": "vibration", "amplitude_n": 0.5, "frequency_hz": 40.0}, 0),
        (CHANNEL, 0),
    ],
)
def test_a_field_is_told_by_its_force(law, curl_ns_m):
    bench, share = started({"it": law}, ending="stopping"), np.linspace(0, 1, 401)
    bowed_m = zip(0.03 * (1 - np.cos(np.pi * share)), 0.002 * np.sin(np.pi * share) ** 2, strict=True)
    assert measured(bench, np.array([bench.step(point) for point in bowed_m])).curl_ns_m == curl_ns_m


@pytest.mark.parametrize("side", [1, -1])
def test_the_adaptation_index_is_a_share_of_the_first_field_less_the_baseline(side):
    trials = [
        {"push_ns_m": 1},
        {"push_ns_m": 3, "target_deg": 90},
        {"curl_ns_m": 10 * side, "phase": "First"},
        {"push_ns_m": 1 + 7 * side, "phase": "First"},
        {"push_ns_m": 2 + 6 * side, "phase": "First", "target_deg": 45},
        {"curl_ns_m": -5 * side, "phase": "Opposite"},
        {"push_ns_m": 1 + side, "phase": "Clamps"},
    ]
    assert among_trials("adaptation_index", trials) == pytest.approx([0, 0, None, 0.7, 0.6, None, 0.2])


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("habit_deg", [2, 179])
def test_adaptation_is_positive_against_the_first_rotation_in_every_phase(side, habit_deg):
    trials = [  # each with how far the hand went against the first rotation
        ({"condition": "Training", "rotation_deg": -30 * side}, 9),
        ({"rotation_deg": -30 * side, "cursor": "hidden"}, 5),
        ({}, 4),
        ({}, 3),
        ({}, -3),
        ({"push_ns_m": 0.0}, 1),
        ({"rotation_deg": 30 * side % 360}, 25),
        ({"rotation_deg": -30 * side}, -10),
        ({}, 8),
    ]
    rows = [trial | {"reach_angle_deg": math.remainder(habit_deg - side * went, 360)} for trial, went in trials]
    assert among_trials("adaptation_deg", rows) == pytest.approx([went for _, went in trials])


@pytest.mark.parametrize("rotation_deg", [180, -180, 170])
def test_going_beyond_a_half_turn_is_more_adaptation_and_not_the_opposite(rotation_deg):
    went_deg = [-10, 5, 172, 188]
    angles_deg = [math.remainder(-math.copysign(1, rotation_deg) * went, 360) for went in went_deg]
    rows = [{"rotation_deg": rotation_deg, "reach_angle_deg": angle} for angle in angles_deg]
    assert among_trials("adaptation_deg", rows) == pytest.approx(went_deg)
    assert not next(metric for metric in METRICS if metric.name == "adaptation_deg").period  # so 188 stays above 0


def test_each_target_has_its_own_baseline_and_its_own_perturbation():
    left, right = {"target_deg": 180}, {"target_deg": 0}
    before = [left | {"reach_angle_deg": 3}, right | {"reach_angle_deg": -2}] * 2
    after = [left | {"rotation_deg": 30, "reach_angle_deg": -17}, right | {"curl_ns_m": 10, "reach_angle_deg": 8}]
    assert among_trials("adaptation_deg", before + after) == [0, 0, 0, 0, 20, 10]
    assert among_trials("adaptation_deg", before) == [None] * 4


@pytest.mark.parametrize("curl_ns_m", [4.0, 6.0, 7.0, 30.0])
def test_a_curl_is_judged_stable_only_if_a_free_handle_comes_to_rest(curl_ns_m):
    """Against a light handle that is integrated in small steps, with the force held and 2 ms late."""
    velocity = filtered = 1 + 0j
    forces = [0j, 0j, 0j]
    for _ in range(1000):
        before = velocity
        for _ in range(10):
            velocity += 1e-4 * (forces[-3] - 2.0 * velocity) / 0.1
        filtered += (1 - math.exp(-math.tau * 0.05)) * ((before + velocity) / 2 - filtered)
        forces.append(-1j * curl_ns_m * filtered)
    handle = Safety(handle_kg=0.1, handle_damping_ns_m=2.0, slave_kg=0.0)
    assert (
        is_stable(Impedance(curl_ns_m=curl_ns_m), 50, handle, 1000, 0.002) == (abs(velocity) < 1) == (curl_ns_m < 6.5)
    )
    assert curl_ns_m > 20 or is_stable(Impedance(damping_ns_m=curl_ns_m), 50, handle, 1000, 0.002)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"forces": {"it": CURL | {"viscosity_ns_m": -20.0}}}, "a curl of 20 Ns/m, .* is unstable"),
        ({"forces": {"it": CURL}, "setup": {"device": "haply"}}, "a curl of 10 Ns/m, .* unstable on a 0.05 kg handle"),
        ({"forces": {"it": CHANNEL | {"stiffness_n_m": 6000.0}}}, "6000 N/m .* is unstable"),
        ({"forces": {"it": CHANNEL}, "setup": {"device": "inverse3"}}, "2000 N/m"),
        ({"forces": {"it": CHANNEL}, "setup": {"device": "mouse"}}, "'it' must be felt, and 'mouse' has no motors"),
        ({"forces": {"it": CURL}, "setup": {"device": "mouse"}}, "has no motors"),
        ({"task": RING | {"targets": 8}}, "an odd number"),
        ({"task": RING | {"rotation_deg": 30}}, "cannot be rotated"),
        ({"task": RING | {"ending": "crossing"}}, 'needs ending = "click"'),
        ({"task": {"distance_m": 0.008}}, "the start and the target touch"),
        ({"task": {"distance_m": 60}}, "distance_m"),
        ({"task": {"gain": 8}}, "without leaving the start"),
        ({"task": {"fastest_s": 0.5, "slowest_s": 0.3}}, "fastest_s must be less"),
        ({"task": {"cursor": "end", "feedback_s": 0}}, "would never be shown"),
    ],
)
def test_what_cannot_work_is_refused(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        Design(protocol_of(PLAIN, **changes)).check()


def after_a_wide_miss(pause):
    """On the second reach of a ring, with the hand 25 mm beside the first target."""
    design = Design(protocol_of(PLAIN, task=RING))
    ring = design.protocol.task
    start, beside = ((point_m.real, point_m.imag) for point_m in (ring.start(1), ring.target(1) + 0.025))
    bench = started(at=start, **RING)
    click(bench), bench.move(beside, speed_m_s=0.5), click(bench)
    assert bench.outcome == "completed"
    copy_plan(design.trial("", "A", 2).plan.bound, bench.plan)
    bench.order["serial"] = bench.order["attempt"] = 2
    if pause:
        bench.order["arming"] = 0
        bench.step()
        bench.order["arming"] = 2
    return bench, ring


def test_after_a_wide_miss_the_next_target_appears_and_can_be_clicked():
    bench, ring = after_a_wide_miss(pause=False)
    target_m = ring.target(2)
    assert bench.wait(0.01)["target_m"][-1] == pytest.approx(target_m)
    bench.move(np.add(bench.at, 0.003), speed_m_s=0.5), click(bench)
    assert bench.phase == "running"  # a double click
    bench.move((target_m.real, target_m.imag), speed_m_s=0.5), click(bench)
    assert bench.outcome == "completed"


def test_after_a_pause_a_ring_goes_on_only_from_a_click_on_its_last_target():
    bench, ring = after_a_wide_miss(pause=True)
    assert np.isnan(bench.wait(0.5)["target_m"]).all()
    bench.move((ring.start(2).real, ring.start(2).imag), speed_m_s=0.5)
    bench.wait(1)
    assert bench.phase == "ready" and ring.prompt(bench.trial, bench.sample, Texts()) == Texts().click_start
    click(bench)
    assert bench.phase == "running"


@pytest.mark.parametrize(
    "changes",
    [
        {"gain": 0.5},
        {"gain": 0.1, "rotation_deg": 70},
        {"rotation_deg": 180},
        {"gain": 0.6, "mirror_deg": 20, "rotation_deg": -40},
        {"gain": 0.4, "clamped": True, "rotation_deg": 90},
    ],
)
def test_the_hand_can_take_the_cursor_through_the_target_without_leaving_the_screen(changes):
    """Every place on the stage is tried, through the kernel's own mapping."""
    settings = {"directions_deg": [90]} | changes
    bench = started(**settings)
    task, course = bench.trial.condition.task, bench.parameters(0)
    stage = np.mgrid[0:WIDTH:8, 0:HEIGHT:8].reshape(2, -1).T
    hands_m = project(np.linalg.inv(fitted([task.outline()], task.hand_way())), stage) @ [1, 1j]
    cursors_m = np.array([cursor_for(course, hand_m) for hand_m in hands_m])
    beyond_m = 0.064j * cmath.rect(1, math.radians(task.rotation_deg)) if task.clamped else 0.064j
    assert abs(cursors_m - beyond_m).min() < 0.002


def test_a_hand_that_stays_within_the_screen_changes_no_scale():
    for protocol in map(protocol_of, ("rotation", "pointing")):
        way_m = [point for condition in protocol.resolved.values() for point in condition.task.hand_way()]
        assert (fitted(outlines(protocol), way_m) == fitted(outlines(protocol))).all()


def test_a_camera_is_refused_wherever_it_is_given(tmp_path, munin):
    with pytest.raises(ProtocolError, match="would show the true hand"):
        Design(protocol_of(PLAIN, setup={"camera": 0})).check()
    study = study_of(tmp_path, PLAIN)
    assert "true hand" in munin("calibrate", study.folder, "--camera", "rendered", ok=False).stderr

    enrol(study, Design.prepare(study.protocol(), study.folder), None, "pilot", "mock", "mock", "mouse")
    write_protocol(study.protocol_file, PLAIN, setup={"camera": "rendered"})
    assert "true hand" in munin("run", study.folder, "--resume", "--subject", 1, ok=False).stderr
