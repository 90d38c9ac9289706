"""Commands that look after a study's data."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from experiment.cli.options import StudyFolder, Subject
from experiment.cli.progress import warn


def withdraw(
    study: StudyFolder,
    subject: Subject,
    data: Annotated[Literal["keep", "erase"], Option(help="As the person chooses. Erasing cannot be undone.")],
    reason: Annotated[str, Option(help="Only if they offer one.")] = "",
) -> None:
    """Withdraw a person. Their row of the square goes to the next one."""
    from experiment.engine import enrolment
    from experiment.storage.study import Study

    opened = Study(study)
    session = opened.session(subject)
    with enrolment.session_lock(opened, session):
        enrolment.withdraw(opened, session, data == "erase", reason)
    print(f"Subject {session.subject} has withdrawn. Their data are {'erased' if session.erased else 'kept'}.")
    if copies := enrolment.copies_holding(opened, session.subject):
        print("These copies were made with their data, and have not been touched:", *copies, sep="\n  ")


def backup(study: StudyFolder, out: Annotated[Path, Argument(metavar="OUT", help="A new folder.")]) -> None:
    """Copy a study, with checksums. Safe during a session."""
    from experiment.storage.study import Study

    opened = Study(study)
    from experiment.export.backup import back_up

    warn(*back_up(opened, out))
    print(f"Backed up to {out}. Check it at any time with: munin verify {out}")


def verify(folder: Annotated[Path, Argument(metavar="FOLDER", help="A study or a backup.")]) -> None:
    """Check a study or a backup against its checksums."""
    from experiment.export import backup as backups

    print(backups.verify(folder))


COMMANDS = [withdraw, backup, verify]
