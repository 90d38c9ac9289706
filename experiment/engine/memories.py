"""What the terms of a trial keep from attempt to attempt. In a session it lives in the journal."""

import json
from collections.abc import Callable, Mapping
from itertools import groupby, takewhile
from typing import Any

import numpy as np

from experiment.controller.codes import AttemptState, Outcome
from experiment.controller.replay import attempt_samples
from experiment.errors import Refusal
from experiment.plugins import Trial
from experiment.storage.samples import column_arrays, read_recording
from experiment.storage.session import Session
from experiment.storage.trial_progress import Attempt

Kept = dict[str, Any]  # by term
NOTHING_LEARNT: Mapping[str, Any] = {"number": 0, "kept": {}}


class AttemptMemory:
    """Sees one attempt's ticks, and says what its terms keep of them."""

    def __init__(self) -> None:
        self._trial: Trial | None = None
        self._kept: Kept = {}
        self._running: list[np.ndarray] = []

    def begin(self, trial: Trial, kept: Mapping[str, Any]) -> Trial:
        """Returns the trial to run."""
        self._trial, self._kept, self._running = trial if trial.plan.memories else None, dict(kept), []
        return trial.recalling(kept)

    def observe(self, samples: np.ndarray) -> None:
        if self._trial and (running := samples["state"] == AttemptState.running).any():
            self._running.append(samples[running])

    def end(self, outcome: Outcome) -> Kept | None:
        """None if there is nothing new. An attempt that was cut short says nothing about the task."""
        trial, self._trial = self._trial, None
        if not (trial and self._running) or outcome in (Outcome.pending, Outcome.interrupted):
            return None
        return _learnt(trial, self._kept, np.concatenate(self._running))


class SessionMemory:
    """The memories of a session: what all its attempts have taught, but for voided ones.

    Each is journalled once the attempt has ended. Where that entry is missing after a kill, or stale after a voiding,
    the memory is learnt again from the recorded samples.
    """

    def __init__(self, session: Session, trial_of: Callable[[Attempt], Trial], log: Callable[..., None]) -> None:
        self._session, self._trial_of, self._log = session, trial_of, log
        self._attempt_memory = AttemptMemory()
        self.observe = self._attempt_memory.observe
        self._entry: dict[str, Any] = {}

    def begin(self, trial: Trial, condition: str, number: int) -> Trial:
        """Returns the trial to run as the attempt with this number."""
        if not trial.plan.memories:
            return self._attempt_memory.begin(trial, {})
        progress = self._session.progress
        voided = sorted(attempt.number for attempt in progress.voided if attempt.condition == condition)
        self._entry = {"number": number, "condition": condition, "without": voided}
        entries = (entry for entry in reversed(progress.memories) if entry["condition"] == condition)
        sound = next((entry for entry in entries if _leaves_out(entry, voided)), NOTHING_LEARNT)
        since = takewhile(lambda attempt: attempt.number > sound["number"], reversed(progress.attempts.values()))
        unlearnt = [attempt for attempt in since if attempt.condition == condition and _teaches(attempt)][::-1]
        kept = self._learnt_again(sound["kept"], unlearnt)
        if unlearnt or kept != kept_before(self._session, condition, number):
            # Under the last number, so that the attempts up to it still replay with what they ran.
            self._log("attempt_remembered", **self._entry | {"number": number - 1}, kept=kept)
        return self._attempt_memory.begin(trial, kept)

    def end(self, outcome: Outcome) -> None:
        if kept := self._attempt_memory.end(outcome):
            self._log("attempt_remembered", **self._entry, kept=kept)

    def _learnt_again(self, kept: Kept, attempts: list[Attempt]) -> Kept:
        """An attempt whose samples are damaged teaches nothing. Reading them warns of that."""
        for file, in_file in groupby(attempts, lambda attempt: attempt.file):
            if (table := read_recording(self._session, file)) is None:
                continue
            recording = column_arrays(table)
            recorded = set(np.unique(recording["attempt"][recording["state"] == AttemptState.running]).tolist())
            for attempt in in_file:
                if attempt.number in recorded:
                    trial = self._trial_of(attempt)
                    samples = attempt_samples(trial.plan, recording, attempt.number)
                    kept = _learnt(trial, kept, samples[samples["state"] == AttemptState.running])
        return kept


def _teaches(attempt: Attempt) -> bool:
    return attempt.outcome not in ("interrupted", "voided")


def _leaves_out(entry: Mapping[str, Any], voided: list[int]) -> bool:
    return all(number > entry["number"] or number in entry.get("without", ()) for number in voided)


def _learnt(trial: Trial, before: Kept, samples: np.ndarray) -> Kept:
    kept = dict(before)
    for name, memory in trial.plan.memories.items():
        try:  # as the journal would give it back, so that a resumed session goes on alike
            kept[name] = json.loads(json.dumps(memory.after(kept.get(name), samples), allow_nan=False))
        except Exception as error:  # a lab's code may raise anything
            raise Refusal(f"The memory of '{name or 'the task'}' failed: {type(error).__name__}: {error}") from error
    return kept


def kept_before(session: Session, condition: str, attempt: int) -> Kept:
    """What that attempt began with. Later entries never change it, so a replay gets the same."""
    earlier = (entry for entry in reversed(session.progress.memories) if entry["number"] < attempt)
    return next((entry["kept"] for entry in earlier if entry["condition"] == condition), {})
