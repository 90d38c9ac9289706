"""Every kind of trial that a protocol can bring about, each with its full settings and where they came from."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from protocols.condition import Condition
from protocols.fields import why_unused
from protocols.layers import (
    Differences,
    Layer,
    combined,
    interval_layers,
    layers_of,
    phase_layers,
    place_of,
    result_layers,
)
from protocols.phases import Phase, Row
from protocols.procedure import Settings
from protocols.schedule import TRAINING
from protocols.source import dotted, merged, nested, written

if TYPE_CHECKING:
    from protocols.schema import Protocol

MAX_VARIANTS = 50_000
ENDS_AND_MIDDLE = (0.0, 1.0, 0.5)
RANGE_STEPS = 16  # in which a setting from results is checked


class Variant(NamedTuple):
    """Settings that some trial runs under."""

    group: str
    name: str  # of its condition
    differences: Differences  # from that condition
    condition: Condition  # with them; of the task's own `condition_type`
    place: str  # for a message
    layers: list[Layer]  # on top of the base
    phase: Phase | None = None
    path: int = 0  # of a row in a table of trials; 0 is every path
    interval: str = ""  # of a procedure's attempt: "reference" or "level"

    @property
    def is_interval(self) -> bool:
        return bool(self.interval)

    @property
    def paths(self) -> Sequence[int]:
        return [self.path] if self.path else self.condition.task.path_numbers


class Position(NamedTuple):
    """Where in a phase a trial can stand."""

    name: str  # of its condition
    row: Row | None
    share: float  # of the way from the phase's first trial to its last
    words: str = ""


def of_condition(protocol: "Protocol", group: str, name: str) -> Variant:
    condition = protocol.condition(name, group)
    layers = layers_of(protocol, group, name)
    if at_rest := condition.procedure.at_rest():
        layers.append(Layer("at_rest", f"the {condition.procedure.name}'s reference", nested(at_rest)))
    return Variant(group, name, {}, condition, place_of(group, name), layers)


def of_trials(protocol: "Protocol", every_step: bool) -> Iterator[Variant]:
    """Of training and of each phase. Without `every_step`, a gradual setting is taken at both ends and the middle."""
    for group in protocol.listed:
        if (training := of_condition(protocol, group, TRAINING)).condition.block.repetitions:
            yield training
        for phase, names in protocol.phases_of(group):
            positions = _every_position(protocol, group, phase, names) if every_step else _some_positions(phase, names)
            yield from _of_phase(protocol, group, phase, positions, every_step)


def of_intervals(protocol: "Protocol", trial: Variant) -> list[Variant]:
    """Of the attempts that its procedure varies: the reference, and the extreme levels."""
    procedure = trial.condition.procedure
    if not trial.condition.block.repetitions:
        return []
    levels = [of_level(protocol, trial, level) for level in procedure.extremes_shown()]
    if (reference := procedure.reference_shown()) is None:
        return levels
    return [_of_interval(protocol, trial, reference, "reference", "at its reference"), *levels]


def of_level(protocol: "Protocol", trial: Variant, level: Settings) -> Variant:
    values = {name: written(value) for name, value in dotted(level).items()}
    if len(set(values.values())) == 1:
        words = f"at the level {min(values.values())}"
    else:
        words = f"at {' and '.join(f'{name} = {value}' for name, value in values.items())}"
    return _of_interval(protocol, trial, level, "level", words)


def _of_interval(protocol: "Protocol", trial: Variant, settings: Settings, interval: str, words: str) -> Variant:
    layers, place = interval_layers(trial.condition.procedure, settings), f"{trial.place} {words}"
    return trial._replace(
        differences=merged(trial.differences, combined(layers)),
        condition=protocol.checked(trial.condition, combined(layers), place),
        place=place,
        layers=trial.layers + layers,
        interval=interval,
    )


def of_attempts(protocol: "Protocol", every_step: bool) -> Iterator[Variant]:
    """As `of_trials`, with a procedure's intervals in place of its trial."""
    for trial in of_trials(protocol, every_step):
        yield from of_intervals(protocol, trial) or [trial]


