"""Learning against its peers, on one thread: python -m tests.benchmarks.learning [speed|recognition]

The last rows of `speed` need two files that are not part of munin, in ../shared/reference. The section "Outside data"
of docs/results.md says where they come from and what they hold.
"""

import sys
import time
import warnings
from functools import partial

import numpy as np
from gmr import GMM
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from experiment.learning.covariance import Structure
from experiment.learning.em import fit
from experiment.learning.forward import forward
from experiment.learning.hsmm import fit_hsmm, time_bins
from experiment.learning.mixture import Mixture, log_densities, product
from experiment.learning.regression import regress
from experiment.learning.tracking import double_integrator, track
from tests.conftest import REFERENCE
from tests.learning.movements import decision_times, reach
from tests.learning.outside import local_sequences


def best_ms(*works, repeats=15):
    """The least time of each piece of work. They take turns, so that they meet the same load."""
    times = np.empty((repeats + 1, len(works)))
    for turn in times:
        for index, work in enumerate(works):
            began = time.process_time()
            work()
            turn[index] = time.process_time() - began
    return 1e3 * times[1:].min(0)


def show(name, ours, peer, theirs):
    print(f"{name:<48}{ours:9.3f} ms  {peer:<24}{theirs:9.3f} ms {theirs / ours:6.1f} x")


def mixtures():
    random = np.random.default_rng(0)
    reaches = [np.c_[np.linspace(0, 1, 1000), reach(random, [0, 0], [0.2, 0], 1000)] for _ in range(12)]
    points = np.concatenate(reaches)
    start = fit(points[:, None], 3, iterations=0)
    for iterations in (20, 100):
        peer = GaussianMixture(
            3,
            tol=0,
            max_iter=iterations,
            reg_covar=1e-8,
            init_params="random_from_data",  # the cheapest; the given start replaces it
            weights_init=start.priors,
            means_init=start.means[:, 0],
            precisions_init=np.linalg.inv(start.covariances[:, 0]),
        )
        options = {"start": start, "regularisation": 1e-8, "iterations": iterations, "tolerance": 0}
        ours, theirs = best_ms(partial(fit, points[:, None], 3, **options), partial(peer.fit, points), repeats=7)
        np.testing.assert_allclose(fit(points[:, None], 3, **options).means[:, 0], peer.means_, atol=1e-8)
        show(f"EM, 12,000 points, {iterations} iterations", ours, "scikit-learn", theirs)

    mixture = Mixture(peer.weights_, peer.means_, peer.covariances_)
    other = GMM(3, mixture.priors, mixture.means, mixture.covariances)
    for count in (200, 1100, 10_000):
        inputs = np.linspace(0, 1, count)
        predict = partial(other.predict, np.array([0]), inputs[:, None])
        ours, theirs = best_ms(partial(regress, mixture, inputs), predict, repeats=200)
        np.testing.assert_allclose(regress(mixture, inputs).means, predict(), atol=1e-8)
        show(f"GMR with covariances, {count} inputs", ours, "gmr, means alone", theirs)


def published_sizes():
    """The others' times were taken earlier on the same kind of machine; they do not run here."""
    if absent := [name for name in ("baxter_valve.npz", "cmu_salsa_60_10.npz") if not (REFERENCE / name).exists()]:
        print(f"The other rows need {' and '.join(absent)} in {REFERENCE}: see 'Outside data' in docs/results.md.")
        return
    valve = np.load(REFERENCE / "baxter_valve.npz")
    sequences = local_sequences(valve, slice(4))
    clip = np.load(REFERENCE / "cmu_salsa_60_10.npz")["data"][:, None]
    for name, data, states, count, theirs in (("valve", sequences, 7, 20, 15), ("94-D", [clip], 75, 5, 2700)):
        local, bins = np.concatenate(data), time_bins([len(each) for each in data], states)
        options = {"structure": Structure("semitied"), "iterations": count, "tolerance": 0}
        mixture, chain = best_ms(
            partial(fit, local, states, start=bins, **options),
            partial(fit_hsmm, data, states, **options),
            repeats=3,
        )
        show(f"Semi-tied EM, {name}, per iteration", mixture / count, "fastest other, recorded", theirs)
        show(f"Semi-tied HSMM, {name}, per iteration", chain / count, "fastest other, recorded", theirs)

    model = fit_hsmm(sequences, 7, tying=1)
    world = product(model.emissions, valve["A"][4], valve["b"][4])
    points, states = valve["demos"][4], time_bins([200], 7)
    Q, system = np.linalg.inv(world.covariances)[states], double_integrator(7, 0.1)
    filtering, tracking = best_ms(
        lambda: forward(model.initial, model.transitions, model.duration_pmf, log_densities(world, points)),
        lambda: track(*system, Q, 9 * np.eye(7), world.means[states], points[0]),
        repeats=100,
    )
    show("Forward pass with emissions, 7 states, 200 steps", filtering, "fastest other, recorded", 3.6)
    show("Tracking, 14 states, 200 steps", tracking, "fastest other, recorded", 3.9)


def recognition():
    accuracies = [0.8, 0.9, 0.95, 0.99]
    times = np.mean([decision_times(500, accuracies, seed) for seed in range(5)], axis=0)
    print("Share of a synthetic approach that has passed at the decision:")
    for accuracy, (ours, nearest) in zip(accuracies, times, strict=True):
        print(f"  {accuracy:.0%} right: posterior {ours:.0%}, nearest target {nearest:.0%}")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["speed", "recognition"]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # that the peer's EM was cut short
        if "speed" in parts:
            mixtures()
            published_sizes()
        if "recognition" in parts:
            recognition()
