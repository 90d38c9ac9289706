"""People and trials that the experimenter has left out of the analysis. Their data stay, and are exported."""

from typing import NamedTuple

from experiment.engine.numbering import Numbering
from experiment.errors import Refusal
from experiment.storage.exclusions import standing_exclusions
from experiment.storage.progress import Place
from experiment.storage.study import Session, Study


class Exclusion(NamedTuple):
    subject: int
    what: str  # the trial in words, or the whole session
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
    if place in standing_exclusions(study, session):
        raise Refusal(f"{what} is excluded already. Add --undo to take that back.")
    session.record("exclusion_reason", place=place, reason=reason.strip())
    return what


def undo(study: Study, session: Session, attempt: int | None, reason: str = "") -> str:
    place, what = _find(session, attempt)
    if place not in (own := standing_exclusions(study, session)):
        hint = " Give --attempt for one of their trials." if own and place is None else ""
        raise Refusal(f"{what} is not excluded, so there is nothing to undo.{hint}")
    session.record("exclusion_undo_reason", place=place, reason=reason.strip())
    return what


def exclusions(study: Study, sessions: list[Session]) -> dict[tuple[int, Place], Exclusion]:
    """Those of these people that stand, by subject and place."""
    found = {}
    for session in sessions:
        for place, entry in standing_exclusions(study, session).items():
            what = Numbering.of(session).number(*place).in_words() if place else "The whole session"
            found[session.subject, place] = Exclusion(session.subject, what, entry.detail["reason"], entry.time[:10])
    return found


def _find(session: Session, attempt: int | None) -> tuple[Place, str]:
    if attempt is None:
        return None, f"Subject {session.subject}"
    if (found := session.progress.attempts.get(attempt)) is None:
        raise Refusal(
            f"Subject {session.subject} has no attempt {attempt}. The column `attempt` of trials.csv has them."
        )
    trial = Numbering.of(session).number(found.block, found.trial).in_words()
    what = f"{trial} of subject {session.subject} ({found.condition})"
    return (found.block, found.trial), what
