"""Measures of an attempt that only the simulation's tests and benchmarks need."""

import numpy as np

from tests.controller.bench import adapted, guidance_of


def reference_moved(trial, samples):
    """The furthest that any point between start and target got from where it began."""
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
