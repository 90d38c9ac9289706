"""An append-only list of entries in a SQLite file, each with its format version and a checksum."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from operator import methodcaller
from pathlib import Path
from typing import Any, NamedTuple

from experiment.errors import Refusal
from experiment.storage.history import History, Row, checksum
from experiment.storage.upgrades import upgraded

FORMAT_VERSION = 4

COPY_NOTES = {"copy_begun", "copied"}
ADDED_IN_2 = ("format INTEGER NOT NULL DEFAULT 1", "crc32 INTEGER")
SCHEMA = f"""
BEGIN;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, t_s REAL, kind TEXT NOT NULL, detail TEXT NOT NULL,
    {", ".join(ADDED_IN_2)}
);
CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class StorageError(Refusal):
    """The study's files cannot be read or written."""


class DamagedJournal(StorageError):
    """A journal is missing, or is not as it was written."""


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
        self.disposable = False  # nobody will read it after a crash, so it needs no second copy of any kind
        self.history = History(file.parent)
        self._open: sqlite3.Connection | None = None

    def create(self) -> None:
        with self._connected(new=True) as database:
            database.executescript(SCHEMA)

    def append(self, kind: str, detail: dict[str, Any], t_s: float | None = None) -> Entry:
        entry = Entry(datetime.now(UTC).isoformat(timespec="milliseconds"), t_s, kind, detail)
        text = json.dumps(detail, default=methodcaller("item"))  # NumPy's numbers
        fields = entry.time, t_s, kind, text, FORMAT_VERSION
        self.extend([Row(0, *fields, checksum(*fields))])
        return entry

    def extend(self, rows: Sequence[Row]) -> None:
        """Add these with their own times, after any that the file has lost and its history has kept."""
        added = []
        with self._connected() as database:
            database.execute("BEGIN IMMEDIATE")
            number, time = _last(database)
            is_known = self.disposable or self.history.ends_with(number, time)
            if not is_known and self.history.highest_number() > number:
                _insert(database, self.history.after(number, time))
                number, time = _last(database)
            for row in rows:
                added.append((row._replace(number=number + 1), time))
                number, time = number + 1, row.time
            _insert(database, [row for row, _ in added])
            database.execute("COMMIT")
        if not self.disposable:
            for row, follows in added:
                self.history.add(row, follows)

    def mend(self) -> bool:
        """Write back the entries that only the history has. Returns whether there were any."""
        recovered = self._stored_and_recovered()[1]
        if recovered:
            self.extend([])
        return bool(recovered)

    def entries(self) -> list[Entry]:
        """All of them, in today's form. Raises StorageError rather than give one that has changed."""
        rows = self.rows()
        try:
            details = json.loads(f"[{','.join(row.detail for row in rows)}]")  # at once, which is twice as fast
            return [
                Entry(row.time, row.t_s, *upgraded(row.version, row.kind, detail))
                for row, detail in zip(rows, details, strict=True)
            ]
        except (ValueError, TypeError, LookupError):
            raise self.damaged("an entry cannot be read") from None

    def rows(self) -> list[Row]:
        """With those that the file lost when an older copy was put in its place."""
        stored, recovered = self._stored_and_recovered()
        return stored + recovered

    def losses(self) -> list[str]:
        """A sentence for each sign that the file was replaced by another copy of itself."""
        if self._holds(self.history.last_rows()):
            return []
        highest = self.history.highest_number()
        stored, recovered = self._stored_and_recovered()
        sentences = []
        if recovered:
            sentences.append(
                f"An older copy was put over {self.file}. Its later entries are read from "
                f"{self.history.folder}. Write them back with `munin restore STUDY`."
            )
        for file, rows in self.history.apart_from(stored + recovered).items():
            # A running session may have added entries since the file was read.
            kinds = {row.kind for row in rows if row.number <= highest} - COPY_NOTES
            if kinds:
                sentences.append(
                    f"{self.file} was replaced by a copy that went on differently, and lacks entries that were made "
                    f"here ({', '.join(sorted(kinds))}). They are not used. They are kept in {file}: "
                    "do again what is still needed, and then move that file out."
                )
        return sentences

    def _holds(self, rows: list[Row]) -> bool:
        with self._connected() as database:
            query = "SELECT 1 FROM entries WHERE id = ? AND time = ?"
            return all(database.execute(query, (row.number, row.time)).fetchone() for row in rows)

    def _stored_and_recovered(self) -> tuple[list[Row], list[Row]]:
        highest = self.history.highest_number()  # first, or an entry that is being added would seem lost
        with self._connected() as database:
            database.execute("BEGIN")
            added = "format, crc32" if _version(database) > 1 else "1, NULL"
            found = database.execute(f"SELECT id, time, t_s, kind, detail, {added} FROM entries ORDER BY id")
            rows = list(map(Row._make, found))
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):  # which notices rows that went missing
                raise self.damaged("its pages do not add up")
        try:
            for number, row in enumerate(rows, 1):
                if row.number != number or not row.is_intact:
                    raise self.damaged(f"entry {number} has changed since it was written")
        except (ValueError, TypeError):
            raise self.damaged("an entry cannot be read") from None
        if highest <= len(rows):
            return rows, []
        return rows, self.history.after(len(rows), rows[-1].time if rows else "")

    def damaged(self, sign: str) -> DamagedJournal:
        return DamagedJournal(f"{self.file} is damaged: {sign}. Use `munin restore` with a backup.")

    def copy_to(self, file: Path) -> None:
        """A consistent copy, even while another process appends."""
        with self._connected() as database, closing(sqlite3.connect(file)) as copy:
            database.backup(copy)
            number, time = _last(copy)
            if self.history.highest_number() > number:
                _insert(copy, self.history.after(number, time))
                copy.commit()

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """For many entries in quick succession: connecting takes longer than an entry that waits for no disk."""
        with self._connected() as self._open:
            try:
                yield
            finally:
                self._open = None

    @contextmanager
    def _connected(self, new: bool = False) -> Iterator[sqlite3.Connection]:
        if self._open:
            with self._open:  # ends a transaction that was left open
                yield self._open
            return
        if not (new or self.file.is_file()):
            raise DamagedJournal(f"{self.file} is missing. Use `munin restore` with a backup.")
        try:
            with closing(sqlite3.connect(self.file, timeout=30, isolation_level=None)) as database:
                refuse_newer(version := _version(database), self.file)
                if version < 1 and not new:
                    raise self.damaged("it has no format version")
                if not self.durable:
                    database.execute("PRAGMA synchronous = OFF")
                if self.disposable:
                    database.execute("PRAGMA journal_mode = MEMORY")
                yield database
        except UnicodeDecodeError:
            raise self.damaged("its table cannot be read") from None
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", None)  # text that is not UTF-8 gives none
            if name in (None, "SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"):
                raise self.damaged(str(error) if name else "an entry cannot be read") from None
            raise StorageError(
                f"Cannot use {self.file}: {error}. Check that the disk has room and the folder is writable."
            ) from None


def _version(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _last(database: sqlite3.Connection) -> tuple[int, str]:
    """The last entry's number and time."""
    return database.execute("SELECT id, time FROM entries ORDER BY id DESC LIMIT 1").fetchone() or (0, "")


def _insert(database: sqlite3.Connection, rows: list[Row]) -> None:
    if rows and (version := _version(database)) < FORMAT_VERSION:
        for column in ADDED_IN_2 if version < 2 else ():
            database.execute(f"ALTER TABLE entries ADD COLUMN {column}")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    for row in rows:
        database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", row)
