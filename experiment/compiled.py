"""Numba compilation, cached per user.

Numba's own cache misses a changed callee in another file, and needs a writable install. So the cache lives in the
user's folder, under a digest of the function's file and of all that this imports from munin or from its own package.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from platformdirs import user_cache_path

OURS = ("experiment", "hardware", "protocols")
IMPORT = re.compile(rb"^from ([\w.]+) import (\w+)?", re.MULTILINE)

Function = TypeVar("Function", bound=Callable)


@cache
def _source(module: str) -> bytes:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).read_bytes() if file else b""


@cache
def source_digest(module: str) -> str:
    found = [module]
    for each in found:
        for package, name in IMPORT.findall(_source(each)):
            if package.decode().partition(".")[0] in (*OURS, module.partition(".")[0]):
                found += {package.decode(), f"{package.decode()}.{name.decode()}"}.difference(found)
    return hashlib.sha256(b"".join(map(_source, sorted(found)))).hexdigest()[:16]


@contextmanager
def _caching(function: Callable) -> Iterator[None]:
    config: Any = numba.config
    usual, config.CACHE_DIR = (
        config.CACHE_DIR,
        str(user_cache_path("munin") / "compiled" / source_digest(function.__module__)),
    )
    try:
        yield
    finally:
        config.CACHE_DIR = usual


def _options(function: Callable) -> dict[str, Any]:
    """Division by zero gives inf or NaN, which the safety layer turns into no force. A lab's indices are checked."""
    return {"cache": True, "error_model": "numpy", "boundscheck": function.__module__.partition(".")[0] not in OURS}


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
    """Compile on first use."""
    with _caching(function):
        return numba.njit(forceinline=True, **_options(function))(function)  # a tick is many small functions


def compiled_for_threads(function: Function) -> Function:
    """Other threads run while it does."""
    with _caching(function):
        return numba.njit(nogil=True, **_options(function))(function)


def c_function(function: Callable, records: tuple[np.dtype, ...]) -> Any:
    """Compile now, as a C function of pointers to these records."""
    with _caching(function):
        return numba.cfunc(numba.void(*map(numba.from_dtype, records)), **_options(function))(function)
