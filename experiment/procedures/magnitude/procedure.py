"""A magnitude's trial: perhaps a standard, then one level, and a number for it."""

import math
from collections.abc import Mapping, Sequence
from typing import Self

from experiment.plugins import (
    Basis,
    Charts,
    Claim,
    Column,
    Number,
    TaskReport,
    TrialRecord,
    TrialRun,
    VirtualObserver,
)
from experiment.procedures.magnitude.observer import EstimatingObserver
from experiment.procedures.magnitude.settings import MagnitudeTable

TYPING_S = 4.0


class Magnitude(MagnitudeTable):
    has_right_answers = False

    def run(self, trial: TrialRun) -> None:
        level, attempts, notes = trial.balanced(self.levels), [], []
        if self.standard:
            prompt = self._with_number(trial.phrase(self.standard_prompt))
            attempts.append(trial.attempt(self.at(self.standard), prompt, reference=True))
            notes.append(self._with_number(trial.phrase(self.standard_note)))
        if self.allow_zero:
            notes.append(trial.phrase(self.zero_note))
        attempts.append(trial.attempt(self.at(level), trial.texts.second_interval if self.standard else ""))
        trial.ask(Number(self.question, minimum=0, positive=not self.allow_zero, note=" ".join(notes)))
        force_limited = any(attempt.force_limited for attempt in attempts)
        trial.record(level=level, force_limited=force_limited)
        if force_limited:
            trial.feedback(trial.texts.too_hard)

    def seconds(self, attempt_s: float) -> float:
        return (2 if self.standard else 1) * attempt_s + TYPING_S

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        """With a line for each level. They lie one above the other if the person tells the levels apart."""
        lines: dict[float, list[tuple[float, float]]] = {}
        for number, record in enumerate(records, 1):
            if record["answer"] > 0:
                lines.setdefault(record["level"], []).append((number, math.log10(record["answer"])))
        return {"Log10 of the estimate": {self.unit.quantity(level): lines[level] for level in sorted(lines)}}

    def observer(self) -> type[VirtualObserver]:
        return EstimatingObserver

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        units = {table.unit.symbol for table in tables}
        return {
            "level": Column(float, units.pop() if len(units) == 1 else "", "The value that the procedure chose"),
            "answer": Column(float, "", "What the person answered"),
            "force_limited": Column(bool, "", "True if the force limit cut the force. The measures leave it out"),
        }

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        from experiment.procedures.magnitude.report import MagnitudeReport  # slow to import

        return MagnitudeReport(tables)

    def basis(self, measure: str, trials: int) -> Basis:
        if measure != "log_estimate":
            return Basis()
        anchor = "no standard"
        if self.standard:
            anchor = f"a standard of {self.unit.quantity(self.standard)} called {self.standard_number:g}"
        return Basis(self.quantity, anchor=anchor, instead="Give them the same standard and number, or test exponent")

    def objection(self, measure: str, claim: Claim) -> str:
        if measure != "log_estimate" or self.standard or claim is Claim.WITHIN_A_VISIT:
            return ""
        return (
            "Without a standard, each person chooses their own scale, and anew at each visit. "
            "Give it a standard, compare conditions within one visit, or test exponent"
        )

    def _with_number(self, words: str) -> str:
        return words.replace("{number}", f"{self.standard_number:g}")
