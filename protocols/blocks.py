"""One person's blocks and trials, as a pure function of the protocol, their row, the seed and their number."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from protocols.condition import BlockSettings, Condition
from protocols.layers import combined, phase_layers
from protocols.phases import Phase, Row
from protocols.runs import NO_LIMIT, Stretch, first_impossible, shuffled
from protocols.schedule import TRAINING, Slot, shuffled_paths, williams_square
from protocols.source import merged, nested

if TYPE_CHECKING:
    from experiment.plugins import Task

if TYPE_CHECKING:
    from protocols.schema import Protocol


@dataclass(frozen=True)
class PlannedTrial:
    condition: str
    path: int
    settings: dict[str, Any] = field(default_factory=dict)  # its differences from that condition
    labels: dict[str, str] = field(default_factory=dict)  # from its row in a table of trials

    def having(self, values: Mapping[str, Any]) -> "PlannedTrial":
        """These settings too, by their dotted names."""
        return replace(self, settings=merged(self.settings, nested(values)))


@dataclass
class Block:
    number: int  # 0 is training
    condition: str  # "" if its trials are of several
    trials: list[PlannedTrial]  # trial 1, 2, ...
    questionnaires: list[str]
    phase: str = ""  # "" for training, and in a protocol without phases
    visit: int = 1

    @property
    def name(self) -> str:
        return self.condition or self.phase

    @property
    def paths(self) -> list[int]:
        return [trial.path for trial in self.trials]


class BlockPlan(NamedTuple):
    """A block whose trials are yet to be drawn."""

    number: int
    phase: Phase
    conditions: Mapping[str, Condition]  # as the phase has them
    counts: Mapping[str, int]  # of trials, by condition

    @property
    def stretches(self) -> list[Stretch]:
        phase = self.phase
        if phase.order == "mixed":
            return [Stretch(Counter(self.counts), {name: phase.run_limit(name) for name in self.conditions})]
        if not phase.rows:
            return [Stretch({name: count}, {name: NO_LIMIT}) for name, count in self.counts.items()]
        names = [name for name, _ in phase.rows_of(list(self.conditions))]
        return [Stretch({name: len(list(run))}, {name: NO_LIMIT}) for name, run in groupby(names)]


def schedule(protocol: "Protocol", slot: Slot, seed: int, subject: int) -> list[Block]:
    training = protocol.condition(TRAINING, slot.group)
    paths = paths_of_trials(training, training.trial_count(), seed, subject, 0)
    forms = list(training.block.questionnaires) if paths else []
    blocks = [Block(0, TRAINING, [PlannedTrial(TRAINING, path) for path in paths], forms)]
    for stream in _streams(protocol, slot):
        rng = random.Random(f"{seed}/{subject}/{stream[0].number}/order")
        order = iter(shuffled([stretch for plan in stream for stretch in plan.stretches], rng))
        for phase, plans in groupby(stream, key=lambda plan: plan.phase):
            blocks += _blocks(phase, list(plans), order, seed, subject)
    return blocks


def check_run_limits(protocol: "Protocol") -> None:
    """Raises ValueError if they cannot be kept where one block runs on into the next."""
    if not any(phase.max_run for phase in protocol.phases):
        return
    for slot in protocol.orders:
        for stream in _streams(protocol, slot):
            stretches = [(plan.phase, stretch) for plan in stream for stretch in plan.stretches]
            index = first_impossible([stretch for _, stretch in stretches])
            if index is not None:
                before, after = stretches[index - 1][0].name, stretches[index][0].name
                seam = f"from one set of phase '{after}' into the next"
                if before != after:
                    seam = f"from phase '{before}' into the unannounced phase '{after}'"
                raise ValueError(
                    f"max_run cannot be met, since a run goes on {seam}. Raise it, or add trials that break the runs"
                )


def _judged_per_set(protocol: "Protocol", phase: Phase, group: str) -> int:
    """How many of a set's trials its criterion counts, as a window would."""
    counts = protocol.trial_counts(phase, group)
    if phase.until and phase.until.condition and phase.until.condition in counts:
        return counts[phase.until.condition]
    return counts.total() if phase.is_one_block else min(counts.values())


def least_sets(protocol: "Protocol", phase: Phase, group: str) -> int:
    """Nobody meets a criterion before they have done the trials of its mean."""
    if not (phase.until and phase.until.last):
        return phase.sets
    return max(phase.sets, math.ceil(phase.until.last / _judged_per_set(protocol, phase, group)))


def announced_sets(protocol: "Protocol", blocks: list[Block]) -> list[list[Block]]:
    """One visit's blocks as the participant counts them. Nothing runs on from training."""
    unannounced, sets = {phase.name for phase in protocol.phases if not phase.announced}, list[list[Block]]()
    for block in blocks:
        if block.phase in unannounced and sets and sets[-1][0].number:
            sets[-1].append(block)
        else:
            sets.append([block])
    return sets


