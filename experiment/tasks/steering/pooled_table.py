"""The summary in the form of the thesis's Table 2, for comparing with it."""

from experiment.plugins.task_report import ReportTable, Row
from experiment.reporting import Cohort

CAPTION = "As in Table 2 of Seuren (2018): over people and paths together, so the SD also holds the paths' differences"
STATISTICS = {"mean": "Mean", "std": "SD"}


def pooled_table(cohort: Cohort) -> ReportTable:
    """Empty with one path, where it would repeat the summary."""
    rows: list[Row] = []
    for group, people in (cohort.groups or {"": cohort.people.index}).items():
        means = cohort.path_means[cohort.path_means.index.isin(people, "subject")]
        if len(means.index.unique("path")) < 2:
            continue
        where = {"group": group} if group else {}
        for metric in means[cohort.metrics].dropna(axis=1, how="all"):
            for statistic, name in STATISTICS.items():
                values = means[metric].groupby("cell").agg(statistic).reindex(cohort.cells.index)
                rows.append(where | {"measure": cohort.label(metric), "statistic": name} | values.to_dict())
    return ReportTable("people_and_paths", CAPTION, rows, {name: name for name in cohort.cells.index})
