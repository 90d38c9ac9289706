"""Where a study's data are besides the subjects' own folders: exports, reports and backups, finished or not."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from experiment.outputs import UNFINISHED, appearing_whole, left_unfinished, refuse_existing
from experiment.storage.journal import StorageError
from experiment.storage.study import SUMS, Study

# By these an output is known after it has been renamed.
MARKS = ({"participants.csv", "trials.csv"}, {"report.html", "statistics.csv"}, {"dataset_description.json"}, {SUMS})


@contextmanager
def copying(study: Study, out: Path, is_backup: bool = False) -> Iterator[Path]:
    """`appearing_whole` for an output with people's data in it. A withdrawal will find it even after a kill."""
    refuse_existing(out)
    with suppress(StorageError):  # noting the finished copy warns of it
        subjects, origin = [session.subject for session in study.sessions()], address_of(study) if is_backup else ""
        study.note_copy("a copy that was begun here", out.resolve(), subjects, "copy_begun", origin)
    with appearing_whole(out) as draft:
        yield draft


def address_of(study: Study) -> str:
    return f"{study.folder.resolve()} on the computer {platform.node()}"


def outputs_inside(study: Study) -> list[Path]:
    noted = {study.place_of(entry).resolve() for entry in study.entries("copied")}
    found = []
    for parent, folders, files in os.walk(study.folder):
        for path in (Path(parent, name) for name in sorted([*folders, *files])):
            names = {child.name for child in path.iterdir()} if path.is_dir() and os.access(path, os.R_OK) else set()
            if path.resolve() in noted or path.match(UNFINISHED.format("*", "*")) or any(names >= m for m in MARKS):
                found.append(path)
        folders[:] = [name for name in folders if Path(parent, name) not in found]
    return found


def copies_holding(study: Study, subject: int) -> list[str]:
    """A line for each place that has, or may have, this person's data."""
    lines: dict[Path, str] = {}
    finished = {study.place_of(entry).resolve() for entry in study.entries("copied")}
    for entry in study.entries("copy_begun", "copied"):
        if subject in entry.detail["subjects"]:
            place = study.place_of(entry)
            lines |= dict.fromkeys(
                left_unfinished(place.resolve()), "a hidden folder, left by a command that was killed"
            )
            if entry.kind == "copied" or (place.exists() and place.resolve() not in finished):
                lines[place] = f"{entry.detail['what']}, {entry.time[:10]}"
    for path in map(Path.resolve, outputs_inside(study)):
        if path not in finished:
            lines.setdefault(path, "an output inside the study, which may hold them")
    lines.pop(study.folder.resolve(), None)
    return [f"{place} ({what})" for place, what in lines.items()] + _origins(study, subject)


def _origins(study: Study, subject: int) -> list[str]:
    """A study that began as a backup has the note that this backup was begun, but none that it was finished."""
    unfinished = []
    for entry in study.entries("copy_begun", "copied"):
        if entry.kind == "copy_begun":
            unfinished.append(entry)
        elif entry.detail["what"] == "backup":
            place = study.place_of(entry).resolve()
            unfinished = [begun for begun in unfinished if study.place_of(begun).resolve() != place]
    held = {entry.detail["origin"]: subject in entry.detail["subjects"] for entry in unfinished}
    return [
        f"{origin} (the study that this one was copied from{'' if certain else ', if it has adopted them'})"
        for origin, certain in held.items()
        if origin not in ("", address_of(study))
    ]
