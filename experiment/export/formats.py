"""Exports a study in one of the formats."""

from pathlib import Path

from experiment.analysis.output import Track, note_copy, untracked
from experiment.analysis.selection import recorded_sessions
from experiment.errors import Refusal
from experiment.export import bids, csv_files, workbook
from experiment.outputs import appearing_whole
from experiment.storage.study import Study

WRITERS = {"csv": csv_files.write, "excel": workbook.write, "bids": bids.write}


def export_study(
    study: Study,
    out: Path,
    *,
    format: str = "csv",
    subject: str | int | None = None,
    track: Track = untracked,
) -> list[str]:
    """Make `out`, whole or not at all. Returns warnings, such as of a damaged sample file."""
    if format not in WRITERS:
        raise Refusal(f"'{format}' is not an export format. Choose from: {', '.join(WRITERS)}.")
    sessions = recorded_sessions(study) if subject is None else [study.session(subject)]
    problems: list[str] = []
    with appearing_whole(out) as draft:
        if format == "bids":
            sessions = bids.shareable(sessions, problems)
        problems += WRITERS[format](track(sessions, "Exporting"), draft)
    return problems + note_copy(study, f"{format} export", out, sessions)
