"""A protocol made ready to run: its questionnaires read, its models learnt, everything checked."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from experiment.controller.kernel import Kernel
from experiment.controller.plan import Column
from experiment.engine.checks import check_hypotheses, rendering_fault, stability_fault, unit_faults
from experiment.plugins import Trial
from experiment.plugins.scene import Outline, outline_key
from experiment.plugins.task import Learner
from experiment.storage.models import keep_model
from experiment.storage.progress import Block
from experiment.storage.study import MODELS, Session
from hardware.drivers import ratings
from protocols.errors import ProtocolError
from protocols.schedule import TRAINING, Slot, orders, shuffled_paths
from protocols.schema import Protocol
from questionnaires.library import load
from questionnaires.schema import Questionnaire

Key = tuple[str, str]  # a group and a condition


@dataclass
class Design:
    protocol: Protocol
    questionnaires: dict[str, Questionnaire] = field(default_factory=dict)
    model_names: dict[Key, str] = field(default_factory=dict)
    models: dict[str, Any] = field(default_factory=dict)
    sensors: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # the device's own channels
    _trials: dict[tuple[str, str, int, str], Trial] = field(default_factory=dict, init=False)

    @classmethod
    def prepare(
        cls, protocol: Protocol, folder: Path, keep_models: bool = False, learnt: dict[str, Any] | None = None
    ) -> "Design":
        """Files that the protocol names are looked for in `folder`. Designs that share `learnt` share models."""
        learnt = {} if learnt is None else learnt
        cls(protocol).check()  # what can be refused without a model is refused quickly
        design = cls(protocol, read_questionnaires(protocol, folder))
        for key, learner in learners(protocol).items():
            name = design.model_names[key] = learner.name(folder)
            if name not in learnt:
                file = folder / MODELS / name
                if keep_models and not file.exists():
                    keep_model(file, partial(learner.write, learner.train(folder)))
                learnt[name] = learner.read(file) if file.exists() else learner.train(folder)
            design.models[name] = learnt[name]
        if design.models:
            design.check()
        return design

    @classmethod
    def of(cls, session: Session) -> "Design":
        """Exactly what the session began with."""
        progress, needed = session.progress, learners(session.protocol)
        names = {(session.group, condition): name for condition, name in progress.models.items()}
        readers = {name: needed[key] for key, name in names.items()}
        return cls(
            session.protocol,
            {name: Questionnaire.model_validate(each) for name, each in progress.questionnaires.items()},
            names,
            {name: learner.read(session.study_folder / MODELS / name) for name, learner in readers.items()},
        )

    def __getstate__(self) -> dict[str, object]:
        """Trials are large, and quicker to make again than to send to another process."""
        return self.__dict__ | {"_trials": {}}

    def trial(self, group: str, condition: str, path: int, settings: dict[str, Any] | None = None) -> Trial:
        """`settings` are this trial's differences from its condition."""
        if (key := (group, condition, path, json.dumps(settings or {}))) in self._trials:
            return self._trials[key]
        protocol, model = self.protocol, self.models.get(self.model_names.get((group, condition), ""))
        own = protocol.condition(condition, group)
        own = protocol.varied(own, settings) if settings else own
        trial = Trial(own, path, model, protocol.safety, self.columns, tuple(self.sensors))
        return trial if settings else self._trials.setdefault(key, trial)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Of all conditions together, so that everyone's sample files are alike."""
        columns = {name: Column(*each) for name, each in self.sensors.items()}
        for key, condition in self.protocol.resolved.items():
            with _refusing(key):
                columns |= Trial(condition).plan.columns
        return columns

    def trials(self) -> Iterator[tuple[Key, Trial]]:
        """One of every kind that is run."""
        for key, condition in self.protocol.resolved.items():
            for path in condition.task.path_numbers if condition.block.repetitions else ():
                yield key, self.trial(*key, path)

    def check(self) -> None:
        protocol = self.protocol
        for fault in unit_faults(protocol):
            raise ProtocolError(f"In the protocol, {fault}.")
        for key, trial in self.trials():
            with _refusing(key):
                check_trial(trial, protocol)


def check_trial(trial: Trial, protocol: Protocol) -> None:
    """Raises ValueError."""
    for mistake in unit_faults(trial.condition):
        raise ValueError(mistake)
    trial.condition.task.check(trial)
    setup = protocol.setup
    if fault := stability_fault(trial.plan, setup.rate_hz, protocol.safety.delay_s) or rendering_fault(
        trial.plan, setup.rate_hz, setup.device, ratings(setup.device, setup.device_options)
    ):
        raise ValueError(fault)
    for term in trial.plan.terms:
        if not term.kernel.__module__.startswith("experiment."):  # a lab's mistakes show now, and not in a session
            term.kernel.address()
            term.parameter_record()


def learners(protocol: Protocol) -> dict[Key, Learner]:
    run = {key: each for key, each in protocol.resolved.items() if each.block.repetitions}
    return {key: learner for key, each in run.items() if (learner := each.task.learner(each))}


def kernels(protocol: Protocol) -> list[Kernel]:
    """All that a session or free practice may need."""
    trials = (Trial(each, path) for each in protocol.resolved.values() for path in each.task.path_numbers)
    return list({term.kernel: None for trial in trials for term in trial.plan.terms})


def outlines(protocol: Protocol) -> list[Outline]:
    """The distinct ones. They share one scale on the screen, and under a camera each is a page of the sheet."""
    found = (each.task.outline() for each in protocol.resolved.values() if each.block.repetitions)
    return list({outline_key(outline): outline for outline in found}.values())


def schedule(protocol: Protocol, slot: Slot, seed: int, subject: int) -> list[Block]:
    blocks = []
    for number, name in enumerate([TRAINING, *orders(protocol.design)[slot]]):
        condition = protocol.condition(name, slot.group)
        paths = shuffled_paths(len(condition.task.path_numbers), condition.block.repetitions, seed, subject, number)
        blocks.append(Block(number, name, paths, list(condition.block.questionnaires) if paths else []))
    return blocks


def read_questionnaires(protocol: Protocol, folder: Path) -> dict[str, Questionnaire]:
    questionnaires = {name: load(name, folder) for name in protocol.questionnaire_names()}
    check_hypotheses(protocol, questionnaires)
    return questionnaires


@contextmanager
def _refusing(key: Key) -> Iterator[None]:
    try:
        yield
    except ProtocolError:
        raise
    except ValueError as fault:
        group, condition = key
        place = f"'{condition}'{f' of group {group!r}' if group else ''}"
        raise ProtocolError(f"In the protocol's condition {place}, {str(fault).rstrip('.')}.") from None
