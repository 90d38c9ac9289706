import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.mixture import GaussianMixture

from experiment.learning import estimator
from experiment.learning.covariance import KINDS, Structure
from experiment.learning.em import fit
from experiment.learning.errors import LearningError
from tests.learning.outside import answers, assert_same_mixture, task_mixture

CENTRES = np.array([[0, 0, 0, 0, 0], [9, 9, 0, 0, 9], [0, 9, 9, 9, 0]])


def clusters(seed=0, count=200):
    random = np.random.default_rng(seed)
    loadings = random.normal(0, 0.6, (3, 2, 5))
    points = CENTRES[:, None] + random.normal(size=(3, count, 2)) @ loadings
    return (points + random.normal(0, [0.3, 0.4, 0.5, 0.6, 0.7], points.shape)).reshape(-1, 1, 5)


@pytest.mark.parametrize(("stage", "iterations"), [("after_1", 1), ("after_10", 10)])
def test_semi_tied_em_matches_pbdlib(reference, stage, iterations):
    peer, heard = answers(reference, "semitied_zshape"), []
    ours = fit(
        peer["data"][:, None],
        3,
        start=task_mixture(peer["init"]),
        structure=Structure("semitied", sweeps=peer["inner_sweeps"]),
        regularisation=peer["reg"],
        iterations=iterations,
        tolerance=0,
        report=heard.append,
    )
    theirs = task_mixture(peer[stage])
    # pbdlib adds 1e-4 to the diagonal of a basis whose entries are near 10.
    assert_allclose(ours.means, theirs.means, atol=1e-4)
    assert_allclose(ours.covariances, theirs.covariances, atol=5e-5 * theirs.covariances.max())
    assert_allclose(heard, peer[stage]["loglik"], atol=1e-4)


@pytest.mark.filterwarnings("ignore:Best performing initialization did not converge")
@pytest.mark.parametrize(("kind", "theirs"), [("full", "full"), ("diagonal", "diag"), ("isotropic", "spherical")])
def test_structures_match_scikit_learn(kind, theirs):
    points, structure = clusters() * [0.1, 0.1, 0.1, 0.3, 0.3], Structure(kind)
    start = fit(points, 4, structure=structure, iterations=0)
    precisions = np.linalg.inv(start.covariances[:, 0])
    shaped = {"full": precisions, "diag": precisions.diagonal(0, 1, 2), "spherical": precisions[:, 0, 0]}
    peer = GaussianMixture(4, covariance_type=theirs, tol=0, max_iter=10, reg_covar=1e-6)
    peer.set_params(weights_init=start.priors, means_init=start.means[:, 0], precisions_init=shaped[theirs])
    peer.fit(points[:, 0])
    ours = fit(points, 4, start=start, structure=structure, regularisation=1e-6, iterations=10, tolerance=0)
    assert_allclose(ours.means[:, 0], peer.means_, atol=1e-9)
    full = peer.covariances_ if kind == "full" else peer.covariances_.reshape(4, -1, 1) * np.eye(5)
    assert_allclose(ours.covariances[:, 0], full, atol=1e-9)


def test_subspace_models_match_scikit_learn():
    random = np.random.default_rng(0)
    common = random.normal(size=(1000, 1, 2)) @ random.normal(size=(2, 8))
    points = common + random.normal(0, np.linspace(0.5, 1, 8), common.shape)
    analysis = FactorAnalysis(2, tol=1e-10, max_iter=5000, svd_method="lapack").fit(points[:, 0])
    components = PCA(2).fit(points[:, 0])
    for kind, expected in (("factor", analysis.get_covariance()), ("ppca", components.get_covariance() * 0.999)):
        ours = fit(points, 1, structure=Structure(kind, rank=2), floor=0, iterations=1000, tolerance=1e-13)
        assert_allclose(ours.covariances[0, 0], expected, atol=1e-4)


