"""Whether the analysis plan can be carried out. Afterwards, mending it would be post hoc."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from protocols.analysis import Hypothesis
from protocols.errors import ProtocolError
from protocols.factors import level_name
from protocols.phases import Phase
from protocols.schema import Protocol
from protocols.soundness import compared_kind
from protocols.source import merged
from questionnaires.schema import Questionnaire

NARROWING = ("phase", "condition", "group")


class Cell(NamedTuple):
    """One condition in one phase, as one group does it."""

    group: str
    phase: str
    condition: str
    measured: list[str]


def check_hypotheses(protocol: Protocol, questionnaires: Mapping[str, Questionnaire]) -> None:
    extra = protocol.analysis.extra_metrics
    if not (named := {*extra, *(metric for each in protocol.hypotheses for metric in each.metrics)}):
        return
    cells = list(_cells(protocol, questionnaires, protocol.metrics()))
    if not named <= set(_measured(cells)):  # only then, since a task's report is slow to import
        cells = list(_cells(protocol, questionnaires, [*protocol.metrics(), *protocol.task.report().measures]))
    if unknown := [metric for metric in extra if metric not in _measured(cells)]:
        raise ProtocolError(
            f"The protocol's analysis.extra_metrics names '{unknown[0]}', which is not measured. "
            f"Choose from {', '.join(_measured(cells))}."
        )
    for hypothesis in protocol.hypotheses:
        for fault in _faults(protocol, hypothesis, cells):
            raise ProtocolError(f"The protocol's hypothesis {hypothesis.name} {fault}.")


def _faults(protocol: Protocol, hypothesis: Hypothesis, cells: list[Cell]) -> Iterator[str]:
    kind, where = compared_kind(protocol, hypothesis), {k: v for k in NARROWING if (v := getattr(hypothesis, k))}
    narrowed = "".join(f' with {key} = "{name}"' for key, name in where.items())

    def name_of(cell: Cell) -> str:
        if kind != "level":
            return str(getattr(cell, kind))
        (factor,) = hypothesis.factors_among(protocol.factors)
        return level_name(protocol.levels(cell.condition, cell.group).get(factor, ""))

    meant = [cell for cell in cells if all(getattr(cell, key) == name for key, name in where.items())]
    sides = {name: [cell for cell in meant if name_of(cell) == name] for name in (hypothesis.lower, hypothesis.higher)}
    for name, own in sides.items():
        if not own:
            change = f"Change or remove its `{'` or `'.join(where)}`" if where else "Put that in a phase"
            yield f"compares the {kind} '{name}', which has no trials{narrowed}. {change}, or remove the hypothesis"
        for metric in (metric for metric in hypothesis.metrics if metric not in _measured(own)):
            yield (
                f"names '{metric}', which is not measured in the {kind} '{name}'{narrowed}. "
                f"Choose from {', '.join(_measured(own))}"
            )
    key = "condition" if kind == "phase" else "phase"
    for metric in hypothesis.metrics:
        lower, higher = (_names(key, (cell for cell in own if metric in cell.measured)) for own in sides.values())
        shared = [name for name in lower if name in higher]
        if len(shared) > 1:
            yield f'could be meant of the {key} {" or ".join(shared)}. Add one to it, as in {key} = "{shared[-1]}"'
        if not shared and not (kind in ("condition", "phase") and _stand_alone(kind, key, sides, cells)):
            yield (
                f"compares two {kind}s that have '{metric}' in no {key} together. Give them one, or compare two "
                f"{key}s: {' or '.join(lower)} with {' or '.join(higher)}"
            )


def _stand_alone(kind: str, key: str, names: Iterable[str], cells: list[Cell]) -> bool:
    """Whether each is a condition of just one phase, or a phase of just one condition."""
    return all(len(_names(key, (cell for cell in cells if getattr(cell, kind) == name))) == 1 for name in names)


def _names(key: str, cells: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(getattr(cell, key) for cell in cells))


def _measured(cells: list[Cell]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for name in cell.measured))


def _cells(protocol: Protocol, questionnaires: Mapping[str, Questionnaire], metrics: list[Any]) -> Iterator[Cell]:
    for group in protocol.listed:
        for phase, names in protocol.phases_of(group):
            for name in names:
                measured = []
                for condition in _variants(protocol, phase, names, name, group):
                    lacks, block = condition.task.lacks(condition), condition.block
                    measured += [each.name for each in metrics if each.name not in lacks and each.test != "none"]
                    measured += condition.comparison.measures if condition.comparison else []
                    for form in (*block.questionnaires, *block.trial_questionnaires):
                        measured += questionnaires[form].with_subscales().subscales
                yield Cell(group, phase.name, name, list(dict.fromkeys(measured)))


def _variants(protocol: Protocol, phase: Phase, names: list[str], name: str, group: str) -> list[Any]:
    """The settings of a condition's trials in a phase."""
    rows = {repr(row.settings): row.settings for own, row in phase.rows_of(names) if own == name} or {"": {}}
    ends = [phase.differences(name, share) for share in ((0, 1) if phase.gradual else (0,))]
    return [protocol.varied(protocol.condition(name, group), merged(end, row)) for end in ends for row in rows.values()]
