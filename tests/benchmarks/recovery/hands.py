"""Whether known explicit and implicit learning, and a known felt bias, are found.

`python -m tests.benchmarks.recovery.hands` has virtual people do the bundled `aiming` and `localisation`, and holds the
tables against what is inside each person. It fails if a 99% interval of the difference does not hold 0.
"""

import math
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import stats

from experiment.api import load_table
from experiment.procedures.locating.measures import scatter_m
from experiment.simulation.cohort import simulate
from experiment.tasks.localisation.hand import RelaxedHand
from experiment.tasks.reaching.hand import Reacher
from tests.studies import bundled, study_of

PEOPLE = 24


def simulated(name, *tables):
    with tempfile.TemporaryDirectory() as folder:
        study = study_of(Path(folder), bundled(name))
        list(simulate(study, PEOPLE, jobs=1))
        return [load_table(study.folder, table) for table in tables]


def is_found(name, unit, found, truth, precision=0.0):
    """`precision` is that to which the tables are rounded."""
    errors = np.array(found) - np.array(truth)
    low, high = stats.ttest_1samp(errors, 0).confidence_interval(0.99)
    print(
        f"{name}: {np.mean(truth):.2f} {unit}, found with a bias of {errors.mean():.3f} "
        f"(99% from {low:.3f} to {high:.3f}) and an SD of {errors.std(ddof=1):.2f} over {len(errors)} virtual people",
        flush=True,
    )
    return low - precision < 0 < high + precision


def aiming():
    inside, aim = [], Reacher.aim

    def watched(hand, start_m, target_m):
        aim_m = aim(hand, start_m, target_m)
        inside.append((math.degrees(hand.memory["reported_rad"]), math.degrees(hand.memory["turn"][0])))
        return aim_m

    with patch.object(Reacher, "aim", watched):
        (trials,) = simulated("aiming", "trials")
    trials = trials[trials.aim_deg.notna()].copy()
    trials[["true_explicit", "true_implicit"]] = np.array(inside) * -np.sign(trials[["rotation_deg"]].to_numpy())
    people = trials[trials.phase == "Rotation"].groupby("subject").mean(numeric_only=True)
    yield is_found("Explicit learning", "°", people.explicit_deg, people.true_explicit, precision=0.005)
    yield is_found("Implicit learning", "°", people.implicit_deg, people.true_implicit)


def localisation():
    hands, create = [], RelaxedHand.__init__

    def watched(hand, *arguments):
        create(hand, *arguments)
        hands.append(hand)

    with patch.object(RelaxedHand, "__init__", watched):
        trials, thresholds = simulated("localisation", "trials", "thresholds")
    bias_mm, noise_mm = (1000 * np.array([getattr(hand, name) for hand in hands]) for name in ("bias_m", "noise_m"))
    people, fitted = trials[trials.condition == "Point"].groupby("subject"), thresholds.pse.notna().to_numpy()
    yield is_found("Bias to the right, pointed", "mm", 1000 * people.error_x_m.mean(), bias_mm.real)
    yield is_found("Bias forwards, pointed", "mm", 1000 * people.error_y_m.mean(), bias_mm.imag)
    yield is_found("Scatter", "mm", [1000 * scatter_m(of_person) for _, of_person in people], noise_mm)
    yield is_found("Bias to the right, judged", "mm", 1000 * thresholds.pse[fitted], bias_mm.real[fitted])


if __name__ == "__main__":
    sys.exit(0 if all([*aiming(), *localisation()]) else 1)
