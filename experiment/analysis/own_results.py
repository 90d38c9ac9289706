"""One person's results so far, for their session to go by. They are the numbers that the report would give."""

import math
from dataclasses import replace

import pandas as pd

from experiment.analysis.cohort import Cohort
from experiment.analysis.cohort_building import make_cohort
from experiment.analysis.dataset import Dataset
from experiment.analysis.measuring import Measurements
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.tables import Tables
from experiment.analysis.versions import versions_of
from experiment.engine.decisions import Result, Wanted
from experiment.storage.study import Session, Study
from protocols.analysis import Window


def own_result(session: Session, wanted: Wanted, rehearsed: Measurements | None = None) -> Result:
    """Under the analysis plan that the session stores, so that it does not matter when this is asked."""
    session = replace(session)  # read anew from the disk, apart from the running session
    versions = {session.subject: versions_of(session, [])}
    plan = AnalysisPlan.of(session.protocol)
    dataset = Dataset(Study(session.study_folder), [session], [session], [], plan, versions, {}, [])
    tables = Tables(dataset, rehearsed={} if rehearsed is None else {session.subject: rehearsed})
    tables.add(session)
    cohort = make_cohort(tables, [session])
    trials = _of(cohort.trials, wanted)
    if trials.empty:
        return Result(None, f"There are no trials in {_place(wanted)}.")
    if wanted.last:
        return _mean_of_last(cohort, wanted, wanted.last)
    if wanted.first_block:
        return _plain_mean(trials[trials.block >= wanted.first_block], cohort, wanted)
    if trials.cell.nunique() > 1:  # an amendment can bring this about
        return Result(None, f"{wanted.phase} had several conditions.")
    if wanted.name in cohort.means:
        return _result(cohort.means[wanted.name].at[session.subject, trials.cell.iloc[0]], cohort, wanted)
    return _result(_mean(trials, wanted.name), cohort, wanted)


def _mean_of_last(cohort: Cohort, wanted: Wanted, last: int) -> Result:
    trials = cohort.in_window(Window(phase=wanted.phase, condition=wanted.condition, last=last))
    if len(trials) < last * _conditions_counted_alone(_of(cohort.trials, wanted)):
        return Result(None, f"There are not yet {last} trials.")
    return _plain_mean(trials, cohort, wanted)


def _plain_mean(trials: pd.DataFrame, cohort: Cohort, wanted: Wanted) -> Result:
    if (trials.status == "skipped").any():  # or somebody who failed most trials would be judged on the rest
        return Result(None, "One of those trials was skipped.")
    return _result(_mean(trials, wanted.name), cohort, wanted)


def _conditions_counted_alone(trials: pd.DataFrame) -> int:
    return 1 if trials.groupby("block").condition.nunique().gt(1).any() else trials.condition.nunique()


def _mean(trials: pd.DataFrame, name: str) -> float:
    return trials[name].astype(float).mean() if name in trials else math.nan


def _result(value: float, cohort: Cohort, wanted: Wanted) -> Result:
    if math.isfinite(value):
        return Result(float(value))
    flagging = (table for table in cohort.exported.values() if {"flag", "phase", "condition"} <= set(table))
    flags = [flag for table in flagging for flag in _of(table, wanted).flag.dropna() if flag]
    state = f"flagged: {flags[0]}" if flags and wanted.name in cohort.person_measures else "missing"
    return Result(None, f"Their {wanted.name} in {_place(wanted)} is {state}.")


def _of(table: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    rows = table[table.phase == wanted.phase]
    return rows[rows.condition == wanted.condition] if wanted.condition else rows


def _place(wanted: Wanted) -> str:
    return f"{wanted.condition} of {wanted.phase}" if wanted.condition else wanted.phase
