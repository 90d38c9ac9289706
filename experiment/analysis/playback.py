"""One recorded attempt, with its reference and Gaussians rebuilt for any moment."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from experiment.analysis.recordings import is_simulated, noting_damage, running_samples
from experiment.controller.codes import Phase
from experiment.controller.plans import Plan, adapter_of
from experiment.controller.records import FRAME_PARAMETERS, Adapter
from experiment.controller.replay import attempt_samples
from experiment.engine.design import Design
from experiment.errors import Refusal
from experiment.learning.hsmm import Hsmm
from experiment.learning.mixture import Mixture, product
from experiment.references.frames import Frames
from experiment.storage.progress import Attempt
from experiment.storage.samples import all_attempts, column_arrays, read_recording
from experiment.storage.study import Session


@dataclass
class Playback:
    label: str  # the subject's
    attempt: Attempt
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
        plan = Design.of(session).plan(session.group, attempt.condition, attempt.path)
        logged = attempt_samples(plan, recording, number)
        return cls(session.label, attempt, plan, logged, is_simulated(session), session.protocol.texts.font)

    @cached_property
    def samples(self) -> np.ndarray:
        return self.logged[self.logged["state"] == Phase.running]

    @cached_property
    def times_s(self) -> np.ndarray:
        return (self.samples["t_us"] - self.samples["t_us"][0]) / 1e6

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def index(self, t_s: float) -> int:
        """Of the latest sample at that time."""
        return max(0, int(np.searchsorted(self.times_s, t_s, "right")) - 1)

    def frames(self, index: int) -> Frames:
        """The task frames as the controller believes or estimates them."""
        frames = self.plan.frames(self.plan.path)
        if adapter_of(self.plan.condition) != Adapter.frames:
            return frames
        return frames.moved(self.samples["parameters"][index, :FRAME_PARAMETERS].reshape(3, 3))

    def gaussians(self, index: int) -> Mixture:
        """Over (x, y). An adapter beside the tick logs only its curve, so its Gaussians are the initial ones."""
        model, frames = self.plan.model, self.frames(index)
        assert model, "an unguided attempt has no Gaussians"
        regularisation_m2 = self.plan.condition.model.regularisation_m2
        if isinstance(model, Hsmm):
            return product(model.emissions, *frames.planar(), regularisation_m2)
        timed = product(model, *frames.timed(), regularisation_m2)
        planar = Mixture(timed.priors, timed.means[:, 1:], timed.covariances[:, 1:, 1:])
        if adapter_of(self.plan.condition) != Adapter.igmm:
            return planar
        count, parameters = len(planar.priors), self.samples["parameters"][index].astype(float)
        cos, sin = np.cos(parameters[2 * count : 3 * count]), np.sin(parameters[2 * count : 3 * count])
        axes = np.array([[-sin, cos], [cos, sin]]).transpose(2, 0, 1)  # the minor one, then the main one
        return replace(
            planar,
            means=planar.means + parameters[: 2 * count].reshape(count, 2),
            covariances=axes * np.linalg.eigvalsh(planar.covariances)[:, None] @ axes.mT,
        )
