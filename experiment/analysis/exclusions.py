"""People and trials that the experimenter has left out of the analysis. Their data stay, and are exported."""

from typing import NamedTuple

from experiment.errors import Refusal
from experiment.storage.study import Session, Study

Place = tuple[int, int] | None  # a block and a trial; None for the whole person


class Exclusion(NamedTuple):
    subject: int
    place: Place
    reason: str
    date: str


def exclude(study: Study, session: Session, attempt: int | None, reason: str) -> str:
    """The person, or the trial that `attempt` was made at. Returns what was excluded, in words."""
    if not reason.strip():
        raise Refusal("An exclusion needs a --reason. It will appear in the report.")
    if session.withdrawal or not session.progress.complete:
        status = session.status.replace("_", " ")
        raise Refusal(
            f"Subject {session.subject} is {status}. Only complete sessions are analysed, or can be excluded."
        )
    place, what = _find(session, attempt)
    if place in _standing(study).get(session.subject, {}):
        raise Refusal(f"{what} is excluded already. Add --undo to take that back.")
    # The reason goes into the person's own folder, so that erasing them takes it too.
    session.record("exclusion_reason", place=place, reason=reason.strip())
    study.journal.append("excluded", {"subject": session.subject, "place": place})
    return what


def undo(study: Study, session: Session, attempt: int | None, reason: str = "") -> str:
    place, what = _find(session, attempt)
    if place not in (own := _standing(study).get(session.subject, {})):
        hint = " Give --attempt for one of their trials." if own and place is None else ""
        raise Refusal(f"{what} is not excluded, so there is nothing to undo.{hint}")
    if reason.strip() and not session.to_erase:
        session.record("exclusion_undo_reason", place=place, reason=reason.strip())
    study.journal.append("exclusion_undone", {"subject": session.subject, "place": place})
    return what


def exclusions(study: Study, sessions: list[Session]) -> dict[tuple[int, Place], Exclusion]:
    """Those of these people that stand, by subject and place."""
    standing, found = _standing(study), {}
    for session in sessions:
        if not session.to_erase and (dates := standing.get(session.subject)):
            notes = (entry.detail for entry in session.entries() if entry.kind == "exclusion_reason")
            reasons = {_place(note): note["reason"] for note in notes}
            for place, date in dates.items():
                found[session.subject, place] = Exclusion(session.subject, place, reasons.get(place, ""), date)
    return found


def _standing(study: Study) -> dict[int, dict[Place, str]]:
    """By subject, the date of each exclusion that has not been undone."""
    standing: dict[int, dict[Place, str]] = {}
    for entry in study.entries("excluded", "exclusion_undone"):
        own = standing.setdefault(entry.detail["subject"], {})
        if entry.kind == "excluded":
            own[_place(entry.detail)] = entry.time[:10]
        else:
            own.pop(_place(entry.detail), None)
    return standing


def _place(detail: dict) -> Place:
    return detail["place"] and tuple(detail["place"])


def _find(session: Session, attempt: int | None) -> tuple[Place, str]:
    if attempt is None:
        return None, f"Subject {session.subject}"
    if (found := session.progress.attempts.get(attempt)) is None:
        raise Refusal(
            f"Subject {session.subject} has no attempt {attempt}. The column `attempt` of trials.csv has them."
        )
    what = f"Trial {found.trial} of subject {session.subject}'s block {found.block} ({found.condition})"
    return (found.block, found.trial), what
