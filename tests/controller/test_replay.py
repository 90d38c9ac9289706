import re
from dataclasses import replace

import numpy as np
import pytest

from experiment.controller.codes import Outcome
from experiment.controller.replay import replay
from experiment.forces.guidance.law import parameter_columns
from tests.controller.bench import Bench, adapted
from tests.controller.recorded import CONDITIONS, playback_of, recorded_study

FORCES = ["guidance_fx_n", "guidance_fy_n", "command_fx_n", "command_fy_n"]


@pytest.fixture
def study(tmp_path_factory):
    return recorded_study(tmp_path_factory)


def adapter_columns(samples):
    return [name for name in samples.dtype.names if re.match(r"state\d|knot|\w+_frame_", name)]


def assert_same(played, logged):
    for name in [*FORCES, "ref_x_m", "ref_y_m", *adapter_columns(logged), "state", "outcome", "saturated"]:
        np.testing.assert_array_equal(played[name], logged[name], err_msg=name)


@pytest.mark.parametrize("condition", [*CONDITIONS, "crash"])
def test_the_logged_readings_give_the_logged_forces_exactly(study, condition):
    playback = playback_of(study, condition)
    logged, readings = playback.logged, playback.logged.copy()
    assert logged["outcome"][-1] and logged["command_fy_n"].any() == (
        condition != "Manual" or logged["outcome"][-1] > 1
    )
    assert adapted(playback.trial, logged).any() == (condition in CONDITIONS[2:])
    for name in [
        *FORCES,
        "ref_x_m",
        *[*parameter_columns(playback.trial.condition)] * (condition not in ("direct", "generative")),
    ]:
        readings[name][1:] = 7  # so that copying the answers cannot pass
    assert_same(replay(playback.plan, readings), logged)


@pytest.mark.parametrize("condition", CONDITIONS[1:])
def test_a_stiffness_that_is_off_by_a_thousandth_is_noticed(study, condition):
    playback = playback_of(study, condition)
    settings = playback.trial.condition
    stiffer = settings.model_copy(update={"guidance": settings.guidance.model_copy(update={"stiffness_n_m": 200.2})})
    with pytest.raises(AssertionError, match="guidance_fx_n"):
        assert_same(replay(replace(playback.trial, condition=stiffer).plan, playback.logged), playback.logged)


def test_a_jump_that_did_not_stop_the_session_does_not_stop_its_replay(study):
    playback = playback_of(study, "Manual")
    as_by_a_mouse = playback.logged.copy()
    as_by_a_mouse["master_x_m"][100:] += 0.1
    np.testing.assert_array_equal(replay(playback.plan, as_by_a_mouse)["state"], as_by_a_mouse["state"])


def test_an_interrupted_attempt_on_a_weaker_device_replays(study):
    trial = playback_of(study, "cHSC").trial
    bench = Bench(replace(trial, safety=trial.safety.model_copy(update={"max_force_n": 0.1})))
    before = bench.get_ready().step()
    moved = bench.move(np.add(bench.start, (0.01, -0.006)))
    bench.order["arming"] = 0
    logged = np.array([before, *moved, bench.step()])
    logged = logged[np.flatnonzero(logged["state"] == 2)[0] - 1 :]
    assert logged["outcome"][-1] == Outcome.interrupted and logged["saturated"].any()
    assert_same(replay(trial.plan, logged, device_limit_n=0.1), logged)
