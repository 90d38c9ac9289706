"""Who goes into a report or a public archive, and why the others do not."""

from collections.abc import Mapping
from typing import NamedTuple

from experiment.errors import Refusal
from experiment.storage.study import Session, Study

KINDS = ("participant", "pilot", "simulated")


class LeftOut(NamedTuple):
    session: Session
    reason: str


class Selection(NamedTuple):
    included: list[Session]
    left_out: list[LeftOut]


def recorded_sessions(study: Study) -> list[Session]:
    if not (sessions := study.sessions()):
        raise Refusal(f"{study.folder} has no sessions yet. Record one with `munin run` or `munin simulate`.")
    return sessions


def select(sessions: list[Session], unusable: Mapping[int, str], kind: str | None = None) -> Selection:
    """The complete sessions of one kind: by default the first of KINDS that has any. `unusable` is by subject."""
    reasons = dict(unusable)
    complete = {session.kind for session in sessions if not reasons[session.subject]}
    kind = kind or next((each for each in KINDS if each in complete), KINDS[0])
    for session in sessions:
        if session.kind != kind and not reasons[session.subject]:
            reasons[session.subject] = f"A {session.kind} session, kept apart from {kind} sessions."
    return Selection(
        [session for session in sessions if not reasons[session.subject]],
        [LeftOut(session, reasons[session.subject]) for session in sessions if reasons[session.subject]],
    )


def cohort_of(session: Session) -> str:
    return f"{session.kind}-{session.device}-{session.operator}"


def withdrawal_reason(session: Session) -> str | None:
    entries = session.entries() if session.withdrawal else []
    return next((entry.detail["reason"] for entry in entries if entry.kind == "withdrawal_reason"), None)


def why_unusable(session: Session) -> str:
    """Empty if it is complete."""
    if session.withdrawal:
        reason = withdrawal_reason(session) or "no reason given."
        return (
            "Withdrawn, or declined to take part. The data were erased." if session.erased else f"Withdrawn: {reason}"
        )
    if session.status != "complete":
        at_most = "at most " if session.progress.may_need_fewer_sets() else ""
        planned = f"{at_most}{session.progress.trials_planned}"
        return f"Unfinished session: {session.progress.count('completed')} of {planned} trials completed."
    return ""
