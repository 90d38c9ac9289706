"""Whether every result that a phase goes by will be there when it is needed. Afterwards, somebody would be waiting."""

from collections.abc import Collection

from experiment.engine.hypothesis_checks import Questionnaires, cells_of, taken_of_each_trial
from experiment.plugins.procedure import Procedure
from protocols.blocks import least_sets
from protocols.errors import ProtocolError
from protocols.hypotheses import Cell
from protocols.phases import Phase
from protocols.results import Criterion, FromResult
from protocols.schema import Protocol
from protocols.soundness import check_known


def check_results(protocol: Protocol, questionnaires: Questionnaires) -> None:
    if not any(phase.until or phase.from_results for phase in protocol.phases):
        return
    try:
        for phase in protocol.phases:
            for setting, rule in phase.from_results.items():
                _check_names(protocol, phase, setting, rule)
        cells, of_trials = cells_of(protocol, questionnaires), taken_of_each_trial(protocol, questionnaires)
        for group in protocol.listed:
            _check_group(protocol, group, [cell for cell in cells if cell.group == group], of_trials)
    except ValueError as fault:
        raise ProtocolError(f"In the protocol, {fault}.") from None


def _check_names(protocol: Protocol, phase: Phase, setting: str, rule: FromResult) -> None:
    place = f"from_results.{setting} of phase '{phase.name}'"
    check_known(place, [rule.phase], "phase", [other.name for other in protocol.phases])
    check_known(f"{place}: applies_to", rule.applies_to, "condition", phase.conditions or protocol.conditions)


def _check_group(protocol: Protocol, group: str, cells: list[Cell], of_trials: Collection[str]) -> None:
    of_group = f" of group '{group}'" if group else ""
    earlier: list[Phase] = []
    for phase, names in protocol.phases_of(group):
        if not phase.announced and earlier and earlier[-1].until and earlier[-1].visit == phase.visit:
            raise ValueError(
                f"phase '{phase.name}' is not announced, but the judging of '{earlier[-1].name}' comes before it, "
                "and gives the change away. Put an announced phase between them"
            )
        if phase.until:
            place = f"`until` of phase '{phase.name}'{of_group}"
            for cell in _cells_in(cells, phase.name, phase.until.condition, place):
                available = [name for name in cell.metrics if name in of_trials]
                _check_measured(protocol, phase.until.metric, cell, available, place)
            _check_within_reach(protocol, phase.until, place)
            if least_sets(protocol, phase, group) > phase.most_sets:
                raise ValueError(f"{place} takes the last {phase.until.last} trials, but all its sets have fewer")
        for setting, rule in phase.from_results.items():
            if any(map(rule.applies, names)):
                place = f"from_results.{setting} of phase '{phase.name}'{of_group}"
                _check_comes_earlier(rule.phase, phase, earlier, place)
                _check_source(protocol, rule, _cells_in(cells, rule.phase, rule.condition, place), place)
        earlier.append(phase)


def _check_within_reach(protocol: Protocol, criterion: Criterion, place: str) -> None:
    shares = {"correct", *(metric.name for metric in protocol.metrics() if metric.is_share or metric.dtype is bool)}
    if criterion.metric in shares and criterion.is_met_by(0) == criterion.is_met_by(1):
        raise ValueError(
            f"{place} waits for {criterion.in_words()}, but that is a share, from 0 to 1. "
            "Give a bound between those, such as 0.8 for 80%"
        )


def _cells_in(cells: list[Cell], phase: str, condition: str | None, place: str) -> list[Cell]:
    of_phase = {cell.condition: cell for cell in cells if cell.phase == phase}
    if condition is None:
        return list(of_phase.values())
    if condition not in of_phase:
        raise ValueError(f"{place} names the condition '{condition}', but '{phase}' has {', '.join(of_phase)}")
    return [of_phase[condition]]


def _check_comes_earlier(source: str, phase: Phase, earlier: list[Phase], place: str) -> None:
    names = [other.name for other in earlier]
    if source not in names:
        raise ValueError(f"{place} needs a result of '{source}', which those people have not done before it")
    since = [*earlier[names.index(source) + 1 :], phase]
    if not any(other.announced for other in since) and earlier[names.index(source)].visit == phase.visit:
        raise ValueError(
            f"{place} needs a result of '{source}', from which it runs on unannounced. "
            "Measuring takes a pause, so put an announced phase between them"
        )


def _check_source(protocol: Protocol, rule: FromResult, cells: list[Cell], place: str) -> None:
    if len(cells) > 1:
        names = ", ".join(cell.condition for cell in cells)
        raise ValueError(f"{place} needs a `condition`, since '{rule.phase}' has {names}")
    _check_measured(protocol, rule.measure, cells[0], cells[0].metrics, place)


def _check_measured(protocol: Protocol, name: str, cell: Cell, available: Collection[str], place: str) -> None:
    phase = next(phase for phase in protocol.phases if phase.name == cell.phase)
    procedure = Procedure.of(protocol.in_phase(phase, cell.condition, cell.group))
    if procedure.keeps_records:
        of_answers = ["correct", "response_time_s"] if procedure.has_right_answers else ["response_time_s"]
        available = [*available, *of_answers]
    if name not in available:
        raise ValueError(
            f"{place} names '{name}', which it cannot take from {cell.condition} in '{cell.phase}'. "
            f"Choose from {', '.join(dict.fromkeys(available))}"
        )
