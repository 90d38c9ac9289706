"""Statements about settings, made true of trials whose settings changed from one to the next.

The ranges come from the settings themselves, and those of a procedure from its design, never from anybody's answers.
What is said at their low ends is laid beside what is said at their high ends, and the words that differ are joined.
"""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError

from protocols.condition import Condition
from protocols.procedure import ProcedureTable
from protocols.schema import Differences, Protocol
from protocols.source import dotted, nested

T = TypeVar("T", bound=Hashable)
Say = Callable[[Condition], Iterable[str]]
Settings = dict[str, Any]  # of one trial, by dotted name: those that differ from its condition


def said_of_trials(
    protocol: Protocol, base: Condition, differences: Iterable[Differences], say: Say
) -> Iterator[tuple[str, str]]:
    """Each statement about trials that differ from `base` in these ways, and when it held; "" for always."""

    def say_of(settings: Settings) -> list[str]:
        return list(filter(None, say(protocol.varied(base, nested(settings)))))

    trials = _as_settings(base, _attempts(protocol, base, differences, whole_reference=False))
    return _when(base, [said for alike in _split(trials, apart_from_numbers) for said in _ranges(alike, say_of)])


def settings_of_trials(
    protocol: Protocol, base: Condition, differences: Iterable[Differences], listing: Callable[[Condition], Settings]
) -> Iterator[tuple[tuple[str, str], str]]:
    """Likewise each setting that `listing` gives, by name and value. A number that changed is given as its range."""
    kinds = []
    attempts = _as_settings(base, _attempts(protocol, base, differences, whole_reference=True))
    for alike in _split(attempts, apart_from_numbers):
        listed = listing(protocol.varied(base, nested(alike[0])))
        for name in (name for name in listed if _is_number(alike[0].get(name))):
            values = {float(trial[name]) if isinstance(listed[name], float) else trial[name] for trial in alike}
            listed[name] = span(str(_short(min(values))), str(_short(max(values))), len(values))
        kinds.append([(name, as_written(value)) for name, value in listed.items()])
    return _when(base, kinds)


def designed_in_words(protocol: Protocol, condition: Condition) -> str:
    return ", ".join(designed_parts(protocol, condition)) or condition.in_words()


def designed_parts(protocol: Protocol, condition: Condition) -> list[str]:
    """With what its procedure varies as a range. Where no range can be worded, the procedure's own words say it."""
    if not condition.procedure.varied:
        return condition.parts_in_words()
    return [part for part, when in said_of_trials(protocol, condition, [{}], Condition.parts_in_words) if not when]


def as_written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_settings(base: Condition, trials: list[Settings]) -> list[Settings]:
    """Each has every setting that any of them changes."""
    usual = dotted(base.model_dump())
    changed = dict.fromkeys(name for trial in trials for name in trial)
    return [{name: usual[name] for name in changed if name in usual} | trial for trial in trials]


def _when(base: Condition, kinds: list[list[T]]) -> Iterator[tuple[T, str]]:
    """`kinds` has the statements about each kind of trial."""
    sometimes = "in some intervals" if base.procedure.reference_shown() else "in some trials"
    counts = Counter(statement for kind in kinds for statement in set(kind))
    for statement in in_order(kinds):
        yield statement, "" if counts[statement] == len(kinds) else sometimes


def in_order(sequences: Iterable[Iterable[T]]) -> list[T]:
    """All their items, each once. A new one goes just before the first known one that follows it."""
    items: list[T] = []
    known: set[T] = set()
    for sequence in sequences:
        new: list[T] = []
        for item in dict.fromkeys(sequence):
            if item not in known:
                known.add(item)
                new.append(item)
            elif new:
                place = items.index(item)
                items[place:place], new = new, []
        items += new
    return items


def _short(value: float) -> float:
    """A level that a procedure worked out gets three digits. One that somebody typed keeps all of its own."""
    is_typed = float(f"{value:.4g}") == value
    return value if is_typed or isinstance(value, int) else float(f"{value:.3g}")


