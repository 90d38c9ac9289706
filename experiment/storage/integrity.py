"""Whether everything that a study's journals mention is there, as it was written."""

import warnings
import zipfile
import zlib
from pathlib import Path

from experiment.storage.journal import StorageError
from experiment.storage.samples import DamagedSamples, read_recording
from experiment.storage.study import MODELS, Session
from experiment.storage.timing import read_timing, timing_files


def damage_in(session: Session) -> list[str]:
    if session.problem:
        return [session.problem]
    models = sorted({session.study_folder / MODELS / name for name in session.progress.models.values()})
    problems = [f"{file} is damaged or missing. Restore it from a backup." for file in models if not _unzips(file)]
    with warnings.catch_warnings(action="error", category=DamagedSamples):
        for name in [*session.progress.recordings, *timing_files(session)]:
            try:
                if name in session.progress.recordings:
                    read_recording(session, name, ["t_us"])
                else:
                    read_timing(session, name)
            except (DamagedSamples, StorageError) as damage:
                problems.append(str(damage))
    return problems


def _unzips(file: Path) -> bool:
    """A model is a ZIP archive, which has checksums of its own."""
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.testzip() is None
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False
