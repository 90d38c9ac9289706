"""Every table but the samples, as one Excel workbook."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import xlsxwriter

from experiment.analysis.dataset import Dataset
from experiment.analysis.means import all_tables
from experiment.analysis.tables import Tables
from experiment.errors import Refusal
from experiment.export.csv_files import column_table
from experiment.storage.study import Session

MAX_ROWS = 1_048_575  # of a sheet, below its header


def write(dataset: Dataset, sessions: Iterable[Session], out: Path) -> None:
    """`out` is the workbook if it ends in .xlsx, and otherwise a folder for tables.xlsx."""
    tables = all_tables(Tables(dataset).add_all(sessions))
    if out.suffix.lower() != ".xlsx":
        out.mkdir()
        out /= "tables.xlsx"
    described = column_table({name: columns for name, (_, columns) in tables.items()})
    _write_sheets({name: table for name, (table, _) in tables.items()} | {"columns": described}, out)


def _write_sheets(sheets: dict[str, pa.Table], file: Path) -> None:
    with file.open("xb") as stream, xlsxwriter.Workbook(stream, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            if len(table) > MAX_ROWS:
                raise Refusal(f"The {name} table has more rows than Excel can hold. Use --format csv.")
            sheet = book.add_worksheet(name)
            columns = table.to_pydict()
            for index, (heading, cells) in enumerate(columns.items()):
                longest = max(len(str(cell)) for cell in [heading, *cells[:100]])
                sheet.set_column(index, index, min(60, longest + 4))
                sheet.write_string(0, index, heading, bold)
            # The type picks the writer, so that no text can become a formula or a link.
            writers = {str: sheet.write_string, bool: sheet.write_boolean}
            for row, cells in enumerate(zip(*columns.values(), strict=True), 1):
                for index, cell in enumerate(cells):
                    if cell is not None:
                        writers.get(type(cell), sheet.write_number)(row, index, cell)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), len(columns) - 1)
