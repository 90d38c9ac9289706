"""Numba compilation, cached per user.

Numba's own cache misses a changed callee in another file, and needs a writable install. So the cache
lives in the user's folder, under a digest of every file that compiled code is built from.
"""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numba
from numba.core import event
from platformdirs import user_cache_path

ROOT = Path(__file__).parents[1]
SOURCES = (
    "experiment/controller/*.py",
    "experiment/simulation/*.py",
    "experiment/learning/forward.py",
    "experiment/learning/recognition.py",
    "hardware/device.py",
    "hardware/limits.py",
    "hardware/emulator/physics.py",
)

Function = TypeVar("Function", bound=Callable)


def _digest() -> str:
    texts = (file.read_bytes() for pattern in SOURCES for file in sorted(ROOT.glob(pattern)))
    relevant = (text for text in texts if any(sign in text for sign in (b"@compiled", b"njit", b"np.dtype(")))
    return hashlib.sha256(b"".join(relevant)).hexdigest()[:16]


CACHE = str(user_cache_path("munin") / "compiled" / _digest())


class _Notice(event.Listener):
    """Compiling takes a while, and would look like a hang."""

    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given and sys.stderr.isatty():
            print("munin: Compiling, which takes up to half a minute on first use.", file=sys.stderr)
        self.given = True

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def compiled(function: Function) -> Function:
    """Compile on first use. Division by zero gives inf or NaN, which the safety layer turns into no force."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, CACHE  # type: ignore[attr-defined]
    try:
        return numba.njit(cache=True, error_model="numpy")(function)  # type: ignore[return-value]
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]
