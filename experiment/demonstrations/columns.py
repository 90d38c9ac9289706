"""What each column of a table of demonstrations is: the label, a clock, a coordinate, or none of these."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from experiment.errors import Refusal
from experiment.tabular import Table, TextColumn, is_missing, is_number, is_selected, simplified

# In order of preference. Each may be followed by "id", "number" and the like.
_LABELS = (
    "demo",
    "demonstration",
    "trial",
    "episode",
    "trajectory",
    "traj",
    "take",
    "recording",
    "repetition",
    "rep",
    "run",
)
_NUMBERED = "(id|index|idx|no|nr|num|number|name)?"
_OTHER_LABELS = re.compile(f"({'|'.join(_LABELS)}|subject|participant|session|block|condition|id|label){_NUMBERED}")
_TIME_UNIT = "(s|secs?|seconds?|ms|msecs?|millis|milliseconds|us|μs|usecs?|micros|microseconds|ns|nsecs?|nanosecs?)"
_CLOCK = re.compile(
    rf".*\b(time|timestamp|stamp|clock|date|datetime|elapsed|epoch|utc|zeit|tijd)\b.*|t ?{_TIME_UNIT}?|{_TIME_UNIT}"
)
_COUNTER = re.compile(
    rf"(.* )?(seq|sequence|counter)|(step|frame|sample|row|tick|count|index|idx) ?{_NUMBERED}|dt ?{_TIME_UNIT}?"
)
_AXIS = re.compile(r"(.* |.)?[xyz]( .*)?")
_QUANTITY = re.compile(
    r"[+−-]?[.,]?[0-9][0-9.,'\s]*([eE][+-]?[0-9]+)?\s*[^\s0-9]{0,5}"
)  # a number, perhaps with a unit
_SAMPLED = 200  # cells that show what a column holds


@dataclass(frozen=True)
class Wanted:
    demo_column: str | None
    columns: str | None  # a pattern or list
    known: Sequence[str]  # the coordinates of a model, or of a folder's first file

    def expects(self, name: str) -> bool:
        stated = [self.demo_column, self.columns, *self.known]
        return bool(
            _OTHER_LABELS.fullmatch(simplified(name))
            or (len(name) < 60 and (_CLOCK.fullmatch(words(name)) or _AXIS.fullmatch(words(name))))
            or any(is_selected(name, selection) for selection in stated if selection)
        )


@dataclass(frozen=True)
class Roles:
    label: TextColumn | None
    clocks: list[TextColumn]
    counters: list[TextColumn]
    coordinates: list[TextColumn]


def words(name: str) -> str:
    """A name as lower-case words: 'header.timeStamp [ns]' is 'header time stamp ns'."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def without_units(table: Table) -> Table:
    """Passes over the rows of units or descriptions right below the header."""
    numeric = [column for column in table.columns if is_number(column.cells[-1])]
    rows = 0
    while rows < min(3, len(table) - 1):
        cells = [column.cells[rows] for column in numeric]
        texts = sum(bool(cell) and cell.casefold() != "nan" and not _QUANTITY.fullmatch(cell) for cell in cells)
        if texts <= sum(map(is_number, cells)):
            break
        rows += 1
    return table.without_first(rows) if rows else table


def roles_in(table: Table, wanted: Wanted) -> Roles:
    label = table.column(wanted.demo_column) if wanted.demo_column else _label(table)
    stated = _stated(table, wanted)
    others = [column for column in table.columns if column is not label and column not in stated]
    clocks = [column for column in others if _CLOCK.fullmatch(words(column.name)) or _counts_from_1970(column)]
    counters = [column for column in others if column not in clocks and _is_counter(column)]
    coordinates = stated or [column for column in others if column not in clocks + counters and _is_coordinate(column)]
    for column in coordinates:
        table.column(column.name)  # refuses a name that occurs twice
    if not label and not stated:
        _refuse_an_unknown_label(table, others)
    return Roles(label, clocks, counters, [column for column in coordinates if column is not label])


def _label(table: Table) -> TextColumn | None:
    for label in _LABELS:
        for column in table.columns:
            if re.fullmatch(label + _NUMBERED, simplified(column.name)):
                return table.find(label) or table.column(column.name)
    return None


def _stated(table: Table, wanted: Wanted) -> list[TextColumn]:
    if wanted.columns:
        return table.select(wanted.columns)
    known = [table.find(name) for name in wanted.known]
    return [column for column in table.columns if column in known] if all(known) else []


def _sample(column: TextColumn) -> list[str]:
    return list(islice((cell for cell in column.cells if not is_missing(cell)), _SAMPLED))


def _whole_steps(column: TextColumn) -> list[int]:
    """Between the first cells, if those are whole numbers."""
    cells = _sample(column)
    are_whole = all(re.fullmatch("[0-9]{1,20}", cell) for cell in cells)
    return [int(later) - int(earlier) for earlier, later in pairwise(cells)] if are_whole else []


def _counts_from_1970(column: TextColumn) -> bool:
    """Dates, or rising seconds or finer since 1970, whatever the column is called."""
    cells = _sample(column)
    is_time = all(re.match(r"1[0-9]{9}([0-9]{3})*\b|[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]", cell) for cell in cells)
    return is_time and len(set(cells)) > 1 and cells[0] < cells[1] and not _AXIS.fullmatch(words(column.name))


def _is_counter(column: TextColumn) -> bool:
    name = words(column.name)
    if _COUNTER.fullmatch(name):
        return True
    steps = _whole_steps(column)
    return len(steps) >= 10 and steps.count(1) >= 0.9 * len(steps) and not _AXIS.fullmatch(name)


def _is_coordinate(column: TextColumn) -> bool:
    """A column of '5 mm' counts, so that it is refused rather than lost. Remarks and names do not."""
    if not column.name or column.name.startswith("Unnamed: ") or _OTHER_LABELS.fullmatch(simplified(column.name)):
        return False
    cells = _sample(column)
    if 2 * sum(map(is_number, cells)) > len(cells):
        return True
    start = column.cells[:_SAMPLED]
    return 2 * sum(bool(_QUANTITY.fullmatch(cell)) for cell in start) > len(start)


def _refuse_an_unknown_label(table: Table, columns: list[TextColumn]) -> None:
    """A column that takes one value after another may tell the demonstrations apart."""
    for column in columns:
        changes = sum(earlier != later for earlier, later in pairwise(column.cells))
        is_label = 1 <= changes < len(table) / 5 and changes + 1 == len(set(column.cells)) and all(column.cells)
        if is_label and not _CLOCK.fullmatch(words(column.name)) and not any("." in cell for cell in _sample(column)):
            raise Refusal(
                f"{table.path} has no column 'demo'. If '{column.name}' tells the demonstrations apart, give "
                f"--demo-column '{column.name}'. If the file is one demonstration, name its coordinates with --columns."
            )
