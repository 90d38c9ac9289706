"""A setting that changes while an attempt runs."""

from dataclasses import replace

import numpy as np
import pytest

from experiment.errors import Refusal
from experiment.plugins import LiveSetting
from tests.controller.bench import Bench
from tests.controller.ticking import PROBING, Ticking, points, running
from tests.studies import BRIEF, design_of

STIFFNESS = LiveSetting("forces.surface.stiffness_n_m", 50.0, 1500.0)


def trial_with(live, base=PROBING, condition="Only", **changes):
    trial = replace(design_of(base, **changes).trial("", condition, 1))
    trial.live = live
    return trial


def running_bench(trial):
    bench = Bench(trial, at=(0.0, 0.012))
    bench.wait(0.8)
    assert bench.phase == "running"
    return bench


def test_a_hand_deep_in_a_wall_feels_the_new_stiffness_come_without_a_step():
    bench = running_bench(trial_with(STIFFNESS, task={"jitter_m": 0.0}))
    before = bench.move((0.0, -0.003))[-1]
    bench.order["live_value"] = 1500.0
    after = bench.wait(0.3)
    forces_n = np.append(before["command_fy_n"], after["command_fy_n"])
    assert forces_n[[0, -1]] == pytest.approx([0.6, 4.5], rel=1e-5) and np.diff(forces_n).max() < 0.02
    assert after["command_fy_n"] == pytest.approx(0.003 * after["live_value"], rel=1e-5)
    assert (after["probes"] == 1).all() and bench.phase == "running"


def test_an_adjusted_attempt_replays_and_the_next_begins_with_its_own_value():
    ticking = Ticking(trial_with(STIFFNESS, task={"duration_s": 30.0}))
    values = iter(np.geomspace(60, 900, 150))

    def adjust(samples):
        if ticking.loop.running:
            value = next(values, None)
            ticking.loop.change(value) if value else ticking.loop.complete()

    adjusted = running(ticking.attempt(each_frame=adjust))
    assert ticking.outcome == "completed" and len(adjusted) < 4000 and np.ptp(adjusted["live_value"]) > 500
    ticking.assert_replays()
    again = running(ticking.attempt())
    assert (again["live_value"] == 200).all()
    assert again["surface_fy_n"] == pytest.approx(200 * again["depth_m"], abs=1e-5)
    with pytest.raises(Refusal, match="checked only from 50 to 1500"):
        ticking.loop.change(1501)


def test_a_live_setting_that_is_left_alone_changes_no_force():
    plain, live = (Ticking(trial_with(setting)).attempt() for setting in (None, STIFFNESS))
    np.testing.assert_array_equal(plain["command_fy_n"], live["command_fy_n"])


@pytest.mark.parametrize(("setting", "high"), [("frequency_hz", 50.0), ("direction_deg", 180.0)])
def test_a_vibration_keeps_its_amplitude_and_its_range_of_frequency(setting, high):
    buzz = {"surface": {"law": "vibration", "amplitude_n": 1.0, "frequency_hz": 20.0}}
    held = PROBING | {"forces": buzz, "task": {"kind": "probing", "action": "hold", "duration_s": 9.0}}
    trial = trial_with(LiveSetting(f"forces.surface.{setting}", 10.0, high), held)
    bench = Bench(trial, at=(0.0, 0.0))
    bench.wait(5)
    bench.order["live_value"] = high
    force_n = points(bench.wait(0.5), "command_f{}_n")
    assert abs(np.diff(force_n)).max() < 2 * np.pi * 50 / 1000 and abs(force_n[-100:]).max() == pytest.approx(
        1, abs=0.02
    )


def test_a_table_of_single_precision_follows_too():
    trial = trial_with(LiveSetting("guidance.stiffness_n_m", 20.0, 150.0), BRIEF, "waHSC")
    bench = Bench(trial).get_ready()
    bench.move((-0.02, 0.0))
    bench.order["live_value"] = 33.0
    assert bench.wait(0.3)["stiffness_n_m"][-1] == pytest.approx(33.0)


@pytest.mark.parametrize(
    ("setting", "cause"), [("task.probes", "no decimal number"), ("block.visual_delay_s", "no kernel uses it")]
)
def test_what_cannot_glide_is_refused(setting, cause):
    with pytest.raises(ValueError, match=cause):
        _ = trial_with(LiveSetting(setting, 1.0, 3.0)).plan.record
