"""Exports and reports appear whole, are noted in the study, and keep text as text."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from experiment.analysis.text import as_text
from experiment.errors import Refusal
from experiment.storage.journal import StorageError
from experiment.storage.study import Session, Study

Track = Callable[[list[Session], str], Iterable[Session]]  # shows progress


def untracked(sessions: list[Session], description: str) -> Iterable[Session]:
    return sessions


def one_at_a_time(sessions: Iterable[Session]) -> Iterator[Session]:
    """Copies, so that the journal and protocol that each one caches are let go after its turn."""
    return map(replace, sessions)


def refuse_existing(out: Path) -> None:
    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise Refusal(f"{out} already exists, and nothing is overwritten. Choose a new name, or move it away.")


@contextmanager
def appearing_whole(out: Path) -> Iterator[Path]:
    """A path at which to make a file or a folder. It becomes `out` only if all goes well."""
    refuse_existing(out)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.unfinished-", dir=out.parent) as scratch:
        draft = Path(scratch) / out.name
        yield draft
        refuse_existing(out)
        if out.is_dir() and draft.is_dir():  # someone's shell may be standing in the empty folder
            for part in list(draft.iterdir()):
                part.rename(out / part.name)
        else:
            draft.rename(out)


def note_copy(study: Study, what: str, out: Path, sessions: list[Session]) -> list[str]:
    """Tell the study where its data now are. Returns a warning if it cannot be told."""
    try:
        study.note_copy(what, out, [session.subject for session in sessions if not session.erased])
    except StorageError:
        return [f"{study.folder} cannot be written to, so a withdrawal will not list {out}. Note it yourself."]
    return []


def write_csv(table: pl.DataFrame, file: Path) -> None:
    texts = [each for each in table if each.dtype == pl.String]
    table.with_columns(
        pl.Series(each.name, [cell and as_text(cell) for cell in each], pl.String) for each in texts
    ).write_csv(file)
