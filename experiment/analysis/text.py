"""Keeps people's text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re

FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
HARMLESS = re.compile(r"[+-]?[0-9.,]*([eE][+-]?[0-9]+)?")


def as_text(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) and not HARMLESS.fullmatch(cell) else cell
