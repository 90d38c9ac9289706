"""A protocol made ready to run: its questionnaires read, its models learnt, everything checked."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO

from experiment.controller.kernel import Kernel
from experiment.controller.plan import SampleColumn
from experiment.engine.camera_check import check_camera
from experiment.engine.checks import check_sheets, check_trigger_codes, device_fault, live_range_fault, unit_faults
from experiment.engine.free_handle import free_handle_fault
from experiment.engine.hypothesis_checks import check_hypotheses
from experiment.engine.result_checks import check_results
from experiment.engine.wording import check_translations
from experiment.plugins import Trial
from experiment.plugins.procedure import measures_among, procedure_tables
from experiment.plugins.scene import Outline, outline_key
from experiment.plugins.task import Learner
from experiment.progress_bars import Track, untracked
from experiment.storage.models import keep_model
from experiment.storage.study import MODELS, Session
from hardware.drivers import ratings
from protocols.condition import Condition
from protocols.errors import ProtocolError
from protocols.factors import check_factor_names
from protocols.meaning import check_meaning
from protocols.schema import Protocol
from protocols.variants import Variant, of_level
from questionnaires.library import load
from questionnaires.schema import Questionnaire

Key = tuple[str, str]  # a group and a condition
WORTH_A_BAR = 100  # kinds of trial. Importing the bar takes longer than checking a few
KEPT_TRIALS = 256  # each is large, and a gradual setting makes every trial another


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
        cls,
        protocol: Protocol,
        folder: Path,
        keep_models: bool = False,
        learnt: dict[str, Any] | None = None,
        track: Track = untracked,
    ) -> "Design":
        """Files that the protocol names are looked for in `folder`. Designs that share `learnt` share models."""
        # What can be refused without a model is refused quickly.
        cls(protocol).check(every_step=not learners(protocol), track=track)
        design = cls(protocol, read_questionnaires(protocol, folder))
        design.load_models(folder, keep_models, {} if learnt is None else learnt)
        for variant in protocol.variants:
            needed = variant.condition.task.learner(variant.condition) if variant.differences else None
            if needed and needed.name(folder) != design.model_names.get((variant.group, variant.name)):
                raise ProtocolError(
                    f"The protocol's {variant.place} needs a learnt model that its condition does not have. "
                    "Make a condition with those settings."
                )
        if design.models:
            design.check_trials(track=track)
        return design

    @classmethod
    def of(cls, session: Session) -> "Design":
        """Exactly what the session began with."""
        progress, needed = session.progress, learners(session.protocol)
        names = {(session.group, condition): name for condition, name in progress.models.items()}
        readers = {name: needed[key] for key, name in names.items()}
        return cls(
            session.protocol,
            {name: Questionnaire.model_validate(stored) for name, stored in progress.questionnaires.items()},
            names,
            {name: learner.read(session.study_folder / MODELS / name) for name, learner in readers.items()},
        )

    def load_models(self, folder: Path, keep_models: bool, learnt: dict[str, Any]) -> None:
        """Those that are not in `folder` are learnt. Nothing is checked."""
        for key, learner in learners(self.protocol).items():
            name = self.model_names[key] = learner.name(folder)
            if name not in learnt:
                file = folder / MODELS / name
                if keep_models and not file.exists():
                    keep_model(file, partial(learner.write, learner.train(folder)))
                learnt[name] = learner.read(file) if file.exists() else learner.train(folder)
            self.models[name] = learnt[name]

    def model_writers(self) -> dict[str, Callable[[BinaryIO], None]]:
        """By the name of each model's file."""
        needed = learners(self.protocol)
        return {name: partial(needed[key].write, self.models[name]) for key, name in self.model_names.items()}

    def __getstate__(self) -> dict[str, object]:
        """Trials are large, and quicker to make again than to send to another process."""
        return self.__dict__ | {"_trials": {}}

    def trial(self, group: str, condition: str, path: int, settings: dict[str, Any] | None = None) -> Trial:
        """`settings` are this trial's differences from its condition."""
        if (key := (group, condition, path, json.dumps(settings or {}))) not in self._trials:
            varied = self.protocol.varied(self.protocol.condition(condition, group), settings or {})
            if len(self._trials) >= KEPT_TRIALS:
                del self._trials[next(iter(self._trials))]
            self._trials[key] = self._trial_with(varied, (group, condition), path)
        return self._trials[key]

    def _trial_with(self, settings: Condition, key: Key, path: int) -> Trial:
        model = self.models.get(self.model_names.get(key, ""))
        return Trial(settings, path, model, self.protocol.safety, self.columns, tuple(self.sensors), self.events)

    @cached_property
    def columns(self) -> dict[str, SampleColumn]:
        """Of all conditions together, so that everyone's sample files are alike."""
        columns = {name: SampleColumn(*sensor) for name, sensor in self.sensors.items()}
        for variant in self.protocol.variants:
            with _refusing(variant):
                columns |= Trial(variant.condition).plan.columns
        return columns

    @cached_property
    def events(self) -> tuple[str, ...]:
        """Of all conditions together, in the order of their bits in a sample."""
        names: tuple[str, ...] = ()
        for variant in self.protocol.variants:
            with _refusing(variant):
                names = Trial(variant.condition, events=names).plan.events
        return names

    def trials(self, every_step: bool = True, track: Track = untracked) -> Iterator[tuple[Variant, Trial]]:
        """One of every kind that is run."""
        variants = self.protocol.all_variants if every_step else self.protocol.variants
        for variant in track(variants, "Checking the trials") if len(variants) > WORTH_A_BAR else variants:
            for path in variant.paths if variant.condition.block.repetitions else ():
                yield variant, self._trial_with(variant.condition, (variant.group, variant.name), path)

    def check(self, every_step: bool = True, track: Track = untracked) -> None:
        protocol = self.protocol
        if fault := next(unit_faults(protocol), None):
            raise ProtocolError(f"In the protocol, {fault}.")
        check_camera(protocol, protocol.setup.camera)
        check_sheets(protocol)
        check_trigger_codes(protocol, self.events)
        try:
            check_meaning(protocol)
            check_factor_names(protocol.factors, _measures(protocol) if protocol.factors else ())
        except ValueError as fault:
            raise ProtocolError(f"The protocol cannot run as it is written: {fault}.") from None
        self.check_trials(every_step, track)

    def check_trials(self, every_step: bool = True, track: Track = untracked) -> None:
        protocol = self.protocol
        for variant, trial in self.trials(every_step, track):
            with _refusing(variant):
                check_trial(trial, protocol)
        for variant in protocol.variants:
            if variant.condition.block.repetitions and not variant.is_interval:
                self._check_levels(variant)

    def _check_levels(self, variant: Variant) -> None:
        """Every one that the procedure may show. The ends have been checked on every path and at every step."""
        procedure = variant.condition.procedure
        extremes = procedure.extremes_shown()
        try:
            levels = [level for level in procedure.levels_shown() if level not in extremes]
            intervals = [of_level(self.protocol, variant, level) for level in levels]
        except ValueError as fault:
            raise ProtocolError(f"The protocol is wrong {fault}. List the {procedure.name}'s levels.") from None
        for interval in intervals:
            with _refusing(interval):
                trial = self._trial_with(interval.condition, (interval.group, interval.name), interval.paths[0])
                trial.live = None  # that it can glide was seen at the ends, and takes long to work out
                check_trial(trial, self.protocol)


