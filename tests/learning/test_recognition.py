import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment.learning.forward import forward
from experiment.learning.hsmm import fit_hsmm
from experiment.learning.mixture import log_densities, product, to_frames
from experiment.learning.recognition import observe, recogniser, reset
from tests.learning.movements import AXES, TARGETS, approach, decision_times


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(1)
    taught = [approach(random, target) for target in TARGETS for _ in range(4)]
    return fit_hsmm([to_frames(points, AXES, origins) for points, origins in taught], 8)


def mixtures(model):
    return [product(model.emissions, AXES, [[0, 0], target]) for target in TARGETS]


def watch(filters, points):
    return [observe(filters, point) for point in points][-1]


def test_online_evidence_is_that_of_the_whole_sequence(model):
    points, _ = approach(np.random.default_rng(2), TARGETS[0])
    filters = recogniser(model, mixtures(model), slip=0)
    assert watch(filters, points) == 0
    for target, mixture in enumerate(mixtures(model)):
        whole = forward(model.initial, model.transitions, model.duration_pmf, log_densities(mixture, points))
        assert filters.log_evidence[target] == pytest.approx(whole.log_evidence.sum())
        assert_allclose(filters.occupancy[target], whole.occupancy[-1], atol=1e-12)
    assert filters.occupancy[0].argmax() == 7


@pytest.mark.parametrize("target", range(3))
@pytest.mark.parametrize("pace", ["slow", "fast", "waiting"])
def test_an_operator_of_another_pace_is_recognised(model, target, pace):
    points, _ = approach(np.random.default_rng(3), TARGETS[target])
    waiting = np.concatenate([np.zeros((2000, 2)), points])
    paced = {"slow": np.repeat(points, 5, axis=0), "fast": points[::3], "waiting": waiting}[pace]
    filters = recogniser(model, mixtures(model))
    assert watch(filters, paced) == target
    assert filters.posterior[target] > 0.99


@pytest.mark.parametrize("slip", [0, 1e-3])
@pytest.mark.parametrize("wild", [1e3, 1e100, 1e300, np.inf, np.nan])
def test_wild_points_leave_a_sound_belief_and_reset_forgets_them(model, wild, slip):
    points, _ = approach(np.random.default_rng(4), TARGETS[2])
    filters, fresh = (recogniser(model, mixtures(model), slip) for _ in range(2))
    watch(filters, np.concatenate([points[:30], np.full((500, 2), wild), points[30:]]))
    assert np.isfinite(filters.log_evidence).all()
    assert_allclose(filters.belief.sum((1, 2)), 1)
    assert filters.posterior.sum() == pytest.approx(1)
    reset(filters)
    assert watch(filters, points) == watch(fresh, points)
    assert_allclose(filters.log_evidence, fresh.log_evidence)


def test_it_decides_earlier_than_the_nearest_target_at_the_same_accuracy():
    for ours, nearest in decision_times(200, [0.9, 0.95]):
        assert ours < nearest - 0.03
