"""One recorded attempt, with the trial that it ran under."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from experiment.analysis.recordings import is_simulated, noting_damage, running_samples
from experiment.controller.codes import AttemptState
from experiment.controller.plan import Plan
from experiment.controller.replay import attempt_samples, replay
from experiment.engine.design import Design
from experiment.engine.frame_loop import random_numbers
from experiment.engine.memories import kept_before
from experiment.errors import Refusal
from experiment.plugins import Trial
from experiment.storage.progress import Attempt
from experiment.storage.samples import all_attempts, column_arrays, read_recording
from experiment.storage.study import Session, Study


@dataclass
class Playback:
    label: str  # the subject's
    attempt: Attempt
    trial: Trial
    plan: Plan
    logged: np.ndarray  # from `attempt_samples`
    simulated: bool
    font: str  # the protocol's

    @classmethod
    def of(cls, session: Session, number: int) -> "Playback":
        if session.erased:
            raise Refusal(f"{session.label} has withdrawn, and no data are kept.")
        problems: list[str] = []
        with noting_damage(problems):
            attempts = {each.number: each for each in all_attempts(session)}
            if number not in attempts:
                known = f"Its attempts run from 1 to {max(attempts)}." if attempts else "It has no recorded attempts."
                raise Refusal(f"{session.label} has no attempt {number}. {known}")
            attempt = attempts[number]
            table = read_recording(session, attempt.file)
        if table is None or running_samples(recording := column_arrays(table), attempt) is None:
            raise Refusal(" ".join([f"No movement of attempt {number} of {session.label} can be read.", *problems]))
        design = replace(Design.of(session.during(attempt.block)), sensors=_sensors(session, attempt.file))
        trial = design.trial(session.group, attempt.condition, attempt.path, attempt.settings)
        trial = trial.recalling(kept_before(session, attempt.condition, number))
        seed = Study(session.study_folder).seed, session.subject
        plan = replace(trial.plan, random=tuple(random_numbers(seed, number)))
        logged = attempt_samples(plan, recording, number)
        return cls(session.label, attempt, trial, plan, logged, is_simulated(session), session.protocol.texts.font)

    @cached_property
    def samples(self) -> np.ndarray:
        return self.logged[self.logged["state"] == AttemptState.running]

    @cached_property
    def ticks(self) -> np.ndarray:
        """The same as `samples`, with what the tick showed but did not store."""
        return replay(self.plan, self.logged)[self.logged["state"] == AttemptState.running]

    @cached_property
    def times_s(self) -> np.ndarray:
        return (self.samples["t_us"] - self.samples["t_us"][0]) / 1e6

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def index(self, t_s: float) -> int:
        """Of the latest sample at that time."""
        return max(0, int(np.searchsorted(self.times_s, t_s, "right")) - 1)


def _sensors(session: Session, file: str) -> dict[str, tuple[str, str]]:
    """The device's own channels, in the sitting that made this recording."""
    channels = {}
    for entry in session.entries():
        if entry.kind == "sitting_began":
            channels = entry.detail.get("device", {}).get("channels", {})
        elif entry.kind == "recording_opened" and entry.detail["file"] == file:
            break
    return channels
