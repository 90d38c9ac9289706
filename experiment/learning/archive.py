"""Reading NPZ archives, never with pickle."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from experiment.learning.errors import LearningError

MAX_BYTES = 500_000_000  # unpacked


def read_arrays(path: Path, names: tuple[str, ...], what: str) -> dict[str, np.ndarray]:
    """Those of the named arrays that the archive has. `what` the file should be goes into the error."""
    with path.open("rb") as file:
        try:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) <= MAX_BYTES:
                file.seek(0)
                with np.load(file, allow_pickle=False) as archive:
                    return {name: np.asarray(archive[name]) for name in names if name in archive}
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError) as error:
            raise LearningError(f"{path} is not {what}, or is damaged ({error}). Make it again.") from None
        except ValueError:
            raise LearningError(
                f"{path} is not {what}: it holds pickled or broken arrays. Save plain arrays of numbers."
            ) from None
    raise LearningError(f"{path} unpacks to more than {MAX_BYTES // 10**6} MB. Keep fewer points.")
