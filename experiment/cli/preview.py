"""What a protocol will be like, in words."""

import math
from collections import Counter

from experiment.engine.design import Design
from experiment.engine.wording import Wording
from experiment.storage.summary import order_in_words
from protocols.blocks import Block, schedule
from protocols.phases import Phase
from protocols.schedule import TRAINING, Slot, balanced_size
from protocols.source import dotted

WITH_BREAKS = 1.6
PER_ITEM_S = 8
ANSWER_S = 1.5  # to a comparison
LISTED = 8


def duration_s(design: Design, group: str, blocks: list[Block], visit: int) -> float:
    """Each trial counts as its condition is, without differences of its own."""
    protocol, total_s = design.protocol, 0.0
    forms = [*protocol.forms.before * (visit == 1), *protocol.forms.after * (visit == blocks[-1].visit)]
    for block in (each for each in blocks if each.visit == visit and each.trials):
        for (name, path), count in Counter((each.condition, each.path) for each in block.trials).items():
            trial = design.trial(group, name, path)
            trial_s, comparison = trial.condition.task.seconds(trial), trial.condition.comparison
            total_s += WITH_BREAKS * count * (comparison.intervals * trial_s + ANSWER_S if comparison else trial_s)
            forms += trial.condition.block.trial_questionnaires * count
        last = block.trials[-1]
        rules = protocol.varied(protocol.condition(last.condition, group), last.settings).block
        total_s += rules.break_s * math.ceil(len(block.trials) / (rules.break_every or len(block.trials)))
        forms += block.questionnaires
    return total_s + PER_ITEM_S * sum(len(design.questionnaires[name].items) for name in forms)


def describe(design: Design) -> str:
    protocol, lines = design.protocol, []
    for group in protocol.design:
        blocks = schedule(protocol, Slot(group, 1), 0, 1)
        lines += [f"Group {group}"] if group else []
        lines += [*_conditions(design, group, blocks), ""]
        lines += [*(_phase(phase, blocks) for phase, _ in protocol.phases_of(group)), ""] if protocol.phases else []
        lines += [f"  Row {s.row}: {order_in_words(o)}" for s, o in protocol.orders.items() if s.group == group]
        visits = range(1, blocks[-1].visit + 1)
        minutes = " + ".join(str(5 * math.ceil(duration_s(design, group, blocks, each) / 300)) for each in visits)
        lines += ["", f"  Allow about {minutes} minutes a person, at the pace of the thesis's rig.", ""]
    lines += [f"No phase has the condition {name}, so it is not run." for name in _idle(design)]
    for language in protocol.languages:
        if lacking := Wording(protocol, design.questionnaires, language).untranslated():
            more = f" and {len(lacking) - LISTED} more" if lacking[LISTED:] else ""
            lines.append(f"Not translated into {language}, and shown as they are: {', '.join(lacking[:LISTED])}{more}.")
    return "\n".join([*lines, f"The order is balanced for multiples of {balanced_size(protocol.orders)} people."])


def _idle(design: Design) -> list[str]:
    run = {name for names in design.protocol.design.values() for name in names}
    return [name for name in design.protocol.conditions if name not in run]


def _conditions(design: Design, group: str, blocks: list[Block]) -> list[str]:
    counts, lines = Counter(trial.condition for block in blocks for trial in block.trials), []
    for name in filter(counts.get, (TRAINING, *design.protocol.design[group])):
        condition = design.protocol.condition(name, group)
        forms = [f"{form} after each trial" for form in condition.block.trial_questionnaires]
        forms += [f"then {form}" for form in condition.block.questionnaires]
        lines.append(f"  {name}: {', '.join([f'{counts[name]} trials', condition.in_words(), *forms])}")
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
    parts += [f"{name} = {value}" for name, value in dotted(phase.settings).items()]
    parts += [f"{name} going from {first:g} to {last:g}" for name, (first, last) in phase.gradual.items()]
    gaps = [
        f"{word} {hours:g}" for word, hours in (("at least", phase.min_gap_h), ("at most", phase.max_gap_h)) if hours
    ]
    gap = f", {' and '.join(gaps)} hours later" if gaps else ""
    visit = f" (visit {phase.visit}{gap})" if phase.visit > 1 else ""
    return f"  Phase {phase.name}{visit}: {', '.join(parts)}"
