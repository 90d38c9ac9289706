"""Virtual sessions, and measures of an attempt, that only the simulation's tests and benchmarks need."""

from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from experiment.analysis.recordings import running_samples
from experiment.engine.design import Design
from experiment.simulation.cohort import simulate
from experiment.simulation.temporary_study import analysed, study_files, temporary_study
from experiment.storage.samples import column_arrays, read_recording
from experiment.tasks.steering import person
from protocols.source import merged
from tests.controller.bench import adapted, guidance_of
from tests.studies import bundled, design_of, protocol_of

NO_TRAINING = {"training": {"block": {"repetitions": 0}}}
MANUAL = {"guidance": {"enabled": False}}


def left(middle_m, end_m=None):
    """A condition whose reference is wrong."""
    end_m = middle_m if end_m is None else end_m
    return {"guidance": {"error": {"middle": {"left_m": middle_m}, "end": {"left_m": end_m}}}}


def adapted_by(method, condition):
    return merged(condition, {"guidance": {"enabled": True}, "adaptation": {"method": method}})


def with_conditions(base, **conditions):
    return bundled(base) | {"conditions": conditions, "hypotheses": [], "analysis": {}}


def alone(condition, base="thesis"):
    """One block and nothing else, so that the same people meet each variant with the same luck."""
    return merged(with_conditions(base, it=condition) | NO_TRAINING, {"forms": {"before": [], "after": []}})


def changing(before_m, after_m):
    """The carried estimate, and an error that changes after eight trials."""
    phases = [
        {"name": "Before", "repetitions": 2, "settings": left(before_m)},
        {"name": "After", "repetitions": 1, "settings": left(after_m)},
    ]
    return alone(adapted_by("carried", {})) | {"phases": phases}


@contextmanager
def simulated(settings, people=1, seed=1, traits=None, folder=None):
    """A temporary study. Other `traits` reach only this process, so all its people are simulated here."""
    design = Design.prepare(protocol_of(settings), folder) if folder else design_of(settings)
    with (
        patch.object(person, "population", lambda: traits) if traits else nullcontext(),
        temporary_study(study_files(settings, design, folder or Path()), seed) as study,
    ):
        list(simulate(study, people, seed, jobs=1))
        yield study


def trials_of(settings, people=1, seed=1, **options):
    """The rows of trials.csv, without training."""
    with simulated(settings, people, seed, **options) as study:
        return analysed(study).trials


def measured(study, measure):
    """A row for each attempt, with what `measure` makes of its trial and its samples."""
    rows = []
    for session in study.sessions():
        design = Design.of(session)
        recordings = {file: column_arrays(read_recording(session, file)) for file in session.progress.recordings}
        for each in session.progress.attempts.values():
            trial = design.trial(session.group, each.condition, each.path, each.settings)
            if samples := running_samples(recordings[each.file], each):
                rows.append(vars(each) | {"subject": session.subject} | measure(trial, samples))
    return pd.DataFrame(rows)


def reference_moved(trial, samples):
    """The furthest that any point between start and target got from the unadapted reference."""
    basis = guidance_of(trial).basis
    moves_m = np.tensordot(adapted(trial, samples)[::50, : len(basis)], basis[:, 50:1050:10], 1)
    return {"moved_mm": 1000 * float(np.linalg.norm(moves_m, axis=2).max())}


def recognition(trial, samples):
    """How far the tool was into its branch when the right target was recognised for good.

    It is measured along the branch, from the junction of the centre lines.
    """
    task = trial.condition.task
    if trial.condition.guidance.recognition == "off":
        return {}
    wrong = np.flatnonzero(samples["recognised_path"] != trial.path)
    decided = min(wrong[-1] + 1, len(samples["slave_x_m"]) - 1)
    junction_m, target_m = np.array(task.segments[task.paths[trial.path - 1][-1]].centre_line())
    tool_m = np.array([samples["slave_x_m"][decided], samples["slave_y_m"][decided]])
    return {
        "into_branch_mm": 1000
        * float((tool_m - junction_m) @ (target_m - junction_m) / np.hypot(*(target_m - junction_m)))
    }
