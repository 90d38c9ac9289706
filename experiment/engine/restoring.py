"""Taking from a backup what a study lacks or has in a damaged form. Whatever is newer in the study stays."""

import filecmp
import shutil
from dataclasses import replace
from pathlib import Path

from experiment.engine.adoption import NothingNew, adopt
from experiment.engine.enrolment import register_lock, session_lock
from experiment.errors import Refusal
from experiment.outputs import appearing_whole
from experiment.storage.history import HISTORY
from experiment.storage.integrity import damaged_models
from experiment.storage.journal import COPY_NOTES, DamagedJournal, Journal
from experiment.storage.merging import missing_from, replace_file, replace_journal
from experiment.storage.study import JOURNAL, LIVE, MODELS, SUMS, Session, Study, folder_number, sha256_of


def write_back(study: Study) -> list[str]:
    """Mend the journals that an older copy was put over. Returns a sentence on each."""
    readable = (session for session in map(replace, study.sessions()) if not (session.problem or session.to_erase))
    journals = [study.journal, *(session.journal for session in readable)]
    return [f"{journal.file} has its later entries again." for journal in journals if journal.mend()]


def restore(folder: Path, backup: Study) -> tuple[list[str], list[str]]:
    """Returns what was done, and what was left for the user. The backup is not changed."""
    if folder.exists() and folder.samefile(backup.folder):
        raise Refusal(f"{folder} cannot be restored from itself. Name the study first, and then its backup.")
    if not folder.exists() or not any(folder.iterdir()):
        with appearing_whole(folder) as draft:
            ignored = shutil.ignore_patterns(LIVE, SUMS)
            shutil.copytree(backup.folder, draft, ignore=ignored, copy_function=shutil.copyfile)
        _note_backup(Study(folder), backup)
        return [f"{folder} is now a copy of {backup.folder}."], []
    done = _mend_register(folder, backup)
    study = Study(folder)
    if study.identity != backup.identity:
        raise Refusal(f"{backup.folder} is a backup of another study. To take in its subjects, use `munin adopt`.")
    done += write_back(study)
    with register_lock(study):
        left = _merge_register(study, backup)
    for file in _own_files(backup):
        here = folder / file.relative_to(backup.folder)
        if not here.exists():
            replace_file(file, here)
            done.append(f"{here} was missing, and is restored.")
        elif not filecmp.cmp(file, here, shallow=False):
            left.append(f"{here} differs from the backup's, and is left as it is.")
    done += _mend_models(study, backup)
    for theirs in backup.sessions():
        try:
            done += _restore_person(study, theirs)
        except Refusal as refusal:
            left.append(str(refusal))
    _note_backup(study, backup)
    return done, left + list(backup.unlisted().values())


def _mend_register(folder: Path, backup: Study) -> list[str]:
    journal = Journal(folder / JOURNAL)
    try:
        if journal.entries():
            return []
    except DamagedJournal:
        pass
    if not _belongs_with(folder, backup):
        raise Refusal(f"{folder} has no readable {JOURNAL}, and nothing in it shows that it is this backup's study.")
    replace_journal(backup.journal, journal.file)
    return [f"{journal.file} was damaged or missing, and is restored."]


def _belongs_with(folder: Path, backup: Study) -> bool:
    """By the history of its journal, or else by a person whom both have."""
    if kept := Journal(folder / JOURNAL).history.after(0, ""):
        return kept[0].identity == backup.journal.rows()[0].identity
    here = (replace(session, study_folder=folder) for session in backup.sessions() if not session.to_erase)
    return any(not session.problem for session in here)


def _merge_register(study: Study, backup: Study) -> list[str]:
    """If both have gone on apart, the same number may be two people. They are then adopted one by one."""
    ours, theirs = study.journal.rows(), backup.journal.rows()
    new = missing_from(ours, theirs)
    if all(row.kind in COPY_NOTES for row in missing_from(theirs, ours)):
        study.journal.extend(new)
        return []
    return [
        f"{backup.folder} has an amendment of {row.time[:10]} that this study lacks. If it is to hold here, make the "
        "same change and record it with `munin amend`."
        for row in new
        if row.kind == "amended"
    ]


def _own_files(backup: Study) -> list[Path]:
    """The protocol, and whatever else the user keeps in the study."""
    files = []
    for file in sorted(backup.folder.rglob("*")):
        top = backup.folder / file.relative_to(backup.folder).parts[0]
        is_recorded = top.name in (LIVE, HISTORY, SUMS, MODELS) or top.name.startswith(JOURNAL) or folder_number(top)
        if file.is_file() and not is_recorded and not (top / JOURNAL).exists():
            files.append(file)
    return files


def _mend_models(study: Study, backup: Study) -> list[str]:
    readable = (session for session in map(replace, study.sessions()) if not session.problem)
    damaged = {file: digest for session in readable for file, digest in damaged_models(session).items()}
    done = []
    for original in sorted(backup.folder.glob(f"{MODELS}/[!.]*")):
        file = study.folder / MODELS / original.name
        if not file.exists() or (file in damaged and damaged[file] in (None, sha256_of(original))):
            replace_file(original, file)
            done.append(f"{file} was damaged or missing, and is restored.")
    return done


def _restore_person(study: Study, theirs: Session) -> list[str]:
    known = _same_person(study, theirs)
    if known and theirs.to_erase and not known.to_erase:
        with session_lock(study, known):
            study.note_withdrawal(known, erase=True, found=True)
        return [f"Subject {known.subject} asked for erasure in {theirs.study_folder}, so their data are not used."]
    if theirs.to_erase:
        return []
    if known and known.to_erase:
        raise Refusal(f"Subject {known.subject} asked for erasure, so they are not restored. Delete {theirs.folder}.")
    if theirs.problem:
        raise Refusal(theirs.problem)
    try:
        session, remarks = adopt(study, theirs.folder)
    except NothingNew:
        return []
    return [f"Subject {session.subject} has what {theirs.folder} held.", *remarks]


def _same_person(study: Study, theirs: Session) -> Session | None:
    """Their folder may be gone on either side, so the two registers must tell."""
    for session in study.sessions():
        if (session.identity, session.planned_between) == (theirs.identity, theirs.planned_between):
            return session
    return None


def _note_backup(study: Study, backup: Study) -> None:
    held = (_same_person(study, theirs) for theirs in backup.sessions() if not theirs.erased)
    study.note_copy("the backup that was restored", backup.folder, [session.subject for session in held if session])
