"""A protocol made ready to run: its questionnaires read, its models learnt, everything checked."""

from dataclasses import dataclass, field
from pathlib import Path

from experiment.controller.beside import adapter_class, adapter_fault
from experiment.controller.plans import Plan, adapter_of
from experiment.controller.records import Adapter
from experiment.engine.checks import gain_fault, geometry_fault, reference_fault
from experiment.references.training import Trained, train
from experiment.storage.models import model_name, read_model, stored_model
from experiment.storage.progress import Block
from experiment.storage.study import MODELS, Session
from protocols.condition import Condition, Guidance
from protocols.errors import ProtocolError
from protocols.schedule import TRAINING, Slot, orders, shuffled_paths
from protocols.schema import TRIAL_METRICS, Protocol
from questionnaires.library import load
from questionnaires.schema import Questionnaire


@dataclass
class Design:
    protocol: Protocol
    questionnaires: dict[str, Questionnaire]
    model_names: dict[tuple[str, str], str]  # by group and guided condition
    models: dict[str, Trained]
    _plans: dict[tuple[str, str, int], Plan] = field(default_factory=dict)

    @classmethod
    def prepare(
        cls, protocol: Protocol, folder: Path, keep_models: bool = False, learnt: dict[str, Trained] | None = None
    ) -> "Design":
        """Files that the protocol names are looked for in `folder`. Designs that share `learnt` share models."""
        learnt = {} if learnt is None else learnt
        check_settings(protocol)
        design = cls(protocol, read_questionnaires(protocol, folder), {}, {})
        for key, condition in protocol.resolved.items():
            if condition.guidance.enabled and condition.block.repetitions:
                name = design.model_names[key] = model_name(condition, folder)
                if name not in learnt:
                    file = folder / MODELS / name
                    stored = keep_models or file.exists()
                    learnt[name] = stored_model(condition, folder, file) if stored else train(condition, folder)
                design.models[name] = learnt[name]
                for path in condition.task.path_numbers:
                    plan = design.plan(*key, path)
                    _refuse(key, reference_fault(plan) or adapter_fault(condition.adaptation, plan.references[path]))
        return design

    @classmethod
    def of(cls, session: Session) -> "Design":
        """Exactly what the session began with."""
        progress = session.progress
        return cls(
            session.protocol,
            {name: Questionnaire.model_validate(each) for name, each in progress.questionnaires.items()},
            {(session.group, condition): name for condition, name in progress.models.items()},
            {name: read_model(session.study_folder / MODELS / name) for name in set(progress.models.values())},
        )

    @staticmethod
    def unguided(protocol: Protocol) -> list[Plan]:
        """The base task's paths, for which no model is needed."""
        condition = Condition(
            task=protocol.task, detection=protocol.detection, cues=protocol.cues, guidance=Guidance(enabled=False)
        )
        return [Plan(condition, path, None, protocol.safety) for path in protocol.task.path_numbers]

    def __getstate__(self) -> dict[str, object]:
        """Plans are large, and quicker to make again than to send to another process."""
        return self.__dict__ | {"_plans": {}}

    def plan(self, group: str, condition: str, path: int) -> Plan:
        if (key := (group, condition, path)) not in self._plans:
            model = self.models.get(self.model_names.get((group, condition), ""))
            self._plans[key] = Plan(self.protocol.condition(condition, group), path, model, self.protocol.safety)
        return self._plans[key]


def schedule(protocol: Protocol, slot: Slot, seed: int, subject: int) -> list[Block]:
    blocks = []
    for number, name in enumerate([TRAINING, *orders(protocol.design)[slot]]):
        condition = protocol.condition(name, slot.group)
        paths = shuffled_paths(len(condition.task.paths), condition.block.repetitions, seed, subject, number)
        blocks.append(Block(number, name, paths, list(condition.block.questionnaires) if paths else []))
    return blocks


def read_questionnaires(protocol: Protocol, folder: Path) -> dict[str, Questionnaire]:
    questionnaires = {name: load(name, folder) for name in protocol.questionnaire_names()}
    for hypothesis in protocol.hypotheses:
        blocks = (each.block for (_, name), each in protocol.resolved.items() if name == hypothesis.lower)
        asked = (questionnaires[name] for block in blocks for name in block.questionnaires)
        known = dict.fromkeys([*TRIAL_METRICS, *(subscale for each in asked for subscale in each.subscales)])
        if unknown := [metric for metric in hypothesis.metrics if metric not in known]:
            raise ProtocolError(
                f"The protocol's hypothesis {hypothesis.name} names '{unknown[0]}', which is not measured. "
                f"Choose from {', '.join(known)}."
            )
    return questionnaires


def check_settings(protocol: Protocol) -> None:
    """The checks that need no model."""
    for key, condition in protocol.resolved.items():
        if condition.block.repetitions:
            _refuse(key, geometry_fault(condition) or gain_fault(condition, protocol, protocol.safety.delay_s))
        if adapter_of(condition) == Adapter.beside:
            adapter_class(condition.adaptation.method)


def _refuse(key: tuple[str, str], fault: str | None) -> None:
    if fault:
        group, condition = key
        raise ProtocolError(
            f"In the protocol's condition '{condition}'{f' of group {group!r}' if group else ''}, {fault}."
        )
