"""What a protocol will be like, in words."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from experiment.analysis.as_run import designed_in_words
from experiment.engine.design import Design
from experiment.engine.hypothesis_checks import cautions
from experiment.engine.wording import Wording
from experiment.plugins import Trial
from experiment.plugins.procedure import Procedure
from experiment.preview.settings import settings_table
from experiment.storage.summary import order_in_words
from protocols.blocks import Block, PlannedTrial, announced_sets, break_before, least_sets, schedule
from protocols.condition import BlockSettings
from protocols.condition_texts import differing_texts
from protocols.meaning import unreached_in_base
from protocols.phases import Phase
from protocols.schedule import TRAINING, Slot, balanced_size
from protocols.schema import Protocol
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
    return Procedure.of(trial.condition).seconds(trial.condition.task.seconds(trial))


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
        lines += ["", f"  Allow about {minutes_in_words(design, group, blocks)} minutes a person.", ""]
    for language in protocol.languages:
        if lacking := Wording(protocol, design.questionnaires, language).untranslated():
            more = f" and {len(lacking) - LISTED} more" if lacking[LISTED:] else ""
            lines.append(f"Not translated into {language}, and shown as they are: {', '.join(lacking[:LISTED])}{more}.")
            lines += _phrases_to_add(protocol, language)
    lines += notes(design)
    if (people := balanced_size(protocol.orders)) > 1:
        lines.append(f"The order is balanced for multiples of {people} people.")
    return "\n".join(lines).rstrip()


def minutes_in_words(design: Design, group: str, blocks: list[Block]) -> str:
    """Of each visit. Where a criterion decides the number of sets, the least and the most."""
    fewest, spans = _fewest(design, group, blocks), []
    for visit in range(1, blocks[-1].visit + 1):
        versions = [blocks] if len(fewest) == len(blocks) else [fewest, blocks]
        minutes = (5 * math.ceil(duration_s(design, group, version, visit) / 300) for version in versions)
        spans.append(" to ".join(map(str, dict.fromkeys(minutes))))
    return " + ".join(spans)


def _fewest(design: Design, group: str, blocks: list[Block]) -> list[Block]:
    """Those of somebody who meets every criterion at once."""
    optional: set[int] = set()
    for phase, _ in design.protocol.phases_of(group):
        numbers = [block.number for block in blocks if block.phase == phase.name]
        optional.update(numbers[len(numbers) // phase.most_sets * least_sets(design.protocol, phase, group) :])
    return [block for block in blocks if block.number not in optional]


def duration_in_words(design: Design) -> str:
    """Of one person, in whichever group."""
    protocol = design.protocol
    spans = (minutes_in_words(design, group, schedule(protocol, Slot(group, 1), 0, 1)) for group in protocol.design)
    return f"{' or '.join(dict.fromkeys(spans))} minutes"


def notes(design: Design) -> list[str]:
    """What can run, but hardly as it was meant."""
    protocol = design.protocol
    run = {name for names in protocol.design.values() for name in names}
    idle = [f"No phase has the condition {name}, so it is not run." for name in protocol.conditions if name not in run]
    doubts = [*unreached_in_base(protocol), *cautions(protocol, design.questionnaires)]
    return idle + [f"Note: {sentence}." for sentence in doubts]


def _phrases_to_add(protocol: Protocol, language: str) -> list[str]:
    """In full, since another task's own words are nowhere in the user's file."""
    words = dict.fromkeys(text for key in protocol.resolved for text in differing_texts(protocol, *key).values())
    missing = [text for text in words if text and text not in protocol.languages[language].phrases]
    heading = f"The conditions' own texts go under [languages.{language}.phrases], each with its translation:"
    return [heading, *(f'  {json.dumps(text, ensure_ascii=False)} = "..."' for text in missing)] if missing else []


def _conditions(design: Design, group: str, blocks: list[Block]) -> list[str]:
    counts, lines = Counter(trial.condition for block in blocks for trial in block.trials), []
    least = Counter(trial.condition for block in _fewest(design, group, blocks) for trial in block.trials)
    for name in filter(counts.get, (TRAINING, *design.protocol.design[group])):
        condition = design.protocol.condition(name, group)
        forms = [f"{form} after each trial" for form in condition.block.trial_questionnaires]
        forms += [f"then {form}" for form in condition.block.questionnaires]
        changed = any(trial.settings for block in blocks for trial in block.trials if trial.condition == name)
        phases = (phase for phase, names in design.protocol.phases_of(group) if name in names)
        changed |= any(rule.applies(name) for phase in phases for rule in phase.from_results.values())
        remark = " (unless the table below says otherwise)" if changed else ""
        trials = "1 trial" if counts[name] == 1 else f"{counts[name]} trials"
        if least[name] < counts[name]:
            trials = f"{least[name]} to {trials}"
        if len(design.protocol.tasks) > 1:
            trials += f" of {condition.task.name}"
        lines.append(f"  {name}: {', '.join([trials, designed_in_words(design.protocol, condition), *forms])}{remark}")
    return lines


def _phase(phase: Phase, blocks: list[Block]) -> str:
    counts = Counter(trial.condition for block in blocks if block.phase == phase.name for trial in block.trials)
    parts = [*_trials_of(phase, counts), *_settings_of(phase)]
    return f"  Phase {phase.name}{_visit_of(phase)}: {', '.join(parts)}"


def _trials_of(phase: Phase, counts: Counter[str]) -> Iterator[str]:
    sets_counted = phase.most_sets if phase.until else 1
    yield " and ".join(f"{count // sets_counted} of {name}" for name, count in sorted(counts.items()))
    if phase.trials:
        yield f"from {phase.trials}"
    if len(counts) > 1 and (phase.order == "mixed" or not phase.trials):
        yield phase.order
    for name, count in counts.items():
        if phase.run_limit(name) < count:
            yield f"at most {phase.run_limit(name)} of {name} in a row"
    if phase.until:
        yield f"in each of up to {phase.most_sets} sets, until {phase.until.in_words()}"
    elif phase.sets > 1:
        yield f"in {phase.sets} sets"


def _settings_of(phase: Phase) -> Iterator[str]:
    for name, value in dotted(phase.settings).items():
        yield f"{name} = {written(value)}"
    for name, (first, last) in phase.gradual.items():
        yield f"{name} going from {first:g} to {last:g}"
    for name, rule in phase.from_results.items():
        where = f" in {' and '.join(rule.applies_to)}" if rule.applies_to else ""
        yield f"{name}{where} = {rule.in_words()}"


def _visit_of(phase: Phase) -> str:
    if phase.visit == 1:
        return ""
    limits = {"at least": phase.min_gap_h, "at most": phase.max_gap_h}
    gaps = " and ".join(f"{words} {hours:g}" for words, hours in limits.items() if hours)
    return f" (visit {phase.visit}, {gaps} hours later)" if gaps else f" (visit {phase.visit})"
