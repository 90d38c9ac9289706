"""Which of a session's trials are done, and by which attempts.

A session asks at every trial, so no answer here looks through all earlier ones.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from experiment.storage.trial_records import TrialRecord
from protocols.blocks import Block, PlannedTrial
from protocols.source import merged, nested

TrialPlace = tuple[int, int]  # block and trial
Cell = tuple[str, str]  # phase and condition

FAILURES = ("collision", "timeout")


@dataclass
class Attempt:
    number: int
    block: int
    condition: str
    trial: int
    path: int
    file: str  # the recording that holds its samples
    outcome: str = "pending"  # then completed, collision, false_start, timeout, interrupted or voided; see `interval`
    started_t_s: float | None = None
    ended_t_s: float | None = None  # with its movement, before any feedback
    x_m: float | None = None  # where the tool was then
    y_m: float | None = None
    missed: bool = False  # completed, but off its target
    reason: str = ""  # of an interruption or a voiding
    settings: dict[str, Any] = field(default_factory=dict)  # its differences from its condition
    interval: int | None = None
    """Its place in a procedure's trial. Run to its end it is "unanswered", until the trial's record gives its part."""


@dataclass
class Score:
    """Of a block's trials."""

    completed: set[int] = field(default_factory=set)
    hit_at_first_try: set[int] = field(default_factory=set)