def distinct(protocol: "Protocol", every_step: bool) -> list[Variant]:
    """Every condition as it is written, what phases make of it, and the intervals of all those."""
    found = {(*key, "{}", 0): of_condition(protocol, *key) for key in protocol.resolved}
    for trial in of_trials(protocol, every_step):
        found.setdefault((trial.group, trial.name, json.dumps(trial.differences, default=str), trial.path), trial)
    return [variant for trial in found.values() for variant in (trial, *of_intervals(protocol, trial))]


def _of_phase(
    protocol: "Protocol", group: str, phase: Phase, positions: Iterable[Position], every_step: bool
) -> Iterator[Variant]:
    conditions: dict[str, Variant] = {}
    settings: dict[tuple[str, str], Any] = {}  # a table's rows mostly repeat
    for name, row, share, words in positions:
        if name not in conditions:
            conditions[name] = of_condition(protocol, group, name)
        plain = conditions[name]
        line = f"{phase.trials}, line {row.line}, " if row else ""
        for values in _values_from_results(phase, name, every_step):
            layers = phase_layers(phase, name, share, row) + result_layers(phase, values)
            given = "".join(f"with {setting} = {value:g} from its range, " for setting, value in values.items())
            place = f"phase '{phase.name}', {line}{words}{given}{plain.place}" if phase.name else plain.place
            differences = combined(layers)
            if (key := (name, json.dumps(differences, default=str))) not in settings:
                settings[key] = protocol.checked(plain.condition, differences, place)
            path = row.path if row else 0
            yield Variant(group, name, differences, settings[key], place, plain.layers + layers, phase, path)


def _values_from_results(phase: Phase, name: str, every_step: bool) -> list[dict[str, float]]:
    """Every combination of the ranges' ends, and steps between them. One empty set if the condition takes none."""
    rules = {setting: rule for setting, rule in phase.from_results.items() if rule.applies(name)}
    if not rules:
        return [{}]
    corners = [dict(zip(rules, ends, strict=True)) for ends in product(*(rule.range for rule in rules.values()))]
    steps = RANGE_STEPS if every_step else 2
    return corners + [{setting: rule.at(step / steps) for setting, rule in rules.items()} for step in range(1, steps)]


def _kinds(phase: Phase, names: list[str]) -> list[tuple[str, Row | None]]:
    if phase.rows:
        return list(phase.rows_of(names))
    return [(name, None) for name in names]


def _some_positions(phase: Phase, names: list[str]) -> Iterator[Position]:
    for name, row in _kinds(phase, names):
        for share in ENDS_AND_MIDDLE if phase.is_gradual_in(name) else (0.0,):
            yield Position(name, row, share)


def _every_position(protocol: "Protocol", group: str, phase: Phase, names: list[str]) -> Iterable[Position]:
    if not phase.gradual:
        return _some_positions(phase, names)
    counts, kinds = protocol.trial_counts(phase, group), _kinds(phase, names)
    total = counts.total() * phase.sets

    def at(step: int, name: str, row: Row | None) -> Position:
        return Position(name, row, step / max(1, total - 1), f"trial {step + 1}, ")

    if phase.rows and phase.order != "mixed":
        return [at(step, *kind) for step, kind in enumerate(kinds * phase.sets)]
    if phase.order == "fixed":
        written = list(counts.elements()) * phase.sets
        return [at(step, name, None) for step, name in enumerate(written)]
    unlike = {(name, row and (row.path, json.dumps(row.settings))): (name, row) for name, row in kinds}
    if len(unlike) * total > MAX_VARIANTS:
        raise ValueError(
            f"in phase '{phase.name}', any of {len(unlike)} kinds of trial can meet any of {total} steps of `gradual`. "
            f"That is too many to check: the limit is {MAX_VARIANTS}. Shorten the phase, or list its trials in a table"
        )
    positions = []
    for name, row in unlike.values():
        settings = protocol.varied(protocol.in_phase(phase, name, group), row.settings if row else {})
        matters = phase.is_gradual_in(name) and not all(why_unused(settings, setting) for setting in phase.gradual)
        positions += [at(step, name, row) for step in range(total if matters else 1)]
    return positions
