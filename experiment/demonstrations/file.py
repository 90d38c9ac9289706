"""The demonstrations of one file or folder."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from experiment.errors import Refusal
from experiment.learning.estimator import MAX_DIMENSIONS
from experiment.learning.model import Demonstration
from experiment.tabular import simplified

MAX_DEMONSTRATIONS = 10_000
LARGEST = 1e30


@dataclass(frozen=True)
class DemoFile:
    path: Path
    demos: dict[str, Demonstration]  # by label, in the file's order
    names: list[str]  # of the coordinates; an archive has none
    clock: str = ""  # the column that the times come from. Without one they count the rows
    left_out: list[str] = field(default_factory=list)  # the other columns
    row_times: dict[str, np.ndarray] = field(default_factory=dict)  # of all rows, where some were dropped
    warnings: list[str] = field(default_factory=list)

    @property
    def first(self) -> Demonstration:
        return next(iter(self.demos.values()))

    @property
    def columns(self) -> list[str]:
        return self.names or [f"x{number}" for number in range(1, self.first.points.shape[1] + 1)]

    def only(self, selection: str | None) -> "DemoFile":
        """The demonstrations in a list of labels and ranges, such as '0-3,6'. A 6 also finds the only 'take06'."""
        if selection is None:
            return self
        chosen: set[str] = set()
        for part in map(str.strip, selection.split(",")):
            bounds = None if part in self.demos else re.fullmatch(r"(\d{1,9})-(\d{1,9})", part)
            labels = map(str, range(int(bounds[1]), int(bounds[2]) + 1) or [part]) if bounds else [part]
            chosen.update(map(self._label, labels))
        return replace(self, demos={label: demo for label, demo in self.demos.items() if label in chosen})

    def places_of(self, names: list[str]) -> list[int] | None:
        """Where each of these coordinates stands in this file, or None if the file has others."""
        if sorted(names) == sorted(self.names):
            return [self.names.index(name) for name in names]
        own, wanted = ([simplified(name) or name for name in each] for each in (self.names, names))
        return [own.index(name) for name in wanted] if sorted(own) == sorted(wanted) else None

    def _label(self, wanted: str) -> str:
        if wanted in self.demos:
            return wanted
        numbered = [label for label in self.demos if wanted and re.fullmatch(rf"(.*\D)?0*{re.escape(wanted)}", label)]
        if not wanted.isdigit() or len(numbered) != 1:
            labels = ", ".join(list(self.demos)[:20])
            raise Refusal(f"{self.path} has no demonstration '{wanted}'. Its labels begin: {labels}.")
        return numbered[0]


def check_size(path: Path, demos: int, coordinates: int) -> None:
    if demos > MAX_DEMONSTRATIONS or not 1 <= coordinates < MAX_DIMENSIONS:
        raise Refusal(
            f"{path} has {demos} demonstrations and {coordinates} coordinates. Give at most "
            f"{MAX_DEMONSTRATIONS} demonstrations, with 1 to {MAX_DIMENSIONS - 1} coordinates."
        )
