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
        "Counts that are tested by rank are not screened."
    )


def outliers(cohort: Cohort) -> list[Row]:
    rows: list[Row] = []
    for measure in (name for name in cohort.measures if not cohort.by_rank(name) and name not in cohort.subscales):
        means = cohort.tidy_means
        usual = means.groupby(["group", "cell"], dropna=False)[measure].transform("median")
        rows += _flagged(means, measure, usual, cohort.analysis.outlier_iqr)
        if measure in cohort.metrics:
            usual = cohort.trials.groupby(["subject", "cell"])[measure].transform("median")
            rows += _flagged(cohort.trials, measure, usual, cohort.analysis.outlier_iqr)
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
