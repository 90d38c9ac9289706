"""Erasing a person's data. The register says that they are erased only once they are gone."""

import os
import shutil
from pathlib import Path

from experiment.errors import Refusal
from experiment.storage.history import HISTORY
from experiment.storage.journal import Journal, StorageError
from experiment.storage.measured import MEASURED
from experiment.storage.study import JOURNAL, Session, Study

RECORDED = ("samples-", "timing-", "video-", JOURNAL, HISTORY, MEASURED)  # how its own files' names begin


def erase_data(study: Study, session: Session) -> None:
    """Also finishes an erasure that was cut short. Without a folder to delete, it claims no erasure."""
    if _is_theirs(session, session.folder) is False:
        raise Refusal(f"Nothing was erased. {session.problem}")
    candidates = (file.parent for file in study.folder.glob(f"*/**/{JOURNAL}"))
    others = [
        folder for folder in candidates if folder.resolve() != session.folder.resolve() and _is_theirs(session, folder)
    ]
    # A backup inside the study is a copy like any other.
    others = [folder for folder in others if folder.parent == study.folder or not (folder.parent / JOURNAL).exists()]
    found = bool(others or os.path.lexists(session.folder) or (session.withdrawal or {}).get("found"))
    study.note_withdrawal(session, erase=True, found=found)
    if not found:
        return
    again = f"run `munin withdraw STUDY --subject {session.subject} --data erase` again"
    try:
        _delete_folder(session.folder)
    except OSError as error:
        raise Refusal(
            f"Subject {session.subject} has withdrawn, but their data are not all erased. Cannot delete "
            f"{error.filename}: {error.strerror}. Close any program that uses it, or delete it yourself, and {again}."
        ) from None
    if others:
        raise Refusal(
            f"Subject {session.subject} has withdrawn, but their data are still in {', '.join(map(str, others))}. "
            f"Delete that, or rename it to {session.folder}, and {again}."
        )
    study.note_withdrawal(session, erase=True, found=True, erased=True)


def _is_theirs(session: Session, folder: Path) -> bool | None:
    """None if the folder has no journal that can tell."""
    try:
        return session.began_with(Journal(folder / JOURNAL).entries()[0])
    except (StorageError, LookupError):
        return None


def _delete_folder(folder: Path) -> None:
    if not os.path.lexists(folder):
        return
    real = folder.resolve(strict=True)  # a link to a disk that is not there erases nothing
    linked = real != folder.parent.resolve() / folder.name
    for file in sorted(real.iterdir(), key=lambda path: path.name == JOURNAL):  # last, since it says whose they are
        is_recorded = file.name.startswith(RECORDED)
        if is_recorded and file.is_symlink():
            file.resolve(strict=True).unlink()
        if linked and not is_recorded:
            continue  # outside the study, what munin did not record is not munin's to delete
        if file.is_dir() and not file.is_symlink():
            shutil.rmtree(file)
        else:
            file.unlink()
    real.rmdir()
    if linked:
        folder.unlink()
