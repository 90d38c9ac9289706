"""One tick against `gmr`, and simulation against real time, on one core: `python -m tests.benchmarks.tick`."""

import os
import tempfile
import time
import timeit
from pathlib import Path

from gmr import GMM

from experiment.engine.creation import create_study
from experiment.references.reference import INPUTS
from experiment.simulation.cohort import simulate
from tests.controller.bench import Bench, adapted, guidance_of
from tests.studies import design_of

TICKS = 1500


def tick_us(plan):
    """The mean over a move along the middle, from Python, with the writing of each reading included."""
    bench = Bench(plan).get_ready()
    bench.move((-0.05, 0), (-0.03, 0))
    t_us, master_x_m, slave_x_m = (bench.reading.base[name] for name in ("t_us", "master_x_m", "slave_x_m"))
    readings = [(int(t_us[0]) + 1000 * i, -0.03 + 4e-5 * i) for i in range(1, TICKS + 1)]
    tick, started_s = bench.tick, time.perf_counter()
    for t_us[0], master_x_m[0] in readings:
        slave_x_m[0] = master_x_m[0]
        tick()
    spent_s = time.perf_counter() - started_s
    assert bench.phase == "running" and adapted(plan, bench.sample).any()
    return spent_s / TICKS * 1e6


os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
design = design_of("extended")
mixture = guidance_of(design.trial("", "waHSC", 1)).references[1].mixture
peer = GMM(3, mixture.priors, mixture.means, mixture.covariances)
peer_us = min(timeit.repeat(lambda: peer.predict([0], INPUTS[:, None]), number=50, repeat=9)) / 50 * 1e6
print(f"gmr's predict on {len(INPUTS)} points: {peer_us:.0f} µs")
for condition in ("waHSC", "wfHSC"):
    ours_us = min(tick_us(design.trial("", condition, 1)) for _ in range(9))
    print(f"A whole {condition} tick: {ours_us:.2f} µs, {peer_us / ours_us:.0f} times as fast (target: 200)")

for name in ("thesis", "extended", "assist"):
    with tempfile.TemporaryDirectory() as folder:
        study = create_study(Path(folder), name, seed=1)
        list(simulate(study, 1))
        started_s = time.perf_counter()
        subjects = list(simulate(study, 6, jobs=1))
        spent_s = time.perf_counter() - started_s
        simulated_s = sum(study.session(subject).progress.latest.t_s for subject in subjects)
        print(f"Simulating and recording {name}: {simulated_s / spent_s:.0f} times real time (target: 500)")
