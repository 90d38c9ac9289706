"""The study's trained models. Each is learnt once and kept, so every session uses the very same numbers."""

import hashlib
import os
from dataclasses import asdict
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from experiment.errors import Refusal
from experiment.learning.hsmm import Hsmm
from experiment.learning.mixture import TaskMixture
from experiment.references.training import Trained, train
from experiment.storage.journal import FORMAT_VERSION, StorageError, refuse_newer
from protocols.condition import SYNTHETIC, Condition


def model_name(condition: Condition, folder: Path) -> str:
    """A file name that changes with anything that the model is learnt from."""
    digest = hashlib.sha256((condition.task.model_dump_json() + condition.model.model_dump_json()).encode())
    if condition.model.demonstrations != SYNTHETIC:
        file = folder / condition.model.demonstrations
        if not file.is_file():
            raise Refusal(f"The protocol's model needs {file}, which does not exist. Record it with `munin teach`.")
        with file.open("rb") as data:
            digest.update(hashlib.file_digest(data, "sha256").digest())
    return f"{digest.hexdigest()[:16]}.npz"


def stored_model(condition: Condition, folder: Path, file: Path) -> Trained:
    if not file.exists():
        fields = asdict(train(condition, folder))
        fields |= fields.pop("emissions", {})
        file.parent.mkdir(exist_ok=True)
        draft = file.with_name(f".{os.getpid()}-{file.name}")
        np.savez(draft, format_version=FORMAT_VERSION, **fields)
        draft.replace(file)
    return read_model(file)


def read_model(file: Path) -> Trained:
    try:
        with np.load(file) as arrays:
            fields = dict(arrays)
        refuse_newer(int(fields.pop("format_version")), file)
        mixture = TaskMixture(fields.pop("priors"), fields.pop("means"), fields.pop("covariances"))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise StorageError(f"Cannot read the model {file}: {error}. Restore it from a backup.") from None
    return Hsmm(mixture, **fields) if fields else mixture
