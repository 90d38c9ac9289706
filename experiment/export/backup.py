"""A checksummed copy of a study. It is itself a study, and can be made while a session runs."""

import shutil
from pathlib import Path

from experiment.analysis.output import note_copy
from experiment.errors import Refusal
from experiment.outputs import appearing_whole
from experiment.storage.journal import Journal
from experiment.storage.study import JOURNAL, LIVE, SUMS, Study, sha256_of


def back_up(study: Study, out: Path) -> list[str]:
    """Returns warnings."""
    if study.folder.resolve() in (out.resolve(), *out.resolve().parents):
        raise Refusal(f"{out} is inside the study. Put a backup elsewhere, best on another disk.")
    kept = [each for each in study.sessions() if not each.erased]
    missing = [each for each in kept if not each.journal.file.is_file()]
    with appearing_whole(out) as draft:
        # Journals come first: whatever they mention is then already in the files that follow.
        for journal in [study.journal.file, *(each.journal.file for each in kept if each not in missing)]:
            copy = draft / journal.relative_to(study.folder)
            copy.parent.mkdir()
            Journal(journal).copy_to(copy)
        for file in study.folder.rglob("*"):
            copy = draft / (relative := file.relative_to(study.folder))
            if file.is_file() and relative.parts[0] not in (LIVE, SUMS) and not file.name.startswith(JOURNAL):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        files = sorted(file for file in draft.rglob("*") if file.is_file())
        sums = "".join(f"{sha256_of(file)}  {file.relative_to(draft).as_posix()}\n" for file in files)
        (draft / SUMS).write_text(sums, encoding="utf-8", newline="\n")
    gaps = [f"{each.journal.file} is missing, so the backup lacks it too." for each in missing]
    return gaps + note_copy(study, "backup", out, kept)


def verify(backup: Path) -> int:
    """Returns how many files were checked."""
    if not (backup / SUMS).is_file():
        raise Refusal(f"{backup} is not a backup: it has no {SUMS}.")
    sums = [line.partition("  ")[::2] for line in (backup / SUMS).read_text(encoding="utf-8").splitlines()]
    if bad := [name for digest, name in sums if not (backup / name).is_file() or sha256_of(backup / name) != digest]:
        raise Refusal(f"In {backup}, these are missing or have changed: {', '.join(bad)}.")
    return len(sums)