def span(low: str, high: str, count: int) -> str:
    """Of that many different values."""
    if low == high:
        return low
    if count == 2:
        return f"{low} or {high}"
    return f"{low} to {high}" if low.startswith("-") or high.startswith("-") else f"{low}–{high}"


def _attempts(
    protocol: Protocol, base: Condition, differences: Iterable[Differences], whole_reference: bool
) -> list[Settings]:
    """Each trial at every level that its procedure may show, and at its reference.

    Whatever else differs in a reference is left to the procedure's own sentences, unless `whole_reference`.
    """
    attempts: list[Settings] = []
    shown_by: dict[str, tuple[tuple[str, ...], list[Settings]]] = {}
    seen: set[str] = set()
    for way in differences:
        tables = {name: way[name] for name in base.procedure_names if name in way}
        if repr(tables) not in shown_by:
            procedure = protocol.varied(base, tables).procedure
            shown_by[repr(tables)] = procedure.varied, _shown(procedure, whole_reference)
        varied, levels = shown_by[repr(tables)]
        trial = {name: value for name, value in dotted(way).items() if name not in varied}
        if repr(trial) not in seen:
            seen.add(repr(trial))
            attempts += [trial | level for level in levels]
    return attempts


def _shown(procedure: ProcedureTable, whole_reference: bool) -> list[Settings]:
    levels = [dotted(level) for level in procedure.levels_shown() or procedure.extremes_shown()]
    if reference := dotted(procedure.reference_shown() or {}):
        levels.append({name: value for name, value in reference.items() if whole_reference or name in procedure.varied})
    return levels or [{}]


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def apart_from_numbers(trial: Settings) -> str:
    return repr(sorted((name, None if _is_number(value) else value) for name, value in trial.items()))


def _signs(trial: Settings) -> str:
    return repr([(value > 0, value < 0) for _, value in sorted(trial.items()) if _is_number(value)])


def _apart_from_figures(statements: list[str]) -> str:
    return repr([[word for word in statement.split() if not any(map(str.isdigit, word))] for statement in statements])


def _split(trials: list[Settings], kind_of: Callable[[Settings], str]) -> list[list[Settings]]:
    kinds: dict[str, list[Settings]] = {}
    for trial in trials:
        kinds.setdefault(kind_of(trial), []).append(trial)
    return list(kinds.values())


def _ranges(trials: list[Settings], said: Callable[[Settings], list[str]]) -> list[list[str]]:
    """Of trials that differ only in numbers. Where zero or a sign changes the wording, each has its own statements."""
    values = {name: sorted({trial[name] for trial in trials}) for name, value in trials[0].items() if _is_number(value)}
    low, high = (trials[0] | {name: _short(numbers[end]) for name, numbers in values.items()} for end in (0, -1))
    distinct = _split(trials, repr)
    if len(distinct) == 1:
        return [said(low)]
    try:
        return [[_joined(*ends, len(distinct)) for ends in zip(said(low), said(high), strict=True)]]
    except (ValueError, ValidationError):  # they are worded differently, or no trial could have all the low ends
        parts = _split(trials, _signs)
        if len(parts) == 1:
            parts = _split([same[0] for same in distinct], lambda trial: _apart_from_figures(said(trial)))
        if len(parts) == 1:
            ordered = sorted((same[0] for same in distinct), key=lambda trial: [trial[name] for name in values])
            parts = [ordered[: len(ordered) // 2], ordered[len(ordered) // 2 :]]
        return [statements for part in parts for statements in _ranges(part, said)]


def _joined(low: str, high: str, count: int) -> str:
    """Raises ValueError unless they differ only in their figures."""
    words = []
    for first, last in zip(low.split(" "), high.split(" "), strict=True):
        if first != last and not (any(map(str.isdigit, first)) and any(map(str.isdigit, last))):
            raise ValueError(f"'{first}' and '{last}' are no range")
        words.append(first if first == last else span(first.rstrip(".,;:)]"), last.lstrip("(["), count))
    return " ".join(words)
