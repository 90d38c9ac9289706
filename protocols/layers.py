"""Where a trial's settings come from: the base, and on top of it one layer for each place that states differences.

From the bottom up: the group, its levels, the condition, its levels, the procedure's values at rest, the phase,
`gradual`, the table's row, `from_results`, and the procedure's interval.
Only the condition and its levels can choose another task.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from protocols.factors import level_name, lineage
from protocols.phases import Phase, Row
from protocols.procedure import ProcedureTable, Settings
from protocols.schedule import TRAINING
from protocols.source import dotted, merged, nested
from protocols.task_kinds import stated_kind

if TYPE_CHECKING:
    from protocols.schema import Protocol

Differences = dict[str, Any]


class Layer(NamedTuple):
    kind: str  # base, group, factor, condition, at_rest, phase, gradual, table, results, reference or procedure
    source: str  # for a message
    differences: Differences
    texts: Mapping[str, str] = MappingProxyType({})  # in place of those under [texts]
    of_other_task: Mapping[str, Any] = MappingProxyType({})  # stated too, of a task that a layer above has replaced

    def keeping(self, kept: Differences) -> "Layer":
        """With only these of its tables."""
        if not isinstance(texts := kept.get("texts", {}), dict):
            raise ValueError(f'{self.source}: texts is a table, as in texts.instructions = "..."')
        dropped = _without(self.differences, "texts", *kept)
        return self._replace(differences=_without(kept, "texts"), texts=texts, of_other_task=dropped)

    @property
    def varies(self) -> bool:
        """Whether the study is about what these values do. Nothing else may vary them in the same trial."""
        return self.kind in ("factor", "gradual", "results", "procedure")


def combined(layers: Iterable[Layer]) -> Differences:
    differences: Differences = {}
    for layer in layers:
        differences = merged(differences, layer.differences)
    return differences


def place_of(group: str, name: str) -> str:
    place = "training" if name == TRAINING else f"condition '{name}'"
    return f"{place} of group '{group}'" if group else place


def layers_of(protocol: "Protocol", group: str, name: str) -> list[Layer]:
    """Of a group and a condition. Raises ValueError."""
    layers = _group_layers(protocol, group)
    for layer in layers:
        check_task_stays(protocol.task.kind, layer.differences, layer.source)
    layers += _condition_layers(protocol, name)
    kept = protocol.task_kinds.for_last([layer.differences for layer in layers])
    return [layer.keeping(tables) for layer, tables in zip(layers, kept, strict=True)]


def check_task_stays(kind: str, differences: Differences, place: str) -> None:
    """Raises ValueError."""
    if (stated := stated_kind(differences)) not in (None, kind):
        raise ValueError(
            f"in {place}, task.kind changes from {kind} to {stated}, but only a condition can choose its task. "
            f'Make a condition with task.kind = "{stated}", and name it under `conditions` of the group or phase'
        )


def _group_layers(protocol: "Protocol", group: str) -> list[Layer]:
    source, table = f"group '{group}'", protocol.groups.get(group, {})
    stated = Layer("group", source, _without(table, "conditions", "levels"))
    return [stated, *_level_layers(protocol, table.get("levels", {}), source)]


def _condition_layers(protocol: "Protocol", name: str) -> list[Layer]:
    layers = []
    levels: dict[str, Any] = {}
    table = protocol.training if name == TRAINING else protocol.conditions[name]
    for ancestor, stated in lineage(protocol.conditions, table, name):
        layers.append(Layer("condition", place_of("", ancestor), _without(stated, "like", "levels")))
        levels |= stated.get("levels", {})
    return layers + _level_layers(protocol, levels, place_of("", name))


def phase_layers(phase: Phase, name: str, share: float, row: Row | None = None) -> list[Layer]:
    """Of a trial of this condition, when `share` of the way from the phase's first trial to its last."""
    layers = [Layer("phase", f"phase '{phase.name}'", phase.settings)]
    if phase.is_gradual_in(name):
        layers.append(Layer("gradual", f"`gradual` of phase '{phase.name}'", phase.gradual_values(name, share)))
    if row:
        layers.append(Layer("table", f"{phase.trials}, line {row.line},", row.settings))
    return layers


def result_layers(phase: Phase, values: dict[str, float]) -> list[Layer]:
    """Of a trial to which somebody's results give these values."""
    return [Layer("results", f"`from_results` of phase '{phase.name}'", nested(values))] if values else []


def interval_layers(procedure: ProcedureTable, settings: Settings) -> list[Layer]:
    """Of an attempt that the procedure gives these settings. A reference may differ in more than what is varied."""
    values, varied = dotted(settings), procedure.varied
    of_reference = {name: value for name, value in values.items() if name not in varied}
    of_level = {name: value for name, value in values.items() if name in varied}
    return [
        Layer("reference", f"the {procedure.name}'s reference", nested(of_reference)),
        Layer("procedure", f"the {procedure.name}", nested(of_level)),
    ]


def _level_layers(protocol: "Protocol", levels: dict[str, Any], place: str) -> list[Layer]:
    layers = []
    for name, level in levels.items():
        if name not in protocol.factors or level not in list(protocol.factors[name].levels):
            raise ValueError(f"{place} has {name} = {level!r}, which is not one of that factor's levels")
        source = f"the level {level_name(level)} of factor '{name}'"
        layers.append(Layer("factor", source, protocol.factors[name].differences(level)))
    return layers


def _without(table: Differences, *keys: str) -> Differences:
    return {key: value for key, value in table.items() if key not in keys}
