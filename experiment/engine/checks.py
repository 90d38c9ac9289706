"""What makes a protocol impossible or unsafe, beyond what its schema can tell."""

import numpy as np
import shapely

from experiment.controller.plans import Plan
from experiment.controller.stability import is_stable
from protocols.condition import Condition
from protocols.geometry import corridor, route
from protocols.schema import Protocol

REMEDY = "Raise model.states, lower model.regularisation_m2, or give other demonstrations"


def geometry_fault(condition: Condition) -> str | None:
    task, detection = condition.task, condition.detection
    for name, segment in task.segments.items():
        if segment.arc and segment.arc.radius_m <= task.width_of(name) / 2:
            return f"the arc '{name}' is wider than twice its radius, so it has no inner wall"
    for path in task.path_numbers:
        line = route(task, path)
        if detection.walls and detection.start_radius_m >= line.widths_m[0] / 2:
            return (
                f"path {path} is {line.widths_m[0] * 1000:g} mm wide at its start, so a wall lies inside the "
                f"start's radius of {detection.start_radius_m * 1000:g} mm. Widen it, or lower detection.start_radius_m"
            )
        along_m = np.linspace(0, line.length_m, 4000)
        for end, radius_m, name in (
            (0, detection.start_radius_m, "start"),
            (-1, detection.target_radius_m, "target"),
        ):
            near = np.linalg.norm(line.position(along_m) - line.points_m[end], axis=1) <= radius_m
            if (np.abs(along_m[near] - along_m[end]) > 3 * radius_m).any():
                return f"path {path} passes through its own {name} on the way, which would end every attempt"
        if line.length_m <= 2 * (detection.start_radius_m + detection.target_radius_m):
            return f"path {path} is only {line.length_m * 1000:g} mm long: its start and target all but touch"
    return None


def gain_fault(condition: Condition, protocol: Protocol, delay_s: float) -> str | None:
    guidance, setup = condition.guidance, protocol.setup
    if not guidance.enabled or is_stable(guidance, protocol.safety, setup.rate_hz, delay_s):
        return None
    return (
        f"guidance of {guidance.stiffness_n_m:g} N/m with a look-ahead of {guidance.look_ahead_s:g} s is unstable "
        f"on a {protocol.safety.handle_kg:g} kg handle at {delay_s * 1000:g} ms of delay. Change "
        "guidance.stiffness_n_m or guidance.look_ahead_s"
    )


def reference_fault(plan: Plan) -> str | None:
    condition = plan.condition
    if not plan.references or not condition.guidance.is_correct or not condition.detection.walls:
        return None
    curve_m = plan.references[plan.path].curve_m
    halves = np.array_split(curve_m, 2)
    first = np.linalg.norm(halves[0] - condition.task.start(plan.path), axis=1).argmin()
    to_target_m = np.linalg.norm(halves[1] - condition.task.target(plan.path), axis=1)
    between_m = curve_m[first : len(halves[0]) + to_target_m.argmin() + 1]
    outside_m = shapely.distance(corridor(condition.task), shapely.points(between_m))
    if not outside_m.any():
        short_m = to_target_m.min() - condition.task.width_of(condition.task.paths[plan.path - 1][-1]) / 2
        return f"the correct reference of path {plan.path} stops short of its target. {REMEDY}" if short_m > 0 else None
    x_m, y_m = between_m[outside_m.argmax()]
    return (
        f"the correct reference of path {plan.path} leaves the corridor by {outside_m.max() * 1000:.1f} mm near "
        f"({x_m:.3f}, {y_m:.3f}). {REMEDY}"
    )
