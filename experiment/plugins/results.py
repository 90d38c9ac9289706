"""For a procedure's report: from the rows of trials.csv back to what it recorded, and on to tables of its own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

from experiment.plugins.procedure import Procedure
from experiment.plugins.task_report import Column, Row
from experiment.storage.session import Session
from experiment.storage.trial_records import TrialRecord
from protocols.schedule import TRAINING
from protocols.units import for_people

if TYPE_CHECKING:
    import pandas as pd

    from experiment.analysis.cohort import Cohort

Table = TypeVar("Table", bound=Procedure)

CELL_COLUMNS = {
    "group": Column(str, "", "The between-subject group, if the protocol has groups"),
    "phase": Column(str, "", "The part of the study, if the protocol has phases"),
    "visit": Column(int, "", "The visit to the lab, from 1"),
    "condition": Column(str, "", "The condition"),
}
LOG_JND = Column(
    float, "", "The natural logarithm of the just-noticeable difference. A difference of 0.69 is a factor of 2"
)


def by_cell(trials: "pd.DataFrame") -> Iterator[tuple[Row, "pd.DataFrame"]]:
    """One person's analysed trials in each phase and condition, with their values of CELL_COLUMNS."""
    analysed = trials[(trials.condition != TRAINING) & ~trials.excluded]
    for _, of_cell in analysed.groupby(["phase", "condition"], sort=False, dropna=False):
        yield {name: of_cell[name].iloc[0] for name in CELL_COLUMNS}, of_cell


def table_of(kind: type[Table], session: Session, trials: "pd.DataFrame") -> Table:
    """The procedure's table, as these trials of one phase and condition ran under it."""
    return kind.of(session.trial_condition(int(trials.block.iloc[0]), int(trials.trial.iloc[0])))


def records_of(session: Session, trials: "pd.DataFrame") -> list[TrialRecord]:
    """Skipped trials have none."""
    records = session.progress.records
    places = zip(trials.block.tolist(), trials.trial.tolist(), strict=True)
    return [records[place] for place in places if place in records]


def with_cell(cohort: "Cohort", table: str) -> "pd.DataFrame":
    """An exported table that has CELL_COLUMNS, with each row's `cell`, in the report's order."""
    cells = cohort.cells[["phase", "condition"]].rename_axis("cell").reset_index()
    rows = cohort.exported[table].fillna({"phase": "", "group": ""})
    return cells.merge(rows.astype({"phase": str, "condition": str}), on=["phase", "condition"])


def log_jnd_label(unit: str) -> str:
    """Where the JND itself is shown in another unit, this says which."""
    return "Log JND" if for_people(unit).scale == 1 else f"Log of the JND in {unit}"
