"""Statements about settings, made true of trials whose settings changed from one to the next.

The ranges come from the settings themselves. What is said at their low ends is laid beside what is said at their high
ends, and the words that differ are joined.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError

from protocols.condition import Condition
from protocols.schema import Differences, Protocol
from protocols.source import dotted, merged, nested

T = TypeVar("T")
Say = Callable[[Condition], Iterable[str]]
Settings = dict[str, Any]  # of one trial, by dotted name: those that differ from its condition


def said_of_trials(
    protocol: Protocol, base: Condition, differences: Iterable[Differences], say: Say
) -> Iterator[tuple[str, str]]:
    """Each statement about trials that differ from `base` in these ways, and when it held; "" for always."""

    def say_of(settings: Settings) -> list[str]:
        return list(filter(None, say(protocol.varied(base, nested(settings)))))

    trials = _as_settings(protocol, base, differences)
    return _when(base, [said for alike in _split(trials, _apart_from_numbers) for said in _ranges(alike, say_of)])


def settings_of_trials(
    protocol: Protocol, base: Condition, differences: Iterable[Differences], listing: Callable[[Condition], Settings]
) -> Iterator[tuple[tuple[str, str], str]]:
    """Likewise each setting that `listing` gives, by name and value. A number that changed is given as its range."""
    kinds = []
    for alike in _split(_as_settings(protocol, base, differences), _apart_from_numbers):
        listed = listing(protocol.varied(base, nested(alike[0])))
        for name in (name for name in listed if _is_number(alike[0].get(name))):
            values = {float(trial[name]) if isinstance(listed[name], float) else trial[name] for trial in alike}
            listed[name] = span(str(_short(min(values))), str(_short(max(values))), len(values))
        kinds.append([(name, as_written(value)) for name, value in listed.items()])
    return _when(base, kinds)


def as_written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_settings(protocol: Protocol, base: Condition, differences: Iterable[Differences]) -> list[Settings]:
    """Each has every setting that any of them changes."""
    trials = [dotted(way) for way in _with_reference(protocol, base, list(differences))]
    usual = dotted(base.model_dump())
    changed = dict.fromkeys(name for trial in trials for name in trial)
    return [{name: usual[name] for name in changed if name in usual} | trial for trial in trials]


def _when(base: Condition, kinds: list[list[T]]) -> Iterator[tuple[T, str]]:
    """`kinds` has the statements about each kind of trial."""
    sometimes = "in some intervals" if base.procedure.reference_shown() else "in some trials"
    for statement, count in Counter(statement for kind in kinds for statement in dict.fromkeys(kind)).items():
        yield statement, "" if count == len(kinds) else sometimes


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


def _with_reference(protocol: Protocol, base: Condition, differences: list[Differences]) -> list[Differences]:
    """A procedure may also have shown a reference, which has no row among the trials."""
    last = differences[-1] if differences else {}
    if reference := protocol.varied(base, last).procedure.reference_shown():
        return [*differences, merged(last, nested(reference))]
    return differences


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _apart_from_numbers(trial: Settings) -> str:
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
