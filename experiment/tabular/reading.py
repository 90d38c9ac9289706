"""The one reader of tables that people save: CSV, TSV and xlsx."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiment.errors import Refusal

MAX_BYTES = 100_000_000  # of a workbook, when unpacked
MAX_CELLS = 10_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN_ROWS = 50
DELIMITERS = ",;\t|"

NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
NOT_PLAIN = re.compile(r"[^0-9eE.+-]")
NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}

Row = tuple[int, list[str]]  # the line that it ends on, and its cells


def simplified(name: str) -> str:
    """A column's name without case, accents, spaces or punctuation: 'Ítem_1 ' is 'item1'."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


@dataclass(frozen=True)
class Table:
    path: Path
    cells: dict[str, list[str]]  # by the file's own names; "" is a first column of row labels with no name
    lines: list[int]  # of each row in the file
    delimiter: str  # empty for a workbook

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return [name for name in self.cells if name]

    def find(self, name: str) -> str | None:
        """The file's spelling of this column, if it has it."""
        if name in self.cells:
            return name
        matches = [own for own in self.names if simplified(own) == simplified(name)]
        if len(matches) > 1:
            raise Refusal(f"{self.path}: both '{matches[0]}' and '{matches[1]}' could be '{name}'. Rename one.")
        return matches[0] if matches else None

    def text(self, name: str) -> list[str]:
        own = self.find(name)
        if own is None:
            raise Refusal(f"{self.path} has no column '{name}'. Its columns are: {', '.join(self.names)}.")
        return self.cells[own]

    def refusal(self, row: int, name: str, cause: str) -> Refusal:
        """An error about one cell. Rows count from 0."""
        return Refusal(f"{self.path}, line {self.lines[row]}, column '{self.find(name)}': {cause}")

    def numbers(self, names: Sequence[str], *, allow_empty: bool = False) -> np.ndarray:
        """These columns as (rows, columns) floats, with NaN in empty cells if those are allowed.

        Ask for all numeric columns at once: one column's 0,5 settles what another's 1,234 means.
        """
        columns = [self.text(name) for name in names]
        decimal_marks = self._decimal_marks(columns)
        values = np.empty((len(self), len(names)))
        for index, (name, cells) in enumerate(zip(names, columns, strict=True)):
            plain = _plain_numbers(cells, decimal_marks)
            if plain is None:
                plain = np.array([self._number(row, name, cell, decimal_marks) for row, cell in enumerate(cells)])
            values[:, index] = plain
        if not allow_empty and np.isnan(values).any():
            row, index = np.argwhere(np.isnan(values))[0]
            raise self.refusal(row, names[index], "the number is missing. Fill it in, or delete the row.")
        return values

    def _decimal_marks(self, columns: list[list[str]]) -> str:
        """The marks that some cell proves to be decimal, as 0,5 does and 1,234 does not."""
        filled = [(cells, "".join(cells)) for cells in columns]
        proven = "".join(
            mark
            for mark in ".,"
            if any(
                mark in cell and not MAYBE_THOUSANDS.fullmatch(cell.replace("−", "-"))
                for cells, joined in filled
                if mark in joined
                for cell in cells
            )
        )
        return proven or ("" if self.delimiter == ";" else ".")

    def _number(self, row: int, name: str, cell: str, decimal_marks: str) -> float:
        if cell.casefold() in NO_VALUE:
            return np.nan
        text = cell.replace("−", "-")
        if not NUMBER.fullmatch(text) or not np.isfinite(value := float(text.replace(",", "."))):
            raise self.refusal(row, name, f"'{cell[:40]}' is not a number. Write digits alone, as in 0.25.")
        if MAYBE_THOUSANDS.fullmatch(text) and text[-4] != decimal_marks:
            whole = text[:-4] + text[-3:]
            raise self.refusal(row, name, f"'{cell}' could mean {value:g} or {whole}. Write {value:.4f} or {whole}.")
        return value


