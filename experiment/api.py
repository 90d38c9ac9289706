"""A study's tables and samples as pandas frames."""

import warnings
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from experiment.analysis.dataset import read_dataset
from experiment.analysis.means import all_tables
from experiment.analysis.recordings import sample_table
from experiment.analysis.tables import Tables
from experiment.errors import Refusal
from experiment.procedures.identification.information import information_transfer
from experiment.procedures.magnitude.power_law import fit_power_law
from experiment.psychophysics.psychometric import fit_psychometric
from experiment.storage.samples import DamagedSamples, all_attempts
from experiment.storage.study import Study
from experiment.tasks.reaching.fitts import throughput
from experiment.tasks.reaching.two_state import assess_two_state, fit_two_state
from experiment.tasks.steering.outside import measure

__all__ = [
    "DamagedSamples",
    "Refusal",
    "StudyTables",
    "assess_two_state",
    "fit_power_law",
    "fit_psychometric",
    "fit_two_state",
    "information_transfer",
    "load_samples",
    "load_table",
    "load_tables",
    "measure",
    "throughput",
]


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
    tables = _read(study, subject)
    return StudyTables(*(tables[name].to_pandas() for name in StudyTables._fields))


def load_table(study: str | Path, name: str, subject: str | int | None = None) -> pd.DataFrame:
    """Any one table of the export, such as "means", "wide" or a task's own."""
    tables = all_tables(_read(study, subject))
    if name not in tables:
        raise Refusal(f"This study has no table '{name}'. It has: {', '.join(tables)}.")
    return tables[name][0].to_pandas()


def _read(study: str | Path, subject: str | int | None) -> Tables:
    dataset = read_dataset(Study(study), subject)
    tables = Tables(dataset).add_all(dataset.sessions)
    for problem in dataset.problems:
        warnings.warn(problem, DamagedSamples, stacklevel=3)
    return tables


def load_samples(study: str | Path, subject: str | int, attempt: int, *, running_only: bool = True) -> pd.DataFrame:
    """One attempt's raw ticks. With running_only=False, also the return to the start and the wait there."""
    session = Study(study).session(subject)
    files = {each.number: each.file for each in all_attempts(session)}
    if attempt not in files:
        known = f"Its attempts run from {min(files)} to {max(files)}." if files else "It has no recorded attempts."
        raise Refusal(f"{session.label} has no attempt {attempt}. {known}")
    table = sample_table(session, files[attempt])
    if table is None:
        raise Refusal(f"{session.folder / files[attempt]} cannot be read. Use `munin restore` with a backup.")
    samples = table.to_pandas()
    wanted = (samples.attempt == attempt) & ((samples.state == "running") | (not running_only))
    return samples[wanted].reset_index(drop=True)
