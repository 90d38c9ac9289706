"""From a file to a table: its encoding, its delimiter, and the row that names its columns."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import BinaryIO, NamedTuple

from experiment.errors import Refusal
from experiment.tabular.table import Table, TextColumn, is_missing, is_number

MAX_BYTES = 100_000_000  # of a workbook, when unpacked
MAX_CELLS = 10_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN_ROWS = 50
DELIMITERS = ",;\t|"

Row = tuple[int, list[str]]  # the line that it ends on, and its cells
Expected = Callable[[str], bool]  # whether the caller looks for a column of this name


def read_table(path: Path, expected: Expected) -> Table:
    """Read the table whose header row has the most expected names. Titles and blank rows are passed over."""
    if path.stat().st_size > MAX_BYTES:
        raise _too_large(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".sav", ".bag", ".mcap", ".zip"):
        raise Refusal(f"{path}: {path.suffix} files cannot be read. Save it as .xlsx or as CSV.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_workbook(path, expected)
    from bs4.dammit import UnicodeDammit  # slow to import, and most commands read no table

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    text = io.StringIO(decoded, newline=None).read()
    if "\0" in text:
        raise Refusal(f"{path} is not a text file, or is damaged. Save it as 'CSV UTF-8' or as .xlsx.")
    if sum(map(text.count, DELIMITERS + "\n")) > 2 * MAX_CELLS:
        raise _too_large(path)
    start = text[:1_000_000].split("\n")[:HEADER_WITHIN_ROWS]
    headers = {mark: _header([_cells(line, mark) for line in start], expected) for mark in DELIMITERS}
    delimiter = max(DELIMITERS, key=lambda mark: (headers[mark].expected, headers[mark].names > 1, headers[mark]))
    if headers[delimiter].names <= 1 and _has_numbers_between_spaces(start):
        delimiter, text = " ", re.sub(r"(?m)^[# ]+| +$", "", text)  # NumPy and ROS put # before the header
        headers[" "] = _header([_cells(line, " ") for line in text.split("\n", len(start))[:-1]], expected)
    return _table(path, _text_rows(path, text, delimiter, _rows_above(path, headers[delimiter])), delimiter)


def _has_numbers_between_spaces(lines: list[str]) -> bool:
    return any(len(cells) > 1 and all(map(is_number, cells)) for cells in map(str.split, lines))


def _too_large(path: Path) -> Refusal:
    return Refusal(
        f"{path} is too large: the limits are {MAX_BYTES // 10**6} MB, {MAX_COLUMNS} columns and "
        f"{MAX_CELLS // 10**6} million cells. Split it, or keep fewer rows."
    )


class Candidate(NamedTuple):
    """A row that may be the header. The greatest is the likeliest."""

    expected: int
    spans_the_table: bool  # a title such as "Demo" can be expected too
    names: int
    earliness: int  # minus its number, from 0


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))[:MAX_COLUMNS]


def _header(top: list[list[str]], expected: Expected) -> Candidate:
    filled = [cells for cells in top if any(cells)] or [[]]
    width = mode(len(cells) for cells in reversed(filled))
    candidates = []
    for row, cells in enumerate(top or [[]]):
        names = [name for cell in cells if not is_missing(name := cell.strip()[:1000]) and not is_number(name)]
        spans = len(cells) == width and 2 * len(names) > sum(map(bool, filled[-1]))
        candidates.append(Candidate(sum(map(expected, names)), spans, len(names), -row))
    return max(candidates)


def _rows_above(path: Path, header: Candidate) -> int:
    if not header.names:
        raise Refusal(f"{path} has no header. One of the first {HEADER_WITHIN_ROWS} rows must name the columns.")
    return -header.earliness


def _text_rows(path: Path, text: str, delimiter: str, above: int) -> Iterator[Row]:
    lines = islice(io.StringIO(text), above, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above
    try:
        for cells in reader:
            line = above + reader.line_num
            yield line, cells
    except csv.Error as error:
        raise Refusal(f"{path}, line {line + 1}: {error}. Look for a stray quotation mark.") from None


def _read_workbook(path: Path, expected: Expected) -> Table:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return _workbook_table(path, file, expected)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise Refusal(f"{path} is not a readable workbook ({error}). Save it again as .xlsx.") from None


def _workbook_table(path: Path, file: BinaryIO, expected: Expected) -> Table:
    import openpyxl  # slow to import

    from experiment.tabular.workbook import markup_of, rows_of, unmerged

    archive = zipfile.ZipFile(file)
    if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
        raise _too_large(path)
    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    headers = {sheet: _header(list(islice(rows_of(sheet), HEADER_WITHIN_ROWS)), expected) for sheet in sheets}
    sheet = max(sheets, key=lambda sheet: headers[sheet])
    above = _rows_above(path, headers[sheet])
    fitting = [other.title for other in sheets if headers[other][:2] == headers[sheet][:2]]
    if len(fitting) > 1 and headers[sheet].expected:
        raise Refusal(f"{path}: the sheets {' and '.join(fitting)} each hold a table. Keep one.")
    markup = markup_of(sheet, was_computed=b"fullCalcOnLoad" not in archive.read("xl/workbook.xml"))
    if markup.uncomputed:
        raise Refusal(
            f"{path}: the formula in cell {markup.uncomputed[0]} was saved without its value. "
            "Open the file in Excel or LibreOffice, recalculate it, and save it again."
        )
    table = _table(path, unmerged(islice(enumerate(rows_of(sheet), 1), above, None), markup.merged), "")
    return replace(table, hidden_lines=sorted(set(markup.hidden_rows).intersection(table.lines)))


def _table(path: Path, rows: Iterator[Row], delimiter: str) -> Table:
    header_line, header = next(rows)
    lines, body, size = [], [], 0
    for line, row in rows:
        size += max(len(row), len(header))
        if max(len(row), len(header)) > MAX_COLUMNS or size > MAX_CELLS:
            raise _too_large(path)
        if "".join(row).strip() and row != header:  # joined files repeat their header
            lines.append(line)
            body.append(tuple(row))  # the garbage collector soon stops looking at tuples of strings
    if not body:
        raise Refusal(f"{path} has no rows below the header on line {header_line}.")
    columns: list[TextColumn] = []
    for number, column in enumerate(zip_longest(header, *body, fillvalue=""), 1):
        name, *values = map(str.strip, column)
        if not name and not any(values):
            continue
        if not name and columns:
            row_number = next(index for index, value in enumerate(values) if value)
            raise Refusal(
                f"{path}, line {lines[row_number]}, column {number}: '{values[row_number][:40]}' has no "
                "column name. Name or delete the column. With decimal commas, separate columns by semicolons."
            )
        columns.append(TextColumn(name, values))
    return Table(path, columns, lines, delimiter)
