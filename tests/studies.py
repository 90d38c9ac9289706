"""Small protocols and studies, made through the product's own front doors."""

import csv
from pathlib import Path

import tomlkit

from experiment.engine.creation import create_study
from experiment.engine.design import Design
from experiment.storage.samples import all_attempts
from protocols import source
from protocols.schema import validate

# Two blocks of one trial, with little waiting: about ten seconds in real time.
BRIEF = {
    "safety": {"ramp_s": 0.2},
    "forms": {"before": []},
    "task": {"width_m": 0.03, "paths": [["line"]], "segments": {"line": {"points_m": [[-0.04, 0.0], [0.04, 0.0]]}}},
    "block": {"repetitions": 1, "questionnaires": ["van_der_laan"]},
    "detection": {"dwell_s": 0.1, "start_radius_m": 0.004, "target_radius_m": 0.004},
    "training": {"block": {"repetitions": 0}},
    "conditions": {
        "Manual": {"guidance": {"enabled": False}},
        "waHSC": {"guidance": {"error": {"middle": {"left_m": 0.008}}}, "adaptation": {"method": "igmm"}},
    },
}
# Steering, reaching, and probing with a comparison
THREE_TASKS = BRIEF | {
    "block": {"repetitions": 2},
    "conditions": {
        "Steer": {},
        "Reach": {"task": {"kind": "reaching", "directions_deg": [45, 135], "feedback_s": 0.2}},
        "Probe": {
            "task": {"kind": "probing", "probes": 1},
            "forces": {"surface": {"law": "wall", "stiffness_n_m": 150.0, "line_m": [[-1.0, 0.0], [1.0, 0.0]]}},
            "comparison": {"setting": "forces.surface.stiffness_n_m", "reference": 150, "trials": 4},
        },
    },
}
_learnt = {}


def bundled(name):
    return source.read(source.locate(name))


def protocol_of(base, **changes):
    return validate(source.merged(bundled(base) if isinstance(base, str) else base, changes), "test")


def design_of(base, **changes):
    return Design.prepare(protocol_of(base, **changes), Path(), learnt=_learnt)


def write_protocol(file, base=BRIEF, **changes):
    file.write_text(tomlkit.dumps(source.merged(base, changes)), encoding="utf-8")
    return file


def study_of(tmp_path, base=BRIEF, **changes):
    return create_study(tmp_path / "study", write_protocol(tmp_path / "mine.toml", base, **changes), seed=1)


def guided(base=BRIEF, repetitions=3):
    """Only the guided condition, so that any trial has a force to lose."""
    return source.merged(base, {"block": {"repetitions": repetitions}}) | {
        "conditions": {"waHSC": base["conditions"]["waHSC"]}
    }


def attempts_of(session):
    """Without the virtual hand's own slips."""
    return [each for each in all_attempts(session) if each.outcome not in ("collision", "false_start")]


def rows_of(file):
    with file.open(encoding="utf-8", newline="") as text:
        return list(csv.DictReader(text))
