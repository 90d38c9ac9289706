"""The one reader of tables that people save: CSV, TSV and xlsx. Its interface is the names below."""

from experiment.tabular.reading import read_table
from experiment.tabular.table import Table, TextColumn, is_missing, is_number, is_selected, simplified

__all__ = ["Table", "TextColumn", "is_missing", "is_number", "is_selected", "read_table", "simplified"]
