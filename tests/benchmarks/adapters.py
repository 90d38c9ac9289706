"""The adapters on virtual participants: `python -m tests.benchmarks.adapters [usual|many|unlike|elsewhere]`.

No tuning used this seed, or the unlike hands. Each setting is one block, met by the same people with the same luck.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from experiment.simulation.temporary_study import analysed
from experiment.tasks.steering.person import population
from protocols.source import merged
from tests.conftest import run_munin
from tests.simulation.outcomes import (
    MANUAL,
    adapted_by,
    alone,
    changing,
    left,
    measured,
    recognition,
    reference_moved,
    simulated,
    trials_of,
)
from tests.studies import bundled, study_of

SEED = 8102
TIME, HITS, PEAK, MEAN = METRICS = ["completion_time_s", "wall_hits", "max_conflict_force_n", "mean_conflict_force_n"]
WRONG = left(0.0175)
ERRORS = {
    "5 mm": left(0.005),
    "10 mm": left(0.01),
    "end frame turned 15°": {"guidance": {"error": {"end": {"turn_deg": 15.0}}}},
    "middle frame turned 15°": {"guidance": {"error": {"middle": {"turn_deg": 15.0}}}},
}
CHANGES = {"left to right": (0.0175, -0.0175), "left to none": (0.0175, 0.0), "none to 5 mm": (0.0, 0.005)}
UNLIKE = {  # factors on the medians
    "limp": {"stiffness_n_m": 0.6, "resisting": 0.7},
    "stiff": {"stiffness_n_m": 1.8, "yielding": 0.5},
    "hasty": {"pace": 1.5, "corner_slowing": 0.5},
    "shaky": {"noise_m": 1.4, "tremor_n": 3.0},
    "slow to see": {"visual_delay_s": 1.5, "corner_cutting": 2.0},
}


def show(name, trials):
    means = trials[METRICS].astype(float).mean()
    print(
        f"  {name:36} {means[TIME]:.2f} s, {means[HITS]:.3f} hits, peak {means[PEAK]:.2f} N, mean {means[MEAN]:.2f} N"
    )
    return means


def targets(people, few, stiffnesses, errors, changes, traits=None):
    def run(name, condition, count=people):
        return show(name, trials_of(alone(condition), count, SEED, traits=traits))

    def correct(name, condition):
        with simulated(alone(condition), people, SEED, traits) as study:
            means, attempts = (
                show(name, analysed(study).trials),
                measured(study, reference_moved) if condition else None,
            )
        if attempts is not None:
            moved = (attempts.moved_mm > 1).groupby(attempts.outcome).agg(["sum", "size"])
            print(f"    attempts in which it moved over 1 mm, of all: {moved.T.to_dict('list')}")
        return means

    manual, right, wrong = run("Manual", MANUAL), correct("cHSC", {}), run("wHSC", WRONG)
    for name, method in (("wfHSC", "frames"), ("wcHSC", "carried")):
        own = run(name, adapted_by(method, WRONG))
        regained = (manual[TIME] - own[TIME]) / (manual[TIME] - right[TIME])
        print(f"    peak cut {1 - own[PEAK] / wrong[PEAK]:.1%}, time regained {regained:.0%},", end=" ")
        print(f"{own[HITS] / manual[HITS]:.0%} of Manual's hits")
    own = correct("Carried, correct reference", adapted_by("carried", {}))
    print(f"    time {own[TIME] / right[TIME] - 1:+.1%}, hits {own[HITS] - right[HITS]:+.3f}")
    for stiffness in stiffnesses:
        run(f"Wrong, fixed at {stiffness:g} N/m", merged(WRONG, {"guidance": {"stiffness_n_m": stiffness}}))
    for name in errors:
        if not traits:
            run(f"{name}, fixed", ERRORS[name], few)
        run(f"{name}, carried", adapted_by("carried", ERRORS[name]), few)
    for name in changes:
        trials = trials_of(changing(*CHANGES[name]), few, SEED, traits=traits).query("phase == 'After'")
        print(f"  {name}: peak in the trials after it {trials.groupby('trial')[PEAK].mean().round(2).tolist()} N")


def usual():
    targets(80, 20, (25.0, 50.0, 88.0), ERRORS, CHANGES)


def many():
    """The time regained is a ratio of two differences, so 80 people leave it uncertain."""
    conditions = MANUAL, {}, adapted_by("carried", WRONG)
    times = np.array([trials_of(alone(each), 480, SEED).groupby("subject")[TIME].mean() for each in conditions], float)

    def regained(manual, right, own):
        return (manual - own).mean() / (manual - right).mean()

    for people in (80, 480):
        own = times[:, :people]
        low, high = stats.bootstrap(own, regained, paired=True, rng=0).confidence_interval
        print(f"  {people} people: time regained {regained(*own):.0%} ({low:.0%} to {high:.0%})")


def unlike():
    for name, factors in UNLIKE.items():
        print(name)
        traits = {trait: (median * factors.get(trait, 1), spread) for trait, (median, spread) in population().items()}
        targets(16, 8, (25.0, 88.0), list(ERRORS)[:3], ["left to right"], traits)


def elsewhere():
    for base in ("tunnel", "steering"):
        for method in ("none", "frames", "carried"):
            show(f"{base}, {method}", trials_of(alone(adapted_by(method, WRONG), base), 8, SEED))
    for method in ("none", "direct", "generative"):
        once = WRONG | {"block": {"repetitions": 1}}
        show(f"thesis, {method}", trials_of(alone(adapted_by(method, once)), 8, SEED))
    for method in ("igmm", "frames"):
        for rate_hz in (500, 2000):
            settings = merged(alone(adapted_by(method, WRONG)), {"setup": {"rate_hz": rate_hz}})
            show(f"{method} at {rate_hz} Hz", trials_of(settings, 8, SEED))
    with tempfile.TemporaryDirectory() as folder:
        taught = study_of(Path(folder), bundled("assist"), model={"demonstrations": "demonstrations.csv"})
        run_munin("teach", taught.folder, "--operator", "virtual", "--headless", "--speed", "max")
        for name, settings in (("synthetic", bundled("assist")), ("taught", taught.settings())):
            with simulated(settings, 12, SEED, folder=taught.folder) as study:
                done = measured(study, recognition).query("condition == 'Recognised' and outcome == 'completed'")
            into_mm = done.into_branch_mm
            print(f"Recognition, {name}: within 1 cm in {(into_mm < 10).mean():.1%}; median {into_mm.median():.1f} mm")


if __name__ == "__main__":
    for part in (usual, many, unlike, elsewhere):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