@dataclass
class TrialProgress:
    blocks: dict[int, Block] = field(default_factory=dict)
    attempts: dict[int, Attempt] = field(default_factory=dict)  # those that have ended
    ordered: Attempt | None = None  # awaited or running; after a kill, see `samples.unfinished_attempt`
    voided: list[Attempt] = field(default_factory=list)
    skipped: dict[TrialPlace, str] = field(default_factory=dict)  # the reason
    records: dict[TrialPlace, TrialRecord] = field(default_factory=dict)  # in the order done
    completed_trials: dict[TrialPlace, None] = field(default_factory=dict)  # likewise, as an ordered set
    _as_ordered: dict[TrialPlace, Attempt] = field(default_factory=dict)  # the last
    _ended: dict[TrialPlace, dict[int, Attempt]] = field(default_factory=dict)  # by number
    _outcomes: Counter[str] = field(default_factory=Counter)
    _records_in: dict[Cell, list[TrialRecord]] = field(default_factory=dict)
    _cells_ended: set[Cell] = field(default_factory=set)  # their procedure needs no more trials
    # These are worked out when first asked for, and kept up to date from then on.
    _open: dict[int, list[int]] = field(default_factory=dict, compare=False)
    _places: dict[Cell, dict[TrialPlace, int]] = field(default_factory=dict, compare=False)
    _scores: dict[int, Score] = field(default_factory=dict, compare=False)

    @property
    def last_attempt(self) -> int:
        """The number of the last that has ended; 0 before any has."""
        return next(reversed(self.attempts), 0)

    @property
    def after_blocks(self) -> int:
        return len(self.blocks)

    def trial(self, block: int, trial: int) -> PlannedTrial:
        """Its condition, path and settings: as they were last ordered, or else as planned."""
        if ordered := self._as_ordered.get((block, trial)):
            return PlannedTrial(ordered.condition, ordered.path, ordered.settings)
        return self.blocks[block].trials[trial - 1]

    def attempts_at(self, block: int, trial: int) -> dict[int, Attempt]:
        """By number."""
        return self._ended.get((block, trial), {})

    def counted_attempt(self, block: int, trial: int) -> int | None:
        """The one that completed the trial, if any did."""
        attempts = self.attempts_at(block, trial).values()
        return next((attempt.number for attempt in attempts if attempt.outcome == "completed"), None)

    def blocks_of(self, visit: int) -> list[Block]:
        return [block for block in self.blocks.values() if block.visit == visit]

    def blocks_in(self, phase: str) -> list[Block]:
        return [block for block in self.blocks.values() if block.phase == phase]

    def open_trials(self, block: int) -> Sequence[int]:
        """In order. The list changes as the session goes on."""
        if block not in self._open:
            numbers = range(1, len(self.blocks[block].trials) + 1)
            self._open[block] = [trial for trial in numbers if self._is_open(block, trial)]
        return self._open[block]

    def records_in(self, phase: str, condition: str) -> Sequence[TrialRecord]:
        """In the order done."""
        return tuple(self._records_in.get((phase, condition), ()))

    def places(self, phase: str, condition: str) -> Mapping[TrialPlace, int]:
        """The number of each among their trials, from 1."""
        if (phase, condition) not in self._places:
            places = self._places[phase, condition] = {}
            for block in self.blocks_in(phase):
                for trial, planned in enumerate(block.trials, 1):
                    if planned.condition == condition:
                        places[block.number, trial] = len(places) + 1
        return self._places[phase, condition]

    def count(self, *outcomes: str) -> int:
        """Of attempts."""
        return sum(self._outcomes[outcome] for outcome in outcomes)

    def count_at(self, block: int, trial: int, *outcomes: str) -> int:
        return sum(attempt.outcome in outcomes for attempt in self.attempts_at(block, trial).values())

    def is_hit(self, attempt: Attempt) -> bool:
        """Of one that ran to its end: whether that was on its target, and at the first try."""
        return not (attempt.missed or self.count_at(attempt.block, attempt.trial, *FAILURES))

    def score(self, block: int) -> Score:
        if block not in self._scores:
            self._scores[block] = Score()
            for trial in range(1, len(self.blocks[block].trials) + 1):
                self._rescore(block, trial)
        return self._scores[block]

    # What the journal's entries do

    def _set_blocks(self, blocks: Iterable[Block]) -> None:
        """They are numbered as they come."""
        numbered = {number: replace(block, number=number) for number, block in enumerate(blocks)}
        for by_block in (self.blocks, self._open, self._places, self._scores):
            by_block.clear()
        self.blocks.update(numbered)

    def _order(self, attempt: Attempt) -> None:
        self.ordered = self._as_ordered[attempt.block, attempt.trial] = attempt

    def _end(self, attempt: Attempt) -> None:
        place, self.ordered = (attempt.block, attempt.trial), None
        if attempt.interval and attempt.outcome == "completed":
            attempt.outcome = "unanswered"
        self.attempts[attempt.number] = attempt
        self._ended.setdefault(place, {})[attempt.number] = attempt
        self._outcomes[attempt.outcome] += 1
        if attempt.outcome == "completed":
            self._complete(place)

    def _conclude(self, record: TrialRecord) -> None:
        place, cell = (record.block, record.trial), self._cell_of(record)
        self.records[place] = record
        self._records_in.setdefault(cell, []).append(record)
        for number in record.attempts:
            self._set_outcome(self.attempts[number], record.outcome_of(number))
        if record.counted_attempt is None:
            self._as_ordered.pop(place, None)
        else:
            counted = self.attempts[record.counted_attempt]
            self._as_ordered[place] = replace(counted, settings=merged(counted.settings, nested(record.ended_with)))
        self._complete(place)
        if record.is_last:
            self._cells_ended.add(cell)
            self._open.clear()

    def _skip(self, block: int, trial: int, reason: str) -> None:
        self.skipped[block, trial] = reason
        self._close(block, trial)

    def _void(self, attempt: Attempt, reason: str) -> None:
        """Its trial is open again, if that had rested on it."""
        place = attempt.block, attempt.trial
        if place in self.records and attempt.number in self.records[place].attempts:
            self._withdraw(self.records.pop(place))
            del self.completed_trials[place]
        elif attempt.outcome == "completed":
            del self.completed_trials[place]
        self._set_outcome(attempt, "voided")
        attempt.reason = reason
        self.voided.append(attempt)
        self._open.clear()
        self._rescore(*place)

    def _withdraw(self, record: TrialRecord) -> None:
        cell = self._cell_of(record)
        self._records_in[cell].remove(record)
        if not any(other.is_last for other in self._records_in[cell]):
            self._cells_ended.discard(cell)
        for number in record.attempts:
            self._set_outcome(self.attempts[number], "unanswered")

    def _complete(self, place: TrialPlace) -> None:
        self.completed_trials[place] = None
        self._close(*place)
        self._rescore(*place)

    def _close(self, block: int, trial: int) -> None:
        if trial in self._open.get(block, ()):
            self._open[block].remove(trial)

    def _set_outcome(self, attempt: Attempt, outcome: str) -> None:
        self._outcomes[attempt.outcome] -= 1
        self._outcomes[outcome] += 1
        attempt.outcome = outcome

    def _rescore(self, block: int, trial: int) -> None:
        if not (score := self._scores.get(block)):
            return
        score.completed.discard(trial)
        score.hit_at_first_try.discard(trial)
        if (number := self.counted_attempt(block, trial)) is None:
            return
        score.completed.add(trial)
        if self.is_hit(self.attempts[number]):
            score.hit_at_first_try.add(trial)

    def _is_open(self, block: int, trial: int) -> bool:
        if (block, trial) in self.completed_trials or (block, trial) in self.skipped:
            return False
        return (self.blocks[block].phase, self.blocks[block].trials[trial - 1].condition) not in self._cells_ended

    def _cell_of(self, record: TrialRecord) -> Cell:
        return self.blocks[record.block].phase, record.condition
