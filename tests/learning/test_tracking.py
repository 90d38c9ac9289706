import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment.learning.errors import LearningError
from experiment.learning.hsmm import fit_hsmm
from experiment.learning.mixture import to_frames
from experiment.learning.tracking import double_integrator, reproduce, track
from tests.learning.movements import AXES, reach
from tests.learning.outside import answers


def test_tracking_matches_pbdlib(reference):
    peer = answers(reference, "lqt_discrete")
    A, B = double_integrator(2, peer["dt"])
    ours = track(A, B, peer["Q"], peer["R"], peer["targets"], peer["x0"])
    assert_allclose(ours.states, peer["states"], rtol=0, atol=1e-10)
    assert_allclose(ours.gains, peer["gains"], rtol=0, atol=1e-10)
    assert_allclose(ours.states[1:], ours.states[:-1] @ A.T + ours.controls @ B.T, atol=1e-12)


def test_unsound_problems_are_refused():
    A, B = double_integrator(1, 0.1)
    with pytest.raises(LearningError, match="shapes"):
        track(A, B, np.zeros((4, 2, 2)), np.eye(1), np.zeros((5, 2)), np.zeros(2))
    with pytest.raises(LearningError, match="no finite solution"):
        track(A, B, np.zeros((5, 2, 2)), np.zeros((1, 1)), np.zeros((5, 2)), np.zeros(2))


def test_a_new_reach_joins_its_ends_at_any_number_of_steps():
    random = np.random.default_rng(0)
    ends = random.normal([[0, 0], [0.2, 0]], 0.02, (10, 2, 2))
    model = fit_hsmm([to_frames(reach(random, *b, noise=2e-4), AXES, b) for b in ends], 8)
    b = np.array([[1.0, 1.0], [1.21, 1.02]])
    coarse, fine = (reproduce(model, AXES, b, steps, b[0], end=b[1]).path for steps in (101, 1001))
    assert_allclose(coarse[[0, -1]], b, atol=1e-6)
    assert_allclose(fine[::10], coarse, atol=0.004)
    usual = np.mean([reach(random, *b, steps=101, noise=0) for _ in range(20)], axis=0)
    assert_allclose(coarse, usual, atol=0.015)


def test_stiffness_is_high_where_demonstrations_agree():
    phase = np.linspace(0, 1, 200)
    spread = np.where(phase < 0.5, 0.001, 0.02)
    random = np.random.default_rng(0)
    sequences = [np.c_[phase, random.normal(0, spread)][:, None] for _ in range(8)]
    across = reproduce(fit_hsmm(sequences, 6), AXES[:1], np.zeros((1, 2)), 200).gains[:, 1, 1]
    assert across[20:80].min() > 5 * across[120:180].max()
