"""One process at a time. The operating system lets go of a lock when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from experiment.errors import Refusal


@contextmanager
def held(file: Path, otherwise: str, patience_s: float = 0.5) -> Iterator[None]:
    lock = FileLock(file)
    try:
        lock.acquire(patience_s)
    except Timeout:
        raise Refusal(otherwise) from None
    except PermissionError:
        raise Refusal(f"Cannot write to {file.parent.parent}: the folder is read-only.") from None
    try:
        yield
    finally:
        lock.release()
