"""Whether the analysis plan can be carried out. Afterwards, mending it would be post hoc."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from experiment.engine.fair_tests import refuse_unfair, shared_trials, trials_counted
from experiment.plugins.metric import Metric
from experiment.plugins.procedure import Procedure, measures_among, procedure_tables
from experiment.plugins.task import Task
from protocols.analysis import Hypothesis, Window
from protocols.blocks import least_sets
from protocols.condition import Condition
from protocols.errors import ProtocolError
from protocols.factors import level_name
from protocols.hypotheses import INHERITED, Cell, Contrast, Side, Untestable, resolve
from protocols.phases import Phase
from protocols.results import SETS_NEEDED
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from protocols.units import unit_of
from protocols.variants import of_attempts, of_trials
from questionnaires.schema import Questionnaire

FAR_M = 0.1  # a report gives lengths in millimetres, so a number above this may have been meant so
Questionnaires = Mapping[str, Questionnaire]


class PlannedContrast(NamedTuple):
    hypothesis: Hypothesis
    metric: str
    contrast: Contrast


def check_hypotheses(protocol: Protocol, questionnaires: Questionnaires) -> None:
    for name, window in protocol.analysis.windows.items():
        _check_window(protocol, name, window)
    for hypothesis, metric, contrast in planned_contrasts(protocol, questionnaires):
        with _refusing(hypothesis):
            refuse_unfair(protocol, hypothesis, metric, contrast)


@contextmanager
def _refusing(hypothesis: Hypothesis) -> Iterator[None]:
    try:
        yield
    except Untestable as reason:
        raise ProtocolError(f"The protocol's hypothesis {hypothesis.name} {reason}. {INHERITED}.") from None


def planned_contrasts(protocol: Protocol, questionnaires: Questionnaires) -> list[PlannedContrast]:
    """One for each metric of each hypothesis. Raises ProtocolError."""
    cells = planned_cells(protocol, questionnaires)
    if unknown := [metric for metric in protocol.analysis.extra_metrics if metric not in _measured(cells)]:
        raise ProtocolError(
            f"The protocol's analysis.extra_metrics names '{unknown[0]}', which is not measured. "
            f"Choose from {', '.join(_measured(cells))}."
        )
    planned = []
    for hypothesis in protocol.hypotheses:
        for metric in hypothesis.metrics:
            with _refusing(hypothesis):
                contrast = resolve(protocol, protocol.analysis.windows, hypothesis, metric, cells)
                _check_windows_of(contrast, metric, protocol, questionnaires)
                _check_baseline(contrast, protocol)
            planned.append(PlannedContrast(hypothesis, metric, contrast))
    return planned


def cautions(protocol: Protocol, questionnaires: Questionnaires) -> list[str]:
    """About hypotheses that can be tested, but hardly as they were meant."""
    found = []
    for hypothesis, metric, contrast in planned_contrasts(protocol, questionnaires):
        if advice := caution(protocol, contrast, metric):
            found.append(f"hypothesis {hypothesis.name} averages over groups. {advice}")
        if shared := shared_trials(protocol, contrast):
            found.append(f"hypothesis {hypothesis.name} has {shared}, which makes a difference look smaller")
        number = hypothesis.within or hypothesis.than or 0
        if unit_of(metric) == "m" and abs(number) >= FAR_M:
            found.append(
                f"hypothesis {hypothesis.name} holds {metric} against {number:g} m, which is {1000 * number:g} mm. "
                f"For {number:g} mm, write {number / 1000:g}"
            )
    return list(dict.fromkeys(found))


def caution(protocol: Protocol, contrast: Contrast, metric: str) -> str:
    """Why the metric may cancel between groups that the contrast pools, and what to use. Usually empty."""
    for arm in contrast.arms:
        if len(arm.groups) > 1:
            met = _conditions_met(protocol)
            for task in protocol.tasks.values():
                groups = [conditions for group in arm.groups if (conditions := _of_task(task, met[group]))]
                if len(groups) > 1 and (advice := task.cancelling(groups).get(metric)):
                    return advice
    return ""


def planned_cells(protocol: Protocol, questionnaires: Questionnaires) -> list[Cell]:
    """Each with what it measures. Empty if the plan names no metric."""
    named = {metric for hypothesis in protocol.hypotheses for metric in hypothesis.metrics}
    named |= set(protocol.analysis.extra_metrics)
    if not named:
        return []
    cells = list(_cells(protocol, questionnaires, with_measures=False))
    if named <= set(_measured(cells)):  # a task's report is slow to import
        return cells
    return cells_of(protocol, questionnaires)


def cells_of(protocol: Protocol, questionnaires: Questionnaires) -> list[Cell]:
    """Each with all that it measures."""
    return list(_cells(protocol, questionnaires, with_measures=True))


def _check_window(protocol: Protocol, name: str, window: Window) -> None:
    counted = [trials_counted(protocol, window, group) for group in protocol.listed]
    sizes = [size for sizes_by_condition in counted for size in sizes_by_condition.values()]
    if not sizes:
        raise ProtocolError(f"The protocol's window '{name}' is empty: {window.phase} has no {window.condition}.")
    if window.size > min(sizes):
        end = "first" if window.first else "last"
        raise ProtocolError(
            f"The protocol's window '{name}' is {window}, but there are only {min(sizes)}. "
            f"Set analysis.windows.{name}.{end} to that or less."
        )


def _check_windows_of(contrast: Contrast, metric: str, protocol: Protocol, questionnaires: Questionnaires) -> None:
    for side in filter(None, [*contrast.sides, contrast.baseline]):
        if side.window is None:
            continue
        if metric not in taken_of_each_trial(protocol, questionnaires):
            raise Untestable(f"names '{metric}' in a window, but that is not measured trial by trial. Name a phase")
        for cell in side.cells:
            _check_not_empty(protocol, side.window, cell)


def _check_not_empty(protocol: Protocol, window: Window, cell: Cell) -> None:
    phase = _phase(protocol, window.phase)
    if phase.rows and phase.order != "mixed" and not window.condition:
        order = [name for name, _ in phase.rows_of(phase.conditions_of(cell.group, protocol.listed[cell.group]))]
        order *= least_sets(protocol, phase, cell.group)
        expected: float = (order[: window.size] if window.first else order[-window.size :]).count(cell.condition)
    else:
        trials = protocol.trial_counts(phase, cell.group)[cell.condition] * least_sets(protocol, phase, cell.group)
        expected = window.size * trials / trials_counted(protocol, window, cell.group)[cell.condition]
    if expected < 1:
        raise Untestable(
            f"needs trials of {cell.condition} among {window}, where many people would have none. "
            f'Widen the window, or give it condition = "{cell.condition}" to count only those'
        )


def _check_baseline(contrast: Contrast, protocol: Protocol) -> None:
    if (baseline := contrast.baseline) and all(
        _start(protocol, side) <= _start(protocol, baseline) for side in contrast.sides
    ):
        raise Untestable("needs a baseline that comes before what it compares")


def _start(protocol: Protocol, side: Side) -> tuple[int, bool]:
    """Sorts sides by when they begin."""
    phases = [phase.name for phase in protocol.phases]
    return phases.index(side.cells[0].phase), bool(side.window and side.window.last)


def _phase(protocol: Protocol, name: str) -> Phase:
    return next(phase for phase in protocol.phases if phase.name == name)


def taken_of_each_trial(protocol: Protocol, questionnaires: Questionnaires) -> set[str]:
    forms = {form for variant in protocol.variants for form in variant.condition.block.trial_questionnaires}
    ratings = {name for form in forms for name in questionnaires[form].with_subscales().subscales}
    return ratings | {metric.name for metric in protocol.metrics()}


def testable_metrics(protocol: Protocol, questionnaires: Questionnaires) -> list[str]:
    """Those that a hypothesis may name."""
    return _measured(list(_cells(protocol, questionnaires, with_measures=True)))


def _measured(cells: list[Cell]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for name in cell.metrics))


def _conditions_met(protocol: Protocol) -> dict[str, list[Condition]]:
    """By group, the settings of its attempts after training, phase by phase."""
    met: dict[str, list[Condition]] = defaultdict(list)
    for attempt in of_attempts(protocol, every_step=False):
        if attempt.name != TRAINING:
            met[attempt.group].append(attempt.condition)
    return met


def _cells(protocol: Protocol, questionnaires: Questionnaires, with_measures: bool) -> Iterator[Cell]:
    """`with_measures` adds those of the tasks' reports."""
    met = _conditions_met(protocol)
    settings: dict[tuple[str, str, str], list[Condition]] = defaultdict(list)
    for trial in of_trials(protocol, every_step=False):
        settings[trial.group, trial.phase.name if trial.phase else "", trial.name].append(trial.condition)
    for group in protocol.listed:
        for phase, names in protocol.phases_of(group):
            for name in names:
                conditions = settings[group, phase.name, name]
                task = protocol.task_of(name)
                lacking = task.lacks_throughout(_of_task(task, met[group]))
                measured = []
                for condition in {id(condition): condition for condition in conditions}.values():
                    possible = [*protocol.metrics_of(condition), *(task.measures() if with_measures else ())]
                    measured += _measured_under(condition, questionnaires, possible)
                measured += _measured_by_procedure(protocol, conditions[0])
                if phase.until:
                    measured.append(SETS_NEEDED)
                levels = {factor: level_name(level) for factor, level in protocol.levels(name, group).items()}
                measured = [metric for metric in dict.fromkeys(measured) if metric not in lacking]
                yield Cell(group, phase.name, name, levels, measured, lacking)


def _of_task(task: Task, conditions: list[Condition]) -> list[Condition]:
    return [condition for condition in conditions if condition.task.name == task.name]


def _measured_under(condition: Condition, questionnaires: Questionnaires, metrics: list[Metric]) -> list[str]:
    lacks = condition.task.lacks(condition)
    measured = [metric.name for metric in metrics if metric.name not in lacks and metric.test != "none"]
    for form in (*condition.block.questionnaires, *condition.block.trial_questionnaires):
        measured += questionnaires[form].with_subscales().subscales
    return measured


def _measured_by_procedure(protocol: Protocol, condition: Condition) -> list[str]:
    return measures_among(Procedure.of(condition), procedure_tables([protocol]))
