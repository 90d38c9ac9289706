"""What can be told of a sample file from its bytes, without the time that it takes to load Arrow."""

from pathlib import Path

from experiment.storage.checksums import Checked
from experiment.storage.journal import StorageError
from experiment.storage.progress import Progress

DAMAGED, TRUNCATED = "damaged", "truncated or missing"


def file_bytes(file: Path, most: int = -1) -> bytes:
    """Nothing if it is missing, which the caller reports as damage."""
    try:
        with file.open("rb") as data:
            return data.read(most)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StorageError(f"Cannot read {file}: {error.strerror}.") from None


def fault_of(progress: Progress, name: str, size: int, checked: Checked) -> str | None:
    """Of a recording whose file has this size."""
    noted_size = progress.recordings[name].get("bytes")  # none until it is closed
    if checked.changed or (noted_size is not None and size > noted_size):
        return DAMAGED
    if noted_size is not None:
        return TRUNCATED if size < noted_size else None
    is_lost = size == 0 and any(attempt.file == name for attempt in progress.attempts.values())
    return TRUNCATED if is_lost else None
