"""What makes a corridor or its reference impossible, beyond what its schema can tell."""

from functools import lru_cache

import numpy as np
import shapely

from experiment.forces.guidance.law import GuidanceLaw
from experiment.forces.guidance.slow_adapters import adapter_fault
from experiment.plugins import Trial
from protocols.corridor import Corridor
from protocols.geometry import corridor, route
from protocols.steering import Detection, SteeringCondition

REMEDY = "Raise model.states, lower model.regularisation_m2, or give other demonstrations"


def fault_in(trial: Trial) -> str | None:
    condition = SteeringCondition.of(trial.condition)
    if (fault := geometry_fault(condition, trial.path)) or not trial.model:
        return fault
    law = GuidanceLaw.of(trial)
    return reference_fault(law) or adapter_fault(condition.adaptation, law.references[trial.path])


def geometry_fault(condition: SteeringCondition, path: int) -> str | None:
    """A gradual setting makes hundreds of conditions, which mostly have the same corridor."""
    return _geometry_fault(condition.task.model_dump_json(exclude={"kind"}), condition.detection, path)


@lru_cache(256)
def _geometry_fault(corridor_json: str, detection: Detection, path: int) -> str | None:
    task = Corridor.model_validate_json(corridor_json)
    for name, segment in task.segments.items():
        if segment.arc and segment.arc.radius_m <= task.width_of(name) / 2:
            return f"the arc '{name}' is wider than twice its radius, so it has no inner wall"
    line = route(task, path)
    if detection.walls and detection.start_radius_m >= line.widths_m[0] / 2:
        return (
            f"path {path} is {line.widths_m[0] * 1000:g} mm wide at its start, so a wall lies inside the "
            f"start's radius of {detection.start_radius_m * 1000:g} mm. Widen it, or lower detection.start_radius_m"
        )
    if detection.walls and line.widths_m.min() > line.length_m:
        return f"path {path} is {line.widths_m.min():g} m wide and only {line.length_m:g} m long. Widths are in metres"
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


def reference_fault(law: GuidanceLaw) -> str | None:
    condition = law.condition
    if not law.references or not condition.guidance.is_correct or not condition.detection.walls:
        return None
    curve_m = law.references[law.path].curve_m
    halves = np.array_split(curve_m, 2)
    first = np.linalg.norm(halves[0] - condition.task.start(law.path), axis=1).argmin()
    to_target_m = np.linalg.norm(halves[1] - condition.task.target(law.path), axis=1)
    between_m = curve_m[first : len(halves[0]) + to_target_m.argmin() + 1]
    outside_m = shapely.distance(corridor(condition.task), shapely.points(between_m))
    if not outside_m.any():
        short_m = to_target_m.min() - condition.task.width_of(condition.task.paths[law.path - 1][-1]) / 2
        return f"the correct reference of path {law.path} stops short of its target. {REMEDY}" if short_m > 0 else None
    x_m, y_m = between_m[outside_m.argmax()]
    return (
        f"the correct reference of path {law.path} leaves the corridor by {outside_m.max() * 1000:.1f} mm near "
        f"({x_m:.3f}, {y_m:.3f}). {REMEDY}"
    )
