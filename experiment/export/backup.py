"""A checksummed copy of a study. It is itself a study, and can be made while a session runs."""

import shutil
from pathlib import Path

from experiment.analysis.output import note_copy, one_at_a_time
from experiment.errors import Refusal
from experiment.outputs import appearing_whole
from experiment.storage.integrity import damage_in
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
    return _damage(study) + note_copy(study, "backup", out, kept)


def verify(folder: Path) -> str:
    """Of a study or a backup. Returns the verdict if all is well."""
    problems = []
    if (folder / SUMS).is_file():
        sums = [line.partition("  ")[::2] for line in (folder / SUMS).read_text(encoding="utf-8").splitlines()]
        if bad := [
            name for digest, name in sums if not (folder / name).is_file() or sha256_of(folder / name) != digest
        ]:
            problems.append(f"These are missing or have changed: {', '.join(bad)}.")
    if problems := problems + _damage(Study(folder)):
        raise Refusal("\n  ".join([f"{folder} is not intact.", *problems]))
    return f"{folder} is intact."


def _damage(study: Study) -> list[str]:
    return list(dict.fromkeys(problem for each in one_at_a_time(study.sessions()) for problem in damage_in(each)))
