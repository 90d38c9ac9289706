"""Every table but the samples, as one Excel workbook."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from experiment.analysis.output import one_at_a_time
from experiment.analysis.tables import Tables
from experiment.errors import Refusal
from experiment.export.csv_files import column_table
from experiment.storage.study import Session

MAX_ROWS = 1_048_575  # of a sheet, below its header


def write(sessions: Iterable[Session], out: Path) -> list[str]:
    """`out` is the workbook if it ends in .xlsx, and otherwise a folder for tables.xlsx."""
    tables = Tables()
    for session in one_at_a_time(sessions):
        tables.add(session)
    if out.suffix.lower() != ".xlsx":
        out.mkdir()
        out /= "tables.xlsx"
    _write_sheets({name: tables[name] for name in tables.columns} | {"columns": column_table(tables.columns)}, out)
    return tables.problems


def _write_sheets(sheets: dict[str, pl.DataFrame], file: Path) -> None:
    import xlsxwriter

    with file.open("xb") as stream, xlsxwriter.Workbook(stream, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            if len(table) > MAX_ROWS:
                raise Refusal(f"The {name} table has more rows than Excel can hold. Use --format csv.")
            sheet = book.add_worksheet(name)
            for index, column in enumerate(table):
                longest = max(len(str(cell)) for cell in [column.name, *column.head(100)])
                sheet.set_column(index, index, min(60, longest + 4))
            sheet.write_row(0, 0, table.columns, bold)
            # The type picks the writer, so that no text can become a formula or a link.
            writers = {str: sheet.write_string, bool: sheet.write_boolean}
            for row, cells in enumerate(table.iter_rows(), 1):
                for index, cell in enumerate(cells):
                    if cell is not None:
                        writers.get(type(cell), sheet.write_number)(row, index, cell)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), table.width - 1)
