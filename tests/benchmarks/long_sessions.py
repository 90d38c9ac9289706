"""Whether a trial's cost grows with the session: one person simulated with 250 trials, and with 2,000."""

import sys
import tempfile
import time
from pathlib import Path

from experiment.simulation.cohort import simulate
from tests.studies import study_of

SHORT, LONG = 250, 2000
TARGETS = 5

REACHES = {
    "forms": {"before": []},
    "task": {"kind": "reaching", "targets": TARGETS},
    "training": {"block": {"repetitions": 0}},
    "conditions": {"A": {}},
}
PRESSES = REACHES | {
    "task": {"kind": "probing", "probes": 1},
    "forces": {"surface": {"law": "wall", "stiffness_n_m": 150.0, "line_m": [[-1.0, 0.0], [1.0, 0.0]]}},
    "comparison": {"setting": "forces.surface.stiffness_n_m", "reference": 150},
}
KINDS = {
    "plain": (REACHES, {}),
    "scores": (REACHES, {"block": {"feedback": "score", "break_s": 1.0, "break_every": 100}}),
    "ratings": (REACHES, {"block": {"trial_questionnaires": ["confidence"]}}),
    "quest+": (PRESSES, {"comparison": {"procedure": "quest+"}}),
    "staircase": (PRESSES, {"comparison": {"procedure": "staircase"}}),
}


def processor_s(kind, trials):
    base, changes = KINDS[kind]
    if base is REACHES:
        changes = changes | {"phases": [{"name": "All", "repetitions": trials // TARGETS}]}
    else:
        changes = {"comparison": changes["comparison"] | {"trials": SHORT}}
        changes["phases"] = [{"name": "All", "sets": trials // SHORT}]
    with tempfile.TemporaryDirectory() as scratch:
        study = study_of(Path(scratch), base, **changes)
        start = time.process_time()
        session = study.session(*simulate(study, 1))
        took_s = time.process_time() - start
        assert len(session.progress.completed_trials) == trials
    return took_s


def main(kinds):
    print(f"{'':10} {SHORT:>6} {LONG:>6} trials, in seconds of processor time. In proportion is {LONG // SHORT} times")
    for kind in kinds:
        processor_s(kind, SHORT)  # imports and compiled code
        short_s, long_s = processor_s(kind, SHORT), processor_s(kind, LONG)
        print(f"{kind:10} {short_s:6.2f} {long_s:6.2f} {long_s / short_s:5.1f} times", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or KINDS)
