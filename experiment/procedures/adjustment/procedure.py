"""An adjustment's trial: the reference and the person's own stimulus take turns, until they confirm a match."""

import math
import random
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Self

import numpy as np

from experiment.plugins import (
    Attempted,
    Basis,
    Charts,
    Column,
    Condition,
    TaskReport,
    TrialRecord,
    TrialRun,
    VirtualObserver,
)
from experiment.plugins.varied import shared_unit
from experiment.procedures.adjustment.dial import Dial, Effect
from experiment.procedures.adjustment.observer import AdjustingObserver
from experiment.procedures.adjustment.settings import AdjustmentTable

START_SHARES = (0.5, 0.9)  # of the way from the reference to the end of the range
USUAL_TURNS = 9
SHOWN_S = {Effect.more: 0.25, Effect.less: 0.25, Effect.confirmed: math.inf}  # a step's word blinks with each press
READING_S = 2.0
DECIDING_TURNS = 3  # the last ones, on which a match rests. The very last may have been cut short


class Adjustment(AdjustmentTable):
    name = "adjustment"
    has_right_answers = False
    needs_every_frame = False
    unlike_measures = ("jnd", "log_jnd", "weber_fraction")

    def run(self, trial: TrialRun) -> None:
        start = self._start(trial)
        matching = Matching(self, trial, start)
        turns = matching.take_turns()
        force_limited = any(turn.force_limited for turn in turns[-DECIDING_TURNS:])
        trial.record(
            reference=self.reference,
            level=matching.value,
            start_level=self.values[start],
            started_above=self.values[start] > self.reference,
            turns=len(turns),
            at_end=matching.value in self.bounds,
            force_limited=force_limited,
        )
        trial.feedback(trial.texts.too_hard if force_limited else self.noted, hold=True)

    def _start(self, trial: TrialRun) -> int:
        """Above and below in turn, and never equally far, so that counting steps does not help."""
        is_above = (trial.number + random.Random(trial.seed).randrange(2)) % 2 == 0
        share, above = trial.rng.uniform(*START_SHARES), bisect_left(self.values, self.reference)
        nearest, end = (above, self.steps) if is_above else (above - 1, 0)
        return round(nearest + share * (end - nearest))

    def seconds(self, attempt_s: float) -> float:
        return USUAL_TURNS * attempt_s

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        lines: dict[str, list[tuple[float, float]]] = {}
        for number, record in enumerate(records, 1):
            line = "from above" if record["started_above"] else "from below"
            lines.setdefault(line, []).append((number, record["level"]))
        return {self.unit.caption("Match"): dict(sorted(lines.items()))}

    def answers_in_words(self, record: TrialRecord, condition: Condition) -> str:
        return f"a match for {self.shown_unit.quantity(record['reference'])}"

    def observer(self) -> type[VirtualObserver]:
        return AdjustingObserver

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        unit = shared_unit(tables)
        return {
            "reference": Column(float, unit, "The value that the level was compared with"),
            "level": Column(float, unit, "The value that was shown. In an adjustment, the last: the match"),
            "answer": Column(float, unit, "What the person answered. In an adjustment, the match"),
            "response_time_s": Column(float, "s", "Until the answer. In an adjustment, from the trial's beginning"),
            "start_level": Column(float, unit, "The value that an adjustment began with"),
            "started_above": Column(bool, "", "True if that lay above the reference"),
            "turns": Column(int, "", "Of the reference and of the adjusted stimulus together"),
            "at_end": Column(bool, "", "True if the match is an end of the range, so the true one may lie beyond"),
            "force_limited": Column(bool, "", "True if the force limit cut the force. The measures leave it out"),
        }

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        from experiment.procedures.adjustment.report import AdjustmentReport  # slow to import

        return AdjustmentReport(tables)

    def basis(self, measure: str, trials: int) -> Basis:
        return self.threshold_basis(measure, self.reference)


class Matching:
    """One trial, while it runs. The dial can be turned at any time, and moves only the person's own stimulus."""

    def __init__(self, table: AdjustmentTable, trial: TrialRun, start: int) -> None:
        self._table, self._trial = table, trial
        self._dial = Dial(start, table.steps, has_buttons=not trial.condition.task.uses_buttons)
        self._is_live = table.live_setting() is not None
        self._began_s: float | None = None
        self._shown: float | None = None  # the value that the person's last turn ended with
        self._has_felt_turn = False  # the one under way
        self._said_until_s = math.inf

    @property
    def value(self) -> float:
        return self._table.values[self._dial.place]

    @property
    def _is_confirmed(self) -> bool:
        return self._dial.confirmed_s is not None

    def take_turns(self) -> list[Attempted]:
        """The last turn of the person's own stimulus always ends at the match."""
        turns: list[Attempted] = []
        while not (self._is_confirmed and self._shown == self.value):
            is_reference = len(turns) % 2 == 0 and not self._is_confirmed
            turns.append(self._reference_turn() if is_reference else self._adjusted_turn())
        return turns

    def _reference_turn(self) -> Attempted:
        table, follow = self._table, partial(self._follow, is_adjusted=False)
        self._has_felt_turn = False
        return self._trial.attempt(table.reference_shown(), table.reference_prompt, reference=True, each_frame=follow)

    def _adjusted_turn(self) -> Attempted:
        self._shown, follow = self.value, partial(self._follow, is_adjusted=True)
        self._has_felt_turn = False
        turn = self._trial.attempt(self._table.at(self.value), self._table.prompt, each_frame=follow)
        self._dial.may_confirm = True
        return turn

    def _follow(self, ticks: np.ndarray, is_adjusted: bool) -> None:
        if not len(ticks):
            return
        if self._began_s is None:
            self._began_s = ticks["t_us"][0] / 1e6
        was_confirmed = self._is_confirmed
        self._has_felt_turn |= self._trial.condition.task.was_felt(ticks)
        self._dial.may_confirm |= is_adjusted and self._has_felt_turn
        self._show(self._dial.follow(ticks), ticks["t_us"][-1] / 1e6)
        if self._dial.confirmed_s is not None and not was_confirmed:
            self._trial.answered(self.value, round(float(self._dial.confirmed_s - self._began_s), 6))
        if self._is_live and is_adjusted:
            self._shown = self.value
            self._trial.change(self.value)
        # Any other turn is finished, or its metrics would be those of half a movement, or of no touch.
        if self._is_live and self._is_confirmed and self._has_felt_turn:
            self._trial.complete()

    def _show(self, effect: Effect | None, t_s: float) -> None:
        """That a key was heard, and never the value."""
        if effect:
            self._trial.feedback(getattr(self._table, effect.name))
            self._said_until_s = t_s + SHOWN_S.get(effect, READING_S)
        elif t_s > self._said_until_s:
            self._trial.feedback("")
            self._said_until_s = math.inf
