"""A study's folder: its protocol, its register of people, and their sessions."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from experiment.errors import Refusal
from experiment.storage.journal import Entry, Journal, StorageError
from experiment.storage.progress import Progress
from protocols import source
from protocols.errors import ProtocolError
from protocols.schedule import Slot, orders

if TYPE_CHECKING:
    from protocols.condition import Condition
    from protocols.schema import Protocol

JOURNAL = "journal.sqlite"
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


@dataclass
class Session:
    """One person's place in the study, and what was recorded of them."""

    study_folder: Path
    subject: int
    kind: str  # participant, pilot or simulated
    group: str
    row: int
    order: list[str]  # of the conditions
    driver: str  # as in --device
    device: str  # as it called itself: an emulator says that it is one
    operator: str
    identity: str | None = None  # also in the session's own journal; format 1 has none
    withdrawal: dict[str, Any] | None = None  # says whether the data were erased

    @property
    def label(self) -> str:
        return f"sub-{self.subject:02d}"

    @property
    def folder(self) -> Path:
        return self.study_folder / self.label

    @property
    def slot(self) -> Slot:
        return Slot(self.group, self.row)

    @property
    def erased(self) -> bool:
        return bool(self.withdrawal and self.withdrawal["erased"])

    @property
    def journal(self) -> Journal:
        return Journal(self.folder / JOURNAL, durable=self.kind != "simulated")

    def entries(self) -> list[Entry]:
        if not (self.erased or self.folder.exists()):
            raise StorageError(
                f"{self.folder} is missing. Restore it from a backup, or give it up with "
                f"`munin withdraw STUDY --subject {self.subject} --data erase`."
            )
        return [] if self.erased else self.journal.entries()

    @cached_property
    def progress(self) -> Progress:
        try:
            return Progress.of(self.entries())
        except (LookupError, TypeError):  # format 1 has no checksums to notice it sooner
            raise self.journal.damaged("its entries do not fit together") from None

    @property
    def problem(self) -> str | None:
        """Why the journal cannot be read, in a sentence that names the file and the way out."""
        try:
            self.progress  # noqa: B018
        except StorageError as error:
            return str(error)
        return None

    @property
    def status(self) -> str:
        if self.withdrawal:
            return "withdrawn"
        if self.problem:
            return "damaged"
        return "complete" if self.progress.complete else "in_progress"

    @cached_property
    def protocol(self) -> "Protocol":
        """The protocol that this session ran under, whatever the study's file says now."""
        from protocols.schema import validate

        return validate(self.progress.protocol, self.journal.file)

    def condition(self, name: str) -> "Condition":
        return self.protocol.condition(name, self.group)

    def record(self, kind: str, t_s: float | None = None, **detail: Any) -> None:
        progress = self.progress  # read before the entry lands, or it would count twice
        progress.apply(self.journal.append(kind, detail, t_s))


class Readable(NamedTuple):
    sessions: list[Session]
    problems: dict[str, str]  # a sentence on each of the others, by its folder's name


def readable(sessions: list[Session]) -> Readable:
    """Set apart the sessions whose journal or stored protocol cannot be read, so that the rest can be used."""
    problems = {}
    for session in map(replace, sessions):  # copies, so that no journal stays in memory
        try:
            if not session.erased:
                session.protocol  # noqa: B018
        except (StorageError, ProtocolError) as error:
            problems[session.label] = f"Subject {session.subject} is left out. {error}"
    return Readable([session for session in sessions if session.label not in problems], problems)


def next_number(sessions: list[Session]) -> int:
    return max((session.subject for session in sessions), default=0) + 1


def taken_slots(sessions: list[Session], kind: str, design: Mapping[str, list[str]]) -> list[Slot]:
    """Each kind fills a square of its own. A row is free again if its person withdrew, or its conditions changed."""
    square = orders(design)
    return [
        each.slot
        for each in sessions
        if each.kind == kind and not each.withdrawal and square.get(each.slot) == each.order
    ]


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
        if not (self.journal.file.is_file() and self.protocol_file.is_file()):
            missing = PROTOCOL if self.journal.file.is_file() else JOURNAL
            raise Refusal(f"{self.folder} is not a study: it has no {missing}. Start one with `munin init`.")
        self.seed: int = self.entries("study_created")[0].detail["seed"]

    def protocol(self) -> "Protocol":
        from protocols.schema import validate

        return validate(source.read(self.protocol_file), self.protocol_file)

    def entries(self, *kinds: str) -> list[Entry]:
        """Kinds: study_created, enrolled, withdrawn, frozen, amended, copied."""
        return [entry for entry in self.journal.entries() if entry.kind in kinds]

    def frozen(self) -> dict[str, Any] | None:
        """What every participant runs under, amendments included. None before the first one."""
        entries = self.entries("frozen", "amended")
        return entries[-1].detail["state"] if entries else None

    def sessions(self) -> list[Session]:
        """Everyone ever enrolled, by number. Each reads its own journal only when asked."""
        sessions = {}
        for entry in self.entries("enrolled", "withdrawn"):
            if entry.kind == "enrolled":
                sessions[entry.detail["subject"]] = Session(self.folder, **entry.detail)
            else:
                sessions[entry.detail["subject"]].withdrawal = entry.detail
        return [sessions[subject] for subject in sorted(sessions)]

    def readable_sessions(self) -> Readable:
        """For whatever must carry on past one damaged subject, and name them."""
        return readable(self.sessions())

    def session(self, subject: str | int) -> Session:
        number = subject_number(subject)
        for session in self.sessions():
            if session.subject == number:
                return session
        raise Refusal(f"{self.folder} has no subject {number}. `munin status` lists the subjects.")

    def note_copy(self, what: str, place: Path, subjects: list[int]) -> None:
        """Remember an export, report or backup, so that a withdrawal can list where the data still are."""
        if (sums := self.folder / SUMS).is_file() and sha256_of(self.journal.file) in sums.read_text(encoding="utf-8"):
            raise StorageError(f"{self.folder} is a backup, and a note would spoil its checksums.")
        self.journal.append("copied", {"what": what, "place": str(place.absolute()), "subjects": subjects})
