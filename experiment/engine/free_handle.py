"""A trial's forces on a free handle."""

from dataclasses import replace

import numpy as np

from experiment.controller.plan import Plan
from experiment.engine.checks import as_rated
from experiment.plugins import Scene, Trial
from hardware.drivers import Ratings


def free_handle_fault(
    trial: Trial, rate_hz: float, delay_s: float, rated: Ratings, judges_push: bool = True
) -> str | None:
    """What the trial's compiled kernels do wrong with no hand on the handle, if anything.

    How hard a force pushes at the start does not depend on the device, so a test for another device can leave it out.
    """
    if (plan := _runnable_plan(trial)) is None:
        return None
    # They load Numba, which reading a study does not need.
    from experiment.controller.free_handle.bench import Handle
    from experiment.controller.free_handle.passed import failure_of
    from experiment.controller.free_handle.verdict import Area

    safety = as_rated(trial.safety, rated)
    limit_n = min(safety.max_force_n, rated.max_force_n) or safety.max_force_n  # a mouse stands in for any device
    delay_s = round(delay_s * rate_hz) / rate_hz  # so that latencies of as many ticks are tested once
    handle = Handle(safety.handle_kg, safety.handle_damping_ns_m, safety.slave_kg, limit_n, delay_s, rate_hz)
    return failure_of(plan, handle, Area(_corners_m(trial.scene), _way_m(trial.scene)), judges_push)


def _runnable_plan(trial: Trial) -> Plan | None:
    """The task's own forces cannot run until their model is learnt. None if the protocol adds no other."""
    plan, condition = trial.plan, trial.condition
    if trial.model is not None or condition.task.learner(condition) is None:
        return plan
    if not condition.forces:
        return None
    waiting = {name: replace(term, active=False) for name, term in plan.forces.items() if name not in condition.forces}
    return replace(plan, forces={**plan.forces, **waiting}, live=None)


def _corners_m(scene: Scene) -> tuple[complex, complex]:
    points_m = np.concatenate(scene.outline)
    return complex(*points_m.min(axis=0)), complex(*points_m.max(axis=0))


def _way_m(scene: Scene) -> tuple[complex, ...]:
    if scene.way_m is not None:
        return tuple((np.asarray(scene.way_m) @ [1, 1j]).tolist())
    return tuple(complex(*sign.at_m) for sign in scene.signs if sign.text == "start")