def _plain_numbers(cells: list[str], decimal_marks: str) -> np.ndarray | None:
    """A whole column at once, or None if some cell needs a closer look."""
    joined = "".join(cells)
    if decimal_marks == "," and "." not in joined:
        cells, joined = [cell.replace(",", ".") for cell in cells], joined.replace(",", ".")
    elif decimal_marks != "." and "." in joined:
        return None
    if NOT_PLAIN.search(joined):
        return None
    try:
        values = np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read the table whose header row names all of `required`. Titles and blank rows are passed over."""
    if path.stat().st_size > MAX_BYTES:
        raise _too_large(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise Refusal(f"{path}: {path.suffix} files cannot be read. Save it as .xlsx or as CSV UTF-8.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_workbook(path, required)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    if sum(map(text.count, DELIMITERS + "\n")) > 2 * MAX_CELLS:
        raise _too_large(path)
    start = text[:1_000_000].split("\n")[:HEADER_WITHIN_ROWS]
    tops = {mark: [line.split(mark, MAX_COLUMNS) for line in start] for mark in DELIMITERS}
    delimiter = min(DELIMITERS, key=lambda mark: _header(tops[mark], required))
    above = _find_header(path, tops[delimiter], required)
    return _table(path, _text_rows(path, text, delimiter, above), delimiter)


def _too_large(path: Path) -> Refusal:
    return Refusal(
        f"{path} is too large: the limits are {MAX_BYTES // 10**6} MB, {MAX_COLUMNS} columns and "
        f"{MAX_CELLS // 10**6} million cells. Split it, or keep fewer rows."
    )


class Candidate(NamedTuple):
    """A row that may be the header. The least is the likeliest."""

    lacks: int
    stands_alone: bool  # a title such as "Demo" can match too
    row: int
    lacking: list[str]


def _header(top: list[list[str]], required: Sequence[str]) -> Candidate:
    candidates = []
    for row, cells in enumerate(top or [[]]):
        names = {simplified(cell[:200]) for cell in cells} - {""}
        lacking = [name for name in required if simplified(name) not in names]
        candidates.append(Candidate(len(lacking), len(names) < 2, row, lacking))
    return min(candidates)


def _find_header(path: Path, top: list[list[str]], required: Sequence[str]) -> int:
    *_, row, lacking = _header(top, required)
    if lacking:
        place = f", line {row + 1}" if len(lacking) < len(required) else ""
        raise Refusal(
            f"{path}{place}: found no column named {', '.join(lacking)}. One of the first "
            f"{HEADER_WITHIN_ROWS} rows must name the columns."
        )
    return row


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


def _read_workbook(path: Path, required: Sequence[str]) -> Table:
    import openpyxl

    def rows(sheet: "openpyxl.worksheet.worksheet.Worksheet") -> Iterator[list[str]]:
        sheet.reset_dimensions()  # other programs misstate them
        return (["" if cell is None else str(cell) for cell in row] for row in sheet.values)

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles and extensions
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise _too_large(path)
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            tops = {sheet: list(islice(rows(sheet), HEADER_WITHIN_ROWS)) for sheet in sheets}
            lacking = {sheet: _header(top, required).lacking for sheet, top in tops.items()}
            fitting = [sheet.title for sheet in sheets if not lacking[sheet]]
            if len(fitting) > 1:
                raise Refusal(f"{path}: the sheets {' and '.join(fitting)} each hold a table. Keep one.")
            sheet = min(sheets, key=lambda sheet: len(lacking[sheet]))
            above = _find_header(path, tops[sheet], required)
            return _table(path, islice(enumerate(rows(sheet), 1), above, None), "")
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise Refusal(f"{path} is not a readable workbook ({error}). Save it again as .xlsx.") from None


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
    cells: dict[str, list[str]] = {}
    for number, column in enumerate(zip_longest(header, *body, fillvalue=""), 1):
        name, *values = map(str.strip, column)
        if not name and not any(values):
            continue
        if not name and cells:
            row_number = next(index for index, value in enumerate(values) if value)
            raise Refusal(
                f"{path}, line {lines[row_number]}, column {number}: '{values[row_number][:40]}' has no "
                "column name. Name or delete the column. With decimal commas, separate columns by semicolons."
            )
        if name in cells:
            raise Refusal(f"{path}, line {header_line}: two columns are named '{name}'. Rename one.")
        cells[name] = values
    return Table(path, cells, lines, delimiter)
