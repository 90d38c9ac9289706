import numpy as np
import pytest

from experiment.controller.codes import AttemptState
from tests.controller.bench import Bench
from tests.studies import design_of

JUNCTIONS = (-0.05, 0), (0.05, 0)


def bench_of(condition="Manual", **changes):
    bench = Bench(design_of("thesis", **changes).trial("", condition, 1))
    bench.plan["limits"]["max_speed_m_s"] = np.inf
    return bench


def test_ready_waits_for_the_ramp_and_then_for_the_dwell():
    bench = bench_of()
    assert (bench.wait(2.1)["state"] == AttemptState.ready).argmax() == 2000
    bench.order["serial"] += 1
    bench.move((-0.09, 0.04), bench.start, speed_m_s=10)
    assert (bench.wait(0.4)["state"] == AttemptState.ready).argmax() == pytest.approx(299, abs=1)


def test_a_trial_runs_from_two_millimetres_out_to_two_millimetres_short():
    bench = bench_of().get_ready()
    samples = bench.move(*JUNCTIONS, bench.target)
    assert (bench.outcome, bench.phase) == ("completed", "returning")
    assert np.sum(samples["state"] == AttemptState.running) == pytest.approx((241.42 - 4) / 0.04, abs=2)
    bench.move(bench.start)
    assert bench.wait(1)["state"].max() == AttemptState.returning  # until the engine orders the next attempt


def test_the_last_trial_ends_in_done():
    bench = bench_of().get_ready()
    bench.order["last"] = True
    bench.move(*JUNCTIONS, bench.target, speed_m_s=0.5)
    assert bench.phase == "done"


@pytest.mark.parametrize(
    ("points", "outcome", "phase"),
    [
        ([JUNCTIONS[0], (0, 0.0074)], "pending", "running"),
        ([JUNCTIONS[0], (0, 0.0076)], "collision", "collided"),
        ([(-0.1, 0.056)], "false_start", "collided"),
        ([(-0.09, 0.04), (-0.1, 0.05)], "false_start", "returning"),
        (
            [(-0.1, 0.04797), (-0.1, 0.0479), (-0.1, 0.04803)],
            "pending",
            "running",
        ),  # an encoder step back over the edge
        ([*JUNCTIONS, (0.1, -0.05)], "pending", "running"),  # the wrong end
    ],
)
def test_how_an_attempt_ends(points, outcome, phase):
    bench = bench_of().get_ready()
    bench.move(*points, speed_m_s=0.02)
    assert (bench.outcome, bench.phase) == (outcome, phase)


def test_no_jump_clears_a_wall_or_misses_the_target():
    bench = bench_of().get_ready()
    bench.move(*JUNCTIONS, (0.08, -0.03), speed_m_s=0.5)
    bench.step(bench.target)
    assert bench.outcome == "collision"

    bench = bench_of().get_ready()
    bench.move(*JUNCTIONS, (0.09, 0.04), speed_m_s=0.5)
    bench.step((0.12, 0.07))
    assert bench.outcome == "completed"


def test_the_time_limit_ends_an_attempt():
    bench = bench_of(block={"time_limit_s": 1.0}).get_ready()
    bench.step((-0.09, 0.04))
    assert np.sum(bench.wait(2)["state"] == AttemptState.running) == 1000
    assert bench.outcome == "timeout"


def test_the_cues_are_felt_and_push_nowhere():
    bench = bench_of().get_ready()
    heartbeat_n = bench.wait(2)["command_fx_n"]
    assert heartbeat_n.max() == pytest.approx(0.4, abs=0.01) and abs(heartbeat_n.mean()) < 1e-3
    bench.move((-0.1, 0.06))
    buzz_n = bench.wait(1)["command_fy_n"]
    assert buzz_n.max() == pytest.approx(0.5, abs=0.01) and abs(buzz_n.mean()) < 1e-3


def test_guidance_acts_only_while_running():
    bench = bench_of("wHSC").get_ready()
    samples = np.concatenate([bench.move(*JUNCTIONS, (0.05, -0.03)), bench.move(bench.start)])
    running = samples["state"] == AttemptState.running
    assert np.abs(samples["guidance_fy_n"][running]).max() > 3
    assert not samples["guidance_fy_n"][~running].any()
