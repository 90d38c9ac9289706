"""The robot carries the unseen hand, and the person judges or points."""

import numpy as np
import pandas as pd
import pytest

from experiment import api
from experiment.engine.mirror import MirroredScreen
from experiment.engine.screen import Response
from experiment.plugins import Choice
from experiment.procedures.locating.measures import scatter_m
from experiment.simulation.cohort import simulate
from experiment.tasks.localisation import hand
from experiment.tasks.localisation.kernel import Stage
from protocols.errors import ProtocolError
from protocols.texts import Texts
from tests.controller.bench import Bench
from tests.controller.ticking import QUICK, Ticking, points
from tests.studies import bundled, design_of, study_of

CARRIED = QUICK | {"task": {"kind": "localisation"}, "conditions": {"Only": {}}}


def test_time_and_distance_say_nothing_of_the_place_and_the_hand_is_seen_only_at_the_start():
    design, lengths_m, times_s, sides = design_of(CARRIED), [], [], set()
    ticking = Ticking(design.trial("", "Only", 1))
    for left_m, path in [(0.03, 1), (0.0, 2), (-0.025, 1), (-0.03, 3), (0.01, 3), (0.0, 1)]:
        ticking.trial = design.trial("", "Only", path, {"task": {"left_m": left_m, "mark": True}})
        samples = ticking.attempt()[1:]  # no kernel runs in the very first tick
        stage, hand_m = samples["carry_stage"], points(samples, "master_{}_m")
        way_m, mark_m = hand_m[stage == Stage.setting_out], samples["target_m"][stage == Stage.arrived][0]
        lengths_m.append(abs(np.diff(way_m[::20])).sum())
        times_s.append(len(way_m) / 1000)
        sides.add(np.sign(((way_m - way_m[0]) / (way_m[-1] - way_m[0])).imag.mean()))
        assert ticking.outcome == "completed" and hand_m[-1] == pytest.approx(mark_m - left_m, abs=0.0005)
        assert abs(np.diff(hand_m[::20])).max() / 0.02 <= 0.1
        assert np.array_equal(np.isfinite(samples["cursor_m"]), stage == Stage.at_start)
        assert not np.isfinite(samples["target_m"][stage < Stage.arrived]).any()
    assert np.ptp(lengths_m) < 0.005 and np.ptp(times_s) < 0.4, "straight ways would differ by over 20 mm"
    assert sides == {-1, 1}
    ticking.assert_replays()


def test_a_hand_that_holds_back_is_let_go_of_and_told_why_before_the_trial_begins_again():
    trial = design_of(CARRIED).trial("", "Only", 1)
    bench = Bench(trial, at=(0.03, 0.03))
    samples = bench.wait(5.5)
    told = samples[(samples["carry_stage"] == Stage.let_go) & (samples["outcome"] == 0)]
    force_n = abs(points(samples, "command_f{}_n"))
    assert bench.outcome == "false_start" and force_n.max() <= 3 and abs(np.diff(force_n)).max() < 0.5
    assert len(told) > 2500 and not points(told, "command_f{}_n")[500:].any()
    assert trial.condition.task.prompt(trial, told[0], Texts()) == Texts().resisted


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"setup": {"device": "mouse"}}, "the hand is to be carried, and 'mouse' has no motors"),
        ({"task": {"way_m": 0.08}}, "no room for a detour. Raise way_m"),
        ({"setup": {"camera": "rendered"}}, "a camera's picture would show the true hand"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of("localisation", **changes)


def test_pointing_and_judging_find_the_same_known_bias(tmp_path, monkeypatch):
    monkeypatch.setattr(hand, "USUAL_BIAS_M", 0.012 - 0.007j)
    monkeypatch.setattr(hand, "BIAS_SD_M", 0.0)
    monkeypatch.setattr(hand, "POPULATION", {"noise_m": (0.003, 0.0)})
    changes = {"block": {"repetitions": 5}, "conditions": {"Judge": {"comparison": {"trials": 30}}}}
    study = study_of(tmp_path, bundled("localisation"), **QUICK, **changes)
    list(simulate(study, 1))
    trials, (threshold,) = (
        api.load_table(study.folder, "trials"),
        api.load_table(study.folder, "thresholds").itertuples(),
    )
    assert [trials.error_x_m.mean(), trials.error_y_m.mean()] == pytest.approx([0.012, -0.007], abs=0.002)
    assert threshold.pse == pytest.approx(0.012, abs=0.003) and scatter_m(trials) == pytest.approx(0.003, abs=0.001)


def test_scatter_leaves_out_each_places_own_bias_and_is_right_on_average_in_a_few_trials():
    rng, paths = np.random.default_rng(1), np.array([1, 1, 2, 2])

    def found():
        errors_m = rng.normal(0.05 * paths, 0.01, (2, 4))
        return scatter_m(pd.DataFrame({"path": paths, "error_x_m": errors_m[0], "error_y_m": errors_m[1]}))

    assert np.mean([found() for _ in range(400)]) == pytest.approx(0.01, rel=0.035)


@pytest.mark.parametrize(("sides", "reported"), [(True, 1), (False, 0)])
def test_a_left_handers_left_is_the_tasks_right(sides, reported):
    class PressesLeft:
        record = close = None

        def frame(self, view):
            return Response(given=0)

    assert MirroredScreen(PressesLeft()).frame(Choice("Which?", ("Left", "Right"), sides=sides)).given == reported
