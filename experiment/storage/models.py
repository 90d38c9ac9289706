"""The study's trained models. Each is learnt once and kept, so every session uses the very same numbers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO


def keep_model(file: Path, write: Callable[[BinaryIO], None]) -> None:
    """The file appears whole or not at all."""
    file.parent.mkdir(exist_ok=True)
    draft = file.with_name(f".{os.getpid()}-{file.name}")
    with draft.open("wb") as data:
        write(data)
        data.flush()
        os.fsync(data.fileno())
    draft.replace(file)
