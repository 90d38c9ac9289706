"""How long work shows its progress, where somebody is watching."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

AS_LINES = "MUNIN_PROGRESS_AS_LINES"  # in a command's environment, if a program reads its progress

Track = Callable[..., Iterable[Any]]  # called as `untracked` is


def untracked(items: Iterable[Any], description: str, total: int | None = None) -> Iterable[Any]:
    return items


class Step(NamedTuple):
    description: str
    done: int
    total: int

    def as_line(self) -> str:
        return f"munin: progress: {self.done}/{self.total} {self.description}"

    @classmethod
    def in_line(cls, line: str) -> "Step | None":
        match = re.match(r"munin: progress: (\d+)/(\d+) (.*)", line)
        return cls(match[3], int(match[1]), int(match[2])) if match else None
