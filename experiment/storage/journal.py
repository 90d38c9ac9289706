"""An append-only list of entries in a SQLite file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from experiment.errors import Refusal

FORMAT_VERSION = 1

SCHEMA = f"""
BEGIN;
CREATE TABLE entries (id INTEGER PRIMARY KEY, time TEXT NOT NULL, t_s REAL, kind TEXT NOT NULL, detail TEXT NOT NULL);
CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class StorageError(Refusal):
    """The study's files cannot be read or written."""


class Entry(NamedTuple):
    time: str  # UTC, ISO 8601
    t_s: float | None  # on the session's clock
    kind: str
    detail: dict[str, Any]


def refuse_newer(version: int, file: Path) -> None:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"{file} has format version {version}, and this munin reads up to {FORMAT_VERSION}. Upgrade munin."
        )


class Journal:
    def __init__(self, file: Path, durable: bool = True) -> None:
        self.file = file
        self.durable = durable  # wait for the disk: simulated data can be made again, so it need not

    def create(self) -> None:
        with self._connected(new=True) as database:
            database.executescript(SCHEMA)

    def append(self, kind: str, detail: dict[str, Any], t_s: float | None = None) -> Entry:
        entry = Entry(datetime.now(UTC).isoformat(timespec="milliseconds"), t_s, kind, detail)
        with self._connected() as database:
            database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?)", (*entry[:3], json.dumps(detail)))
        return entry

    def entries(self) -> list[Entry]:
        with self._connected() as database:
            rows = database.execute("SELECT time, t_s, kind, detail FROM entries ORDER BY id").fetchall()
        details = json.loads(f"[{','.join(row[3] for row in rows)}]")  # at once, which is twice as fast
        return [Entry(time, t_s, kind, detail) for (time, t_s, kind, _), detail in zip(rows, details, strict=True)]

    def copy_to(self, file: Path) -> None:
        """A consistent copy, even while another process appends."""
        with self._connected() as database, closing(sqlite3.connect(file)) as copy:
            database.backup(copy)

    @contextmanager
    def _connected(self, new: bool = False) -> Iterator[sqlite3.Connection]:
        if not (new or self.file.is_file()):
            raise StorageError(f"{self.file} is missing. Restore it from a backup.")
        try:
            with closing(sqlite3.connect(self.file, timeout=30, isolation_level=None)) as database:
                refuse_newer(database.execute("PRAGMA user_version").fetchone()[0], self.file)
                if not self.durable:
                    database.execute("PRAGMA synchronous = OFF")
                yield database
        except sqlite3.Error as error:
            damaged = error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
            remedy = (
                "Restore it from a backup." if damaged else "Check that the disk has room and the folder is writable."
            )
            raise StorageError(f"Cannot use {self.file}: {error}. {remedy}") from None
