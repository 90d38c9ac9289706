"""Free practice, with the switches of the thesis's control panel and live tuning. Nothing is stored."""

import itertools
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from experiment.controller.codes import Outcome
from experiment.controller.plans import Plan
from experiment.engine.checks import gain_fault
from experiment.engine.design import Design
from experiment.engine.frame_loop import Declined, FrameLoop
from experiment.engine.monitor import Monitor
from experiment.engine.remote import Message
from experiment.errors import Refusal
from experiment.references.training import Trained, train
from protocols.condition import Condition
from protocols.fields import explain
from protocols.source import merged

SWITCHED_OFF: dict[str, dict[str, Any]] = {
    "feedback": {
        "guidance": {"stiffness_n_m": 0.0, "least_stiffness_n_m": None},
        "cues": {"heartbeat_n": 0.0, "buzz_n": 0.0},
    },
    "guidance": {"guidance": {"enabled": False}, "adaptation": {"method": "none"}},
    "adaptation": {"adaptation": {"method": "none"}},
    "boundary": {"detection": {"walls": False}},
}


def switched(tuned: Condition, switches: dict[str, bool]) -> Condition:
    """A switch that is not mentioned stays as the condition has it."""
    settings = tuned.model_dump()
    if switches.get("guidance"):
        settings["guidance"]["enabled"] = True
    if switches.get("adaptation") and settings["guidance"]["enabled"] and tuned.adaptation.method == "none":
        settings["adaptation"]["method"] = "igmm"
    if switches.get("boundary"):
        settings["detection"]["walls"] = True
    for switch, on in switches.items():
        if not on:
            settings = merged(settings, SWITCHED_OFF[switch])
    return Condition.model_validate(settings)


class Practice:
    def __init__(self, design: Design, folder: Path, group: str, condition: str, station: FrameLoop) -> None:
        self._design, self._folder, self._station = design, folder, station
        self._monitor = Monitor(station, design.protocol.setup.rate_hz)
        self._outcomes: Counter[Outcome] = Counter()
        self._choice: Message = {"group": group, "condition": condition, "switches": {}, "settings": {}}
        self._tune()
        station.commands |= {"status": self._status, "tune": self._tune}

    def run(self) -> None:
        for number in itertools.count(1):
            plan = self._plans[self._outcomes[Outcome.completed] % len(self._plans)]
            self._outcomes[self._station.attempt(plan, number, self._station.texts.free_practice, 0.0)] += 1

    def _tune(self, **changes: Any) -> None:
        """`settings` as in a protocol, and `switches`, add to earlier ones. A `condition` and `group` start afresh."""
        earlier = self._choice | {"switches": {}, "settings": {}} if "condition" in changes else self._choice
        choice, protocol = merged(earlier, changes), self._design.protocol
        key = choice["group"], choice["condition"]
        if key not in protocol.resolved:
            raise Declined(f"There is no condition '{choice['condition']}' in that group.")
        try:
            tuned = Condition.model_validate(merged(protocol.resolved[key].model_dump(), choice["settings"]))
            condition = switched(tuned, choice["switches"])
            if fault := gain_fault(condition, protocol, protocol.safety.delay_s):
                raise Refusal(fault)
            self._station.disarm()  # new gains come in on the ramp, and nobody heeds a stop while a model is learnt
            model = self._model(key, condition)
            plans = [Plan(condition, path, model, protocol.safety) for path in condition.task.path_numbers]
        except (ValidationError, Refusal) as error:
            raise Declined(f"Not applied: {explain(error) if isinstance(error, ValidationError) else error}.") from None
        self._choice, self._plans, self._station.replan = choice, plans, True
        self._tuning = {
            "condition": key,
            "settings": tuned.model_dump(mode="json", include={"guidance": True, "adaptation": {"igmm"}}),
            "adapter": condition.adaptation.method,
            "switches": {
                "feedback": choice["switches"].get("feedback", True),
                "guidance": condition.guidance.enabled,
                "adaptation": condition.adaptation.method != "none",
                "boundary": condition.detection.walls,
            },
        }

    def _model(self, key: tuple[str, str], condition: Condition) -> Trained | None:
        if not condition.guidance.enabled:
            return None
        return self._design.plan(*key, 1).model or train(condition, self._folder)

    def _status(self) -> Message:
        counts = {"trials_done": self._outcomes[Outcome.completed], "hits": self._outcomes[Outcome.collision]}
        return self._monitor.status() | self._choice | counts | {"tuning": self._tuning}
