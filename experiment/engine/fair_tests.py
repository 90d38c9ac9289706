"""Hypotheses whose test could be worked out, but would mislead. `check` refuses them, and a report gives no verdict."""

from collections.abc import Sequence

from experiment.plugins.basis import Basis, Claim
from experiment.plugins.procedure import Procedure
from protocols.analysis import Hypothesis, Window
from protocols.blocks import least_sets
from protocols.hypotheses import Cell, Contrast, Side, Untestable, Windows, resolve
from protocols.phases import Phase
from protocols.results import SETS_NEEDED
from protocols.schema import Protocol

UNTIL = "as many trials as a criterion took"


def resolve_fairly(
    protocol: Protocol, windows: Windows, hypothesis: Hypothesis, metric: str, cells: Sequence[Cell]
) -> Contrast:
    """Raises Untestable."""
    contrast = resolve(protocol, windows, hypothesis, metric, cells)
    refuse_unfair(protocol, hypothesis, metric, contrast)
    return contrast


def refuse_unfair(protocol: Protocol, hypothesis: Hypothesis, metric: str, contrast: Contrast) -> None:
    """Raises Untestable."""
    for side in contrast.sides:
        _refuse_selected(protocol, metric, side)
    _refuse_unlike(protocol, metric, contrast)
    _refuse_objections(protocol, hypothesis, metric, contrast)
    if metric == SETS_NEEDED and hypothesis.than is not None:
        _refuse_beyond_most_sets(protocol, hypothesis.than, contrast)
    if hypothesis.same and (shared := shared_trials(protocol, contrast)):
        raise Untestable(f"has {shared}, which makes them alike. Make the windows smaller, or the phase longer")


def basis_in(protocol: Protocol, cell: Cell, metric: str) -> Basis:
    if not (phase := _phase_of(protocol, cell)):
        return Basis()
    procedure, basis = _procedure_in(protocol, phase, cell), Basis()
    if procedure.keeps_records:
        trials = protocol.trial_counts(phase, cell.group)[cell.condition] * least_sets(protocol, phase, cell.group)
        basis = procedure.basis(metric, trials)
    if _is_selected(protocol, metric, cell, None):
        return basis._replace(anchor=" and ".join(filter(None, [basis.anchor, UNTIL])))
    return basis


def shared_trials(protocol: Protocol, contrast: Contrast) -> str:
    """If it compares the first and the last trials of a phase and some are both, how many. Otherwise empty."""
    for arm in contrast.arms:
        windows = [side.window for side in arm.sides if side.window]
        if len(windows) != 2 or len({(window.phase, window.condition) for window in windows}) != 1:
            continue
        first, last = sorted(windows, key=lambda window: window.first is None)
        if not (first.first and last.last and _phase_of(protocol, arm.sides[0].cells[0])):
            continue
        counts = [count for group in arm.groups for count in trials_counted(protocol, first, group).values()]
        if counts and (shared := first.size + last.size - min(counts)) > 0:
            return f"{shared} {'trial' if shared == 1 else 'trials'} among both {first} and {last}"
    return ""


def trials_counted(protocol: Protocol, window: Window, group: str) -> dict[str, int]:
    """By condition, the number of trials of which the window is the first or last."""
    phase = next(phase for phase in protocol.phases if phase.name == window.phase)
    if not phase.conditions_of(group, protocol.listed[group]):
        return {}
    sets = least_sets(protocol, phase, group)
    counts = {name: count * sets for name, count in protocol.trial_counts(phase, group).items()}
    if window.condition:
        return {name: count for name, count in counts.items() if name == window.condition}
    return dict.fromkeys(counts, sum(counts.values())) if phase.is_one_block else counts


def _phase_of(protocol: Protocol, cell: Cell) -> Phase | None:
    """None if an amendment has removed the cell."""
    phases = protocol.phases_of(cell.group) if cell.group in protocol.listed else ()
    return next((phase for phase, names in phases if phase.name == cell.phase and cell.condition in names), None)


