"""Forces that come late, and a dot that moves more or less than the hand."""

import numpy as np
import pytest

from experiment.forces.damper import drag
from experiment.plugins import ForceLaw, Term, Trial
from protocols.errors import ProtocolError
from tests.controller.ticking import PROBING, REACHING, Ticking, points, running
from tests.studies import design_of, protocol_of


def probing(**changes):
    return Ticking(design_of(PROBING, **changes).trial("", "Only", 1))


@pytest.mark.parametrize("lag_s", [0.0, 0.02, 0.0125])
def test_a_wall_answers_the_depth_of_so_long_ago(lag_s):
    ticking = probing(forces={"surface": {"lag_s": lag_s}})
    samples = running(ticking.attempt())
    then_m = np.interp(samples["t_us"] - 1e6 * lag_s, samples["t_us"], samples["depth_m"])
    assert samples["surface_fy_n"] == pytest.approx(200 * then_m, abs=1e-5) and then_m.max() > 0.004
    ticking.assert_replays()


@pytest.mark.parametrize(
    "law",
    [
        {"law": "wall", "stiffness_n_m": 1000.0, "line_m": [[-1, 0], [1, 0]], "lag_s": 0.05},
        {"law": "wall", "stiffness_n_m": 1000.0, "line_m": [[-1, 0], [1, 0]], "lag_s": 0.5},
        {"law": "wall", "stiffness_n_m": 200.0, "line_m": [[-1, 0], [1, 0]], "lag_s": 0.3},
        {"law": "spring", "stiffness_n_m": 200.0, "anchor": "start", "lag_s": 0.07},
        {"law": "damper", "damping_ns_m": 30.0, "lag_s": 0.1},
    ],
)
def test_too_long_a_lag_is_refused_and_none_is_not(law):
    design_of(PROBING | {"forces": {"late": law | {"lag_s": 0.0}}})
    with pytest.raises(ProtocolError, match=r"'late' is unstable.*Its lag_s of"):
        design_of(PROBING | {"forces": {"late": law}})


def test_a_law_with_a_lag_of_its_own_is_not_delayed_twice():
    class Plain(ForceLaw):
        def term(self, trial):
            return Term(drag, {"damping_ns_m": 1.0})

    class Late(Plain):
        lag_s: float = 0.0

    assert [law(law="mine", lag_s=0.1).as_set(Trial(None)).lag_s for law in (Plain, Late)] == [0.1, 0.0]


def test_a_shown_dot_meets_the_surface_with_the_hand_and_sinks_by_the_gain():
    ticking = probing(task={"cursor": "shown"}, block={"visual_gain": 0.5})
    samples = running(ticking.attempt())
    y_m = samples["master_y_m"]
    assert samples["cursor_m"].imag == pytest.approx(np.where(y_m < 0, y_m / 2, y_m), abs=1e-8)
    assert samples["surface_fy_n"] == pytest.approx(200 * np.maximum(0, -y_m), abs=1e-5)
    assert ticking.outcome == "completed" and samples["probes"][-1] == 2


def test_a_visual_gain_counts_from_the_start():
    trial = design_of(REACHING, task={"centre_m": [0.01, -0.02]}, block={"visual_gain": 1.2}).trial("", "Only", 1)
    samples, start_m = running(Ticking(trial).attempt())[:300], 0.01 - 0.02j
    assert samples["cursor_m"] - start_m == pytest.approx(1.2 * (points(samples, "master_{}_m") - start_m), abs=1e-7)


def test_both_are_put_in_words_and_a_camera_cannot_show_a_gain():
    changes = {"forces": {"surface": {"lag_s": 0.02}}, "block": {"visual_gain": 0.5}}
    words = protocol_of(PROBING, **changes).condition("Only").in_words()
    assert "a wall of 200 N/m along a line with a lag of 20 ms, a visual gain of 0.5" in words
    with pytest.raises(ProtocolError, match="visual_gain cannot move the tool in a camera's picture"):
        design_of(PROBING, setup={"camera": "rendered"}, **changes)
