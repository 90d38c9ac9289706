import math

import numpy as np
import pytest

from experiment.controller.codes import AttemptState
from experiment.controller.stability import is_stable
from experiment.forces.guidance.igmm import adapt_igmm, reset_igmm
from experiment.forces.guidance.records import IGMM, STATE
from experiment.learning.mixture import Mixture
from experiment.learning.regression import regress
from experiment.references.reference import INPUTS
from hardware.device import blank
from protocols.geometry import route
from tests.controller.bench import Bench, adapted, guidance_of
from tests.studies import design_of


def along_the_centre(condition, path):
    bench = Bench(design_of("thesis").trial("", condition, path)).get_ready()
    samples = bench.move(*route(bench.trial.condition.task, path).points_m[1:])
    return guidance_of(bench.trial), samples[samples["state"] == AttemptState.running]


def pair(samples, x, y):
    return np.column_stack([samples[x], samples[y]])


@pytest.mark.parametrize("path", [1, 2, 3, 4])
def test_the_force_is_equation_2_and_no_point_is_skipped(path):
    plan, samples = along_the_centre("wHSC", path)
    curve_m, ref_m = plan.references[path].curve_m, pair(samples, "ref_x_m", "ref_y_m")
    ahead_m = pair(samples, "slave_x_m", "slave_y_m") + 0.2 * pair(samples, "master_vx_m_s", "master_vy_m_s")
    assert pair(samples, "guidance_fx_n", "guidance_fy_n") == pytest.approx(200 * (ref_m - ahead_m), abs=1e-5)
    indices = np.linalg.norm(ref_m[:, None] - curve_m, axis=2).argmin(axis=1)
    nearest = np.linalg.norm(ahead_m[:, None] - curve_m, axis=2).argmin(axis=1)
    assert np.abs(np.diff(indices)).max() == 1
    assert indices[0] == nearest[0] and np.mean(indices == nearest) > 0.9


def test_the_wrong_reference_is_to_the_left_and_its_start_stays():
    design = design_of("thesis")
    for path in (1, 2, 3, 4):
        right, wrong = (guidance_of(design.trial("", name, path)).references[path].curve_m for name in ("cHSC", "wHSC"))
        heading_x, heading_y = right[-1] - right[-20]
        left = np.array([-heading_y, heading_x]) / math.hypot(heading_x, heading_y)
        assert np.linalg.norm(wrong[50] - right[50]) < 0.002
        assert (wrong[550] - right[550])[1] == pytest.approx(0.0175, abs=0.002)
        assert (wrong[1050] - right[1050]) @ left == pytest.approx(0.0175, abs=0.001)


def test_the_adapted_reference_is_the_regression_of_the_adapted_mixture():
    plan, samples = along_the_centre("waHSC", 2)
    mixture, last = plan.references[2].mixture, samples[-1]
    shifts = adapted(plan, last)[:6].reshape(3, 2)
    assert np.abs(shifts).max() > 0.005
    moved = Mixture(mixture.priors, mixture.means + np.pad(shifts, ((0, 0), (1, 0))), mixture.covariances)
    curve_m = regress(moved, INPUTS).means
    assert plan.curve_m(last) == pytest.approx(curve_m, abs=1e-9)
    assert np.linalg.norm(curve_m - [last["ref_x_m"], last["ref_y_m"]], axis=1).min() < 1e-7


def igmm_step(x, y, **settings):
    """Two states with variances 4 and 1, at (0, 0) and (4, 2)."""
    state, igmm = blank(STATE), blank(IGMM)
    igmm["count"], igmm["priors"][:2], igmm["means_m"][1] = 2, (0.75, 0.25), (4, 2)
    igmm["covariances_m2"][:2] = np.diag([4, 1])
    usual = {"alpha": 0.5, "presaturation": 3, "max_saturation": 100, "max_step_m": 1, "posterior": 1}
    for name, value in (usual | settings).items():
        igmm[name] = value
    reset_igmm(state["adapting"], igmm)
    adapt_igmm(state, igmm, x, y)
    return state["adapting"]["gaussians"], state["parameters"]


def test_algorithm_1_by_hand():
    # (2, 1) is midway, so p(k|x) is the prior: 0.75. Then sp = 3.75, ω = 0.5 · 0.75 / 3.75 = 0.1,
    # Δμ = (0.2, 0.1) and e* = (1.8, 0.9). Σ* = 0.9 diag(4, 1) + 0.1 e*e*ᵀ - ΔμΔμᵀ
    # = [[3.884, 0.142], [0.142, 0.971]], whose main axis is at atan(0.284 / 2.913) / 2.
    gaussians, parameters = igmm_step(2.0, 1.0)
    first, angle = gaussians[0], math.atan(0.284 / 2.913) / 2
    assert (first["saturation"], first["x_m"], first["y_m"]) == pytest.approx((3.75, 0.2, 0.1))
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    assert [first["xx_m2"], first["xy_m2"], first["yy_m2"]] == pytest.approx(
        (turn @ np.diag([4, 1]) @ turn.T).flat[[0, 1, 3]]
    )
    # The other state: ω = 0.5 · 0.25 / 3.25 = 1/26.
    assert parameters[:5] == pytest.approx([0.2, 0.1, -2 / 26, -1 / 26, angle])


def test_algorithm_1_limits_and_readings():
    assert igmm_step(2.0, 1.0, max_saturation=3)[1][:2] == pytest.approx([0.25, 0.125])
    assert igmm_step(2.0, 1.0, max_step_m=math.sqrt(5) / 100)[1][:2] == pytest.approx([0.02, 0.01])
    assert igmm_step(2.0, 1.0, posterior=0)[0][0]["saturation"] == pytest.approx(3 + math.exp(-1) / (4 * math.pi))
    assert igmm_step(1e4, 1e4)[0][1]["saturation"] == 4  # far from both, the posterior is still one


def test_stability_ends_where_the_one_axis_model_says():
    plan = design_of("thesis").trial("", "cHSC", 1).plan
    assert [is_stable(plan.forces["guidance"].impedance, 50, plan.safety, 1000, ms / 1000) for ms in (1, 7, 8)] == [
        True,
        True,
        False,
    ]
