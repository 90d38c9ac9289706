"""The time of each row, from the best of a table's clocks and counters."""

import re
from datetime import UTC, datetime

import numpy as np

from experiment.demonstrations.columns import Roles, words
from experiment.tabular import Table, TextColumn, is_missing, is_number, simplified

_PREFERRED = ("t", "ts", "tms", "time", "times", "timems", "timestamp", "step")
_FRACTION = re.compile(r"(.*)\b(nanosecs?|nsecs?)")


def choose_clock(roles: Roles) -> list[TextColumn]:
    """None, one, or the seconds and the nanoseconds of one clock, as the Robot Operating System writes them."""
    rising = [column for column in roles.counters if _rises(column)]
    for name in _PREFERRED:
        for column in roles.clocks + roles.counters:
            if simplified(column.name) == name and (_is_fine(column) or len(roles.clocks) < 2):
                return [column]
    clocks = [[column] for column in roles.clocks if _is_readable(column)]
    for (column,) in list(clocks):
        if fraction := _FRACTION.fullmatch(words(column.name)):
            whole = [each for each in roles.clocks if re.fullmatch(f"{fraction[1]}secs?", words(each.name))]
            clocks[clocks.index([column])] = [*whole[:1], column]
    return next((clock for clock in clocks if _is_fine(clock[-1])), rising[:1])


def is_numeric(column: TextColumn) -> bool:
    return is_number(_first(column))


def seconds_of_dates(table: Table, column: TextColumn) -> np.ndarray:
    """Since the first row, with NaN in empty cells."""
    moments = [_moment(cell) for cell in column.cells]
    for row, moment in enumerate(moments):
        if moment is None and not is_missing(cell := column.cells[row]):
            cause = f"'{cell[:40]}' is not a time. Write a number, or as in 2026-03-02 14:05:09.250."
            raise table.refusal(row, column, cause)
    first = next(filter(None, moments), None)
    return np.array([(moment - first).total_seconds() if moment and first else np.nan for moment in moments])


def _moment(cell: str) -> datetime | None:
    dated = f"2000-01-01 {cell}" if re.match(r"\d\d:", cell) else cell.replace("/", "-")
    try:
        moment = datetime.fromisoformat(dated)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _first(column: TextColumn) -> str:
    return next((cell for cell in column.cells if not is_missing(cell)), "")


def _is_readable(column: TextColumn) -> bool:
    return is_numeric(column) or _moment(_first(column)) is not None


def _is_fine(column: TextColumn) -> bool:
    """Whether it ticks with most rows, as a date or whole seconds do not."""
    start = column.cells[:100]
    return 2 * np.not_equal(start[1:], start[:-1]).sum() >= len(start) - 1


def _rises(counter: TextColumn) -> bool:
    """Without wrapping round or starting again. A gap in it then shows a lost sample."""
    if not all(cell.isdecimal() for cell in counter.cells):
        return False
    return bool((np.diff(np.array(counter.cells, float)) > 0).all()) and not words(counter.name).startswith("dt")
