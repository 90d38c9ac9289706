"""The carried frame estimate, and the memory that carries it."""

import numpy as np
import pytest

from experiment.analysis.playback import Playback
from experiment.controller.replay import replay
from experiment.engine.design import Design
from experiment.engine.session_flow import SessionFlow
from experiment.simulation import cohort
from experiment.simulation.temporary_study import analysed
from tests.controller.bench import adapted
from tests.simulation.outcomes import (
    NO_TRAINING,
    adapted_by,
    alone,
    changing,
    left,
    measured,
    simulated,
    trials_of,
    with_conditions,
)
from tests.studies import design_of, study_of

CARRIED = adapted_by("carried", left(0.0175))


def begun_with(trial, samples):
    return {"middle_m": adapted(trial, samples)[0, 4]}


def test_it_resumes_replays_exactly_and_never_crosses_conditions(tmp_path, monkeypatch):
    settings = with_conditions("thesis", A=CARRIED, B=CARRIED) | NO_TRAINING
    study, attempt = study_of(tmp_path, settings, block={"repetitions": 1}), SessionFlow._attempt

    def leaving_in_the_first_block(flow, block, trial, *rest):
        if trial == 3:
            raise KeyboardInterrupt
        return attempt(flow, block, trial, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SessionFlow, "_attempt", leaving_in_the_first_block)
        list(cohort.simulate(study, 1))
    cohort.sit(study, study.session(1), Design.of(study.session(1)), 1)

    attempts, session = measured(study, begun_with), study.session(1)
    assert len(session.progress.sittings) == 2
    assert list(attempts.groupby("condition").middle_m.first()) == [0, 0]
    assert attempts.query("trial > 2").middle_m.to_numpy() == pytest.approx(-0.0175, abs=0.005)
    for number in attempts.number:
        playback = Playback.of(session, number)
        readings = playback.logged.copy()
        readings["guidance_fy_n"][1:] = readings["middle_frame_left_m"][1:] = 7
        np.testing.assert_array_equal(
            replay(playback.plan, readings)["guidance_fy_n"], playback.logged["guidance_fy_n"]
        )


def test_it_recovers_when_the_error_changes():
    peak_n = trials_of(changing(0.0175, -0.0175), 2).groupby(["phase", "trial"]).max_conflict_force_n.mean()
    for phase in ("Before", "After"):
        assert peak_n[phase, 1] > 1.2 and peak_n[phase].loc[3:].mean() < 0.9


def test_it_leaves_a_correct_reference_alone():
    with simulated(alone(adapted_by("carried", {})), 2) as study:
        assert len(analysed(study).trials) == 24 and measured(study, begun_with).middle_m.abs().max() < 0.001


def test_no_movement_can_fold_the_reference_or_take_it_far():
    trial, random = design_of(alone(CARRIED)).trial("", "it", 2), np.random.default_rng(0)
    guidance, kept = trial.plan.forces["guidance"], None
    parameters = guidance.parameters()
    for length in (1, 2, 50, *[3000] * 20):
        x_m, y_m = random.uniform(-0.1, 0.1, (2, 1)) + random.normal(0, 0.001, (2, length)).cumsum(axis=1)
        if kept := guidance.memory.after(kept, {"slave_x_m": x_m, "slave_y_m": y_m}):
            initial = guidance.memory.initial(kept)
            assert (initial["parameters"] @ parameters["frames"]["squeeze"]).max() < 1
            assert np.abs(initial["parameters"].reshape(3, 3)[:, :2]).max() < 0.04
            assert initial["first_band_m"] < 0.03
    assert kept
