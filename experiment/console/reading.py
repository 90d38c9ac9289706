"""What the console reads from a study. It writes nothing there itself."""

from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from experiment.engine.later_visits import changes_since_last_visit
from experiment.engine.numbering import Numbering
from experiment.engine.provenance import changes_since_freeze
from experiment.engine.session_commands import Offer
from experiment.storage.journal import Entry
from experiment.storage.progress import Attempt, Progress
from experiment.storage.session import taken_slots
from experiment.storage.study import Session, Study
from experiment.storage.summary import order_in_words, study_summary
from protocols.errors import ProtocolError
from protocols.schedule import Slot, next_slot
from protocols.schema import Protocol

KINDS = ("participant", "pilot", "simulated")


@dataclass
class Overview:
    summary: dict[str, Any]
    protocol: Protocol
    driver: str  # the study's own
    operator: str | None
    places: dict[str, str]  # the next row and order, by kind
    changes: list[str]  # since the freeze
    fault: str  # of the protocol file. `protocol` is then an unfinished session's, which can still be resumed
    visit_changes: dict[int, list[str]]  # by subject, for whoever is between visits: what has changed since their last

    @classmethod
    def of(cls, study: Study) -> "Overview":
        summary, sessions, frozen = study_summary(study), study.sessions(), study.frozen()
        try:
            protocol, fault = study.protocol(), ""
        except ProtocolError as error:
            if not (unfinished := [each["subject"] for each in summary["subjects"] if each["status"] == "in_progress"]):
                raise
            protocol, fault = study.session(unfinished[-1]).protocol, str(error)
        slots = {kind: next_slot(protocol.orders, taken_slots(sessions, kind, protocol.orders)) for kind in KINDS}
        places = {kind: _next_place(protocol, slot) for kind, slot in slots.items()}
        driver, operator = (
            (frozen["driver"], frozen["operator"]) if frozen else (protocol.setup.device, protocol.setup.operator)
        )
        waiting = {each["subject"] for each in summary["subjects"] if each["next_visit"]}
        visit_changes = {s.subject: changes_since_last_visit(study, s) for s in sessions if s.subject in waiting}
        changes = [] if fault else changes_since_freeze(study)
        return cls(summary, protocol, driver, operator, places, changes, fault, visit_changes)

    @property
    def problems(self) -> list[str]:
        changed = (
            f"The study has changed since it was frozen: {'; '.join(self.changes[:5])}. "
            "No participant can start until you undo that, or record it with Amend…"
        )
        found = [self.fault, changed if self.changes else "", *self.summary["problems"]]
        return list(dict.fromkeys(filter(None, found)))

    @property
    def unfinished(self) -> list[dict[str, Any]]:
        return [each for each in self.summary["subjects"] if each["status"] == "in_progress"]

    @property
    def interrupted(self) -> list[dict[str, Any]]:
        """Whom the next person might really be. Pilots are often left unfinished on purpose."""
        return [each for each in self.unfinished if each["kind"] != "pilot" and not each["next_visit"]]

    def to_select(self, just_ran: int | None) -> int | None:
        """Whom the experimenter most likely wants: never an abandoned pilot."""
        subjects = [
            each for each in self.summary["subjects"] if (each["kind"], each["status"]) != ("pilot", "in_progress")
        ]
        likeliest = [each for each in subjects if each["subject"] == just_ran] or self.interrupted or subjects
        return likeliest[-1]["subject"] if likeliest else None


def _next_place(protocol: Protocol, slot: Slot) -> str:
    """Who knows the next group may choose whom to invite next."""
    if slot.group:
        return "Their group is shown once they are enrolled."
    return f"Row {slot.row}: {shorten(order_in_words(protocol.orders[slot], ' → '), 130)}"


def attempt_in_words(numbering: Numbering, attempt: Attempt | Offer, number: int) -> str:
    trial = numbering.number(attempt.block, attempt.trial).in_words()
    return f"{trial} · {attempt.condition} · attempt {number}, {outcome_in_words(attempt.outcome)}"


def attempts_to_replay(session: Session) -> list[tuple[str, int]]:
    """Those that began to run, newest first, each in words and by its number."""
    numbering, attempts = Numbering.of(session), reversed(session.progress.attempts.values())
    begun = (attempt for attempt in attempts if attempt.started_t_s is not None)
    return [(attempt_in_words(numbering, attempt, attempt.number), attempt.number) for attempt in begun]


def place(group: str, row: int) -> str:
    return f"{group}, row {row}" if group else str(row)


def outcome_in_words(outcome: str) -> str:
    """Whatever the task, its own way to fail is stored as a collision."""
    return {"pending": "under way", "collision": "failed", "timeout": "out of time"}.get(outcome, outcome).replace(
        "_", " "
    )


def read_session(study: Study, subject: int) -> tuple[Session, list[Entry], Numbering]:
    session = study.session(subject)
    entries = session.entries()
    session.progress = Progress.of(entries)
    return session, entries, Numbering.of(session)


def running_protocol(study: Study, subject: int | None) -> Protocol:
    """A session's own, or in practice the study's."""
    return study.session(subject).protocol if subject else study.protocol()


def ending(study: Study, subject: int) -> str:
    """Why an unfinished session's last sitting ended."""
    session = study.session(subject)
    if session.status != "in_progress" or not (latest := session.progress.latest):
        return ""
    if session.next_visit and session.next_visit.number not in session.progress.visit_starts:
        return ""
    if latest.kind == "sitting_ended":
        return latest.detail["cause"]
    return "The session stopped without warning. Every finished attempt and answer is saved."
