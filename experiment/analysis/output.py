"""Exports and reports appear whole, are noted in the study, and keep text as text."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from experiment.analysis.text import as_text
from experiment.errors import Refusal
from experiment.storage.journal import StorageError
from experiment.storage.study import Session, Study

if TYPE_CHECKING:
    import polars as pl

Track = Callable[[list[Session], str], Iterable[Session]]  # shows progress


def untracked(sessions: list[Session], description: str) -> Iterable[Session]:
    return sessions


def one_at_a_time(sessions: Iterable[Session]) -> Iterator[Session]:
    """Copies, so that the journal and protocol that each one caches are let go after its turn."""
    return map(replace, sessions)


def refuse_existing(out: Path, apart_from: Path | None = None) -> None:
    if out.is_symlink() or (out.exists() and (not out.is_dir() or set(out.iterdir()) - {apart_from})):
        raise Refusal(f"{out} already exists, and nothing is overwritten. Choose a new name, or move it away.")


@contextmanager
def appearing_whole(out: Path) -> Iterator[Path]:
    """A path at which to make a file or a folder. It becomes `out` only if all goes well."""
    refuse_existing(out)
    out = out.resolve()
    home = out if out.is_dir() else out.parent  # an empty folder may be a disk of its own, so it stays
    try:
        home.mkdir(parents=True, exist_ok=True)
        unfinished = tempfile.TemporaryDirectory(prefix=f".{out.name}.unfinished-", dir=home)
    except OSError as error:
        raise Refusal(f"Cannot write in {home}: {error.strerror}. Choose another place.") from None
    with unfinished as scratch:
        draft = Path(scratch) / (out.name or "draft")
        yield draft
        refuse_existing(out, apart_from=draft.parent)
        if home == out:
            for part in list(draft.iterdir()) if draft.is_dir() else [draft]:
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


def write_csv(table: "pl.DataFrame", file: Path) -> None:
    import polars as pl  # not at the top, so that a refusal is quick

    texts = [each for each in table if each.dtype == pl.String]
    table.with_columns(
        pl.Series(each.name, [cell and as_text(cell) for cell in each], pl.String) for each in texts
    ).write_csv(file)
