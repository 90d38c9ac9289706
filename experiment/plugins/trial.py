"""A task, its forces and its settings' values: what the participant does in one go."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from experiment.controller.plan import Live, Plan, SampleColumn, Term
from experiment.plugins.scene import Scene
from hardware.device import Record
from protocols.condition import Condition
from protocols.fields import value_of
from protocols.live_setting import LiveSetting
from protocols.safety import Safety

CARRY_BACK = "carry_back"  # the name of that force


@dataclass(eq=False)
class Trial:
    condition: Condition  # its settings: `task`, `block`, `forces`, and any tables of the task's own
    path: int = 1  # the number of the task's variant
    model: Any = None  # from the task's learner
    safety: Safety = field(default_factory=Safety)
    columns: Mapping[str, SampleColumn] = field(default_factory=dict)  # that the whole study records
    sensors: tuple[str, ...] = ()  # those of them that the device fills
    events: tuple[str, ...] = ()  # that the whole study records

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
    def live(self) -> LiveSetting | None:
        """The number that may change while an attempt runs."""
        return self.condition.procedure.live_setting()

    @cached_property
    def plan(self) -> Plan:
        return self._plan(self._live())

    def _plan(self, live: Live | None) -> Plan:
        task, block = self.condition.task, self.condition.block
        timing = task.timing(self)._replace(
            time_limit_s=block.time_limit_s or math.inf,
            max_still_s=math.inf if task.may_stand_still else block.max_still_s,
        )
        return Plan(
            task.term(self),
            self._forces(),
            self.safety,
            timing,
            self.columns,
            self.sensors,
            shared_events=(*self.events, *self.condition.procedure.events),
            visual_gain=block.visual_gain,
            start_m=complex(*self.scene.start_m) if block.visual_gain != 1 or self.live else 0j,
            live=live,
        )

    def _forces(self) -> dict[str, Term]:
        forces = self.condition.task.forces(self)
        if self.condition.block.carry_back:
            from experiment.plugins.carry import Way, carry_and_release  # it loads Numba

            way = Way([self.scene.start_m], self.condition.block.carry_speed_m_s)
            forces[CARRY_BACK] = way.term(carry_and_release, way.parameters(), between_attempts=True)
        for name, law in self.condition.forces.items():
            if name in forces:
                raise ValueError(f"the task has a force named '{name}' already. Rename [forces.{name}]")
            forces[name] = law.as_set(self)
        return forces

    def _live(self) -> Live | None:
        if self.live is None:
            return None
        setting = self.live.setting
        first_value = value_of(self.condition, setting)
        if not isinstance(first_value, float):
            raise ValueError(f"{setting} cannot change during an attempt, because it is no decimal number")

        def record_at(value: float) -> Record:
            return replace(self, condition=_with(self.condition, setting.split("."), value))._plan(None).record

        return Live(self.live, first_value, record_at)


def _with(settings: Any, keys: list[str], value: float) -> Any:
    """A copy with one setting changed. A table is made anew, so that it keeps nothing that it had worked out."""
    if not keys:
        return value
    first, *deeper = keys
    if isinstance(settings, dict):
        return settings | {first: _with(settings[first], deeper, value)}
    fields = {name: getattr(settings, name) for name in type(settings).model_fields}
    return type(settings).model_construct(**_with(fields, keys, value))
