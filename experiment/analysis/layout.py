"""Where a block or a trial stands in the design: its group, phase, visit, condition and factor levels."""

from experiment.plugins.task_report import Row
from experiment.storage.study import Session


def condition_of(session: Session, block: int, trial: int) -> str:
    return session.progress.trial(block, trial).condition


def position(session: Session, block: int | None, condition: str | None) -> Row:
    """The design's columns of any table."""
    row: Row = {"group": session.group or None, "block": block, "condition": condition}
    if block in session.progress.blocks:
        row |= {"phase": None, "visit": 1}
    return row | levels(session, condition)


def levels(session: Session, condition: str | None) -> Row:
    return {}
