"""The model that guidance learns from demonstrations, and its file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from experiment.errors import Refusal
from experiment.learning import model_file
from experiment.learning.hsmm import Hsmm
from experiment.learning.model import TimedMixture
from experiment.references.synthetic import STEPS
from experiment.references.training import Trained, train
from protocols.steering import SYNTHETIC, SteeringCondition


@dataclass
class GuidanceLearner:
    condition: SteeringCondition

    @property
    def files(self) -> list[str]:
        return [] if self.condition.model.demonstrations == SYNTHETIC else [self.condition.model.demonstrations]

    def name(self, folder: Path) -> str:
        corridor = self.condition.task.model_dump_json(exclude={"kind"})
        digest = hashlib.sha256((corridor + self.condition.model.model_dump_json()).encode())
        for file in (folder / name for name in self.files):
            if not file.is_file():
                raise Refusal(f"The protocol's model needs {file}, which does not exist. Record it with `munin teach`.")
            digest.update(hashlib.sha256(file.read_bytes()).hexdigest().encode())
        return f"{digest.hexdigest()[:16]}.npz"

    def train(self, folder: Path) -> Trained:
        return train(self.condition, folder)

    def write(self, model: Trained, file: BinaryIO) -> None:
        model_file.write_model(file, model if isinstance(model, Hsmm) else TimedMixture(model, STEPS), ["x", "y"])

    def read(self, file: Path) -> Trained:
        model, _ = model_file.read_model(file)
        return model if isinstance(model, Hsmm) else model.emissions
