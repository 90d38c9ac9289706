"""Whether what would run is what was written. Each check raises ValueError.

Only a new session must pass these. A stored one keeps the meaning that it had.
"""

from dataclasses import dataclass
from itertools import combinations

from protocols.blocks import check_run_limits
from protocols.condition import Condition
from protocols.factors import check_factor_names
from protocols.fields import why_unused
from protocols.layers import Layer, combined
from protocols.phases import Phase
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from protocols.source import dotted, written
from protocols.variants import Variant, of_attempts, of_trials

OF_A_BLOCK = ("block.repetitions", "block.questionnaires", "block.instructions")
OF_A_TRIAL = (
    "block.break_s",
    "block.break_every",
    "block.feedback",
    "block.points_per_hit",
    "block.trial_questionnaires",
)
WITHIN_A_BLOCK = ("gradual", "table", "results", "reference", "procedure")


@dataclass
class Statement:
    """A value that the protocol states."""

    words: str
    obstacle: str  # why it does not reach the last trial that it applies to; "" once it has reached any

    def __str__(self) -> str:
        return f"{self.words}, which reaches no trial: {self.obstacle}"


def check_meaning(protocol: Protocol) -> None:
    check_factor_names(protocol.factors, [metric.name for metric in protocol.metrics()])
    statements: dict[tuple[str, ...], Statement] = {}
    for attempt in of_attempts(protocol, every_step=False):
        _check_varied_once(attempt)
        _follow_statements(protocol, attempt, statements)
    for statement in statements.values():
        if statement.obstacle:
            raise ValueError(str(statement))
    _check_procedures(protocol)
    _check_rows_per_level(protocol)
    _check_shared_metrics(protocol)
    _check_gradual_ends(protocol)
    _check_path_order(protocol)
    check_run_limits(protocol)
    _check_paths(protocol)


def unreached_in_base(protocol: Protocol) -> list[str]:
    """These are not refused. The base must be whole, and a file cannot take back what it `extends`."""
    stated = protocol.model_dump(include=set(protocol.condition_type.model_fields), exclude_unset=True)
    base = Layer("base", "the base", stated)
    for_other_tasks = base.keeping(protocol.task_kinds.without_task(stated, protocol.task.kind))
    statements: dict[tuple[str, ...], Statement] = {}
    for attempt in of_attempts(protocol, every_step=False):
        below = base if attempt.condition.task.kind == protocol.task.kind else for_other_tasks
        _follow_statements(protocol, attempt._replace(layers=[below, *attempt.layers]), statements)
    by_obstacle = {statement.obstacle: str(statement) for statement in statements.values() if statement.obstacle}
    return list(by_obstacle.values())


def _check_procedures(protocol: Protocol) -> None:
    conditions = [trial.condition for trial in of_trials(protocol, every_step=False)]
    for name, tables in protocol.procedures.items():
        tables[0].check([condition for condition in conditions if condition.procedure.name == name])


def _check_rows_per_level(protocol: Protocol) -> None:
    """A procedure deals its levels over a table's rows, and each should come equally often."""
    for group in protocol.listed:
        for phase, names in protocol.phases_of(group):
            for name in names if phase.rows else ():
                procedure = protocol.in_phase(phase, name, group).procedure
                rows, each_round = protocol.trial_counts(phase, group)[name], procedure.trials_per_repetition(1)
                if rows * phase.sets % each_round:
                    raise ValueError(
                        f"{phase.trials} gives '{name}' {rows} trials, but [{procedure.name}] needs {each_round} to "
                        f"show each of its levels once. Give it a multiple of {each_round}"
                    )


def _check_shared_metrics(protocol: Protocol) -> None:
    """Those of one name have one column."""
    first: dict[str, tuple[str, tuple]] = {}
    for name, task in protocol.tasks.items():
        for metric in task.metrics:
            quantity = metric.unit, metric.period, metric.dtype is str
            other, expected = first.setdefault(metric.name, (name, quantity))
            if quantity != expected:
                raise ValueError(
                    f"the tasks {other} and {name} both have a metric '{metric.name}', with different units or "
                    "kinds of value. Rename one, and let each name end in its unit"
                )


def _check_paths(protocol: Protocol) -> None:
    """A trial's path is drawn for its block, before its own settings are known."""
    drawn: dict[tuple[str, str, str], range] = {}
    for variant in protocol.all_variants:
        paths, phase = variant.condition.task.path_numbers, variant.phase
        if variant.path:
            if variant.path not in paths:
                raise ValueError(f"in {variant.place}, the paths run from 1 to {len(paths)}, not {variant.path}")
            continue
        if (key := (variant.group, variant.name, phase.name if phase else "")) not in drawn:
            of_block = protocol.condition(variant.name, variant.group)
            drawn[key] = protocol.varied(of_block, phase.settings if phase else {}).task.path_numbers
        if paths != drawn[key]:
            raise ValueError(
                f"{variant.place} has {len(paths)} where its block has {len(drawn[key])} paths or targets. "
                "Their number cannot change within a block, so give the condition as many"
            )


def _check_varied_once(attempt: Variant) -> None:
    varying = [(layer, dotted(layer.differences)) for layer in attempt.layers if layer.varies]
    for (under, under_values), (over, over_values) in combinations(varying, 2):
        for setting in sorted(under_values.keys() & over_values.keys()):
            if over.kind == "factor" and under_values[setting] == over_values[setting]:
                continue
            advice = "Let only one of them vary it"
            procedure = attempt.condition.procedure
            if over.kind == "procedure" and hasattr(procedure, "reference"):
                advice = f'To compare at several references, give a factor the setting "{procedure.name}.reference"'
            raise ValueError(f"{under.source} and {over.source} both vary {setting} in {attempt.place}. {advice}")


