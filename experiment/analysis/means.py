"""means.csv and wide.csv: the numbers that the report's tests are made on, for other statistics programs."""

from collections.abc import Mapping
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from experiment.analysis.cohort import Cohort
from experiment.analysis.cohort_building import make_cohort
from experiment.analysis.columns import DESIGN, GROUP, ORIGIN, SUBJECT, Column, Columns, count, measure
from experiment.analysis.spss_names import Parts, variable_names
from experiment.analysis.tables import Tables, arrow_table

T = TypeVar("T")

POSITION = {"block": count("The block's place in the session; empty if the condition was mixed with others")}


def mean_tables(cohorts: list[Cohort]) -> dict[str, tuple[pa.Table, Columns]]:
    """Each with its columns."""
    long: Columns = SUBJECT | DESIGN
    wide: dict[Parts, Column] = _by_parts(SUBJECT | GROUP)
    long_rows, wide_rows = [], []
    for cohort in cohorts:
        long |= cohort.factors | POSITION | {name: measure(*cohort.explain(name)) for name in cohort.means}
        long_rows += _with_origin(cohort.tidy_means, cohort)
        between = {name: column for name, column in cohort.factors.items() if name in cohort.between}
        wide |= _by_parts(between)
        spread = {}
        for name, means in cohort.means.items():
            for cell, values in means.dropna(axis=1, how="all").items():
                phase, condition = cohort.cells.loc[cell, ["phase", "condition"]]
                parts = (name, condition) if cell == condition else (name, phase, condition)
                unit, meaning = cohort.explain(name)
                spread[parts], wide[parts] = values.to_dict(), measure(unit, f"{name} in {cell}. {meaning}")
        for row in _with_origin(cohort.people[["group", *between]].reset_index(), cohort):
            wide_rows.append(_by_parts(row) | {parts: values[row["subject"]] for parts, values in spread.items()})
    tables = {"means": (long_rows, long | ORIGIN), "wide": _named_for_spss(wide_rows, wide | _by_parts(ORIGIN))}
    return {name: (arrow_table(rows, columns), columns) for name, (rows, columns) in tables.items()}


def _by_parts(named: Mapping[str, T]) -> dict[Parts, T]:
    return {(name,): value for name, value in named.items()}


def _named_for_spss(rows: list[dict[Parts, object]], columns: dict[Parts, Column]) -> tuple[list[dict], Columns]:
    names = variable_names(list(columns))
    described = {}
    for parts, column in columns.items():
        is_renamed_factor = len(parts) == 1 and names[parts] != parts[0]
        described[names[parts]] = (
            column._replace(meaning=f"{parts[0]}. {column.meaning}") if is_renamed_factor else column
        )
    return [{names[parts]: value for parts, value in row.items()} for row in rows], described


def _with_origin(table: pd.DataFrame, cohort: Cohort) -> list[dict]:
    origin = {name: table.subject.map(cohort.people[name]) for name in ORIGIN if name not in table}
    return table.assign(**origin).replace("", None).to_dict("records")


def all_tables(tables: Tables) -> dict[str, tuple[pa.Table, Columns]]:
    """Every table of an export but the samples, each with its columns."""
    cohorts = tables.dataset.cohorts(tables.dataset.selection().included)
    means = mean_tables([make_cohort(tables, members) for members in cohorts])
    return {name: (tables[name], tables.described(name)) for name in tables.columns} | means
