"""A digest of the code that measures trials, so that what it measured is not used once it has changed."""

import hashlib
import inspect
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from experiment.plugins.metric import Metric

ROOT = Path(__file__).parents[2]
PACKAGES = ("experiment", "protocols", "questionnaires")
LIBRARIES = ("numba", "numpy", "scipy", "shapely")


def code_digest(metrics: Iterable[Metric]) -> str:
    """Of munin, its numerical libraries, and each file of a lab's metrics with whatever that imports."""
    modules = dict.fromkeys(filter(None, (_module_of(metric) for metric in metrics if not is_bundled(metric))))
    return _digest([_of_munin().encode(), *(_of_module(module).encode() for module in modules)])


def is_bundled(metric: Metric) -> bool:
    module = _module_of(metric)
    return module is not None and module.__name__.partition(".")[0] in PACKAGES


def _module_of(metric: Metric) -> ModuleType | None:
    return inspect.getmodule(getattr(metric.function, "func", metric.function))


@cache
def _of_munin() -> str:
    files = sorted(file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    return _digest([*(file.read_bytes() for file in files), *(version(name).encode() for name in LIBRARIES)])


@cache
def _of_module(module: ModuleType) -> str:
    imported = filter(None, map(inspect.getmodule, list(vars(module).values())))
    files = {getattr(found, "__file__", None) for found in (module, *imported)}
    return _digest(Path(file).read_bytes() for file in sorted(filter(None, files)) if Path(file).is_file())


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()