def break_before(
    sets: list[list[Block]], block: Block, trial: int, rules_of: Callable[[PlannedTrial], BlockSettings]
) -> float:
    """How long a break is due before this trial, among a visit's announced sets. The trial before it says."""
    before = [earlier for blocks in sets for earlier in blocks if earlier.number < block.number and earlier.trials]
    if trial == 1 and not before:
        return 0.0
    rules = rules_of(block.trials[trial - 2] if trial > 1 else before[-1].trials[-1])
    first = max(blocks[0].number for blocks in sets if blocks[0].number <= block.number)
    done = trial - 1 + sum(len(earlier.trials) for earlier in before if earlier.number >= first)
    is_due = done == 0 or (rules.break_every is not None and done % rules.break_every == 0)
    return rules.break_s if is_due else 0.0


def ordered_paths(task: "Task", repetitions: int, seed: int, subject: int, block: int | str) -> list[int]:
    if task.keeps_path_order:
        return list(task.path_numbers) * repetitions
    return shuffled_paths(len(task.path_numbers), repetitions, seed, subject, block)


def paths_of_trials(condition: Condition, count: int, seed: int, subject: int, block: int | str) -> list[int]:
    """A procedure's count need not be a multiple of the paths."""
    return ordered_paths(condition.task, -(-count // len(condition.task.path_numbers)), seed, subject, block)[:count]


def block_conditions(phase: Phase, names: list[str], row: int) -> list[list[str]]:
    """The conditions in each block of one set, for the people in this row."""
    if phase.is_one_block:
        return [names]
    square = williams_square(len(names))
    return [[names[i]] for i in (square[(row - 1) % len(square)] if phase.order == "balanced" else range(len(names)))]


def _streams(protocol: "Protocol", slot: Slot) -> list[list[BlockPlan]]:
    """The blocks of a phase, with those of the unannounced phases that follow it in the same visit."""
    streams: list[list[BlockPlan]] = []
    number = 0
    for phase, names in protocol.phases_of(slot.group):
        if phase.announced or not streams or streams[-1][-1].phase.visit != phase.visit:
            streams.append([])
        conditions = {name: protocol.in_phase(phase, name, slot.group) for name in names}
        counts = protocol.trial_counts(phase, slot.group)
        for together in block_conditions(phase, names, slot.row) * phase.most_sets:
            number += 1
            of_block = {name: conditions[name] for name in together}
            streams[-1].append(BlockPlan(number, phase, of_block, {name: counts[name] for name in together}))
    return streams


def _blocks(phase: Phase, plans: list[BlockPlan], order: Iterator[str], seed: int, subject: int) -> list[Block]:
    """Of one phase. `order` gives the condition of each next trial."""
    rows = [_rows(plan, seed, subject) for plan in plans]
    steps = sum(len(queue) for queues in rows for queue in queues.values()) - 1
    blocks, step = [], 0
    for plan, queues in zip(plans, rows, strict=True):
        trials = []
        while any(queues.values()):
            name = next(order)
            row = queues[name].pop()
            settings = combined(phase_layers(phase, name, step / max(1, steps), row))
            trials.append(PlannedTrial(name, row.path, settings, row.labels))
            step += 1
        forms = dict.fromkeys(form for condition in plan.conditions.values() for form in condition.block.questionnaires)
        alone = next(iter(plan.conditions)) if len(plan.conditions) == 1 else ""
        blocks.append(Block(plan.number, alone, trials, list(forms), phase.name, phase.visit))
    return blocks


def _rows(plan: BlockPlan, seed: int, subject: int) -> dict[str, list[Row]]:
    """Each condition's trials, from the last to the first."""
    phase, rng = plan.phase, random.Random(f"{seed}/{subject}/{plan.number}/mixed")
    rows: dict[str, list[Row]] = {name: [] for name in plan.conditions}
    for name, row in phase.rows_of(list(plan.conditions)):
        rows[name].append(row)
    for name, condition in plan.conditions.items():
        if phase.rows:
            if phase.order == "mixed":
                rng.shuffle(rows[name])
            continue
        count, numbers = plan.counts[name], condition.task.path_numbers
        if phase.cycles and not condition.task.keeps_path_order:
            paths = [path for _ in range(0, count, len(numbers)) for path in rng.sample(numbers, len(numbers))]
        else:
            block = f"{plan.number}/{name}" if len(plan.conditions) > 1 else plan.number
            paths = paths_of_trials(condition, count, seed, subject, block)
        rows[name] = [Row(path=path) for path in paths[:count]]
    return {name: listed[::-1] for name, listed in rows.items()}
