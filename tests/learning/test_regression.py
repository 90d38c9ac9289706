import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment.learning.em import fit
from experiment.learning.errors import LearningError
from experiment.learning.mixture import TaskMixture, product
from experiment.learning.regression import regress
from tests.learning.outside import answers, assert_same_mixture, local_sequences, task_mixture


@pytest.fixture(scope="module")
def data02(reference):
    return answers(reference, "tpgmm_gmr_data02")


@pytest.mark.parametrize(("stage", "iterations"), [("after_1", 1), ("after_10", 10), ("converged", 6)])
def test_em_matches_pbdlib(data02, stage, iterations):
    local, start = np.concatenate(local_sequences(data02)), task_mixture(data02["init"])
    ours = fit(local, 3, start=start, regularisation=data02["reg"], iterations=iterations, tolerance=0)
    assert_same_mixture(ours, task_mixture(data02[stage]), 1e-8)


def test_time_bins_reach_pbdlibs_optimum(data02):
    bins = np.tile(np.arange(200) * 3 // 200, 4)
    ours = fit(np.concatenate(local_sequences(data02)), 3, start=bins, regularisation=data02["reg"])
    assert_allclose(ours.means, data02["converged"]["means"], atol=0.01)


@pytest.mark.parametrize("demo", range(4))
def test_product_and_regression_match_pbdlib(data02, demo):
    mixture = product(task_mixture(data02["converged"]), data02["A"][demo], data02["b"][demo])
    for name, expected in data02["product"].items():
        assert_allclose(getattr(mixture, name), expected[demo], rtol=0, atol=1e-8)
    regression = regress(mixture, data02["gmr"]["inputs"])
    for name in ("means", "covariances", "weights"):
        assert_allclose(getattr(regression, name), data02["gmr"][name][demo], rtol=0, atol=1e-8)


def test_regression_is_finite_far_from_the_data(data02):
    mixture = product(task_mixture(data02["converged"]), data02["A"][0], data02["b"][0])
    regression = regress(mixture, [-1e12, -1e3, 1e3, 1e12])
    assert np.isfinite(regression.means).all()
    assert (np.linalg.eigvalsh(regression.covariances) > 0).all()
    assert_allclose(regression.weights.sum(1), 1)


def test_regularisation_comes_before_the_product():
    model = TaskMixture(np.ones(1), np.zeros((1, 2, 1)), np.array([1.0, 3.0]).reshape(1, 2, 1, 1))
    mixture = product(model, np.ones((2, 1, 1)), [[0.0], [6.0]], regularisation=1.0)
    assert mixture.means.item() == pytest.approx(2)
    assert mixture.covariances.item() == pytest.approx(4 / 3)
    with pytest.raises(LearningError, match="singular"):
        product(model, np.zeros((2, 1, 1)), np.zeros((2, 1)))
    with pytest.raises(LearningError, match="2 frames"):
        product(model, np.ones((1, 1, 1)), np.zeros((1, 1)))
