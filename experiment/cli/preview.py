"""What a protocol will be like, in words."""

import math
from collections import Counter
from itertools import chain

from experiment.cli.preview_settings import settings_table
from experiment.engine.design import Design
from experiment.engine.hypothesis_checks import cautions
from experiment.engine.wording import Wording
from experiment.plugins import Trial
from experiment.plugins.procedure import procedure_of
from experiment.storage.summary import order_in_words
from protocols.blocks import Block, PlannedTrial, announced_sets, break_before, schedule
from protocols.condition import BlockSettings
from protocols.meaning import unreached_in_base
from protocols.phases import Phase
from protocols.schedule import TRAINING, Slot, balanced_size
from protocols.source import dotted, written

WITH_BREAKS = 1.6
PER_ITEM_S = 8
LISTED = 8


def duration_s(design: Design, group: str, blocks: list[Block], visit: int) -> float:
    """Each trial takes as long as the first of its condition and path in its block."""
    protocol, total_s = design.protocol, 0.0
    forms = list(protocol.forms.before if visit == 1 else ())
    forms += protocol.forms.after if visit == blocks[-1].visit else ()
    sets = announced_sets(protocol, [block for block in blocks if block.visit == visit])
    for block in chain.from_iterable(sets):
        first: dict[tuple[str, int], Trial] = {}
        for planned in block.trials:
            if (key := (planned.condition, planned.path)) not in first:
                first[key] = design.trial(group, *key, planned.settings)
            total_s += WITH_BREAKS * _trial_s(first[key])
            forms += first[key].condition.block.trial_questionnaires
        forms += block.questionnaires
    items = sum(len(design.questionnaires[name].items) for name in forms)
    return total_s + _breaks_s(design, group, sets) + PER_ITEM_S * items


def _trial_s(trial: Trial) -> float:
    return procedure_of(trial.condition).seconds(trial.condition.task.seconds(trial))


def _breaks_s(design: Design, group: str, sets: list[list[Block]]) -> float:
    def rules_of(planned: PlannedTrial) -> BlockSettings:
        return design.trial(group, planned.condition, planned.path, planned.settings).condition.block

    if not any(variant.condition.block.break_s for variant in design.protocol.variants):
        return 0.0
    trials = [(block, number) for block in chain.from_iterable(sets) for number in range(1, len(block.trials) + 1)]
    return sum(break_before(sets, block, number, rules_of) for block, number in trials)


def describe(design: Design) -> str:
    protocol, lines = design.protocol, []
    for group in protocol.design:
        blocks = schedule(protocol, Slot(group, 1), 0, 1)
        lines += [f"Group {group}"] if group else []
        lines += [*_conditions(design, group, blocks), ""]
        lines += [*(_phase(phase, blocks) for phase, _ in protocol.phases_of(group)), ""] if protocol.phases else []
        lines += settings_table(protocol, group)
        lines += [f"  Row {s.row}: {order_in_words(o)}" for s, o in protocol.orders.items() if s.group == group]
        visits = range(1, blocks[-1].visit + 1)
        minutes = " + ".join(str(5 * math.ceil(duration_s(design, group, blocks, each) / 300)) for each in visits)
        lines += ["", f"  Allow about {minutes} minutes a person.", ""]
    lines += [f"No phase has the condition {name}, so it is not run." for name in _idle(design)]
    for language in protocol.languages:
        if lacking := Wording(protocol, design.questionnaires, language).untranslated():
            more = f" and {len(lacking) - LISTED} more" if lacking[LISTED:] else ""
            lines.append(f"Not translated into {language}, and shown as they are: {', '.join(lacking[:LISTED])}{more}.")
    lines += [f"Note: {sentence}." for sentence in unreached_in_base(protocol)]
    lines += [f"Note: {sentence}." for sentence in cautions(protocol, design.questionnaires)]
    if (people := balanced_size(protocol.orders)) > 1:
        lines.append(f"The order is balanced for multiples of {people} people.")
    return "\n".join(lines).rstrip()


def _idle(design: Design) -> list[str]:
    run = {name for names in design.protocol.design.values() for name in names}
    return [name for name in design.protocol.conditions if name not in run]


def _conditions(design: Design, group: str, blocks: list[Block]) -> list[str]:
    counts, lines = Counter(trial.condition for block in blocks for trial in block.trials), []
    for name in filter(counts.get, (TRAINING, *design.protocol.design[group])):
        condition = design.protocol.condition(name, group)
        forms = [f"{form} after each trial" for form in condition.block.trial_questionnaires]
        forms += [f"then {form}" for form in condition.block.questionnaires]
        changed = any(trial.settings for block in blocks for trial in block.trials if trial.condition == name)
        remark = " (unless the table below says otherwise)" if changed else ""
        trials = "1 trial" if counts[name] == 1 else f"{counts[name]} trials"
        lines.append(f"  {name}: {', '.join([trials, condition.in_words(), *forms])}{remark}")
    return lines


def _phase(phase: Phase, blocks: list[Block]) -> str:
    own = [block for block in blocks if block.phase == phase.name]
    counts = Counter(trial.condition for block in own for trial in block.trials)
    parts = [" and ".join(f"{count} of {name}" for name, count in sorted(counts.items()))]
    parts += [f"from {phase.trials}"] if phase.trials else []
    parts += [phase.order] if len(counts) > 1 and (phase.order == "mixed" or not phase.trials) else []
    parts += [
        f"at most {phase.run_limit(name)} of {name} in a row" for name in counts if phase.run_limit(name) < counts[name]
    ]
    parts += [f"in {phase.sets} sets"] if phase.sets > 1 else []
    parts += [f"{name} = {written(value)}" for name, value in dotted(phase.settings).items()]
    parts += [f"{name} going from {first:g} to {last:g}" for name, (first, last) in phase.gradual.items()]
    gaps = [
        f"{word} {hours:g}" for word, hours in (("at least", phase.min_gap_h), ("at most", phase.max_gap_h)) if hours
    ]
    gap = f", {' and '.join(gaps)} hours later" if gaps else ""
    visit = f" (visit {phase.visit}{gap})" if phase.visit > 1 else ""
    return f"  Phase {phase.name}{visit}: {', '.join(parts)}"
