"""One person's place in a study, and their own journal."""

import os
from collections.abc import Iterable, Mapping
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
    from experiment.storage.unwritten import UnwrittenSamples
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
    unwritten: "UnwrittenSamples | None" = None  # in place of its sample files, in a rehearsal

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
            raise StorageError(f"{self.folder} is missing. Use `munin restore` with a backup, or give it up: {erase}.")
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
    def code(self) -> str:
        """The lab's own; "" if there is none, or it cannot be read."""
        return "" if self.problem else self.progress.person.code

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
        """The one that this session runs under, whatever the study's file says now. See `during` for earlier visits."""
        from protocols.schema import validate_stored

        return validate_stored(self.progress.protocol, self.journal.file)

    def during(self, block: int | None) -> "Session":
        """The session with the protocol, questionnaires and models that it had in this block. For reading only."""
        if len(self.progress.plans) == 1:
            return self
        visit = self.progress.visit_of(block)
        if visit not in self._by_visit:
            then = self._by_visit[visit] = replace(self)
            then.progress = replace(self.progress, plans={1: self.progress.plan_of(visit)})
        return self._by_visit[visit]

    @cached_property
    def _by_visit(self) -> dict[int, "Session"]:
        return {}

    def condition(self, name: str) -> "Condition":
        return self.protocol.condition(name, self.group)

    def trial_condition(self, block: int, trial: int) -> "Condition":
        """The full settings of a trial, its own differences included."""
        planned, then = self.progress.trial(block, trial), self.during(block)
        return then.protocol.varied(then.condition(planned.condition), planned.settings)

    def unlisted_files(self) -> list[str]:
        """Recordings that the journal does not know. They are never used."""
        on_disk = {file.name for file in self.folder.glob("samples-*.arrows")}
        if on_disk <= self.progress.recordings.keys():
            return []
        recordings = Progress.of(self.entries()).recordings  # a running session may have begun a file since
        if on_disk <= recordings.keys():
            return []
        on_disk |= {file.name for pattern in ("timing-*.csv", "video-*.mkv") for file in self.folder.glob(pattern)}
        for name, recording in recordings.items():
            on_disk -= {name, recording.get("timing"), name.replace("samples", "video").replace(".arrows", ".mkv")}
        return sorted(on_disk)

    def unlisted_notice(self) -> str | None:
        if not (names := self.unlisted_files()):
            return None
        return (
            f"{self.folder} holds {', '.join(names)}, which its journal does not list, so they are not used. "
            "An older backup was probably copied over the study. If there is a newer one, use "
            "`munin restore STUDY BACKUP`. Otherwise move those files out, and keep them."
        )

    def losses(self) -> list[str]:
        """A sentence for each sign that the journal is older than the rest of the folder."""
        if self.problem or self.to_erase:
            return []
        return list(filter(None, [*self.journal.losses(), self.unlisted_notice()]))

    def record(self, kind: str, t_s: float | None = None, **detail: Any) -> None:
        progress = self.progress  # read before the entry lands, or it would count twice
        progress.apply(self.journal.append(kind, detail, t_s))


class Readable(NamedTuple):
    sessions: list[Session]
    problems: dict[str, str]  # a sentence on each of the others, by its folder's name


def readable(sessions: list[Session]) -> Readable:
    """Set apart the sessions that cannot be read, so that the rest can be used."""
    copies = map(replace, sessions)  # so that no journal stays in memory
    problems = {session.label: problem for session in copies if (problem := why_unreadable(session))}
    return Readable([session for session in sessions if session.label not in problems], problems)


def why_unreadable(session: Session) -> str | None:
    """A sentence, if its journal or its stored protocol cannot be read."""
    try:
        for plan in session.progress.plans.values():
            if plan.protocol:
                session.during(plan.blocks[0].number).protocol  # noqa: B018
    except (StorageError, ProtocolError) as error:
        return f"Subject {session.subject} is left out. {error}"
    return None


def shared_codes(codes: Mapping[int, str]) -> dict[int, str]:
    """Given each subject's code, a sentence for each subject who is not the only one to have theirs."""
    holders: dict[str, list[int]] = {}
    for subject, code in codes.items():
        holders.setdefault(code.casefold(), []).append(subject)
    return {
        subject: f"Subjects {' and '.join(map(str, subjects))} share the code '{codes[subjects[0]]}'. "
        "Check whether they are one person."
        for code, subjects in holders.items()
        if code and len(subjects) > 1
        for subject in subjects
    }


def codes_in_common(sessions: Iterable[Session]) -> dict[int, str]:
    return shared_codes({session.subject: session.code for session in map(replace, sessions)})


def taken_slots(sessions: list[Session], kind: str, orders: Orders) -> list[Slot]:
    """Each kind fills a square of its own. A row is free again if its person withdrew, or its conditions changed."""
    return [
        session.slot
        for session in sessions
        if session.kind == kind and not session.withdrawal and orders.get(session.slot) == session.order
    ]
