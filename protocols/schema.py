"""A protocol: base settings, and the conditions and groups that differ from them."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, model_validator

from protocols.analysis import Analysis, Hypothesis
from protocols.blocks import block_conditions
from protocols.condition import Condition
from protocols.condition_texts import check_condition_texts, condition_texts, differing_texts, study_texts
from protocols.condition_types import condition_type
from protocols.errors import ProtocolError
from protocols.factors import MAX_CONDITIONS, Factor, FactorName, Level, crossed, lineage
from protocols.fields import explain
from protocols.hypotheses import check_hypothesis_names
from protocols.languages import Language, LanguageName
from protocols.layers import Differences, check_task_stays, combined, layers_of, place_of
from protocols.phases import Phase
from protocols.plugins import TASKS, Plugins, approve
from protocols.procedure import ProcedureTable
from protocols.recorders import Recorders
from protocols.safety import Safety
from protocols.schedule import TRAINING, Orders, Slot, group_conditions, williams_square
from protocols.setup import Forms, Setup
from protocols.soundness import check_blocks, check_languages, check_names
from protocols.source import merged, nested
from protocols.spelling import respelt
from protocols.task_kinds import TaskKinds
from protocols.texts import Texts
from protocols.training import spelt_out_training
from protocols.upgrades import FORMAT_VERSION, upgraded
from protocols.variants import Variant, distinct

if TYPE_CHECKING:
    from experiment.plugins import Metric, Task

DEFAULT_TASK = "steering"
_stored: dict[str, "Protocol"] = {}  # by their dumps, since a study's sessions mostly have the same


class Protocol(Condition):
    """Its `task` is only the base's. Ask a trial's condition for its task, or `tasks` for them all."""

    condition_type: ClassVar[type[Condition]]  # of the base
    found_plugins: ClassVar[Plugins]
    task_kinds: ClassVar[TaskKinds]

    format_version: Literal[1, 2, 3] = 3
    """Of this kind of file."""
    title: str = ""
    """The study's name, in the console and the report."""
    setup: Setup = Setup()
    safety: Safety = Safety()
    recorders: Recorders = Recorders()
    forms: Forms = Forms()
    texts: Texts = Texts()
    languages: dict[LanguageName, Language] = Field(default_factory=dict, max_length=20)
    """Beside that of [texts]. `munin run --language` chooses one."""
    analysis: Analysis = Analysis()
    plugins: dict[str, str] = Field(default_factory=dict, max_length=16)
    """Python files beside the protocol with tasks, procedures, force laws or metrics, and installed metrics."""
    training: Differences = Field(default_factory=dict)
    """How the training block differs from the base. It has no guidance or questionnaires unless it asks for them.
    With block.repetitions = 0 there is none."""
    factors: dict[FactorName, Factor] = Field(default_factory=dict, max_length=8)
    """The conditions are every combination of their levels. Those that are `between` make the groups."""
    conditions: dict[str, Differences] = Field(min_length=1, max_length=MAX_CONDITIONS)
    """How each differs from the base, or from the condition named by `like`."""
    groups: dict[str, Differences] = Field(default_factory=dict, max_length=16)
    """Between-subject groups: how each differs from the base, and optionally which `conditions` it does."""
    phases: tuple[Phase, ...] = Field((), max_length=100)
    """They run as written, after training. Without any, all conditions follow a Williams square."""
    hypotheses: tuple[Hypothesis, ...] = Field((), max_length=50)
    """The claims that the report tests."""

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, given: Any) -> Any:
        if isinstance(given.get("training", {}), dict):
            given = given | {"training": spelt_out_training(given, cls.procedure_names, cls.task_kinds)}
        given = crossed(given, cls.task_kinds)
        return given | {"format_version": FORMAT_VERSION} if given.get("format_version") in (1, 2) else given

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        protocol = self.model_copy(update={"phases": tuple(respelt(self, phase) for phase in self.phases)})
        check_names(protocol)
        check_hypothesis_names(protocol)
        check_blocks(protocol)
        check_languages(protocol)
        check_condition_texts(protocol)
        return protocol

    @property
    def listed(self) -> dict[str, list[str]]:
        """The conditions that each group may do. Without groups there is one, named ""."""
        return group_conditions(self.conditions, self.groups)

    @property
    def design(self) -> dict[str, list[str]]:
        """Those of them that are in a phase of that group."""
        done = {group: {name for _, names in self.phases_of(group) for name in names} for group in self.listed}
        return {group: [name for name in names if name in done[group]] for group, names in self.listed.items()}

    def phases_of(self, group: str) -> list[tuple[Phase, list[str]]]:
        """Each with its conditions. A protocol without phases has one, named ""."""
        listed = self.listed[group]
        return [
            (phase, names) for phase in self.phases or [Phase(name="")] if (names := phase.conditions_of(group, listed))
        ]

    def row_count(self, group: str) -> int:
        balanced = (n for phase, n in self.phases_of(group) if phase.order == "balanced" and not phase.is_one_block)
        return math.lcm(*(len(williams_square(len(names))) for names in balanced))

    @cached_property
    def orders(self) -> Orders:
        """A block of several conditions goes by its phase's name."""
        return {
            Slot(group, row): [
                phase.name if together[1:] else together[0]
                for phase, names in self.phases_of(group)
                for together in block_conditions(phase, names, row) * phase.sets
            ]
            for group in self.listed
            for row in range(1, self.row_count(group) + 1)
        }

    def trial_counts(self, phase: Phase, group: str) -> Counter[str]:
        """By condition, in one set of the phase."""
        names = phase.conditions_of(group, self.listed[group])
        if phase.rows:
            return Counter(dict.fromkeys(names, 0) | Counter(name for name, _ in phase.rows_of(names)))
        return Counter({n: self.in_phase(phase, n, group).trial_count(phase.repetitions_of(n)) for n in names})

    def phrases(self) -> list[str]:
        """What participants read outside [texts] and the questionnaires."""
        found = [phase.instructions for phase in self.phases]
        found += [variant.condition.block.instructions for variant in self.variants]
        found += [phrase for variant in self.variants for phrase in variant.condition.procedure.phrases()]
        found += [text for key in self.resolved for text in differing_texts(self, *key).values()]
        return list(filter(None, dict.fromkeys(found)))

    def levels(self, condition: str | None, group: str = "") -> dict[str, Level]:
        """By factor, for those that the group or the condition has a level of. Training has only the group's."""
        stated = dict(self.groups.get(group, {}).get("levels", {}))
        if condition in self.conditions:
            for _, table in lineage(self.conditions, self.conditions[condition], condition):
                stated |= table.get("levels", {})
        return {name: stated[name] for name in self.factors if name in stated}

    @cached_property
    def resolved(self) -> dict[tuple[str, str], Condition]:
        """The full settings by group and condition, training included. Each is of its own task's `condition_type`."""
        return {
            (group, name): self.resolve(group, name)
            for group, names in self.design.items()
            for name in (TRAINING, *names)
        }

    def condition(self, name: str, group: str = "") -> Condition:
        return self.resolved[group, name]

    def in_phase(self, phase: Phase, name: str, group: str) -> Condition:
        return self.varied(self.condition(name, group), phase.settings)

    @cached_property
    def variants(self) -> list[Variant]:
        """Every condition, and what phases make of it. A gradual setting is taken at both ends and in the middle."""
        return distinct(self, every_step=False)

    @cached_property
    def all_variants(self) -> list[Variant]:
        """With every step of a gradual setting, of which there can be thousands. Raises ValueError."""
        return distinct(self, every_step=True)

    @cached_property
    def procedures(self) -> dict[str, list[ProcedureTable]]:
        """By name, the distinct tables that are analysed. That of training counts only where there is no other."""
        analysed: dict[str, list[ProcedureTable]] = {}
        of_training: dict[str, list[ProcedureTable]] = {}
        for variant in self.variants:
            if variant.condition.block.repetitions and not variant.is_interval:
                table, found = variant.condition.procedure, of_training if variant.name == TRAINING else analysed
                if table not in found.setdefault(table.name, []):
                    found[table.name].append(table)
        return of_training | analysed

    @cached_property
    def tasks(self) -> dict[str, "Task"]:
        """By name, those that somebody does: the base's as it is written there, and others as they first are."""
        tasks: dict[str, Task] = {}
        for (_, name), condition in sorted(self.resolved.items(), key=lambda item: item[0][1] == TRAINING):
            if condition.block.repetitions or name != TRAINING:
                task = self.task if condition.task.kind == self.task.kind else condition.task
                tasks.setdefault(task.name, task)
        return tasks

    def task_of(self, condition: str) -> "Task":
        """One of `tasks`. Which it is depends on the condition's name alone."""
        group = next(group for group, names in self.listed.items() if condition in (TRAINING, *names))
        task = (self.resolved.get((group, condition)) or self.resolve(group, condition)).task
        return self.tasks.get(task.name, task)

    def retasked(self, other: "Protocol") -> list[str]:
        """The conditions that both have, with different tasks."""
        shared = (name for name in self.conditions if name in other.conditions)
        return [name for name in shared if self.task_of(name).name != other.task_of(name).name]

    def find(self, name: str | None) -> tuple[str, str]:
        """The group and exact name of a condition as someone typed it; of the last one if they typed none."""
        for group, exact in reversed(self.resolved):
            if name is None or name.casefold() == exact.casefold():
                return group, exact
        raise ProtocolError(f"There is no condition '{name}'. Choose from {', '.join(self.conditions)}.")

    def texts_in(self, language: str) -> Texts:
        """Outside any trial."""
        return study_texts(self, language)

    def texts_of(self, condition: str, group: str = "", language: str = "") -> Texts:
        return condition_texts(self, group, condition, language)

    def questionnaire_names(self) -> list[str]:
        """With their translations."""
        translations = (file for language in self.languages.values() for file in language.questionnaires.values())
        return list(dict.fromkeys([*self.asked_questionnaires(), *translations]))

    def asked_questionnaires(self) -> list[str]:
        blocks = (variant.condition.block for variant in self.variants)
        between = (name for block in blocks for name in (*block.trial_questionnaires, *block.questionnaires))
        return list(dict.fromkeys([*self.forms.before, *between, *self.forms.after]))

    def metrics(self) -> list["Metric"]:
        """The tasks', the procedures' and those of the plug-ins. Of two with one name, the later."""
        return self._metrics([*self.tasks.values(), *(tables[0] for tables in self.procedures.values())])

    @cached_property
    def metrics_by_task(self) -> dict[str, dict[str, "Metric"]]:
        """By name and then by task, the tasks' own metrics and their reports' measures."""
        found: dict[str, dict[str, Metric]] = {}
        for name, task in self.tasks.items():
            for metric in (*task.metrics, *task.measures()):
                found.setdefault(metric.name, {})[name] = metric
        return found

    def metrics_of(self, condition: Condition) -> list["Metric"]:
        """Those that measure a trial with these settings."""
        task, procedure = condition.task, condition.procedure
        return self._metrics([self.tasks.get(task.name, task), self.procedures.get(procedure.name, [procedure])[0]])

    def _metrics(self, owners: Iterable["Task | ProcedureTable"]) -> list["Metric"]:
        found = [metric for owner in owners for metric in owner.metrics]
        return list({metric.name: metric for metric in (*found, *self._metrics_of_plugins)}.values())

    @cached_property
    def _metrics_of_plugins(self) -> list["Metric"]:
        """They measure every trial. One that a file also gives to its task or procedure is only theirs."""
        owners: list[Task | ProcedureTable] = [
            *self.tasks.values(),
            *(tables[0] for tables in self.procedures.values()),
        ]
        owned = [metric for owner in owners for metric in owner.metrics]
        return [metric for metric in self.found_plugins.metrics() if metric not in owned]

    def varied(self, condition: Condition, differences: Differences) -> Condition:
        """With the same task. Raises ValidationError."""
        made = self.condition_type if isinstance(condition, Protocol) else type(condition)
        if not differences and type(condition) is made:
            return condition
        return made.model_validate(merged(condition.model_dump(include=set(made.model_fields)), differences))

    def checked(self, base: Condition, differences: Differences, place: str) -> Condition:
        """As `varied`, but raises a ValueError that names the place."""
        check_task_stays(base.task.kind, differences, place)
        with _naming(place):
            condition = self.varied(base, differences)
        if condition.block.repetitions and len(names := [table.name for table in condition.procedure_tables]) > 1:
            raise ValueError(
                f"{place} has both [{names[0]}] and [{names[1]}], but a trial follows one procedure. "
                f"Give it {names[0]} = false or {names[1]} = false"
            )
        return condition

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class is made for its task, so another process must make it again."""
        return _unpickled, (self.model_dump(mode="json"),)

    def resolve(self, group: str, name: str) -> Condition:
        place = place_of(group, name)
        differences = combined(layers_of(self, group, name))
        if (kind := self.task_kinds.last([differences])) == self.task.kind:
            condition = self.checked(self, differences, place)
        else:
            condition = self.checked(self._with_other_task(kind, differences, place), {}, place)
        procedure = condition.procedure
        words = "its reference" if hasattr(procedure, "reference") else f"a level of [{procedure.name}]"
        if name == TRAINING and not condition.block.repetitions:  # there is none, and the value is the base's
            place = "the base"
        return self.checked(condition, nested(procedure.at_rest()), f"{place} at {words}")

    def _with_other_task(self, kind: str, differences: Differences, place: str) -> Condition:
        base = self.model_dump(include=set(self.condition_type.model_fields))
        with _naming(place):
            made = condition_type(self.found_plugins, self.found_plugins.find(TASKS, kind), TAKEN)
            return made.model_validate(merged(self.task_kinds.without_task(base, self.task.kind), differences))


TAKEN = frozenset({*Protocol.model_fields, "extends", "like", "levels"})


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in {place}, {explain(error) if isinstance(error, ValidationError) else error}") from None


def validate(settings: dict[str, Any], origin: object) -> Protocol:
    """Of settings as they are written today. This loads the task, the force laws and the plug-ins that they name."""
    if isinstance(version := settings.get("format_version"), int) and version > FORMAT_VERSION:
        raise ProtocolError(f"{origin} has format version {version}, from a newer munin. Upgrade munin.")
    task, plugins = settings.get("task"), Plugins(tuple(settings.get("plugins", {}).items()))
    try:
        plugins.metrics()
        kind = task.get("kind", DEFAULT_TASK) if isinstance(task, dict) else DEFAULT_TASK
        task_type = plugins.find(TASKS, kind)
        return _protocol_type(plugins, task_type, kind).model_validate(merged({"texts": task_type.texts}, settings))
    except ProtocolError:
        raise
    except ValueError as error:
        raise ProtocolError(f"{origin}: {explain(error) if isinstance(error, ValidationError) else error}.") from None


def validate_stored(stored: dict[str, Any], origin: object) -> Protocol:
    """Of the dump that a session or a freeze keeps, in any format."""
    if (text := json.dumps(stored)) not in _stored:
        _stored[text] = validate(upgraded(stored), origin)
    return _stored[text]


@cache
def _protocol_type(plugins: Plugins, task_type: type["Task"], kind: str) -> type[Protocol]:
    made = condition_type(plugins, task_type, TAKEN)
    protocol_type: type[Protocol] = type("Protocol", (made, Protocol), {"__module__": __name__})
    protocol_type.condition_type, protocol_type.found_plugins = made, plugins
    protocol_type.task_kinds = TaskKinds(plugins, kind)
    return protocol_type


def _unpickled(stored: dict[str, Any]) -> Protocol:
    for text in filter(None, stored["plugins"].values()):
        approve(text)
    return validate(stored, "the protocol")
