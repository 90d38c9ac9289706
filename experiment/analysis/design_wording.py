"""What a protocol's trials and phases are like, in the sentences of the methods."""

from collections.abc import Callable, Iterator
from functools import partial

from experiment.analysis.as_run import Say, span
from experiment.analysis.attribution import running_paragraphs
from experiment.analysis.joined_report import JoinedReport
from experiment.analysis.terms import Terms
from experiment.analysis.wording import counted, listed
from protocols.condition import Condition
from protocols.phases import Phase
from protocols.results import FromResult
from protocols.schema import Protocol
from protocols.source import dotted
from protocols.units import unit_of, value_in_words

MAX_LISTED = 12  # rows of a table of trials; more are given as a range
FEEDBACK = {
    "time": "After each trial its time was shown.",
    "score": "After each trial the set's score was shown.",
    "points": "After each trial the points for a hit were shown, with their total.",
}


def trial_paragraphs(
    report: JoinedReport, terms: Terms, where_held: Callable[[Say], dict[str, str]]
) -> dict[str, list[str]]:
    """By heading. The task's sentences stay together, and so do the procedure's."""
    says = {"Task": _task_sentences, "Procedure": _procedure_sentences}
    return {heading: running_paragraphs(where_held(partial(say, report, terms))) for heading, say in says.items()}


def _procedure_sentences(report: JoinedReport, terms: Terms, condition: Condition) -> list[str]:
    return terms.worded(report.described_by("procedure", condition)).splitlines()


def _task_sentences(report: JoinedReport, terms: Terms, condition: Condition) -> Iterator[str]:
    yield from terms.worded(report.described_by("task", condition)).splitlines()
    block = condition.block
    if block.instructions:
        yield f"A page before the block said: {_quoted(block.instructions)}"
    if block.feedback in FEEDBACK:
        yield FEEDBACK[block.feedback]
    if block.break_s:
        also = f", and after every {counted(block.break_every, 'trial')}" if block.break_every else ""
        yield f"A break of {block.break_s:g} s came between announced blocks{also}."


def phase_sentences(protocol: Protocol, group: str, terms: Terms) -> Iterator[str]:
    phases = protocol.phases_of(group)
    if hidden := [phase.name for phase, _ in phases if not phase.announced]:
        yield f"{listed(hidden)} began unannounced: with no page, and no new count of trials."
    if cycled := [phase.name for phase, _ in phases if phase.cycles]:
        yield f"In {listed(cycled)}, every path or target came once before any came again."
    yield from _run_limits(phases)
    for phase, names in phases:
        if phase.instructions:
            yield f"Before {phase.name}, people read: {_quoted(phase.instructions)}"
        yield from _settings(phase, names, terms)
        yield from _sequence(phase, terms)


def _quoted(page: str) -> str:
    return f"“{' '.join(page.split())}”"


def _settings(phase: Phase, names: list[str], terms: Terms) -> Iterator[str]:
    stated = dotted(phase.settings).items()
    if settings := [f"the {terms.setting(name)} set to {value_in_words(name, value)}" for name, value in stated]:
        yield f"In {phase.name}, every condition had {listed(settings)}."
    for name, ends in phase.gradual.items():
        where = f" of {listed(phase.gradual_in)}" if phase.gradual_in else ""
        steps = f"went in equal steps from {terms.unit(name).quantities(ends, ' to ')}"
        yield f"Over the trials{where} in {phase.name}, the {terms.setting(name)} {steps}."
    for name, rule in phase.from_results.items():
        where = f"{listed(rule.applies_to)} in {phase.name}" if rule.applies_to else phase.name
        yield f"In {where}, the {terms.setting(name)} was {_from_result(name, rule, terms)}."
    if phase.trials:
        yield f"The trials of {phase.name} were those of {phase.trials}; trials.csv has each one's settings."
        rows = [dotted(row.settings) for _, row in phase.rows_of(names)]
        for name in dict.fromkeys(name for row in rows for name in row):
            values = _values(name, [row[name] for row in rows if name in row], terms)
            yield f"The rows of {phase.trials} set the {terms.setting(name)} to {values}."


def _from_result(setting: str, rule: FromResult, terms: Terms) -> str:
    words = rule.in_words(terms.measure(rule.measure), terms.unit(setting))
    if terms.unit(rule.measure).scale == terms.unit(setting).scale or rule.measure not in terms.records:
        return words
    units = filter(None, [terms.records[rule.measure].unit, unit_of(setting)])
    return f"{words} (worked out in {listed(units)})"


def _run_limits(phases: list[tuple[Phase, list[str]]]) -> Iterator[str]:
    by_limits: dict[str, list[str]] = {}
    for phase, names in phases:
        limited = [name for name in names if isinstance(phase.max_run, int) or name in (phase.max_run or {})]
        if limits := listed(f"{counted(phase.run_limit(name), 'trial')} of {name}" for name in limited):
            by_limits.setdefault(limits, []).append(phase.name)
    for limits, where in by_limits.items():
        yield f"In {listed(where)}, at most {limits} came in a row."


def _sequence(phase: Phase, terms: Terms) -> Iterator[str]:
    if phase.until:
        least = f"at least {phase.sets} and " if phase.sets > 1 else ""
        sets = f"{least}at most {counted(phase.most_sets, 'set')}"
        criterion = phase.until.in_words(terms.measure(phase.until.metric), terms.unit(phase.until.metric))
        yield f"{phase.name} went on until a person had {criterion}, judged after each of {sets}."
    elif phase.sets > 1:
        yield f"{phase.name} was done in {phase.sets} sets."
    hours = {"least": phase.min_gap_h, "most": phase.max_gap_h}
    if gaps := [f"at {word} {limit:g}" for word, limit in hours.items() if limit]:
        yield f"Visit {phase.visit} was planned for {listed(gaps)} hours after the one before."


def _values(setting: str, values: list, terms: Terms) -> str:
    if not all(type(value) in (int, float) for value in values):
        texts = [value_in_words(setting, value) for value in values]
        return listed(texts) if len(texts) <= MAX_LISTED else " or ".join(dict.fromkeys(texts))
    unit = terms.unit(setting)
    numbers = {value: f"{value * unit.scale:g}" for value in values}
    if len(values) <= MAX_LISTED:
        return unit.after(listed(numbers[value] for value in values))
    return unit.after(span(numbers[min(values)], numbers[max(values)], len(numbers)))
