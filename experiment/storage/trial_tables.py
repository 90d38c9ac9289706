"""A phase's table of trials, as the rows of its protocol."""

import re
from pathlib import Path
from typing import Any

from experiment.tabular import Table, TextColumn, is_number, read_table
from protocols import source
from protocols.errors import ProtocolError
from protocols.phases import MAX_TRIALS

COUNT = ("count", "repetitions", "repeats")
UNREAD = ("", "trial", "note", "notes", "remark", "remarks", "comment", "comments")
LABEL = re.compile(r"label(_[a-z0-9_]{1,34})?")
# As spreadsheets write them in any language: #N/A, #DIV/0!, #WERT!, #NOM?, #NV, Err:502
ERROR = re.compile(r"#([A-ZÀ-ÝА-Я¡¿/0 ._]+[!?]|N/[ABD]|NV|Н/Д|#+)|Err:\d+")


def read_trials(file: Path) -> list[dict[str, Any]]:
    """`protocols.spelling` later gives names and words the letter case that the protocol has."""
    table = read_table(file, lambda name: name.lower() in ("condition", "path") or "." in name)
    if table.hidden_lines:
        raise ProtocolError(
            f"{file}: row {table.hidden_lines[0]} is hidden or filtered out, so it is not clear whether it should run. "
            "Show all rows, and delete those that should not."
        )
    cells = _values(table, _columns(table))
    rows: list[dict[str, Any]] = []
    for index, line in enumerate(table.lines):
        given = {name: column[index] for name, column in cells.items() if column[index] != ""}
        if "condition" in cells and not given:
            raise ProtocolError(f"{table.place([index])} has no condition and no value. Delete it if it is no trial.")
        count = given.pop("count", 1)
        if type(count) is not int or not 0 <= count <= MAX_TRIALS - len(rows):
            raise ProtocolError(
                f"{table.place([index])}: a count is a whole number from 0, and a table has at most {MAX_TRIALS} "
                f"trials. This row asks for {count}."
            )
        row: dict[str, Any] = {name: given[name] for name in ("condition", "path") if name in given}
        row["labels"] = {name: value for name, value in given.items() if LABEL.fullmatch(name)}
        row["settings"] = source.nested({name: value for name, value in given.items() if "." in name})
        rows += [row | {"line": line}] * count
    if not rows:
        raise ProtocolError(f"{file} has no trials: every count is 0.")
    return rows


def _columns(table: Table) -> dict[str, TextColumn]:
    """Those that are read, by what they are."""
    columns: dict[str, TextColumn] = {}
    for column in table.columns:
        name = "count" if column.name.lower() in COUNT else column.name.lower()
        if name in columns:
            raise ProtocolError(f"{table.path}: the columns '{columns[name].name}' and '{column.name}' are the same.")
        if name in ("condition", "path", "count") or "." in name or LABEL.fullmatch(name):
            columns[name] = column
        elif name not in UNREAD:
            raise ProtocolError(
                f"{table.path}: the column '{column.name}' is not condition, path, count, trial or note. "
                "If it is a setting, name it with its table, as in guidance.stiffness_n_m. "
                f"To keep it beside the results, name it label_{re.sub(r'[^a-z0-9]+', '_', name)[:34]}."
            )
    return columns


def _values(table: Table, columns: dict[str, TextColumn]) -> dict[str, list[Any]]:
    """Numbers where a column has any, and otherwise text. An empty cell is ""."""
    for column in columns.values():
        for index, cell in enumerate(column.cells):
            if ERROR.fullmatch(cell):
                raise table.refusal(index, column, f"{cell} is a spreadsheet's error. Mend its formula.")
    values: dict[str, list[Any]] = {name: list(column.cells) for name, column in columns.items()}
    texts = [name for name in columns if name == "condition" or LABEL.fullmatch(name)]
    numeric = [name for name, column in columns.items() if name not in texts and any(map(is_number, column.cells))]
    for name, numbers in zip(numeric, table.numbers([columns[name] for name in numeric]).T.tolist(), strict=True):
        values[name] = list(map(_plain, numbers))
    return values


def _plain(number: float) -> int | float | str:
    if number != number:
        return ""
    return int(number) if number.is_integer() else number
