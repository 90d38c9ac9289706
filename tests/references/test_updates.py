import numpy as np
import pytest

from experiment.forces.guidance.adapter_checks import ScriptedTool
from experiment.learning.em import fit
from experiment.learning.mixture import Mixture
from experiment.references.updates import STAGES, DirectUpdate, GenerativeUpdate
from protocols.errors import ProtocolError
from protocols.source import merged
from tests.controller.bench import adapted
from tests.controller.recorded import playback_of, recorded_study
from tests.simulation.outcomes import trials_of
from tests.studies import BRIEF, bundled, design_of

METHODS = ["direct", "generative"]
both = pytest.mark.parametrize("adapter", [DirectUpdate, GenerativeUpdate])


@pytest.fixture(scope="module")
def bench():
    return ScriptedTool("direct", {})


def trace_of(points_m, period_s=0.02):
    return np.column_stack([period_s * np.arange(len(points_m)), points_m])


def test_both_lower_the_conflict_force_of_a_virtual_participant():
    methods = {name: {"like": "wHSC", "adaptation": {"method": name}} for name in METHODS}
    blocks = {"block": {"repetitions": 1}, "training": {"block": {"repetitions": 0}}}
    trials = trials_of(merged(bundled("thesis"), {"conditions": methods} | blocks), seed=3)
    for metric, most in (("mean_conflict_force_n", 0.8), ("max_conflict_force_n", 0.95)):
        force_n = trials.groupby("condition")[metric].mean()
        assert max(force_n["direct"], force_n["generative"]) < most * force_n["wHSC"], force_n


@pytest.mark.parametrize("method", METHODS)
def test_the_reference_never_jumps_in_a_session(tmp_path_factory, method):
    playback = playback_of(recorded_study(tmp_path_factory), method)
    steps_m = np.linalg.norm(np.diff(adapted(playback.trial, playback.samples), axis=0).reshape(-1, 20, 2), axis=2)
    assert 1e-5 < steps_m.max() < 2e-4  # of any knot in a tick, and so of any point


@both
def test_the_pace_does_not_matter(bench, adapter):
    steady = adapter(bench.wrong, {}).update(trace_of(bench.path_m))
    hesitant = np.repeat(bench.path_m, 1 + 40 * (np.arange(len(bench.path_m)) % 50 == 0), axis=0)
    assert np.abs(steady - bench.wrong.curve_m).max() > 0.01
    np.testing.assert_array_equal(adapter(bench.wrong, {}).update(trace_of(hesitant, 0.005)), steady)


@both
def test_no_point_moves_past_the_limit(bench, adapter):
    curve_m = adapter(bench.wrong, {}).update(trace_of(bench.path_m - (0, 0.1)))
    assert np.linalg.norm(curve_m - bench.wrong.curve_m, axis=1).max() == pytest.approx(0.03)


def test_a_direct_step_is_plain_em_on_the_movement_and_the_original_data(bench):
    """With one state the shares are all 1, so the answer is the pooled mean and covariance."""
    random = np.random.default_rng(0)
    old, new = random.normal(size=(STAGES, 3)), random.normal(2, 3, size=(40, 3))
    adapter = DirectUpdate(bench.wrong, {"alpha": 1.0})
    start = fit(old[:, None], 1, regularisation=0.0)
    adapter._original = Mixture(start.priors, start.means[:, 0], start.covariances[:, 0])
    learnt, pooled = adapter.learn(new), np.vstack([old, new])
    np.testing.assert_allclose(learnt.means[0], pooled.mean(0))
    np.testing.assert_allclose(learnt.covariances[0], np.cov(pooled.T, bias=True))


def test_redrawn_samples_make_the_reference_tremble(bench):
    def tremble_m(**options):
        adapter, trace = GenerativeUpdate(bench.wrong, {"duration_s": 6.0, **options}), trace_of(bench.path_m[:150])
        return np.abs(adapter.update(trace) - adapter.update(trace)).max()

    assert tremble_m() == 0 < tremble_m(redraw=True)


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("direct", {"alpa": 1.0}, "unknown key 'alpa' .did you mean 'alpha'"),
        ("direct", {"alpha": "much"}, "alpha: Input should be a valid number"),
        ("direct", {"samples": 200}, "unknown key 'samples'"),
        ("generative", {"alpha": 1.0}, "alpha: Input should be less than"),
        ("generative", {"max_shift_m": 30}, "max_shift_m"),
    ],
)
def test_bad_options_are_refused_before_any_session(method, options, cause):
    adaptation = {"method": method, "beside": {"options": options}}
    with pytest.raises(ProtocolError, match=f"condition 'waHSC', the adapter '{method}' refuses .*{cause}"):
        design_of(BRIEF, conditions={"waHSC": {"adaptation": adaptation}})
