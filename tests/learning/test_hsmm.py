import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from experiment.learning.covariance import Structure
from experiment.learning.em import fit
from experiment.learning.errors import LearningError
from experiment.learning.forward import forward
from experiment.learning.hsmm import Hsmm, duration_pmf, fit_hsmm, plan_states
from experiment.learning.mixture import Mixture, log_densities, product
from experiment.learning.tracking import double_integrator, reproduce, track
from tests.learning.outside import answers, assert_same_mixture, local_sequences, task_mixture


@pytest.fixture(scope="module")
def letter(reference):
    return answers(reference, "hsmm_letterV")


@pytest.fixture(scope="module")
def valve(reference):
    return answers(reference, "valve_tp_semitied_hsmm_lqt")


def test_durations_and_forward_variables_match_pbdlib(letter):
    pmf = duration_pmf(letter["duration_mean"], letter["duration_variance"], 40)
    assert_allclose(pmf, letter["duration_pmf"], rtol=0, atol=1e-12)
    chain = letter["initial"], letter["transitions"], pmf
    occupancy = forward(*chain, np.zeros((100, 5))).occupancy
    assert_allclose(occupancy, letter["occupancy_no_observations"], rtol=0, atol=1e-10)
    assert_array_equal(occupancy.argmax(1), letter["occupancy_states"])
    mixture = Mixture(np.ones(5), letter["means"], letter["covariances"])
    endings = forward(*chain, log_densities(mixture, letter["observations"])).endings
    expected = letter["segment_end_with_observations"]
    assert_allclose(endings / endings.sum(1, keepdims=True), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("tying", ["0", "0.5", "1"])
def test_semi_tied_em_matches_tanwanis_code(valve, tying):
    heard, expected = [], valve["runs"][tying]["stgmm_after_5"]
    ours = fit(
        np.concatenate(local_sequences(valve, slice(4))),
        7,
        start=task_mixture(valve["init"]),
        structure=Structure("semitied", float(tying)),
        regularisation=valve["reg"],
        iterations=5,
        report=heard.append,
    )
    # That code adds 1e-5 to the diagonal of the basis.
    assert_same_mixture(ours, task_mixture(expected), 1e-9 if tying == "0" else 1e-3)
    assert_allclose(heard, expected["loglik"], atol=1e-8 if tying == "0" else 1e-2)


@pytest.mark.parametrize("tying", ["0", "0.5", "1"])
def test_tanwanis_model_gives_his_product_plan_and_path(valve, tying):
    run = valve["runs"][tying]
    theirs, expected = run["model"], run["demo4"]
    chain = np.eye(7)[0], np.eye(7, k=1) + np.diag(np.eye(7)[-1])
    model = Hsmm(task_mixture(theirs), *chain, theirs["duration_mean"], theirs["duration_variance"])
    mixture = product(model.emissions, valve["A"][4], valve["b"][4])
    assert_allclose(mixture.means, expected["product_means"], rtol=0, atol=1e-8)
    assert_allclose(mixture.covariances, expected["product_covariances"], rtol=0, atol=1e-8)
    assert np.mean(plan_states(model, 200) == run["states"][4]) > 0.85
    states = run["states"][4]
    Q = np.linalg.inv(mixture.covariances + valve["Q_reg"] * np.eye(14))[states]
    R, start = valve["R_scale"] * np.eye(7), np.r_[mixture.means[0, :7], np.zeros(7)]
    path = track(*double_integrator(7, valve["dt"]), Q, R, mixture.means[states], start).states
    # His Riccati equation is continuous and stepped by Euler's method; ours is exact and discrete.
    assert np.mean((path[1:, :7] - expected["positions"][:-1]) ** 2) < 5e-5
    with_rates = reproduce(model, valve["A"][4], valve["b"][4], 200, step_s=valve["dt"]).path
    assert np.mean((with_rates - valve["demos"][4])[:, :7] ** 2) == pytest.approx(run["mse"][4], abs=0.001)


def test_training_reaches_tanwanis_model(valve):
    sequences, theirs = local_sequences(valve, slice(4)), valve["runs"]["0"]["model"]
    start = fit(np.concatenate(sequences), 7, start=task_mixture(valve["init"]), regularisation=valve["reg"])
    ours = fit_hsmm(sequences, 7, start=start, regularisation=valve["reg"])
    assert_allclose(ours.emissions.means, theirs["means"], atol=0.01)
    assert_allclose(ours.duration_mean, theirs["duration_mean"], atol=0.5)
    assert_allclose(np.sqrt(ours.duration_variance), np.sqrt(theirs["duration_variance"]), atol=0.6)


def test_known_run_lengths_are_recovered_and_planned():
    random = np.random.default_rng(0)
    runs = np.array([[10, 50, 20], [14, 40, 20], [12, 60, 20]])
    levels = [np.repeat([0.0, 5.0, 0.0], lengths) for lengths in runs]
    model = fit_hsmm([(level + random.normal(0, 0.1, level.shape))[:, None, None] for level in levels], 3)
    assert_allclose(model.duration_mean, [12, 50, 20], atol=1e-6)
    assert_allclose(model.duration_variance, [4, 100, 1], atol=1e-6)  # the last is the floor
    assert_allclose(np.bincount(plan_states(model, 820)), [120, 500, 200], atol=10)
    assert_allclose(np.bincount(plan_states(model, 70, first_state=1)), [0, 50, 20], atol=1)


def test_more_states_than_steps_are_refused():
    with pytest.raises(LearningError, match="shortest"):
        fit_hsmm([np.arange(5.0)[:, None, None]], 6)
