"""What a console may ask of a running session. The rules are here alone: the status says what is allowed."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import islice, takewhile
from typing import Any, NamedTuple, TypedDict

from experiment.engine.decisions import Decisions, record
from experiment.engine.frame_loop import Declined, FrameLoop
from experiment.engine.monitor import Monitor
from experiment.engine.pace import Pace
from experiment.engine.remote import Message
from experiment.errors import Refusal
from experiment.plugins import Charts
from experiment.storage.session import Session
from experiment.storage.trial_progress import FAILURES, Attempt
from protocols.blocks import paths_of_trials
from protocols.schedule import TRAINING

# A status is one datagram.
MAX_VOIDABLE = 60
MAX_POINTS = 1000


class Offer(NamedTuple):
    """An attempt that may be voided, or whose trial may be skipped."""

    attempt: int
    block: int
    trial: int
    condition: str
    outcome: str

    @classmethod
    def of(cls, attempt: Attempt) -> "Offer":
        return cls(attempt.number, attempt.block, attempt.trial, attempt.condition, attempt.outcome)


class SessionStatus(TypedDict):
    """Beside what `Monitor` tells."""

    condition: str | None
    attempt: int | None
    last_attempt: int | None
    trials_done: int  # these three are of this visit
    trials: int
    time_left_s: float
    may_need_fewer: bool  # trials, and so less time
    open_decision: dict[str, Any] | None  # an OpenDecision
    failed_attempts: int
    complete: bool  # nothing is left of this visit
    voidable: list[Offer]  # newest first
    skippable: Offer | None
    may_train: bool
    series: Charts


class SessionCommands:
    def __init__(
        self,
        session: Session,
        seed: int,
        loop: FrameLoop,
        monitor: Monitor,
        series: Callable[[], Charts],
        decisions: Decisions,
    ) -> None:
        self._session, self._progress, self._seed = session, session.progress, seed
        self._loop, self._monitor, self._series, self._decisions = loop, monitor, series, decisions
        self._visit, self._pace = session.progress.visit, Pace()
        self._charted, self._known_charts = (0, 0), Charts()

    def by_name(self) -> dict[str, Callable[..., Message | None]]:
        return {
            "status": lambda: {**self._monitor.status(), **self._status()},
            "note": lambda text: self._log("note", text=text),
            "void": self._void,
            "skip": self._skip,
            "train": self._train,
            "decide": self._decide,
        }

    @property
    def _over(self) -> bool:
        return self._progress.complete or self._progress.visit > self._visit

    def _status(self) -> SessionStatus:
        progress, ordered = self._progress, self._progress.ordered
        blocks = progress.blocks_of(self._visit)
        total = sum(len(block.trials) for block in blocks)
        left = sum(len(progress.open_trials(block.number)) for block in blocks)
        awaited = ordered if ordered and self._is_under_way(ordered.block, ordered.trial) else None
        return SessionStatus(
            condition=ordered.condition if ordered else None,
            attempt=ordered.number if ordered else None,
            last_attempt=progress.last_attempt or None,
            trials_done=total - left,
            trials=total,
            time_left_s=left * self._seconds_per_trial(),
            may_need_fewer=progress.may_need_fewer_sets(self._visit),
            open_decision=asdict(progress.open_decision) if progress.open_decision else None,
            failed_attempts=progress.count(*FAILURES),
            complete=self._over,
            voidable=[Offer.of(attempt) for attempt in islice(self._voidable(), MAX_VOIDABLE)],
            skippable=Offer.of(awaited) if awaited else None,
            may_train=self._may_train(),
            series=self._charts(),
        )

    def _charts(self) -> Charts:
        """They change only with a record or a voiding, and a console asks ten times a second."""
        state = len(self._progress.records), len(self._progress.voided)
        if state != self._charted:
            self._charted, self._known_charts = state, _latest(self._series())
        return self._known_charts

    def _seconds_per_trial(self) -> float:
        progress, pace = self._progress, self._pace
        unseen = takewhile(lambda attempt: attempt.number > pace.last_seen, reversed(progress.attempts.values()))
        for attempt in reversed(list(unseen)):
            pace.add(attempt)
        return pace.seconds_per_trial(len(progress.completed_trials))

    def _is_under_way(self, block: int, trial: int) -> bool:
        return trial in self._progress.open_trials(block)[:1]

    def _begun(self) -> Iterator[Attempt]:
        """Newest first."""
        if self._loop.running and self._progress.ordered:
            yield self._progress.ordered
        yield from reversed(self._progress.attempts.values())

    def _voidable(self) -> Iterator[Attempt]:
        """One of an earlier set could not be repeated without breaking the order."""
        newest = next(self._begun(), None)
        if self._over or not newest or self._progress.blocks[newest.block].visit != self._visit:
            return
        for attempt in takewhile(lambda attempt: attempt.block == newest.block, self._begun()):
            if attempt.outcome != "voided":
                yield attempt

    def _may_train(self) -> bool:
        return self._visit == 1 and not self._over and not any(attempt.block for attempt in self._begun())

    def _log(self, kind: str, **detail: Any) -> None:
        if self._session.erased:
            raise Declined("This person declined, so nothing is recorded.")
        self._session.record(kind, self._loop.t_s, **detail)

    def _change(self, kind: str, **detail: Any) -> None:
        self._log(kind, **detail)
        self._loop.replan = True

    def _require(self, reason: str) -> None:
        if not reason.strip():
            raise Declined("Give a reason. It is kept with the data.")
        if self._over:
            raise Declined(f"The {'session' if self._progress.complete else 'visit'} is complete.")

    def _void(self, reason: str, attempt: int | None = None) -> None:
        """By default the running attempt, or else the last one."""
        self._require(reason)
        voided = next((begun for begun in self._begun() if attempt in (None, begun.number)), None)
        if voided is None or voided.outcome == "voided":
            raise Declined("There is no such attempt to void, or it is void already.")
        if voided not in self._voidable():
            raise Declined("A later set has begun: repeating that attempt now would break the order of conditions.")
        self._loop.disarm()
        self._change("attempt_voided", number=voided.number, reason=reason)

    def _skip(self, reason: str, block: int, trial: int) -> None:
        self._require(reason)
        if self._is_under_way(block, trial):
            self._loop.disarm()  # which may yet find it completed
        if not self._is_under_way(block, trial):
            raise Declined("That trial is not the one under way.")
        self._change("trial_skipped", block=block, trial=trial, reason=reason)

    def _decide(self, setting: str, value: float, reason: str) -> None:
        if (awaited := self._progress.open_decision) and awaited.setting != setting:
            raise Declined(f"{setting} has its value already. {awaited.in_words()}")
        try:
            chosen = self._decisions.by_experimenter(value, reason)
        except Refusal as refusal:
            raise Declined(str(refusal)) from None
        record(self._session, chosen, self._loop.t_s)

    def _train(self) -> None:
        """One more repetition: of every path, or of every level of a procedure."""
        if not self._may_train():
            raise Declined("The first set has begun, so training is over.")
        self._loop.disarm()
        training, done = self._session.condition(TRAINING), len(self._progress.blocks[0].trials)
        paths = paths_of_trials(training, training.trial_count(1), self._seed, self._session.subject, f"extra-{done}")
        self._change("training_extended", paths=paths)


def _latest(charts: Charts) -> Charts:
    per_line = max(1, MAX_POINTS // max(1, sum(map(len, charts.values()))))
    return {
        title: {name: [(x, float(f"{y:.6g}")) for x, y in points[-per_line:]] for name, points in lines.items()}
        for title, lines in charts.items()
    }
