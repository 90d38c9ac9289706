"""One person's numbers in one phase and condition."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

from experiment.plugins import Row, TrialRecord
from experiment.procedures.magnitude.power_law import PowerLaw, fit_power_law, geometric_means
from experiment.procedures.magnitude.settings import MagnitudeTable

CONSTANT = "the same number every time"


class Estimates:
    """A trial whose force was cut did not present its level, so it is left out."""

    def __init__(self, table: MagnitudeTable, records: Sequence[TrialRecord]) -> None:
        usable = [record for record in records if not record["force_limited"]]
        self.table, self.force_limited = table, len(records) - len(usable)
        self.levels: list[float] = [record["level"] for record in usable]
        self.numbers: list[float] = [record["answer"] for record in usable]

    @cached_property
    def law(self) -> PowerLaw | None:
        if len(set(self.levels)) < 2 or not any(self.numbers):
            return None
        return fit_power_law(self.levels, self.numbers)

    @property
    def is_constant(self) -> bool:
        """Such a person did not do the task, and their exponent of 0 would pull the mean down."""
        return self.law is not None and len(set(self.numbers)) == 1

    def log_estimate_at(self, level: float) -> float | None:
        return math.log(self.law.scale) + self.law.exponent * math.log(level) if self.law else None

    @property
    def flag(self) -> str | None:
        if self.numbers and not any(self.numbers):
            return "every answer was 0"
        if not self.law:
            return "answers at fewer than two levels"
        if self.is_constant:
            return CONSTANT
        if missing := [f"{level:g}" for level in self.table.levels if level not in self.levels]:
            return f"fitted without {self.table.unit.after(', '.join(missing))}"
        return None

    def of_person(self) -> Row:
        counts = {"answers": len(self.numbers), "zeros": self.numbers.count(0), "force_limited": self.force_limited}
        law = self.law._asdict() if self.law and not self.is_constant else {}
        return counts | law | {"flag": self.flag}

    def of_levels(self) -> Iterator[Row]:
        if not any(self.numbers) or self.is_constant:
            return
        for level, mean in zip(*geometric_means(self.levels, self.numbers), strict=True):
            yield {"level": level, "answers": self.levels.count(level), "geometric_mean": mean}
