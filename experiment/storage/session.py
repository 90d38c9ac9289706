"""One person's place in a study, and their own journal."""

import os
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from experiment.storage.journal import Entry, Journal, StorageError
from experiment.storage.progress import Progress
from experiment.storage.visits import NextVisit
from protocols.errors import ProtocolError
from protocols.schedule import Orders, Slot

if TYPE_CHECKING:
    from protocols.condition import Condition
    from protocols.schema import Protocol

JOURNAL = "journal.sqlite"


def identity_of(planned: Entry) -> str:
    """What tells a session from every other, given the first entry of its journal."""
    return planned.detail["identity"] or planned.time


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
    identity: str | None = None  # also in the session's own journal
    planned_between: tuple[datetime, datetime] | None = None  # format 1 has no identity, so the time must tell
    withdrawal: dict[str, Any] | None = None  # see `Study.note_withdrawal`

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
    def to_erase(self) -> bool:
        """They asked for erasure. Done or not, their data are no longer used."""
        return bool(self.withdrawal and self.withdrawal["erase"])

    @property
    def erased(self) -> bool:
        return bool(self.withdrawal and self.withdrawal["erased"]) and not os.path.lexists(self.folder)

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.folder / JOURNAL, durable=self.kind != "simulated")

    def began_with(self, entry: Entry) -> bool:
        """Whether a journal with this first entry is this person's."""
        if entry.kind != "session_planned":
            return False
        if self.planned_between:
            return self.planned_between[0] <= datetime.fromisoformat(entry.time) <= self.planned_between[1]
        return identity_of(entry) == self.identity

    def entries(self) -> list[Entry]:
        erase = f"`munin withdraw STUDY --subject {self.subject} --data erase`"
        if self.withdrawal and self.to_erase:
            if self.erased or not (self.withdrawal["found"] or os.path.lexists(self.folder)):
                return []
            raise StorageError(f"The erasure of {self.folder} is not finished. Finish it with {erase}.")
        if not self.folder.exists():
            raise StorageError(f"{self.folder} is missing. Restore it from a backup, or give it up with {erase}.")
        if not (entries := self.journal.entries()):
            raise self.journal.damaged("it is empty")
        if not self.began_with(entries[0]):
            raise StorageError(
                f"{self.folder} holds another session than that of subject {self.subject} in this study. "
                "Move it out, put the right folder back, and take the other in with `munin adopt`."
            )
        return entries

    @cached_property
    def progress(self) -> Progress:
        try:
            return Progress.of(self.entries())
        except (LookupError, TypeError, ValueError):  # format 1 has no checksums to notice it sooner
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

    @property
    def next_visit(self) -> NextVisit | None:
        """Of somebody who is between two visits."""
        return self.progress.next_visit if self.status == "in_progress" else None

    @cached_property
    def protocol(self) -> "Protocol":
        """The protocol that this session ran under, whatever the study's file says now."""
        from protocols.schema import validate_stored

        return validate_stored(self.progress.protocol, self.journal.file)

    def condition(self, name: str) -> "Condition":
        return self.protocol.condition(name, self.group)

    def trial_condition(self, block: int, trial: int) -> "Condition":
        """The full settings of a trial, its own differences included."""
        own = self.progress.trial(block, trial)
        return self.protocol.varied(self.condition(own.condition), own.settings)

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
            if session.progress.protocol:
                session.protocol  # noqa: B018
        except (StorageError, ProtocolError) as error:
            problems[session.label] = f"Subject {session.subject} is left out. {error}"
    return Readable([session for session in sessions if session.label not in problems], problems)


def taken_slots(sessions: list[Session], kind: str, orders: Orders) -> list[Slot]:
    """Each kind fills a square of its own. A row is free again if its person withdrew, or its conditions changed."""
    return [
        each.slot
        for each in sessions
        if each.kind == kind and not each.withdrawal and orders.get(each.slot) == each.order
    ]
