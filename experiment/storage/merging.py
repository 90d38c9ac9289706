"""Bringing into a subject's folder what another copy of it has and this one lacks. Nothing is deleted."""

import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

from experiment.errors import Refusal
from experiment.outputs import appearing_whole
from experiment.storage.history import Row
from experiment.storage.integrity import damaged_recordings
from experiment.storage.journal import DamagedJournal, Journal
from experiment.storage.session import JOURNAL, Session

# These may be added to two copies apart, since they change nothing that was recorded.
NOTES = {"exclusion_reason", "exclusion_undo_reason", "withdrawn", "withdrawal_reason", "models_renamed"}
RECORDINGS = ("samples-*.arrows", "timing-*.csv", "video-*.mkv")


def merge_folder(session: Session, other: Path) -> bool:
    """Whether anything was taken. The caller holds the session's lock, and knows that `other` is this person's."""
    theirs = Journal(other / JOURNAL)
    mended = _mend_journal(session, theirs)
    here = replace(session)
    if here.problem:
        raise Refusal(here.problem)
    own_rows, their_rows = here.journal.rows(), theirs.rows()
    new = missing_from(own_rows, their_rows)
    if _has_recorded(new) and _has_recorded(missing_from(their_rows, own_rows)):
        raise Refusal(
            f"Subject {session.subject} went on in two places: {session.folder} and {other} each hold a sitting that "
            "the other lacks. They cannot be joined, and both are left as they are. To use the other one, "
            f"move {session.folder} out of the study and do this again."
        )
    doubtful = {*here.unlisted_files(), *damaged_recordings(here)}
    files = [file for pattern in RECORDINGS for file in sorted(other.glob(pattern))]
    taken = [file for file in files if _is_needed(file, here.folder / file.name, file.name in doubtful)]
    for file in taken:  # before the entries that name them
        replace_file(file, here.folder / file.name)
    new = [row for row in new if row.kind != "models_renamed"]  # those were the names in another study
    here.journal.extend(new)
    return bool(mended or taken or new)


def missing_from(rows: list[Row], others: list[Row]) -> list[Row]:
    known = {row.identity for row in rows}
    return [row for row in others if row.identity not in known]


def set_aside(file: Path) -> None:
    """It stays in its folder, so that erasing the person takes it too."""
    if file.exists():
        names = (file.with_name(f"{file.name}.replaced-{number}") for number in count(1))
        file.rename(next(name for name in names if not name.exists()))


def replace_file(original: Path, file: Path) -> None:
    set_aside(file)
    with appearing_whole(file) as draft:
        shutil.copyfile(original, draft)


def replace_journal(original: Journal, file: Path) -> None:
    """The history beside `file` then adds what came after."""
    set_aside(file)
    with appearing_whole(file) as draft:
        original.copy_to(draft)


def _mend_journal(session: Session, theirs: Journal) -> bool:
    try:
        if Journal(session.journal.file).entries():
            return False
    except DamagedJournal:
        pass
    replace_journal(theirs, session.journal.file)
    return True


def _has_recorded(rows: list[Row]) -> bool:
    return any(row.kind not in NOTES for row in rows)


def _is_needed(theirs: Path, ours: Path, is_doubtful: bool) -> bool:
    """A recording only grows, so a copy that is the beginning of another has nothing to add to it."""
    if not ours.exists():
        return True
    if _begins_with(ours, theirs):
        return False
    return is_doubtful or _begins_with(theirs, ours)


def _begins_with(file: Path, beginning: Path) -> bool:
    with file.open("rb") as whole, beginning.open("rb") as part:
        while chunk := part.read(2**20):
            if whole.read(len(chunk)) != chunk:
                return False
    return True
