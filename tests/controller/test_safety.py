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
    *(("guide", name) for name in ("look_ahead_s", "velocity_filter_hz", "stiffness_n_m", "curves_m", "basis")),
    *(("cues", name) for name in ("buzz_n", "buzz_hz", "heartbeat_n")),
    *(("igmm", name) for name in ("alpha", "max_step_m", "covariances_m2")),
    ("frames", "noise_sd_m"),
    ("limits", "ramp_s"),
]
PLANS = [design_of("extended").plan("", name, 1) for name in ("Manual", "wHSC", "waHSC", "wfHSC")]
PLANS += [design_of("assist").plan("", name, 1) for name in ("Recognised", "Autonomous")]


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
    bench.plan["course"]["capsule_count"] *= walls
    bench.wait(3)
    bench.step((-0.09, 0.04))
    assert bench.phase == "running"
    for (table, name), value in changes.items():
        bench.plan[table][name] = value
    for jump_us, x_m, y_m in readings:
        bench.reading["t_us"] += jump_us - 100_000
        bench.step((x_m, y_m))
        assert np.hypot(float(bench.command["fx_n"]), float(bench.command["fy_n"])) <= limit_n
        assert np.isfinite([bench.command["slave_offset_x_m"], bench.command["slave_offset_y_m"]]).all()


def test_the_limit_is_on_the_sum_and_keeps_the_direction():
    bench = pushing()
    bench.plan["limits"]["max_force_n"], bench.order["probe_fx_n"] = 2, 1.5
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
    bench.order["probe_fx_n"] = 4
    assert not bench.wait(3)["command_fx_n"].any()
    bench.order["arming"] += 1
    assert bench.wait(3)["command_fx_n"][[0, 500, 1000, 2500]] == pytest.approx([0, 1, 2, 4])
