"""Statements about settings, made true of trials whose settings changed from one to the next."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from protocols.condition import Condition
from protocols.schema import Protocol

NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def settings_run(protocol: Protocol, base: Condition, differences: Iterable[dict[str, Any]]) -> Iterator[Condition]:
    """Of each trial. A comparison of two intervals also showed its reference."""
    trial = base
    for own in differences:
        yield (trial := protocol.varied(base, own))
    if trial.comparison and trial.comparison.intervals == 2:
        yield protocol.varied(trial, trial.comparison.differences(None))


def spanning(trials: Iterable[Iterable[str]]) -> Iterator[tuple[str, bool]]:
    """From what is said of each trial: each statement, and whether it held in all.

    Statements that differ only in numbers become one, with the range of each number.
    """
    numbers: dict[tuple[tuple[str, ...], int], list[list[str]]] = {}
    distinct = dict.fromkeys(map(tuple, trials))
    for statements in distinct:
        seen: Counter[tuple[str, ...]] = Counter()
        for parts in map(NUMBER.split, statements):
            seen[words := tuple(parts[::2])] += 1
            numbers.setdefault((words, seen[words]), []).append(parts[1::2])
    for (words, _), rows in numbers.items():
        spans = [*map(span, zip(*rows, strict=True)), ""]
        yield "".join(word + own for word, own in zip(words, spans, strict=True)), len(rows) == len(distinct)


def span(numbers: Iterable[str]) -> str:
    low, *others = sorted(set(numbers), key=float)
    if len(others) < 2:
        return " or ".join([low, *others])
    return f"{low}{' to ' if low.startswith('-') else '–'}{others[-1]}"