def _procedure_in(protocol: Protocol, phase: Phase, cell: Cell) -> Procedure:
    if phase.settings.keys() & protocol.procedures.keys():  # validating is slow, and a sweep asks very often
        return Procedure.of(protocol.in_phase(phase, cell.condition, cell.group))
    return Procedure.of(protocol.condition(cell.condition, cell.group))


def _is_selected(protocol: Protocol, metric: str, cell: Cell, window: Window | None) -> bool:
    """Whether these trials decided when their phase stopped. Everybody does those of a `first` window."""
    phase = _phase_of(protocol, cell)
    if not (phase and phase.until) or phase.until.condition not in (None, cell.condition):
        return False
    if least_sets(protocol, phase, cell.group) >= phase.most_sets:
        return False
    if window:  # whatever goes with the criterion's metric is selected with it
        return window.last is not None
    procedure = _procedure_in(protocol, phase, cell)
    of_answers = {"correct", *(of_trial.name for of_trial in procedure.metrics)}
    return metric == phase.until.metric or (
        phase.until.metric in of_answers and metric in procedure.measure_names([procedure])
    )


def _refuse_selected(protocol: Protocol, metric: str, side: Side) -> None:
    for cell in side.cells:
        if _is_selected(protocol, metric, cell, side.window):
            raise Untestable(
                f"tests '{metric}' in {side.window or cell.phase}, but that phase stops as soon as its trials happen "
                "to be good, so they look good even in somebody who learns nothing. Add a phase of fixed length "
                f"after {cell.phase} and test that, or test {SETS_NEEDED}"
            )


def _refuse_unlike(protocol: Protocol, metric: str, contrast: Contrast) -> None:
    by_side = [{basis_in(protocol, cell, metric): cell for cell in side.cells} for side in contrast.sides]
    quantities = {basis.quantity: cell for bases in by_side for basis, cell in bases.items()}
    if len(quantities) > 1:
        unlike = " and ".join(f"of {quantity} in {_place(cell)}" for quantity, cell in quantities.items())
        raise Untestable(
            f"mixes '{metric}' {unlike}, which are different quantities. Name conditions that vary the same setting, "
            "or a measure without a unit, such as weber_fraction"
        )
    anchors = {basis: cell for bases in by_side for basis, cell in bases.items() if basis.instead}
    if anchors and any(bases.keys() != by_side[0].keys() for bases in by_side):
        unlike = " and ".join(f"with {basis.anchor} in {_place(cell)}" for basis, cell in anchors.items())
        raise Untestable(f"compares '{metric}' {unlike}, which alone makes a difference. {next(iter(anchors)).instead}")


def _place(cell: Cell) -> str:
    return f"{cell.condition} of the group {cell.group}" if cell.group else cell.condition


def _refuse_objections(protocol: Protocol, hypothesis: Hypothesis, metric: str, contrast: Contrast) -> None:
    places = [(phase, cell) for side in contrast.sides for cell in side.cells if (phase := _phase_of(protocol, cell))]
    claim = _claim(hypothesis, contrast, {phase.visit for phase, _ in places})
    for phase, cell in places:
        if objection := _procedure_in(protocol, phase, cell).objection(metric, claim):
            raise Untestable(f"cannot be tested on '{metric}' in {cell.condition}. {objection}")


def _claim(hypothesis: Hypothesis, contrast: Contrast, visits: set[int]) -> Claim:
    if hypothesis.than is not None:
        return Claim.ABOVE_A_NUMBER if hypothesis.higher else Claim.BELOW_A_NUMBER
    if not contrast.within and not contrast.baseline:
        return Claim.BETWEEN_PEOPLE
    return Claim.BETWEEN_VISITS if len(visits) > 1 and not hypothesis.interaction else Claim.WITHIN_A_VISIT


def _refuse_beyond_most_sets(protocol: Protocol, than: float, contrast: Contrast) -> None:
    phases = [phase for side in contrast.sides for cell in side.cells if (phase := _phase_of(protocol, cell))]
    if phases and than >= (most := max(phase.most_sets for phase in phases)):
        raise Untestable(
            f"holds {SETS_NEEDED} against {than:g}, but nobody can do more than {most} sets. "
            "Name a lower number, or raise max_sets"
        )
