"""Free practice, with switches and live tuning. Nothing is stored."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from experiment.controller.codes import Outcome
from experiment.engine.checks import device_fault
from experiment.engine.design import Design
from experiment.engine.frame_loop import Declined, FrameLoop, Listener
from experiment.engine.free_handle import free_handle_fault
from experiment.engine.memories import AttemptMemory, Kept
from experiment.engine.monitor import Monitor
from experiment.engine.remote import Message
from experiment.errors import Refusal
from experiment.plugins import Trial
from experiment.plugins.task import Knob
from protocols.condition import Condition
from protocols.fields import explain
from protocols.source import merged


class Practice(Listener):
    def __init__(self, design: Design, folder: Path, group: str, condition: str, loop: FrameLoop) -> None:
        self._design, self._folder, self._loop = design, folder, loop
        self._monitor = Monitor(loop, design.protocol.setup.rate_hz)
        self._outcomes: Counter[Outcome] = Counter()
        self._attempt_memory = AttemptMemory()
        self._choice: Message = {"group": group, "condition": condition, "switches": {}, "settings": {}}
        self._tune()

    def observe(self, samples: np.ndarray) -> None:
        self._monitor.observe(samples)
        self._attempt_memory.observe(samples)

    def commands(self) -> dict[str, Callable[..., Message | None]]:
        return {"status": self._status, "tune": self._tune}

    def run(self) -> None:
        with self._loop.reporting_to(self):
            for number in itertools.count(1):
                trial = self._trials[self._outcomes[Outcome.completed] % len(self._trials)]
                kept = self._kept  # tuning begins a new one
                outcome = self._loop.attempt(
                    self._attempt_memory.begin(trial, kept), number, self._loop.texts.free_practice, 0.0
                )
                kept.update(self._attempt_memory.end(outcome) or {})
                self._outcomes[outcome] += 1

    def _tune(self, **changes: Any) -> None:
        """`settings` as in a protocol, and `switches`, add to earlier ones. A `condition` and `group` start afresh."""
        earlier = self._choice | {"switches": {}, "settings": {}} if "condition" in changes else self._choice
        choice, protocol = merged(earlier, changes), self._design.protocol
        key, switches = (choice["group"], choice["condition"]), choice["switches"]
        if key not in protocol.resolved:
            raise Declined(f"There is no condition '{choice['condition']}' in that group.")
        try:
            tuned = protocol.varied(protocol.resolved[key], choice["settings"])
            forces = {name: {"enabled": on} for name, on in switches.items() if name in tuned.forces}
            condition = protocol.varied(tuned, tuned.task.switched(tuned, switches) | {"forces": forces})
            trial, rig = Trial(condition, safety=protocol.safety), self._loop.rig
            if fault := device_fault(trial, protocol.setup.rate_hz, rig.traits.name, rig.ratings):
                raise Refusal(fault)
            self._loop.disarm()  # new gains come in on the ramp, and nobody heeds a stop while a model is learnt
            learner = condition.task.learner(condition)
            model = learner and (self._design.trial(*key, 1).model or learner.train(self._folder))
            trials = [replace(trial, path=path, model=model) for path in condition.task.path_numbers]
            for tried in trials:
                if fault := free_handle_fault(tried, protocol.setup.rate_hz, protocol.safety.delay_s, rig.ratings):
                    raise Refusal(fault)
        except (ValueError, Refusal) as error:
            raise Declined(f"Not applied: {explain(error) if isinstance(error, ValidationError) else error}.") from None
        self._trials = trials
        self._loop.use_texts(protocol.texts_of(choice["condition"], choice["group"]))
        self._kept: Kept = {}
        self._choice, self._loop.replan = choice, True
        knobs, settings = condition.task.knobs(condition) | _force_knobs(condition), tuned.model_dump()
        self._tuning = {
            "condition": key,
            "switches": condition.task.switches(condition)
            | {name: law.enabled for name, law in condition.forces.items()},
            "knobs": knobs,
            "values": {
                name: reduce(dict.__getitem__, knob.setting.split("."), settings) for name, knob in knobs.items()
            },
        }

    def _status(self) -> Message:
        failed = self._outcomes[Outcome.collision] + self._outcomes[Outcome.timeout]
        counts = {"trials_done": self._outcomes[Outcome.completed], "failed_attempts": failed}
        return self._monitor.status() | self._choice | counts | {"tuning": self._tuning}


def _force_knobs(condition: Condition) -> dict[str, Knob]:
    return {
        f"{name}: {setting}": Knob(
            f"forces.{name}.{setting}", -1e5, 1e5, abs(value) / 10 or 1e-3, 4, enabled=law.enabled
        )
        for name, law in condition.forces.items()
        for setting, value in law
        if isinstance(value, float)
    }
