"""A study's folder: its protocol, its register of people, and their sessions."""

import hashlib
import os
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiment.errors import Refusal
from experiment.storage.history import HISTORY
from experiment.storage.journal import Entry, Journal, StorageError
from experiment.storage.protocol_files import read_settings
from experiment.storage.session import JOURNAL, Readable, Session, readable
from protocols.errors import ProtocolError
from protocols.upgrades import as_frozen

if TYPE_CHECKING:
    from protocols.schema import Protocol

PROTOCOL = "protocol.toml"
SUMS = "SHA256SUMS"  # of a backup, as `sha256sum --check` reads it
MODELS = "models"
LIVE = ".live"  # locks and addresses of running sessions; no data


def sha256_of(file: Path) -> str:
    with file.open("rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()


def subject_number(text: str | int) -> int:
    match = re.fullmatch(r"(?:sub-)?0*([1-9][0-9]{0,5})", str(text).strip(), re.IGNORECASE)
    if not match:
        raise Refusal(f"'{text}' is not a subject. Give a number from 1, such as 7, 07 or sub-07.")
    return int(match[1])


def folder_number(folder: Path) -> int | None:
    match = re.fullmatch(r"sub-([0-9]{1,6})", folder.name, re.IGNORECASE)
    return int(match[1]) if match else None


def is_unused_backup(folder: Path) -> bool:
    """Whatever changes a study makes one of these two folders, and a backup has neither."""
    return (folder / SUMS).is_file() and not any((folder / name).exists() for name in (LIVE, HISTORY))


def refuse_existing_study(folder: Path) -> None:
    if (folder / JOURNAL).exists():
        raise Refusal(f"{folder} is a study already. Choose another folder.")


class Study:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.journal = Journal(self.folder / JOURNAL)
        self.protocol_file = self.folder / PROTOCOL
        self.calibration_file = self.folder / "calibration.json"
        self.live_folder = self.folder / LIVE
        if not self.journal.file.is_file():
            raise Refusal(f"{self.folder} is not a study: it has no {JOURNAL}. Start one with `munin init`.")
        if not (created := self.entries("study_created")):
            raise Refusal(f"{self.folder} is not a study: its {JOURNAL} is a subject's, or is damaged.")
        self.seed: int = created[0].detail["seed"]
        self.identity = f"{created[0].time}/{self.seed}"  # the same in every backup

    def protocol(self) -> "Protocol":
        from protocols.schema import validate

        return validate(self.settings(), self.protocol_file)

    def settings(self) -> dict[str, Any]:
        """Today's protocol file, not yet validated. In a frozen study, defaults stay as they were at the freeze."""
        if not self.protocol_file.is_file():
            raise ProtocolError(f"{self.protocol_file} is missing. Use `munin restore` with a backup.")
        settings, frozen = read_settings(self.protocol_file), self.entries("frozen")
        return as_frozen(settings, frozen[0].detail["state"]["protocol"]) if frozen else settings

    def entries(self, *kinds: str) -> list[Entry]:
        """Kinds: study_created, enrolled, adopted, withdrawn, frozen, amended, copy_begun, copied."""
        return [entry for entry in self.journal.entries() if entry.kind in kinds]

    def frozen(self) -> dict[str, Any] | None:
        """What every participant runs under, amendments included. None before the first one."""
        entries = self.entries("frozen", "amended")
        return entries[-1].detail["state"] if entries else None

    def sessions(self) -> list[Session]:
        """Everyone ever enrolled, by number. Each reads its own journal only when asked."""
        sessions, before = {}, None
        for entry in self.entries("enrolled", "withdrawn"):
            if entry.kind == "enrolled":
                session = sessions[entry.detail["subject"]] = Session(self.folder, **entry.detail)
                if session.identity is None:  # it was planned just now, and after the one before was enrolled
                    now = datetime.fromisoformat(entry.time)
                    earliest = now - timedelta(minutes=1)
                    session.planned_between = (before if before and earliest < before <= now else earliest), now
                    before = now
            else:
                sessions[entry.detail["subject"]].withdrawal = entry.detail
        return [sessions[subject] for subject in sorted(sessions)]

    def readable_sessions(self) -> Readable:
        """For whatever must carry on past one damaged subject, and name them."""
        sessions, problems = readable(self.sessions())
        return Readable(sessions, problems | self.unlisted())

    def unlisted(self) -> dict[str, str]:
        """A sentence on each subject's folder that the register does not list, by its name."""
        listed = {session.label for session in self.sessions()}
        folders = (path for path in sorted(self.folder.iterdir()) if path.name not in listed and path.name[0] != ".")
        return {
            folder.name: f"{folder} is not in the study's list of subjects, so it is not used. "
            f"Take it in with `munin adopt STUDY {folder}`, or move it out."
            for folder in folders
            if folder_number(folder) or (os.access(folder / JOURNAL, os.F_OK) and not (folder / PROTOCOL).exists())
        }

    def used_numbers(self, apart_from: Path | None = None) -> set[int]:
        """Those in the register, and those of folders that it does not list."""
        folders = (path for path in self.folder.iterdir() if not apart_from or path.name != apart_from.name)
        return {session.subject for session in self.sessions()} | set(filter(None, map(folder_number, folders)))

    def next_number(self) -> int:
        return max(self.used_numbers(), default=0) + 1

    def session(self, subject: str | int) -> Session:
        number = subject_number(subject)
        for session in self.sessions():
            if session.subject == number:
                return session
        raise Refusal(f"{self.folder} has no subject {number}. `munin status` lists the subjects.")

    def note_withdrawal(self, session: Session, erase: bool, found: bool = False, erased: bool = False) -> None:
        """Whether they asked to `erase`, whether data were `found` to erase, and whether these are now `erased`."""
        detail = {"subject": session.subject, "erase": erase, "found": found, "erased": erased}
        if detail != session.withdrawal:
            session.withdrawal = self.journal.append("withdrawn", detail).detail

    def note_copy(self, what: str, place: Path, subjects: list[int], kind: str = "copied", origin: str = "") -> None:
        """Remember an export, report or backup, so that a withdrawal can list where the data still are.

        A backup takes the note along, and `origin` then tells it where it came from.
        """
        if is_unused_backup(self.folder):
            raise StorageError(f"{self.folder} is a backup, and a note would spoil its checksums.")
        home, real = self.folder.resolve(), place.resolve()
        where = real.relative_to(home).as_posix() if home in real.parents else str(place.absolute())
        self.journal.append(kind, {"what": what, "place": where, "subjects": subjects, "origin": origin})

    def place_of(self, copied: Entry) -> Path:
        """A place inside the study moves with it."""
        return self.folder.resolve() / copied.detail["place"]
