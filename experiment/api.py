"""A study's tables and samples as pandas frames."""

import warnings
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import polars as pl

from experiment.analysis.output import one_at_a_time
from experiment.analysis.recordings import sample_frame
from experiment.analysis.tables import Tables
from experiment.errors import Refusal
from experiment.storage.samples import DamagedSamples, all_attempts
from experiment.storage.study import Study

__all__ = ["DamagedSamples", "Refusal", "StudyTables", "load_samples", "load_tables"]


class StudyTables(NamedTuple):
    """The tables of `munin export`, with the same columns."""

    participants: pd.DataFrame
    attempts: pd.DataFrame
    trials: pd.DataFrame
    answers: pd.DataFrame
    scores: pd.DataFrame
    events: pd.DataFrame
    quality: pd.DataFrame


def load_tables(study: str | Path, subject: str | int | None = None) -> StudyTables:
    """Everyone's tables, or one person's. Group by `cohort` before pooling people."""
    opened, tables = Study(study), Tables()
    for session in one_at_a_time(opened.sessions() if subject is None else [opened.session(subject)]):
        tables.add(session)
    for problem in tables.problems:
        warnings.warn(problem, DamagedSamples, stacklevel=2)
    return StudyTables(*(tables[name].to_pandas() for name in StudyTables._fields))


def load_samples(study: str | Path, subject: str | int, attempt: int, *, running_only: bool = True) -> pd.DataFrame:
    """One attempt's raw ticks. With running_only=False, also the return to the start and the wait there."""
    session = Study(study).session(subject)
    files = {each.number: each.file for each in all_attempts(session)}
    if attempt not in files:
        known = f"Its attempts run from {min(files)} to {max(files)}." if files else "It has no recorded attempts."
        raise Refusal(f"{session.label} has no attempt {attempt}. {known}")
    samples = sample_frame(session, files[attempt])
    if samples is None:
        raise Refusal(f"{session.folder / files[attempt]} cannot be read. Restore it from a backup.")
    wanted = (pl.col("attempt") == attempt) & ((pl.col("state") == "running") | (not running_only))
    return samples.filter(wanted).to_pandas()
