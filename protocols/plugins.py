"""Finding a task, procedure, force law or metric by name: in a study's own Python files, or in an installed package.

A protocol holds the text of its files, so a session keeps the code that it ran. A text is only ever run from a copy in
the user's own folder, and `approve` alone makes such copies. That is why reading a stranger's study runs nothing.
"""

import hashlib
import importlib
import os
import sqlite3
import sys
import traceback
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from platformdirs import user_data_path

from protocols.errors import ProtocolError

TASKS, PROCEDURES, FORCES, METRICS = "munin.tasks", "munin.procedures", "munin.forces", "munin.metrics"
NOUNS = {TASKS: "task", PROCEDURES: "procedure", FORCES: "force law", METRICS: "metric"}
STUDY_JOURNAL = "journal.sqlite"


def _in_user_folder(kind: str, text: str, suffix: str = "") -> Path:
    return user_data_path("munin") / kind / f"munin_{hashlib.sha256(text.encode()).hexdigest()[:24]}{suffix}"


def trust(study: Path) -> None:
    """From now on this user runs whatever code the study's protocol names."""
    mark = _trust_mark(study)
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()


def is_trusted(folder: Path) -> bool:
    """Whoever names a protocol outside any study asks to try it."""
    try:
        return not (folder / STUDY_JOURNAL).exists() or _trust_mark(folder).exists()
    except sqlite3.Error:
        return False


def _trust_mark(study: Path) -> Path:
    """Of this study in this place. Its journal's first entry tells it from any other that is put there."""
    with closing(sqlite3.connect(study / STUDY_JOURNAL, timeout=30)) as journal:
        created = journal.execute("SELECT time, detail FROM entries WHERE id = 1").fetchone()
    return _in_user_folder("trusted", f"{study.resolve()}\n{created}")


def is_approved(text: str) -> bool:
    return _in_user_folder("plugins", text, ".py").exists()


def approve(text: str) -> None:
    if not (copy := _in_user_folder("plugins", text, ".py")).exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        draft = copy.with_suffix(f".{os.getpid()}")
        draft.write_text(text, encoding="utf-8")
        draft.replace(copy)


def _module(name: str, text: str) -> ModuleType:
    copy = _in_user_folder("plugins", text, ".py")
    if not is_approved(text):
        raise ProtocolError(
            f"This study brings Python code of its own, {name}, which could do anything that you may do. "
            "Read it, and if you trust it, run `munin trust STUDY`."
        )
    if str(copy.parent) not in sys.path:
        sys.path.append(str(copy.parent))  # so that the controller's process finds it too
    if copy.stem not in sys.modules:
        importlib.invalidate_caches()
    try:
        return importlib.import_module(copy.stem)
    except Exception as error:  # a lab's code may raise anything
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(copy)]
        line, cause = (error.lineno, error.msg) if isinstance(error, SyntaxError) and not lines else (lines[-1], error)
        raise ProtocolError(f"{name}, line {line}: {type(error).__name__}: {cause}") from None


@cache
def _installed(group: str) -> Any:
    return entry_points(group=group)


@dataclass(frozen=True)
class Plugins:
    sources: tuple[tuple[str, str], ...] = ()  # each file's name and text. An installed metric has no text.

    def names(self, group: str) -> list[str]:
        """Installed ones are not loaded for this."""
        return sorted({*(plugin.name for plugin in self._own(group)), *_installed(group).names})

    def find(self, group: str, name: object) -> Any:
        of_study, installed = {plugin.name: plugin for plugin in self._own(group)}, _installed(group)
        if name not in (names := self.names(group)):
            others = f"Choose from {', '.join(names)}, or name" if names else "Name"
            raise ValueError(f'there is no {NOUNS[group]} {name!r}. {others} its file, as in plugins = ["mine.py"]')
        try:
            return of_study.get(name) or installed[name].load()
        except Exception as error:
            raise ValueError(
                f"the {NOUNS[group]} '{name}' ({installed[name].value}) cannot be loaded: {error}"
            ) from error

    def metrics(self) -> list[Any]:
        return [*self._own(METRICS), *(self.find(METRICS, name) for name, text in self.sources if not text)]

    def _own(self, group: str) -> Iterator[Any]:
        for name, text in self.sources:
            if text:
                yield from _offered(_module(name, text), group)


@cache  # it is asked for every trial's settings
def _offered(module: ModuleType, group: str) -> list[Any]:
    """What a file names, or keeps in a list, tuple or dictionary. A task's or procedure's metrics are its alone."""
    values = list(vars(module).values())
    owners = [value for value in values if _belongs(value, TASKS) or _belongs(value, PROCEDURES)]
    owned = {id(metric) for owner in owners for metric in _unpacked(getattr(owner, "metrics", ()))}
    kept = [item for value in values if isinstance(value, list | tuple | dict) for item in _unpacked(value, depth=3)]
    found = [*values, *(item for item in kept if id(item) not in owned)]
    return [value for value in found if _belongs(value, group)]


def _belongs(value: object, group: str) -> bool:
    return isinstance(getattr(value, "name", None), str) and getattr(value, "group", None) == group


def _unpacked(value: object, depth: int = 1) -> Iterator[object]:
    if depth and isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _unpacked(item, depth - 1)
    else:
        yield value
