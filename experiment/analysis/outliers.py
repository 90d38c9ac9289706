"""Trials and people beyond Tukey's fences. They are flagged for the experimenter to judge, and never dropped."""

import pandas as pd

from experiment.analysis.cohort import Cohort
from experiment.plugins.task_report import Row

LEAST_VALUES = 8  # quartiles of fewer say little


def rule(cohort: Cohort) -> str:
    return (
        f"A value is flagged if it lies more than {cohort.analysis.outlier_iqr:g} interquartile ranges beyond the "
        f"nearer quartile of {LEAST_VALUES} or more values in the same group, phase and condition. For people, the "
        "values are their means. For trials, they are the differences from that person's median. "
        "Counts that are tested by rank are not screened, nor are the task's metrics where the settings changed from "
        "trial to trial."
    )


def outliers(cohort: Cohort) -> list[Row]:
    rows: list[Row] = []
    changing = {place[1:] for place, own in cohort.differences.items() if len(own) > 1}  # phases and conditions
    means, trials = (
        table[~pd.MultiIndex.from_frame(table[["phase", "condition"]]).isin(changing)]
        for table in (cohort.tidy_means, cohort.trials)
    )
    for measure in (name for name in cohort.measures if not cohort.by_rank(name) and name not in cohort.subscales):
        own = means if measure in cohort.metrics else cohort.tidy_means
        usual = own.groupby(["group", "cell"], dropna=False)[measure].transform("median")
        rows += _flagged(own, measure, usual, cohort.analysis.outlier_iqr)
        if measure in cohort.metrics:
            usual = trials.groupby(["subject", "cell"])[measure].transform("median")
            rows += _flagged(trials, measure, usual, cohort.analysis.outlier_iqr)
    return sorted(rows, key=lambda row: (row["attempt"] is not None, row["subject"], row["attempt"] or 0))


def _flagged(table: pd.DataFrame, measure: str, usual: pd.Series, reach: float) -> list[Row]:
    off = table[measure] - usual
    alike = off.groupby([table.group, table.cell], dropna=False)
    low, high = alike.transform("quantile", 0.25), alike.transform("quantile", 0.75)
    fence = (reach * (high - low)).where((alike.transform("count") >= LEAST_VALUES) & (high - low > 1e-9))
    return [
        {
            "subject": row["subject"],
            "attempt": int(row["attempt"]) if pd.notna(row.get("attempt")) else None,
            "condition": row["cell"],
            "metric": measure,
            "value": float(row[measure]),
            "median": row["_usual"],
        }
        for row in table.assign(_usual=usual)[(off < low - fence) | (off > high + fence)].to_dict("records")
    ]
