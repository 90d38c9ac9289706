"""A checksummed copy of a study. It is itself a study, and can be made while a session runs."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from experiment.analysis.output import note_copy, one_at_a_time
from experiment.errors import Refusal
from experiment.progress_bars import Track, untracked
from experiment.storage.copies import copying, outputs_inside
from experiment.storage.history import HISTORY
from experiment.storage.integrity import damage_in
from experiment.storage.journal import Journal, StorageError
from experiment.storage.measured import MEASURED
from experiment.storage.session import codes_in_common
from experiment.storage.study import JOURNAL, LIVE, MODELS, PROTOCOL, SUMS, Session, Study, is_unused_backup, sha256_of

NOT_COPIED = (f"{JOURNAL}-", HISTORY, MEASURED)  # how their names begin


def back_up(study: Study, out: Path, track: Track = untracked) -> list[str]:
    """Copies what is damaged too. Returns warnings."""
    if study.folder.resolve() in (out.resolve(), *out.resolve().parents):
        raise Refusal(f"{out} is inside the study. Put a backup elsewhere, best on another disk.")
    sessions, outputs = study.sessions(), outputs_inside(study)
    problems = [
        f"{each} is left out of the backup: it was made from the data, and can be made again." for each in outputs
    ]
    left_out = {*outputs, *(each.folder for each in sessions if each.to_erase)}
    with copying(study, out, is_backup=True) as draft:
        # Journals come first: whatever they mention is then already in the files that are listed next.
        for journals in (True, False):
            for file in _files(study.folder, left_out):
                if (file.name == JOURNAL) == journals:
                    problems += _copy(file, draft / file.relative_to(study.folder))
        _drop_later_files(sessions, draft)
        sums = "".join(f"{sha256_of(file)}  {file.relative_to(draft).as_posix()}\n" for file in _files(draft, set()))
        (draft / SUMS).write_text(sums, encoding="utf-8", newline="\n")
    problems += note_copy(study, "backup", out, [each for each in sessions if not each.to_erase])
    return problems + _damage(study, track) + list(study.unlisted().values())


def verify(folder: Path, track: Track = untracked) -> list[str]:
    """Refuses a study or a backup that is not intact. Otherwise returns remarks, such as on what has no checksum."""
    problems, remarks = [], []
    if (folder / SUMS).is_file():
        problems = _differences(folder)
        if problems and not is_unused_backup(folder):
            problems, remarks = [], [f"This backup has since been used as a study, so its {SUMS} no longer applies."]
    elif not (folder / JOURNAL).is_file():
        raise Refusal(f"{folder} is neither a study nor a backup: it has no {JOURNAL}.")
    try:
        study = Study(folder)
        problems += _damage(study, track)
        remarks += study.unlisted().values()
        remarks += dict.fromkeys(codes_in_common(study.sessions()).values())
        if old := [str(each.subject) for each in study.sessions() if _of_format_1(each)]:
            remarks.append(f"Samples of format 1 have no checksums of their own (subjects {', '.join(old)}).")
    except Refusal as refusal:
        problems.append(str(refusal))
    if problems:
        raise Refusal("\n  ".join([f"{folder} is not intact.", *problems]))
    return remarks


def _files(root: Path, left_out: set[Path], folder: Path | None = None) -> Iterator[Path]:
    """Links to the study's own folders are followed. Any other link is given as it is."""
    for path in sorted((folder or root).iterdir()):
        if path in left_out or path in (root / LIVE, root / SUMS) or path.name.startswith(NOT_COPIED):
            continue
        own = path.parent == root and path.name.startswith(("sub-", MODELS))
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK) and (own or not path.is_symlink()):
            yield from _files(root, left_out, path)
        else:
            yield path


def _copy(file: Path, copy: Path) -> list[str]:
    if not (file.is_file() and os.access(file, os.R_OK)):
        return [f"{file} is left out of the backup: it is a link, or cannot be read."]
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.name == JOURNAL:
        try:
            Journal(file).copy_to(copy)
            return []
        except StorageError:
            pass  # as it is, then: somebody may yet mend it
    shutil.copyfile(file, copy)
    return []


def _drop_later_files(sessions: list[Session], backup: Path) -> None:
    """A running session may have begun recordings after its journal was copied."""
    for session in sessions:
        copy = replace(session, study_folder=backup)
        if not copy.problem and (unlisted := copy.unlisted_files()):
            for name in set(unlisted).difference(replace(session).unlisted_files()):
                (copy.folder / name).unlink()


def _differences(backup: Path) -> list[str]:
    lines = (backup / SUMS).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    sums = {backup / line[66:]: line[:64] for line in lines if line}
    home = backup.resolve()
    recorded = [backup / JOURNAL, backup / PROTOCOL, *backup.glob(f"{MODELS}/[!.]*"), *backup.glob("sub-*/[!.]*")]
    faults = {
        "missing or changed": [f for f, digest in sums.items() if not f.is_file() or sha256_of(f) != digest],
        "links, so the backup does not hold them": [f for f in sums if f.exists() and home not in f.resolve().parents],
        f"not listed in {SUMS}": [f for f in recorded if f.is_file() and f not in sums],
    }
    return [f"These are {fault}: {', '.join(map(str, which))}." for fault, which in faults.items() if which]


def _of_format_1(session: Session) -> bool:
    return not (session.to_erase or session.problem or session.entries()[0].detail["identity"])


def _damage(study: Study, track: Track) -> list[str]:
    sessions = one_at_a_time(track(study.sessions(), "Checking"))
    problems = dict.fromkeys(problem for session in sessions for problem in damage_in(session))
    return [*study.journal.losses(), *problems]
