"""The experimenter's decision where a result is missing, without a console."""

import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from experiment.cli.options import StudyFolder
from experiment.errors import Refusal

PATIENCE_S = 30.0


def decide(
    study: StudyFolder,
    subject: Annotated[str, Option(metavar="ID")],
    value: Annotated[float, Option(help="Within the range that the protocol states.")],
    reason: Annotated[str, Option(metavar="TEXT", help="It is kept with the data.")],
) -> None:
    """Give a setting its value, where the person's result is missing or flagged. Their session may be running."""
    from experiment.engine.enrolment import resumable, session_lock
    from experiment.storage.study import Study, subject_number

    opened = Study(study)
    session = resumable(opened, subject_number(subject))
    if not (awaited := session.progress.open_decision):
        raise Refusal(f"Subject {session.subject} waits for no decision.")
    try:
        with session_lock(opened, session):
            is_running = False
    except Refusal:
        is_running = True
    if is_running:
        _send(opened.live_folder / f"{session.label}.json", value=value, reason=reason, setting=awaited.setting)
    else:
        from experiment.engine.decisions import Decisions, record
        from experiment.engine.design import Design

        with session_lock(opened, session):
            session = opened.session(session.subject)
            record(session, Decisions(session, Design.of(session)).by_experimenter(value, reason))
    print(f"Subject {session.subject} gets {awaited.setting} = {value:g} in phase {awaited.phase}.")
    if not is_running:
        print(f"Carry on with: munin run {study} --resume --subject {session.subject}")


def _send(address: Path, **details: object) -> None:
    from experiment.engine.remote import Caller

    if not address.exists():
        raise Refusal("The session is still starting. Try again once its window shows.")
    with closing(Caller(address)) as caller:
        caller.send("decide", **details)
        give_up_s = time.monotonic() + PATIENCE_S
        while not (replies := caller.replies()):
            if time.monotonic() > give_up_s:
                raise Refusal("The session does not answer. `munin status` tells whether it still waits.")
            time.sleep(0.05)
    if "refused" in replies[0]:
        raise Refusal(replies[0]["refused"])


COMMANDS = [decide]
