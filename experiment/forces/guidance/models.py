"""The model that guidance learns from demonstrations, and its file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from experiment.learning import model_file
from experiment.learning.hsmm import Hsmm
from experiment.learning.model import TimedMixture, frames_and_coordinates
from experiment.plugins import Refusal
from experiment.references.synthetic import STEPS
from experiment.references.training import Trained, train
from protocols.steering import SYNTHETIC, SteeringCondition


@dataclass
class GuidanceLearner:
    condition: SteeringCondition

    @property
    def files(self) -> list[str]:
        model = self.condition.model
        return [model.file] if model.file else [] if model.demonstrations == SYNTHETIC else [model.demonstrations]

    def name(self, folder: Path) -> str:
        corridor = self.condition.task.model_dump_json(exclude={"kind"})
        model, maker = self.condition.model, "train" if self.condition.model.file else "teach"
        digest = hashlib.sha256((corridor + model.model_dump_json(exclude_none=True)).encode())
        for file in (folder / name for name in self.files):
            if not file.is_file():
                raise Refusal(f"The protocol's model needs {file}, which does not exist. Make it with `munin {maker}`.")
            digest.update(hashlib.sha256(file.read_bytes()).hexdigest().encode())
        return f"{digest.hexdigest()[:16]}.npz"

    def train(self, folder: Path) -> Trained:
        file = self.condition.model.file
        return self.read(folder / file) if file else train(self.condition, folder)

    def write(self, model: Trained, file: BinaryIO) -> None:
        if isinstance(model, model_file.ModelFile):
            model_file.write_model(file, model.model, model.coordinates, model.world_frame)
            return
        model_file.write_model(file, model if isinstance(model, Hsmm) else TimedMixture(model, STEPS), ["x", "y"])

    def read(self, file: Path) -> Trained:
        if self.condition.model.file:
            return _from_start_to_goal(file)
        model, _ = model_file.read_model(file)
        return model if isinstance(model, Hsmm) else model.emissions


def _from_start_to_goal(file: Path) -> model_file.ModelFile:
    stored = model_file.read_model_file(file)
    frames, coordinates = frames_and_coordinates(stored.model)
    if coordinates != 2:
        raise Refusal(f"{file} has {coordinates} coordinates. Guidance needs two: x and y, in metres.")
    if frames != 2 + stored.world_frame:
        raise Refusal(f"{file} has task frames of its own. Guidance needs a model that was trained from a table.")
    return stored
