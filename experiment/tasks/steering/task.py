"""The steering task. Its heavy parts load when they are first used, so that reading a protocol stays quick."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from experiment.plugins import Condition, Scene, Sign, Task, TaskReport, Term, Texts, Timing, Trial, VirtualHand
from experiment.plugins.scene import Outline
from experiment.plugins.task import Knob, Learner
from experiment.tasks.steering import practice
from experiment.tasks.steering.metrics import METRICS
from protocols import geometry
from protocols.corridor import Corridor
from protocols.steering import SteeringCondition
from protocols.units import MILLIMETRES

# The thesis took 7.4 s a trial at a difficulty of 21, and an hour for 60 trials and 6 forms.
SECONDS_PER_DIFFICULTY = 0.35
FAILURES_PER_DIFFICULTY = 0.035  # in one trial
WAITING_S, RETURN_M_S = 3, 0.05  # between attempts


class Steering(Corridor, Task):
    name = "steering"
    metrics = METRICS
    collision_label = "Wall hit"
    condition_type = SteeringCondition
    texts: ClassVar[dict[str, str]] = {
        "welcome": Texts().welcome.replace(
            "you move a handle, and see it as a dot on the screen", "you steer a tool through a narrow corridor"
        ),
        "instructions": (
            "Two red arrows show a start and a target. Bring the tool to the start and hold it there "
            "until the screen says that you may go.\n\n"
            "Then reach the target as fast as you can without touching a wall.\n\n"
            "If you touch a wall, go back to the start and try again. If you set off by accident, "
            "simply go back to the start."
        ),
        "set": f"{Texts().set} Be as fast as you can without touching a wall.",
    }

    kind: str = "steering"

    def term(self, trial: Trial) -> Term:
        from experiment.tasks.steering.kernel import detect

        condition = SteeringCondition.of(trial.condition)
        detection, cues, pieces = condition.detection, condition.cues, geometry.capsules(self)
        course = detection.model_dump(exclude={"dwell_s", "walls"}) | {
            "start_m": complex(*self.start(trial.path)),
            "target_m": complex(*self.target(trial.path)),
            "cues": cues.model_dump(),
            "capsule_count": len(pieces) if detection.walls else 0,
            "capsules": pieces,
        }
        return Term(detect, course, push_n=max(cues.heartbeat_n, cues.buzz_n))

    def forces(self, trial: Trial) -> dict[str, Term]:
        from experiment.forces.guidance.law import GuidanceLaw

        return {"guidance": GuidanceLaw.of(trial).term()}

    def timing(self, trial: Trial) -> Timing:
        condition = SteeringCondition.of(trial.condition)
        return Timing(condition.detection.dwell_s, condition.guidance.velocity_filter_hz)

    def learner(self, condition: Condition) -> Learner | None:
        from experiment.forces.guidance.models import GuidanceLearner

        steering = SteeringCondition.of(condition)
        return GuidanceLearner(steering) if steering.guidance.enabled else None

    def check(self, trial: Trial) -> None:
        from experiment.tasks.steering.checks import fault_in

        if fault := fault_in(trial):
            raise ValueError(fault)

    def outline(self) -> Outline:
        return _outline(self.model_dump_json(exclude={"kind"}))

    def scene(self, trial: Trial) -> Scene:
        route = geometry.route(self, trial.path)
        first, last = route.direction(np.array([0, route.length_m]))
        signs = (
            Sign(self.start(trial.path), "start", tuple(-first)),
            Sign(self.target(trial.path), "target", tuple(last)),
        )
        return Scene(self.outline(), signs, route.points_m, route.widths_m)

    def in_words(self, condition: Condition) -> list[str]:
        steering = SteeringCondition.of(condition)
        guidance, adapter = steering.guidance, steering.adaptation.method
        reference = "a correct reference" if guidance.is_correct else "a wrong reference"
        if any(setting.startswith("guidance.error.") for setting in condition.procedure.varied):
            reference = "a path whose error varies"
        parts = [
            (guidance.enabled, f"{guidance.stiffness_n_m:g} N/m of guidance towards {reference}"),
            (not guidance.enabled, "no guidance"),
            (guidance.enabled and guidance.least_stiffness_n_m is not None, "less stiff where demonstrations vary"),
            (adapter != "none", f"the reference adapting to the person (method “{adapter}”)"),
            (guidance.recognition != "off", f"target recognised, and the move completed by the {guidance.recognition}"),
            (not steering.detection.walls, "no walls"),
        ]
        widths_m = [self.width_of(segment) for segment in self.segments]
        width = MILLIMETRES.quantities(sorted({min(widths_m), max(widths_m)}), " to ")
        return [*(words for applies, words in parts if applies), f"a corridor {width} wide"]

    def seconds(self, trial: Trial) -> float:
        route = geometry.route(self, trial.path)
        attempt_s = SECONDS_PER_DIFFICULTY * route.difficulty + WAITING_S + route.length_m / RETURN_M_S
        return (1 + FAILURES_PER_DIFFICULTY * route.difficulty) * attempt_s

    def lacks(self, condition: Condition) -> set[str]:
        is_guided = SteeringCondition.of(condition).guidance.enabled
        return set() if is_guided else {"max_conflict_force_n", "mean_conflict_force_n"}

    def report(self) -> TaskReport:
        from experiment.tasks.steering.report import SteeringReport

        return SteeringReport()

    def hand(self) -> type[VirtualHand]:
        from experiment.tasks.steering.person import SteeringHand

        return SteeringHand

    def switches(self, condition: Condition) -> dict[str, bool | None]:
        return practice.switches(SteeringCondition.of(condition))

    def switched(self, condition: Condition, switches: dict[str, bool]) -> dict[str, Any]:
        return practice.switched(SteeringCondition.of(condition), switches)

    def knobs(self, condition: Condition) -> dict[str, Knob]:
        return practice.knobs(SteeringCondition.of(condition))


@lru_cache(64)
def _outline(corridor: str) -> Outline:
    return geometry.outline(Corridor.model_validate_json(corridor))
