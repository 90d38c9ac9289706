"""Who takes part: numbers, rows of the square, resuming and withdrawing."""

import shutil
import uuid
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from experiment.errors import Refusal
from experiment.storage.erasure import erase_data
from experiment.storage.journal import Journal
from experiment.storage.progress import Person
from experiment.storage.session import taken_slots
from experiment.storage.study import JOURNAL, MODELS, Session, Study, sha256_of
from protocols.blocks import Block, schedule
from protocols.schedule import Slot, next_slot
from questionnaires.consent import agreeing_option

if TYPE_CHECKING:
    from experiment.engine.design import Design

MAX_CODE = 40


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
            free = Study(session.study_folder).next_number()
            raise Refusal(f"Subject {subject} is used ({status}). {remedy}; the next free number is {free}.")


def refuse_code(sessions: list[Session], code: str) -> None:
    if len(code) > MAX_CODE or not code.isprintable():
        raise Refusal(f"A code is one line of at most {MAX_CODE} characters. Never use a name.")
    if not code:
        return
    for session in sessions:
        if not (session.problem or session.withdrawal) and session.progress.person.code.casefold() == code.casefold():
            raise Refusal(
                f"The code '{code}' is that of subject {session.subject}. For them, use --subject {session.subject}."
            )


def enrol(
    study: Study,
    design: "Design",
    subject: int | None,
    kind: str,
    driver: str,
    device: str,
    operator: str,
    person: Person | None = None,
    plan: tuple[Slot, list[Block]] | None = None,
) -> Session:
    """The caller holds the register's lock. Without a `plan`, they get the next row and all its blocks."""
    sessions = study.sessions()
    refuse_used(sessions, subject)
    refuse_code(sessions, (person := person or Person()).code)
    if subject and subject in study.used_numbers():
        raise Refusal(
            f"Subject {subject} has a folder that the study does not list. Take it in with `munin adopt`, "
            f"or leave out --subject; the next free number is {study.next_number()}."
        )
    subject = subject or study.next_number()
    if plan is None:
        slot = next_slot(design.protocol.orders, taken_slots(sessions, kind, design.protocol.orders))
        plan = slot, schedule(design.protocol, slot, study.seed, subject)
    slot, blocks = plan
    place = {"subject": subject, "kind": kind, **slot._asdict()}
    place |= {"order": design.protocol.orders[slot], "driver": driver, "device": device, "operator": operator}
    session = Session(study.folder, **place, identity=uuid.uuid4().hex)
    planned = {
        "identity": session.identity,
        "study": study.identity,
        "enrolment": place,  # so that the folder can be adopted without the register
        "person": person._asdict(),  # here alone, so that erasing takes the code too
        **plan_entry(session, design, blocks),
    }

    # The folder appears whole, and before the register has it. A draft that a kill left holds a plan and no data.
    draft = study.folder / ".enrolling"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    journal = Journal(draft / JOURNAL, session.journal.durable)
    journal.create()
    journal.append("session_planned", planned, 0.0)
    draft.rename(session.folder)
    study.journal.append("enrolled", place | {"identity": session.identity})
    return session


def plan_entry(session: Session, design: "Design", blocks: list[Block]) -> dict[str, Any]:
    """A `Plan`, as the journal keeps it."""
    models = {condition: name for (group, condition), name in design.model_names.items() if group == session.group}
    files = (session.study_folder / MODELS / name for name in models.values())
    return {
        "protocol": design.protocol.model_dump(mode="json"),
        "questionnaires": {name: form.model_dump(mode="json") for name, form in design.questionnaires.items()},
        "models": models,
        "model_hashes": {file.name: sha256_of(file) for file in files if file.exists()},
        "blocks": [asdict(block) for block in blocks],
    }


def resumable(study: Study, subject: int | None) -> Session:
    session = _only_unfinished(study) if subject is None else study.session(subject)
    if session.problem:
        raise Refusal(session.problem)
    if session.status != "in_progress":
        raise Refusal(f"Subject {subject} is {session.status}, so there is nothing to resume.")
    if notice := session.unlisted_notice():
        raise Refusal(f"Subject {session.subject} has done more than their journal says. {notice}")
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
    unfinished = [session for session in unfinished if not session.next_visit] or unfinished
    if len(unfinished) > 1:
        numbers = ", ".join(str(session.subject) for session in unfinished)
        raise Refusal(f"Subjects {numbers} are all unfinished. Choose one with --subject.")
    if not unfinished:
        raise Refusal(f"{study.folder} has no unfinished session. Leave out --resume to start the next one.")
    return unfinished[0]


def withdraw(study: Study, session: Session, erase: bool, reason: str = "") -> None:
    """The caller holds the session's lock. After erasing, only the number, row and dates remain."""
    if erase:
        erase_data(study, session)
        return
    if session.withdrawal:
        raise Refusal(f"Subject {session.subject} has withdrawn already.")
    study.note_withdrawal(session, erase=False)
    if not session.problem:
        session.record("withdrawn")  # so that a restored register can learn of it
        if reason:
            session.record("withdrawal_reason", reason=reason)  # in their own folder, so that erasing takes it too
