"""Who takes part: numbers, rows of the square, resuming and withdrawing."""

import shutil
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import TYPE_CHECKING

from experiment.errors import Refusal
from experiment.storage.study import JOURNAL, Session, Study, next_number, taken_slots
from protocols.schedule import next_slot, orders
from questionnaires.consent import agreeing_option

if TYPE_CHECKING:
    from experiment.engine.design import Design


def register_lock(study: Study) -> AbstractContextManager[None]:
    from experiment.storage.locks import held

    return held(study.live_folder / "register.lock", f"Another process is changing {study.folder}. Try again.", 30)


def session_lock(study: Study, session: Session, patience_s: float = 0.5) -> AbstractContextManager[None]:
    from experiment.storage.locks import held

    message = f"Subject {session.subject} is in a session that is running now."
    return held(study.live_folder / f"{session.label}.lock", message, patience_s)


def refuse_used(sessions: list[Session], subject: int | None) -> None:
    for session in sessions:
        if session.subject == subject:
            remedy = "Add --resume to carry on" if session.status == "in_progress" else "Leave out --subject"
            status = session.status.replace("_", " ")
            raise Refusal(
                f"Subject {subject} is used ({status}). {remedy}; the next free number is {next_number(sessions)}."
            )


def enrol(
    study: Study, design: "Design", subject: int | None, kind: str, driver: str, device: str, operator: str
) -> Session:
    """The caller holds the register's lock."""
    from experiment.engine.design import schedule

    sessions = study.sessions()
    refuse_used(sessions, subject)
    slot = next_slot(design.protocol.design, taken_slots(sessions, kind, design.protocol.design))
    place = {"subject": subject or next_number(sessions), "kind": kind, **slot._asdict()}
    place |= {"order": orders(design.protocol.design)[slot], "driver": driver, "device": device, "operator": operator}
    session = Session(study.folder, **place)

    # The session's own journal comes first. If we die before the register has it, it holds a plan and no data.
    if session.folder.exists():
        if any(not file.name.startswith(JOURNAL) for file in session.folder.iterdir()):
            raise Refusal(f"{session.folder} holds data that the study's journal does not list. Move it elsewhere.")
        shutil.rmtree(session.folder)
    session.folder.mkdir()
    session.journal.create()
    session.record(
        "session_planned",
        0.0,
        protocol=design.protocol.model_dump(mode="json"),
        questionnaires={name: each.model_dump(mode="json") for name, each in design.questionnaires.items()},
        models={condition: name for (group, condition), name in design.model_names.items() if group == slot.group},
        blocks=[asdict(block) for block in schedule(design.protocol, slot, study.seed, session.subject)],
    )
    study.journal.append("enrolled", place)
    return session


def resumable(study: Study, subject: int | None) -> Session:
    session = _only_unfinished(study) if subject is None else study.session(subject)
    if session.problem:
        raise Refusal(session.problem)
    if session.status != "in_progress":
        raise Refusal(f"Subject {subject} is {session.status}, so there is nothing to resume.")
    if not session.progress.attempts and _could_miss_a_refusal(session):
        raise Refusal(
            f"The consent form of subject {session.subject} does not say which option agrees, so a refusal would go "
            "unnoticed. They have done no trial yet: withdraw them, and start them again under a new number."
        )
    return session


def _could_miss_a_refusal(session: Session) -> bool:
    items = (item for form in session.progress.questionnaires.values() for item in form["items"])
    return any(item["must_agree"] and not agreeing_option(item) for item in items)


def _only_unfinished(study: Study) -> Session:
    unfinished = [session for session in study.sessions() if session.status == "in_progress"]
    if len(unfinished) > 1:
        numbers = ", ".join(str(session.subject) for session in unfinished)
        raise Refusal(f"Subjects {numbers} are all unfinished. Choose one with --subject.")
    if not unfinished:
        raise Refusal(f"{study.folder} has no unfinished session. Leave out --resume to start the next one.")
    return unfinished[0]


def withdraw(study: Study, session: Session, erase: bool, reason: str = "") -> None:
    """The caller holds the session's lock. After erasing, only the number, row and dates remain."""
    if session.withdrawal and not erase:
        raise Refusal(f"Subject {session.subject} has withdrawn already.")
    if reason and not erase:
        session.record("withdrawal_reason", reason=reason)  # in the person's own folder, so that erasing takes it too
    session.withdrawal = {"subject": session.subject, "erased": erase}
    study.journal.append("withdrawn", session.withdrawal)
    if erase and session.folder.exists():
        shutil.rmtree(session.folder)


def copies_holding(study: Study, subject: int) -> list[str]:
    copies = (entry for entry in study.entries("copied") if subject in entry.detail["subjects"])
    return [f"{entry.detail['place']} ({entry.detail['what']}, {entry.time[:10]})" for entry in copies]
