"""What exports and reports share: going through sessions, being noted in the study, and keeping text as text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from experiment.analysis.text import as_text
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


def note_copy(study: Study, what: str, out: Path, sessions: list[Session]) -> list[str]:
    """Tell the study where its data now are. Returns a warning if it cannot be told."""
    try:
        study.note_copy(what, out, [session.subject for session in sessions if not session.erased])
    except StorageError:
        return [f"{study.folder} is read-only or a backup, so a withdrawal will not list {out}. Note it yourself."]
    return []


def write_csv(table: "pl.DataFrame", file: Path) -> None:
    import polars as pl  # not at the top, so that a refusal is quick

    texts = [each for each in table if each.dtype == pl.String]
    table.with_columns(
        pl.Series(each.name, [cell and as_text(cell) for cell in each], pl.String) for each in texts
    ).write_csv(file)
