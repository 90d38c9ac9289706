"""Whether a known match and a known oddity threshold are found: `python -m tests.benchmarks.recovery.matching`.

Virtual people, all with one Weber fraction, go through the engine. It fails if a 99% interval misses the truth.
"""

import math
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from scipy import stats

from experiment.api import load_table
from experiment.plugins import observer
from experiment.simulation.cohort import simulate
from experiment.tasks.probing.hand import TRUST_IN_SIGHT
from protocols.source import merged
from tests.psychophysics.observers import among_several
from tests.psychophysics.studies import QUICK
from tests.studies import bundled, study_of

PEOPLE = 16
WEBER_FRACTION = 0.15
ONE_PRESS = QUICK | {"task": {"probes": 1}}


def rehearsed(protocol, table):
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(observer.POPULATION, weber_fraction=(WEBER_FRACTION, 0)),
    ):
        study = study_of(Path(folder), protocol)
        list(simulate(study, PEOPLE, jobs=1))
        return load_table(study.folder, table), study.protocol()


def is_found(name, found, truth):
    found = found.dropna()
    low, high = stats.ttest_1samp(found, truth).confidence_interval(0.99)
    print(
        f"{name}: {truth:.3g} found as {found.mean():.3g} (99% from {low:.3g} to {high:.3g}), n = {len(found)}",
        flush=True,
    )
    return low < truth < high


def matches():
    people, _ = rehearsed(merged(bundled("matching"), ONE_PRESS), "matches")
    honest, deeper = (people[people.condition == name] for name in ("Honest", "Deeper"))
    return [
        is_found("PSE", honest.pse, 200),
        is_found("PSE under a visual gain", deeper.pse, 200 / 1.5**TRUST_IN_SIGHT),
        is_found("Weber fraction", people.weber_fraction, math.sinh(WEBER_FRACTION)),
    ]


def oddity():
    asked = {"comparison": {"reference": 200, "intervals": 3, "oddity": True, "question": ""}}
    base = merged(merged(bundled("stiffness"), ONE_PRESS), asked) | {"conditions": {"Odd": {}}, "hypotheses": []}
    people, protocol = rehearsed(base, "thresholds")
    _, truth = among_several(protocol.condition("Odd").comparison, math.sinh(WEBER_FRACTION))
    return [is_found("JND of the odd one of three", people.jnd, truth)]


if __name__ == "__main__":
    sys.exit(0 if all(matches() + oddity()) else 1)