def test_blocks_keep_only_their_own_covariances():
    points = clusters()
    ours = fit(points, 1, structure=Structure("block", blocks=(2, 3)), floor=0).covariances[0, 0]
    expected = np.cov(points[:, 0].T, ddof=0)
    expected[:2, 2:] = expected[2:, :2] = 0
    assert_allclose(ours, expected, atol=1e-10)


def test_semi_tied_covariances_share_a_basis_per_frame():
    points = np.concatenate([clusters(1), clusters(2)], axis=1)
    for first, second, third in fit(points, 3, structure=Structure("semitied")).covariances.swapaxes(0, 1):
        inverse = np.linalg.inv(first)
        assert_allclose(second @ inverse @ third, third @ inverse @ second, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_every_structure_climbs_finds_the_clusters_and_ignores_units(kind):
    structure, heard = Structure(kind, rank=2, blocks=(2, 3)), []
    points = np.concatenate([clusters(1), clusters(2)], axis=1)
    model = fit(points, 3, structure=structure, report=heard.append)
    assert (np.diff(heard) > -1e-6).all()
    assert np.abs(model.means[:, None, 0] - CENTRES).max(-1).min(0).max() < 0.3
    units = np.full(5, 1e3) if structure.shares_a_unit else np.array([1e-4, 1, 1e3, 1e4, 1e-2])
    other = fit((points + 1e4) * units, 3, structure=structure)
    assert_allclose(other.means / units - 1e4, model.means, atol=1e-7)
    assert_allclose(other.covariances / np.outer(units, units), model.covariances, atol=1e-7)


def test_parameter_counts():
    counts = {kind: Structure(kind, rank=2, blocks=(7, 7)).parameters(7, 2, 14) for kind in KINDS}
    each = {"diagonal": 14, "block": 56, "isotropic": 1, "factor": 41, "ppca": 28}
    assert counts == {"full": 1470, "semitied": 588} | {kind: 14 * count for kind, count in each.items()}


def test_data_too_large_to_keep_its_moments_gives_the_same_model(monkeypatch):
    kept = fit(clusters(), 3)
    monkeypatch.setattr(estimator, "_KEPT_MOMENTS", 0)
    monkeypatch.setattr(estimator, "_BLOCK_POINTS", 77)
    assert_same_mixture(fit(clusters(), 3), kept, 1e-10)


@pytest.mark.parametrize(
    ("points", "states", "options", "message"),
    [
        (np.ones((9, 1, 2)), 1, {}, "All points are the same"),
        (np.tile([0.0, 1.0], 50).reshape(-1, 1, 1), 3, {}, "2 different points"),
        (np.array([0, np.nan]).reshape(2, 1, 1), 1, {}, "not finite"),
        (np.ones((9, 2)), 1, {}, "shape"),
        (clusters(), 0, {}, "from 1 to"),
        (np.zeros((2, 1, 300)), 1, {}, "limit"),
        (clusters(), 2, {"structure": Structure("factor", rank=5)}, "rank"),
        (clusters(), 2, {"structure": Structure("semitied", tying=np.nan)}, "tying"),
        (clusters()[:4], 1, {"floor": 0, "structure": Structure("diagonal"), "start": np.ones(4)}, "no points"),
        (clusters() * [1, 1, 1, 1, 0], 2, {"floor": 0}, "collapsed"),
    ],
)
def test_refusals(points, states, options, message):
    with pytest.raises(LearningError, match=message):
        fit(points, states, **options)


def test_the_compiled_loops_for_many_points_give_the_same_mixture(monkeypatch):
    random = np.random.default_rng(0)
    points = (random.normal(size=(17_001, 3)) + 3 * random.integers(3, size=(17_001, 1)))[:, None]
    assert estimator.Estimator(points, 3, Structure(), 1e-4, None).is_thin
    compiled = fit(points, 3)
    monkeypatch.setattr(estimator.thin, "pays_off", lambda *_: False)
    assert_same_mixture(compiled, fit(points, 3), 1e-9)
