"""A task, its forces and its settings' values: what the participant does in one go."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from experiment.controller.plan import Plan, SampleColumn
from experiment.plugins.scene import Scene
from protocols.safety import Safety


@dataclass(eq=False)
class Trial:
    condition: Any  # its settings: `task`, `block`, `forces`, and any tables of the task's own
    path: int = 1  # the number of the task's variant
    model: Any = None  # from the task's learner
    safety: Safety = field(default_factory=Safety)
    columns: Mapping[str, SampleColumn] = field(default_factory=dict)  # that the whole study records
    sensors: tuple[str, ...] = ()  # those of them that the device fills

    @cached_property
    def scene(self) -> Scene:
        return self.condition.task.scene(self)

    def recalling(self, kept: Mapping[str, Any]) -> "Trial":
        """The same trial, with what its terms have kept from earlier attempts."""
        if not kept:
            return self
        recalled = copy(self)
        recalled.scene, recalled.plan = self.scene, self.plan.recalling(kept)
        return recalled

    @cached_property
    def plan(self) -> Plan:
        task, block = self.condition.task, self.condition.block
        forces = task.forces(self)
        for name, law in self.condition.forces.items():
            if name in forces:
                raise ValueError(f"the task has a force named '{name}' already. Rename [forces.{name}]")
            forces[name] = replace(law.term(self), active=law.enabled)
        timing = task.timing(self)._replace(
            time_limit_s=block.time_limit_s or math.inf,
            max_still_s=math.inf if task.may_stand_still else block.max_still_s,
        )
        return Plan(task.term(self), forces, self.safety, timing, self.columns, self.sensors)
