"""Whether a known exponent and a known information transfer are found: `python -m tests.benchmarks.recovery.scaling`.

Virtual people do the bundled `magnitude`, all with one exponent. Answers to an identification are drawn from a known
matrix. It fails if the exponent is biased, or if the two estimates of information do not enclose the truth.
"""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from scipy import stats

from experiment.api import information_transfer, load_table
from experiment.plugins import observer
from experiment.procedures.identification.confusions import Confusions
from experiment.simulation.cohort import simulate
from tests.studies import bundled, study_of

PEOPLE = 40
EXPONENTS = {
    "free": (0.6, {}),
    "with a standard": (1.3, {"magnitude": {"standard": 155}}),
    "under a limit of 2.2 N": (0.6, {"safety": {"max_force_n": 2.2}}),
}
STIMULI, D_PRIME, MATRICES = 5, 1.5, 2000


def is_exponent_found(name, exponent, changes):
    with tempfile.TemporaryDirectory() as folder, patch.dict(observer.OF_NUMBERS, exponent=(exponent, 0)):
        study = study_of(Path(folder), bundled("magnitude"), **changes)
        list(simulate(study, PEOPLE, jobs=1))
        laws = load_table(study.folder, "power_laws")
    found = laws.exponent.dropna()
    low, high = stats.ttest_1samp(found, exponent).confidence_interval(0.99)
    cut = laws.force_limited.sum() / (laws.force_limited + laws.answers).sum()
    print(
        f"Exponent {exponent}, {name}: {found.mean():.3f} (99% from {low:.3f} to {high:.3f}), "
        f"SD {found.std():.3f} over {len(found)} virtual people; {cut:.0%} of trials cut",
        flush=True,
    )
    return low < exponent < high


def is_information_enclosed(repetitions, random):
    """Neighbouring stimuli lie D_PRIME apart, with the criteria halfway."""
    edges = np.array([-np.inf, *(np.arange(STIMULI - 1) + 0.5), np.inf])
    chances = np.diff(stats.norm.cdf(D_PRIME * (edges - np.arange(STIMULI)[:, None])))
    table, measured = SimpleNamespace(names=list(range(STIMULI))), []
    for _ in range(MATRICES):
        records = [
            {"level": level, "answer": answer, "force_limited": False}
            for level, row in enumerate(chances)
            for answer in random.choice(STIMULI, repetitions, p=row)
        ]
        measures = Confusions(table, records).measures()
        measured.append((measures["information_bits"], measures["corrected_information_bits"]))
    truth, (plain, corrected) = information_transfer(chances), np.mean(measured, axis=0)
    print(f"Information {truth:.3f} bits, {STIMULI * repetitions} trials: {plain:.3f}, corrected {corrected:.3f}")
    return corrected < truth < plain


def main():
    random = np.random.default_rng(1)
    found = [is_information_enclosed(repetitions, random) for repetitions in (5, 25, 100)]
    found += [is_exponent_found(name, *case) for name, case in EXPONENTS.items()]
    return all(found)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
