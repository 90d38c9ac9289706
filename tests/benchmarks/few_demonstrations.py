"""Our default against its peers, with 3 to 6 demonstrations: python -m tests.benchmarks.few_demonstrations [FOLDER]

FOLDER holds the 30 .mat files of the LASA handwriting data set (Khansari-Zadeh and Billard 2011), which is not part of
munin: see "Outside data" in docs/results.md. The valve is read from ../shared/reference. Absent data are passed over.
"""

import sys
from pathlib import Path

import numpy as np
from movement_primitives.dmp import DMP
from scipy.io import loadmat
from threadpoolctl import threadpool_limits

from experiment.learning.model import Demonstration, Recipe, common_rests, path_for, train
from experiment.learning.selection import choose_states
from experiment.learning.timing import interpolate
from tests.conftest import REFERENCE
from tests.learning.movements import blended_mean, reach

PHASES = np.linspace(0, 1, 200)


def ours(movements):
    taught = [Demonstration.between_its_ends(points, PHASES) for points in movements]
    rests = common_rests(taught)
    taught = [demo.with_rests(rests) for demo in taught]
    model = train(taught, choose_states(taught, Recipe()), Recipe())
    return lambda ends: path_for(model, Demonstration.between_its_ends(ends, np.array([0.0, 1.0])), PHASES)


def primitive(movements):
    """It imitates one movement, so it is given the mean."""
    dmp = DMP(movements.shape[2], dt=PHASES[1], n_weights_per_dim=30, smooth_scaling=True)
    dmp.imitate(PHASES, movements.mean(0))

    def path(ends):
        dmp.configure(start_y=ends[0].copy(), goal_y=ends[1].copy())
        times, points = dmp.open_loop()
        return interpolate(points, times, PHASES)

    return path


def errors(movements, count):
    """Each method's root mean square distance, at equal times, from the movements that it was not shown."""
    distances = []
    for first in (0, 2, 4):
        taught, held_out = np.split(np.roll(movements, first, axis=0), [count])
        methods = [ours(taught), lambda ends, taught=taught: blended_mean(taught, ends), primitive(taught)]
        for points in held_out:
            distances.append([np.sqrt(np.square(path(points[[0, -1]]) - points).sum(1).mean()) for path in methods])
    return np.mean(distances, axis=0)


def handwriting(file):
    demos = loadmat(file, simplify_cells=True)["demos"]
    return np.array([interpolate(demo["pos"].T, demo["t"] / demo["t"][-1], PHASES) for demo in demos])


def data_sets(folder):
    random = np.random.default_rng(7)
    ends = random.normal([[0, 0], [0.2, 0]], 0.03, (5, 10, 2, 2))
    yield "Synthetic reaches", [np.array([reach(random, *pair, 200, 3e-4) for pair in each]) for each in ends]
    if (valve := REFERENCE / "baxter_valve.npz").exists():
        yield "Valve, positions", [np.load(valve)["demos"][..., :3]]
    else:
        print(f"No valve: {valve} is absent.")
    if files := sorted(Path(folder).glob("*.mat")) if folder else []:
        yield "LASA, shapes not tuned to", [handwriting(file) for file in files[1::2]]
    else:
        print("No handwriting: give the folder of LASA's .mat files.")


if __name__ == "__main__":
    print("Our error as a share of the peer's, as the mean (and the median) over the movements:")
    with threadpool_limits(1):
        for name, sets in data_sets(sys.argv[1] if sys.argv[1:] else None):
            for count in (3, 4, 5, 6):
                each = np.array([errors(movements, count) for movements in sets])
                shares = (each[:, :1] / each[:, 1:]).T
                blend, dmp = (f"{share.mean():.2f} ({np.median(share):.2f})" for share in shares)
                print(f"{name:<28}{count} demonstrations: blended mean {blend}, primitive {dmp}", flush=True)
