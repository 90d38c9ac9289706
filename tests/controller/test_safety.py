from functools import reduce
from operator import getitem

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiment.controller.codes import Fault
from hardware.device import Status
from tests.controller.bench import Bench
from tests.studies import design_of

ANY = st.floats(width=32) | st.floats(-0.125, 0.125, width=32)
SETTINGS = [
    *((1, name) for name in ("look_ahead_s", "stiffness_n_m", "curves_m", "basis")),
    *((0, "cues", name) for name in ("buzz_n", "buzz_hz", "heartbeat_n")),
    *((1, "igmm", name) for name in ("alpha", "max_step_m", "covariances_m2")),
    (1, "frames", "noise_sd_m"),
    (None, "limits", "ramp_s"),
    (None, "velocity_filter_hz"),
]
PLANS = [design_of("extended").trial("", name, 1) for name in ("Manual", "wHSC", "waHSC", "wfHSC")]
PLANS += [design_of("assist").trial("", name, 1) for name in ("Recognised", "Autonomous")]


def pushing():
    bench = Bench(PLANS[1]).get_ready()
    bench.move((-0.05, 0), (0, 0), speed_m_s=0.1)
    assert bench.force_n > 2
    return bench


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(PLANS),
    st.dictionaries(st.sampled_from(SETTINGS), ANY, max_size=4),
    st.floats(0.01, 5),
    st.booleans(),
    st.lists(st.tuples(st.integers(-5000, 10**7), ANY, ANY), min_size=1, max_size=15),
)
def test_no_command_is_above_the_limit_or_not_finite(plan, changes, limit_n, walls, readings):
    bench = Bench(plan, rate_hz=10)
    bench.plan["limits"]["max_force_n"], bench.plan["limits"]["max_speed_m_s"] = limit_n, np.inf
    bench.parameters(0)["capsule_count"] *= walls
    bench.wait(3)
    bench.step((-0.09, 0.04))
    assert bench.phase == "running"
    for (term, *tables, name), value in changes.items():
        if term != 1 or plan.model:
            reduce(getitem, tables, bench.plan if term is None else bench.parameters(term))[name] = value
    for jump_us, x_m, y_m in readings:
        bench.reading["t_us"] += jump_us - 100_000
        bench.step((x_m, y_m))
        assert np.hypot(float(bench.command["fx_n"]), float(bench.command["fy_n"])) <= limit_n
        assert np.isfinite([bench.command["slave_offset_x_m"], bench.command["slave_offset_y_m"]]).all()


def test_the_limit_is_on_the_sum_and_keeps_the_direction():
    bench = pushing()
    bench.plan["limits"]["max_force_n"], bench.order["probe_n"] = 2, 1.5
    sample = bench.step()
    wanted_n = np.array([sample["guidance_fx_n"] + 1.5, sample["guidance_fy_n"]])
    assert [sample["command_fx_n"], sample["command_fy_n"]] == pytest.approx(
        2 * wanted_n / np.hypot(*wanted_n), abs=1e-5
    )
    assert sample["saturated"]


@pytest.mark.parametrize(
    ("field", "value", "fault"),
    [
        ("age_us", 16_000, Fault.stale),
        ("status", Status.TRIPPED, Fault.watchdog),
        ("status", Status.EMERGENCY, Fault.emergency),
        ("status", Status.LEVELING, Fault.not_running),
        ("at", (np.nan, 0), Fault.not_finite),
        ("at", (0.005, 0), Fault.overspeed),
    ],
)
def test_a_fault_zeroes_at_once_and_latches_until_armed_anew_on_a_ramp(field, value, fault):
    bench = pushing()
    sound = bench.reading.copy()
    if field != "at":
        bench.reading[field] = value
    sample = bench.step(value if field == "at" else None)
    assert (sample["fault"], bench.force_n, bench.command["armed"], bench.outcome) == (fault, 0, 0, "interrupted")

    bench.reading["age_us"], bench.reading["status"], bench.at = sound["age_us"], sound["status"], (0, 0)
    bench.order["probe_n"] = 4
    assert not bench.wait(3)["command_fx_n"].any()
    bench.order["arming"] += 1
    assert bench.wait(3)["command_fx_n"][[0, 500, 1000, 2500]] == pytest.approx([0, 1, 2, 4])


def steps_n(samples):
    return np.abs(np.diff(samples["command_fx_n"] + 1j * samples["command_fy_n"]))


@pytest.mark.parametrize("who", ["master", "slave"])
def test_a_jump_trips_whatever_the_guidance_filter(who):
    bench = Bench(design_of("thesis", guidance={"velocity_filter_hz": 3.0}).trial("", "cHSC", 1)).get_ready()
    bench.move((-0.09, 0.04))
    bench.reading["t_us"] += 1000
    bench.reading[f"{who}_x_m"] += 0.04
    bench.tick()
    assert (bench.sample["fault"], bench.force_n) == (Fault.overspeed, 0)


def test_a_slave_offset_that_is_not_finite_is_not_sent():
    bench = pushing()
    bench.state["io"]["slave_offset_m"] = np.inf
    bench.step()
    assert bench.command["slave_offset_x_m"] == 0


@pytest.mark.parametrize("ending", ["collision", "interrupted"])
def test_the_force_fades_out_when_an_attempt_ends(ending):
    bench = pushing()
    before = bench.wait(0.1)
    if ending == "collision":
        before = bench.move((0, -0.008), speed_m_s=0.02)
    else:
        bench.order["arming"], bench.order["gently"] = 0, True
    samples = np.concatenate([before, bench.wait(0.5)])
    end = samples["outcome"].argmax()
    assert bench.outcome == ending and abs(samples["command_fy_n"][end - 1]) > 2
    assert steps_n(samples[end - 1 :]).max() <= 0.5
    assert not samples["fading"][-1] and bench.force_n <= 0.5


def test_a_stop_cuts_a_fade_short():
    bench = pushing()
    bench.order["arming"], bench.order["gently"] = 0, True
    assert bench.wait(0.01)["fading"].all() and bench.command["armed"]
    bench.order["gently"] = False
    bench.step()
    assert (bench.force_n, bench.command["armed"]) == (0, 0)


def test_a_wrong_start_frame_fades_in_and_then_acts_in_full():
    aside = {"error": {frame: {"left_m": 0.0175} for frame in ("start", "middle", "end")}}
    bench = Bench(design_of("thesis", guidance=aside).trial("", "cHSC", 1)).get_ready()
    samples = bench.move((-0.08, 0.03))
    start = (samples["state"] == 2).argmax()
    assert steps_n(samples).max() <= 0.5 and np.hypot(samples["guidance_fx_n"], samples["guidance_fy_n"])[start] > 3
    assert samples["fading"][start : start + 150].all()
    assert samples["command_fy_n"][start + 400 :] == pytest.approx(samples["guidance_fy_n"][start + 400 :])


def test_an_attempt_that_stands_still_for_ten_seconds_is_interrupted():
    bench = pushing()
    bench.wait(9.9)
    bench.move((0.005, 0))
    bench.wait(9.9)
    assert bench.phase == "running"
    bench.wait(0.2)
    assert (bench.phase, bench.outcome) == ("returning", "interrupted")


def test_no_attempt_runs_unseen_by_a_silent_engine():
    bench = Bench(PLANS[0]).get_ready()
    bench.order["engine_silent"] = True
    assert not (bench.move((-0.09, 0.04))["state"] == 2).any()
    assert bench.sample["fault"] == Fault.engine_silent
