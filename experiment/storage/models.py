"""The study's trained models. Each is learnt once and kept, so every session uses the very same numbers."""

import hashlib
import os
from pathlib import Path

from experiment.errors import Refusal
from experiment.learning import model_file
from experiment.learning.hsmm import Hsmm
from experiment.learning.model import TimedMixture
from experiment.references.synthetic import STEPS
from experiment.references.training import Trained, train
from experiment.storage.study import sha256_of
from protocols.condition import SYNTHETIC, Condition


def model_name(condition: Condition, folder: Path) -> str:
    """A file name that changes with anything that the model is learnt from."""
    digest = hashlib.sha256((condition.task.model_dump_json() + condition.model.model_dump_json()).encode())
    if condition.model.demonstrations != SYNTHETIC:
        file = folder / condition.model.demonstrations
        if not file.is_file():
            raise Refusal(f"The protocol's model needs {file}, which does not exist. Record it with `munin teach`.")
        digest.update(sha256_of(file).encode())
    return f"{digest.hexdigest()[:16]}.npz"


def stored_model(condition: Condition, folder: Path, file: Path) -> Trained:
    if not file.exists():
        model = train(condition, folder)
        file.parent.mkdir(exist_ok=True)
        draft = file.with_name(f".{os.getpid()}-{file.name}")
        with draft.open("wb") as data:
            model_file.write_model(data, model if isinstance(model, Hsmm) else TimedMixture(model, STEPS), ["x", "y"])
            data.flush()
            os.fsync(data.fileno())
        draft.replace(file)
    return read_model(file)


def read_model(file: Path) -> Trained:
    model, _ = model_file.read_model(file)
    return model if isinstance(model, Hsmm) else model.emissions
