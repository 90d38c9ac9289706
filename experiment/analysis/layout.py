"""Where a row stands in the design: its group, phase, visit, condition and factor levels."""

from experiment.analysis.columns import Column, Columns
from experiment.plugins.task_report import Row
from experiment.storage.study import Session


def position(session: Session, block: int | None, condition: str | None) -> Row:
    """The design's columns of any table."""
    row: Row = {"group": session.group or None, "block": block, "condition": condition or None}
    if block is not None and (planned := session.progress.blocks.get(block)):
        row |= {"phase": planned.phase or None, "visit": planned.visit}
    return row | session.during(block).protocol.levels(condition, session.group)


def add_columns(columns: Columns, values: Row, meaning: str) -> None:
    """A column for each of a protocol's values, of a type that also holds those that came before."""
    for name, value in values.items():
        columns[name] = widened(columns.get(name, Column(type(value), "", meaning)), type(value))


def widened(column: Column, kind: type) -> Column:
    """So that it holds values of this type too."""
    kinds = {column.type, kind}
    if len(kinds) == 1 and kind in (int, float, bool):
        return column
    if kinds <= {bool, int}:
        return column._replace(type=int)
    return column._replace(type=float if kinds <= {bool, int, float} else str)
