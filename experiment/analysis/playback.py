"""One recorded attempt, with the trial that it ran under."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from experiment.analysis.recordings import is_simulated, noting_damage, running_samples
from experiment.analysis.trial_words import TrialWords
from experiment.controller.codes import AttemptState
from experiment.controller.plan import Plan
from experiment.controller.replay import attempt_samples, replay
from experiment.engine.design import Design
from experiment.engine.frame_loop import random_numbers
from experiment.engine.memories import kept_before
from experiment.engine.numbering import Numbering, TrialNumber
from experiment.errors import Refusal
from experiment.plugins import Procedure, Trial
from experiment.plugins.scene import Point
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
    number: TrialNumber
    words: TrialWords  # of its trial, unless that was done again
    places_m: list[Point]  # that were answered in it
    is_mirrored: bool  # on the participant's screen
    renders_force: bool  # the device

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
        device = _device(session, attempt.file)
        design = replace(Design.of(session.during(attempt.block)), sensors=device.get("channels", {}))
        trial = design.trial(session.group, attempt.condition, attempt.path, attempt.settings)
        trial = trial.recalling(kept_before(session, attempt.condition, number))
        seed = Study(session.study_folder).seed, session.subject
        plan = replace(trial.plan, random=tuple(random_numbers(seed, number)))
        record = session.progress.records.get((attempt.block, attempt.trial))
        words, places_m = TrialWords(), []
        if record and number in record.attempts:
            words = TrialWords.of(session, attempt.block, attempt.trial)
            places_m = [answer.value for answer in record.answers if isinstance(answer.value, tuple)]
        return cls(
            label=session.label,
            attempt=attempt,
            trial=trial,
            plan=plan,
            logged=attempt_samples(plan, recording, number),
            simulated=is_simulated(session),
            font=session.protocol.texts.font,
            number=Numbering.of(session).number(attempt.block, attempt.trial),
            words=words,
            places_m=places_m,
            is_mirrored=session.progress.person.mirrored,
            renders_force=device.get("renders_force", True),
        )

    @property
    def level(self) -> str:
        """That a procedure gave this attempt when it began, in words."""
        procedure = Procedure.of(self.trial.condition)
        return procedure.level_in_words(procedure.level_in(self.trial.condition))

    @cached_property
    def samples(self) -> np.ndarray:
        return self.logged[self.logged["state"] == AttemptState.running]

    @cached_property
    def ticks(self) -> np.ndarray:
        """The same as `samples`, with what the tick showed but did not store."""
        return replay(self.plan, self.logged)[self.logged["state"] == AttemptState.running]

    @cached_property
    def cursor_m(self) -> np.ndarray:
        """For each sample, the x and y that the screen showed: as late as the condition asks, and NaN if hidden."""
        then_s = self.times_s - self.trial.condition.block.visual_delay_s
        cursor_m = self.ticks["cursor_m"][np.maximum(0, np.searchsorted(self.times_s, then_s, "right") - 1)]
        return np.column_stack([cursor_m.real, cursor_m.imag])

    @cached_property
    def times_s(self) -> np.ndarray:
        return (self.samples["t_us"] - self.samples["t_us"][0]) / 1e6

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def index(self, t_s: float) -> int:
        """Of the latest sample at that time."""
        return max(0, int(np.searchsorted(self.times_s, t_s, "right")) - 1)


def _device(session: Session, file: str) -> dict[str, Any]:
    """Its traits, in the sitting that made this recording."""
    traits = {}
    for entry in session.entries():
        if entry.kind == "sitting_began":
            traits = entry.detail.get("device", {})
        elif entry.kind == "recording_opened" and entry.detail["file"] == file:
            break
    return traits
