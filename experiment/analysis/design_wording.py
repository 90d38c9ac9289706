"""What a protocol's trials and phases are like, in the sentences of the methods."""

import json
from collections.abc import Iterator

from experiment.analysis.as_run import span
from experiment.analysis.wording import counted, listed
from experiment.plugins.task_report import TaskReport
from protocols.condition import Condition
from protocols.phases import Phase
from protocols.schema import Protocol
from protocols.source import dotted

MAX_LISTED = 12  # rows of a table of trials; more are given as a range
FEEDBACK = {
    "time": "After each trial its time was shown.",
    "score": "After each trial the set's score was shown.",
    "points": "After each trial the points for a hit were shown, with their total.",
}


def task_sentences(report: TaskReport, condition: Condition) -> Iterator[str]:
    yield from report.describe(condition).splitlines()
    block = condition.block
    if block.feedback in FEEDBACK:
        yield FEEDBACK[block.feedback]
    if block.break_s:
        also = f", and after every {counted(block.break_every, 'trial')}" if block.break_every else ""
        yield f"A break of {block.break_s:g} s came between announced blocks{also}."


def phase_sentences(protocol: Protocol, group: str) -> Iterator[str]:
    phases = protocol.phases_of(group)
    if hidden := [phase.name for phase, _ in phases if not phase.announced]:
        yield f"{listed(hidden)} began unannounced: with no page, and no new count of trials."
    if cycled := [phase.name for phase, _ in phases if phase.cycles]:
        yield f"In {listed(cycled)}, every path or target came once before any came again."
    yield from _run_limits(phases)
    for phase, names in phases:
        yield from _settings(phase, names)
        yield from _sequence(phase)


def _settings(phase: Phase, names: list[str]) -> Iterator[str]:
    if settings := [f"{name} = {json.dumps(value)}" for name, value in dotted(phase.settings).items()]:
        yield f"In {phase.name}, every condition had {listed(settings)}."
    for name, (first, last) in phase.gradual.items():
        where = f" of {listed(phase.gradual_in)}" if phase.gradual_in else ""
        yield f"Over the trials{where} in {phase.name}, {name} went in equal steps from {first:g} to {last:g}."
    for name, rule in phase.from_results.items():
        where = f"{listed(rule.applies_to)} in {phase.name}" if rule.applies_to else phase.name
        yield f"In {where}, {name} was {rule.in_words()}."
    if phase.trials:
        yield f"The trials of {phase.name} were those of {phase.trials}; trials.csv has each one's settings."
        rows = [dotted(row.settings) for _, row in phase.rows_of(names)]
        for name in dict.fromkeys(name for row in rows for name in row):
            yield f"The rows of {phase.trials} set {name} to {_values([row[name] for row in rows if name in row])}."


def _run_limits(phases: list[tuple[Phase, list[str]]]) -> Iterator[str]:
    by_limits: dict[str, list[str]] = {}
    for phase, names in phases:
        limited = [name for name in names if isinstance(phase.max_run, int) or name in (phase.max_run or {})]
        if limits := listed(f"{counted(phase.run_limit(name), 'trial')} of {name}" for name in limited):
            by_limits.setdefault(limits, []).append(phase.name)
    for limits, where in by_limits.items():
        yield f"In {listed(where)}, at most {limits} came in a row."


def _sequence(phase: Phase) -> Iterator[str]:
    if phase.until:
        least = f"at least {phase.sets} and " if phase.sets > 1 else ""
        sets = f"{least}at most {counted(phase.most_sets, 'set')}"
        yield f"{phase.name} went on until a person had {phase.until.in_words()}, judged after each of {sets}."
    elif phase.sets > 1:
        yield f"{phase.name} was done in {phase.sets} sets."
    hours = {"least": phase.min_gap_h, "most": phase.max_gap_h}
    if gaps := [f"at {word} {limit:g}" for word, limit in hours.items() if limit]:
        yield f"Visit {phase.visit} was planned for {listed(gaps)} hours after the one before."


def _values(values: list) -> str:
    texts = [json.dumps(value) for value in values]
    if len(texts) <= MAX_LISTED:
        return listed(texts)
    if all(type(value) in (int, float) for value in values):
        return span(json.dumps(min(values)), json.dumps(max(values)), len(set(values)))
    return " or ".join(dict.fromkeys(texts))
