"""What the terms of a trial keep from attempt to attempt. In a session it lives in the journal."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from experiment.controller.codes import Outcome, Phase
from experiment.errors import Refusal
from experiment.plugins import Trial
from experiment.storage.session import Session

Kept = dict[str, Any]  # by term


class Remembering:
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
        if self._trial and (running := samples["state"] == Phase.running).any():
            self._running.append(samples[running])

    def end(self, outcome: Outcome) -> Kept | None:
        """None if there is nothing new. An attempt that was cut short says nothing about the task."""
        trial, self._trial = self._trial, None
        if not (trial and self._running) or outcome in (Outcome.pending, Outcome.interrupted):
            return None
        samples, kept = np.concatenate(self._running), dict(self._kept)
        for name, memory in trial.plan.memories.items():
            try:  # as the journal would give it back, so that a resumed session goes on alike
                kept[name] = json.loads(json.dumps(memory.after(kept.get(name), samples), allow_nan=False))
            except Exception as error:  # a lab's code may raise anything
                raise Refusal(
                    f"The memory of '{name or 'the task'}' failed: {type(error).__name__}: {error}"
                ) from error
        return kept


def kept_before(session: Session, condition: str, attempt: int) -> Kept:
    """What that attempt begins with. Later entries never change it, so a replay gets the same."""
    earlier = (each for each in reversed(session.progress.memories) if each["number"] < attempt)
    return next((each["kept"] for each in earlier if each["condition"] == condition), {})