def _follow_statements(protocol: Protocol, attempt: Variant, statements: dict[tuple[str, ...], Statement]) -> None:
    final = dotted(combined(attempt.layers))
    for index, layer in enumerate(attempt.layers):
        if layer.kind == "at_rest":
            continue
        of_other_task = dotted(layer.of_other_task)
        for setting, value in (dotted(layer.differences) | of_other_task).items():
            key = _identity(protocol, attempt, layer, setting, value)
            if key in statements and not statements[key].obstacle:
                continue
            if setting in of_other_task:
                obstacle = f"wherever it applies, the task has been replaced, as by {attempt.condition.task.kind}"
            elif setting in final and final[setting] == value:
                obstacle = _why_without_effect(protocol, attempt, layer, setting)
            else:
                obstacle = _why_overridden(layer, attempt.layers[index + 1 :], setting)
            statements[key] = Statement(_in_words(attempt, layer, setting, value), obstacle)


def _identity(protocol: Protocol, attempt: Variant, layer: Layer, setting: str, value: object) -> tuple[str, ...]:
    """What counts as one statement, of which it is enough that it reaches one trial."""
    if layer.kind == "procedure":
        return layer.kind, attempt.group, attempt.name, setting
    if layer.kind in ("gradual", "table", "results"):  # all steps, or a whole column
        return layer.kind, attempt.phase.name if attempt.phase else "", setting
    if layer.kind in ("condition", "group") and protocol.factors:  # crossing has copied it under several names
        return layer.kind, setting, repr(value)
    return layer.source, setting, repr(value)


def _in_words(attempt: Variant, layer: Layer, setting: str, value: object) -> str:
    if layer.kind == "procedure":
        return f"{layer.source} varies {setting} in {attempt.place.partition(' at ')[0]}"
    if layer.kind in ("gradual", "table", "results"):
        return f"{layer.source} sets {setting}"
    return f"{layer.source} sets {setting} = {written(value)}"


def _why_overridden(layer: Layer, above: list[Layer], setting: str) -> str:
    def overlaps(other: str) -> bool:
        return f"{setting}.".startswith(f"{other}.") or other.startswith(f"{setting}.")

    top = next((other for other in reversed(above) if any(map(overlaps, dotted(other.differences)))), above[-1])
    if top.kind == "table" and not layer.varies:
        return ""  # it is what an empty cell stands for
    if top.kind == "results" and layer.kind in ("base", "group", "condition"):
        return ""  # a condition must be whole without a result, as in free practice
    return f"{top.source} overrides it"


def _why_without_effect(protocol: Protocol, attempt: Variant, layer: Layer, setting: str) -> str:
    phase, procedure = attempt.phase, attempt.condition.procedure
    if layer.kind == "table" and setting in procedure.varied:
        return f"the {procedure.name} overrides it"
    if setting in OF_A_BLOCK and layer.kind in WITHIN_A_BLOCK:
        return "it holds for a whole block, so state it in the condition or the phase's `settings`"
    if setting in OF_A_TRIAL and layer.kind in ("reference", "procedure"):
        return "it holds for a whole trial, and not for one of its attempts"
    if setting == "block.instructions" and phase and _runs_on(protocol, attempt.group, phase):
        return f"phase '{phase.name}' is not announced, so it has no page"
    if reason := why_overruled(setting, attempt.condition, attempt.name, phase):
        return reason
    reason = why_unused(attempt.condition, setting)
    if dotted(layer.differences).get(reason.removesuffix(" is false")) is False and not layer.varies:
        return ""  # it is switched off in the same breath, so nobody expects it to act
    return reason and f"wherever it applies, {reason}"


def why_overruled(setting: str, condition: Condition, name: str, phase: Phase | None) -> str:
    """If the setting is a number of trials that something else decides for the condition of this name, what does."""
    procedure = condition.procedure
    is_count = setting in ("block.repetitions", f"{procedure.name}.trials")
    if is_count and phase and (phase.rows or phase.repetitions_of(name)):
        return f"phase '{phase.name}' says itself how many trials it has"
    if setting == "block.repetitions" and procedure.stated_trials and name != TRAINING:
        return f"{procedure.name}.trials takes its place"
    return ""


def _runs_on(protocol: Protocol, group: str, phase: Phase) -> bool:
    first = next(other for other, _ in protocol.phases_of(group) if other.visit == phase.visit)
    return not phase.announced and phase.name != first.name


def _check_gradual_ends(protocol: Protocol) -> None:
    for group in protocol.listed:
        for phase, _ in protocol.phases_of(group):
            if phase.gradual and phase.sets * protocol.trial_counts(phase, group).total() == 1:
                raise ValueError(f"phase '{phase.name}' has one trial, so `gradual` never reaches its last value")


def _check_path_order(protocol: Protocol) -> None:
    """Some tasks, such as a ring of targets, begin each trial where the one before it ended."""
    for group in protocol.listed:
        for phase, names in protocol.phases_of(group):
            tasks = {name: protocol.in_phase(phase, name, group).task for name in names}
            if not any(task.keeps_path_order for task in tasks.values()):
                continue
            rule = "this task's trials follow one another in whole sequences"
            if phase.order == "mixed" and (phase.rows or len(names) > 1):
                raise ValueError(
                    f"phase '{phase.name}' is mixed, but {rule}. "
                    'For many short blocks, give order = "balanced", repetitions = 1 and several `sets`'
                )
            due_name, due_path = "", 1
            for name, row in phase.rows_of(names):
                if row.path != due_path or (due_path > 1 and name != due_name):
                    raise ValueError(f"{phase.trials}, line {row.line}: {rule}, so path {due_path} must come here")
                due_name, due_path = name, row.path % len(tasks[name].path_numbers) + 1
