"""One person's blocks and trials, as a pure function of the protocol, their row, the seed and their number."""

import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from protocols.schedule import TRAINING, Slot, shuffled_paths, williams_square
from protocols.source import merged

if TYPE_CHECKING:
    from protocols.phases import Phase
    from protocols.schema import Protocol

SWAPS_A_TRIAL = 20


@dataclass(frozen=True)
class PlannedTrial:
    condition: str
    path: int
    settings: dict[str, Any] = field(default_factory=dict)  # its differences from that condition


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


def schedule(protocol: "Protocol", slot: Slot, seed: int, subject: int) -> list[Block]:
    training = protocol.condition(TRAINING, slot.group)
    paths = _paths(training, training.trial_count(), seed, subject, 0)
    forms = list(training.block.questionnaires) if paths else []
    blocks = [Block(0, TRAINING, [PlannedTrial(TRAINING, path) for path in paths], forms)]
    for phase, names in protocol.phases_of(slot.group):
        first, settings = len(blocks), {name: protocol.in_phase(phase, name, slot.group) for name in names}
        for number, together in enumerate(block_conditions(phase, names, slot.row) * phase.sets, first):
            trials = _trials(phase, {name: settings[name] for name in together}, seed, subject, number)
            forms = list(dict.fromkeys(form for name in together for form in settings[name].block.questionnaires))
            blocks.append(Block(number, "" if together[1:] else together[0], trials, forms, phase.name, phase.visit))
        _add_differences(phase, blocks[first:])
    return blocks


def announced_sets(protocol: "Protocol", blocks: list[Block]) -> list[list[Block]]:
    """One visit's blocks as the participant counts them. Nothing runs on from training."""
    unannounced, sets = {phase.name for phase in protocol.phases if not phase.announced}, list[list[Block]]()
    for block in blocks:
        if block.phase in unannounced and sets and sets[-1][0].number:
            sets[-1].append(block)
        else:
            sets.append([block])
    return sets


def ordered_paths(task: Any, repetitions: int, seed: int, subject: int, block: int | str) -> list[int]:
    if task.keeps_path_order:
        return list(task.path_numbers) * repetitions
    return shuffled_paths(len(task.path_numbers), repetitions, seed, subject, block)


def _paths(condition: Any, count: int, seed: int, subject: int, block: int | str) -> list[int]:
    """A comparison's count need not be a multiple of the paths."""
    return ordered_paths(condition.task, -(-count // len(condition.task.path_numbers)), seed, subject, block)[:count]


def block_conditions(phase: "Phase", names: list[str], row: int) -> list[list[str]]:
    """The conditions in each block of one set, for the people in this row."""
    if phase.is_one_block:
        return [names]
    square = williams_square(len(names))
    return [[names[i]] for i in (square[(row - 1) % len(square)] if phase.order == "balanced" else range(len(names)))]


def _trials(phase: "Phase", conditions: Mapping[str, Any], seed: int, subject: int, block: int) -> list[PlannedTrial]:
    rng = random.Random(f"{seed}/{subject}/{block}/mixed")
    trials = [PlannedTrial(name, row.path, row.settings) for name, row in phase.rows_of(list(conditions))]
    for name, condition in () if phase.rows else conditions.items():
        count, trial_count = len(condition.task.path_numbers), condition.trial_count(phase.repetitions_of(name))
        if phase.cycles and not condition.task.keeps_path_order:
            paths = [path for _ in range(0, trial_count, count) for path in rng.sample(range(1, count + 1), count)]
        else:
            paths = _paths(
                condition, trial_count, seed, subject, f"{block}/{name}" if conditions.keys() - {name} else block
            )
        trials += [PlannedTrial(name, path) for path in paths[:trial_count]]
    if phase.order != "mixed":
        return trials
    if phase.rows:
        rng.shuffle(trials)
    queues = {name: iter([each for each in trials if each.condition == name]) for name in conditions}
    limits = {name: phase.run_limit(name) for name in conditions}
    return [next(queues[name]) for name in mixed_order(Counter(each.condition for each in trials), limits, rng)]


def _add_differences(phase: "Phase", blocks: list[Block]) -> None:
    places = [(block.trials, index) for block in blocks for index in range(len(block.trials))]
    for step, (trials, index) in enumerate(places):
        differences = phase.differences(trials[index].condition, step / max(1, len(places) - 1))
        trials[index] = replace(trials[index], settings=merged(differences, trials[index].settings))


def overflowing(counts: Mapping[str, int], limits: Mapping[str, int], last: str = "", run: int = 0) -> str | None:
    """A condition with too few other trials to break its runs, after a `run` of `last`. None if an order exists."""
    total = sum(counts.values())
    return next((k for k, n in counts.items() if n + run * (k == last) > limits[k] * (total - n + 1)), None)


def mixed_order(counts: Mapping[str, int], limits: Mapping[str, int], rng: random.Random) -> list[str]:
    """A random order with these counts, in which no condition comes more often in a row than its limit."""
    left, order, last, run = Counter(counts), list[str](), "", 0
    while left:
        runs = {name: run + 1 if name == last else 1 for name in left}
        allowed = [
            name
            for name in left
            if runs[name] <= limits[name] and not overflowing({**left, name: left[name] - 1}, limits, name, runs[name])
        ]
        last = rng.choices(allowed, [left[name] for name in allowed])[0]
        left, run = left - Counter([last]), runs[last]
        order.append(last)
    # Drawing in turn puts off what is limited until the end. Swaps that keep the limits spread it evenly.
    for _ in range(SWAPS_A_TRIAL * len(order) if any(limits[name] < counts[name] for name in counts) else 0):
        i, j = rng.randrange(len(order)), rng.randrange(len(order))
        if order[i] != order[j]:
            order[i], order[j] = order[j], order[i]
            if any(_run_at(order, at) > limits[order[at]] for at in (i, j)):
                order[i], order[j] = order[j], order[i]
    return order


def _run_at(order: list[str], index: int) -> int:
    first = last = index
    while first and order[first - 1] == order[index]:
        first -= 1
    while last + 1 < len(order) and order[last + 1] == order[index]:
        last += 1
    return last - first + 1