def _measures(protocol: Protocol) -> list[str]:
    """Of each person, and of each answer. A factor of such a name would take its column."""
    study = procedure_tables([protocol])
    procedures = [table for tables in study.values() for table in tables]
    names = [*protocol.metrics_by_task, *(name for table in procedures for name in measures_among(table, study))]
    if any(table.keeps_records for table in procedures):
        names += ["correct", "question"]
    return names


def check_trial(trial: Trial, protocol: Protocol) -> None:
    """Raises ValueError."""
    if mistake := next(unit_faults(trial.condition), None):
        raise ValueError(mistake)
    trial.condition.task.check(trial)
    setup = protocol.setup
    rated = ratings(setup.device, setup.device_options)
    if fault := live_range_fault(trial) or device_fault(trial, setup.rate_hz, setup.device, rated):
        raise ValueError(fault)
    for term in trial.plan.terms:
        if not term.kernel.is_bundled:  # a lab's mistakes show now, and not in a session
            term.kernel.address()
            term.parameter_record()
    if fault := free_handle_fault(trial, setup.rate_hz, trial.safety.delay_s, rated):
        raise ValueError(fault)


def learners(protocol: Protocol) -> dict[Key, Learner]:
    run = {key: condition for key, condition in protocol.resolved.items() if condition.block.repetitions}
    return {key: learner for key, condition in run.items() if (learner := condition.task.learner(condition))}


def kernels(protocol: Protocol) -> list[Kernel]:
    """All that a session or free practice may need."""
    trials = (Trial(v.condition, path) for v in protocol.variants for path in v.paths)
    return list({term.kernel: None for trial in trials for term in trial.plan.terms})


def conditions_run(protocol: Protocol, task: str | None = None) -> list[Condition]:
    """The settings of every kind of trial, or of those of one task."""
    run = (variant.condition for variant in protocol.variants if variant.condition.block.repetitions)
    return [condition for condition in run if task in (None, condition.task.name)]


def outlines(protocol: Protocol, task: str | None = None) -> list[Outline]:
    """The distinct ones. Those of one task share a scale on the screen. Under a camera each is a page of the sheet."""
    found = (condition.task.outline() for condition in conditions_run(protocol, task))
    return list({outline_key(outline): outline for outline in found}.values())


def read_questionnaires(protocol: Protocol, folder: Path) -> dict[str, Questionnaire]:
    questionnaires = {name: load(name, folder) for name in protocol.questionnaire_names()}
    check_results(protocol, questionnaires)
    check_hypotheses(protocol, questionnaires)
    check_translations(protocol, questionnaires)
    return questionnaires


@contextmanager
def _refusing(variant: Variant) -> Iterator[None]:
    try:
        yield
    except ProtocolError:
        raise
    except ValueError as fault:
        raise ProtocolError(f"In the protocol's {variant.place}, {str(fault).rstrip('.')}.") from None
