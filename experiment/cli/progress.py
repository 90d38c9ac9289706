"""Progress of long work, and warnings, on standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import TypeVar

from experiment.progress_bars import AS_LINES, Step

T = TypeVar("T")


def tracked(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    if os.environ.get(AS_LINES):
        return _told_in_lines(items, description, total or length_hint(items))
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, description, total, console=console, transient=True, disable=not console.is_terminal)


def _told_in_lines(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    print(Step(description, 0, total).as_line(), file=sys.stderr, flush=True)
    for done, item in enumerate(items, 1):
        yield item
        print(Step(description, done, total).as_line(), file=sys.stderr, flush=True)


def warn(*problems: str) -> None:
    for problem in problems:
        print(f"munin: warning: {problem}", file=sys.stderr)
