"""Which column of a table holds which item of a questionnaire."""

import re
from collections import Counter
from pathlib import Path

from experiment.errors import Refusal
from experiment.tabular import Table, TextColumn, is_number, is_selected, read_table, simplified
from questionnaires.schema import Questionnaire

Answers = dict[int, TextColumn]  # by item number


def read_answers(path: Path, form: Questionnaire, selection: str | None) -> tuple[Table, Answers, list[str]]:
    """The table without its extra header rows, the columns of the items that are scored, and warnings."""
    numbers = sorted({number for members in form.subscales.values() for number in members})

    def expected(name: str) -> bool:
        return bool(selection and is_selected(name, selection)) or any(_names(name, form, n) for n in numbers)

    table = read_table(path, expected)
    answers, warnings = _selected(table, form, numbers, selection) if selection else (_named(table, form, numbers), [])
    extra = _qualtrics_rows(table)
    if not extra and _holds_the_questions(list(answers.values())):
        extra = 1
        warnings.append(f"{table.place([0])} holds questions rather than answers, so it is left out.")
    shorter = table.without_first(extra)
    return shorter, {n: shorter.columns[table.columns.index(column)] for n, column in answers.items()}, warnings


def _names(name: str, form: Questionnaire, number: int) -> int:
    """How surely a column's name means this item: by its number or key (2), by its words (1), or not (0)."""
    item, name = form.items[number - 1], simplified(name)
    if re.fullmatch(f"item0*{number}", name) or (item.key and name == simplified(item.key)):
        return 2
    wording = simplified(item.left + item.right if item.kind == "bipolar" else item.text)
    return int(bool(wording) and name.endswith(wording))


def _columns_naming(columns: list[TextColumn], form: Questionnaire, number: int) -> list[TextColumn]:
    sureness = [_names(column.name, form, number) for column in columns]
    return [column for column, sure in zip(columns, sureness, strict=True) if sure and sure == max(sureness)]


def _named(table: Table, form: Questionnaire, numbers: list[int]) -> Answers:
    found = {number: _columns_naming(table.columns, form, number) for number in numbers}
    if lacking := [f"item{number}" for number, columns in found.items() if not columns]:
        raise Refusal(
            f"{table.path}: found no column named {', '.join(lacking)} for '{form.name}'. Its columns are: "
            f"{table.listed}. Say which hold the items, as in --columns '{_pattern(table, len(numbers))}'."
        )
    for number, columns in found.items():
        if len(columns) > 1:
            raise Refusal(
                f"{table.path}: both '{columns[0].name}' and '{columns[1].name}' could be item {number}. "
                "Rename one, or choose with --columns."
            )
    answers = {number: columns[0] for number, columns in found.items()}
    for column, count in Counter(answers.values()).items():
        if count > 1:
            raise Refusal(f"{table.path}: '{column.name}' could be {count} of the items. List them with --columns.")
    return answers


def _pattern(table: Table, count: int) -> str:
    """For a message: one that fits as many columns as there are items, if there is one."""
    stems = Counter(re.sub(r"\d+$|\[.*\]$", "*", column.name) for column in table.columns)
    return next((stem for stem, columns in stems.items() if columns == count and "*" in stem), "Q4_*")


def _selected(table: Table, form: Questionnaire, numbers: list[int], selection: str) -> tuple[Answers, list[str]]:
    are_named = all(_columns_naming(table.columns, form, number) for number in numbers)
    if are_named and not any(is_selected(column.name, selection) for column in table.columns):
        return _named(table, form, numbers), [f"{table.path} has no column '{selection}'; the items' names are used."]
    columns = table.select(selection)
    if len(columns) == len(form.items):
        columns = [columns[number - 1] for number in numbers]
    if len(columns) != len(numbers):
        names = ", ".join(column.name[:40] for column in columns[:20])
        raise Refusal(
            f"{table.path}: --columns gives {len(columns)} columns ({names}), but '{form.name}' scores "
            f"{len(numbers)} items. Give one column for each item."
        )
    answers = dict(zip(numbers, columns, strict=True))
    if "*" not in selection:
        return answers, []
    found = [_columns_naming(columns, form, number) for number in numbers]
    if all(len(each) == 1 for each in found) and len({each[0] for each in found}) == len(found):
        return {number: each[0] for number, each in zip(numbers, found, strict=True)}, []
    endings = [int(digits[1]) for column in columns if (digits := re.search(r"(\d{1,9})\W?$", column.name))]
    if len(endings) < len(columns) or endings == sorted(endings):
        return answers, []
    order = ", ".join(column.name for column in columns)
    return answers, [f"{table.path}: the items are taken in the file's order, {order}. List the columns to change it."]


def _qualtrics_rows(table: Table) -> int:
    """Qualtrics writes the questions below the header, and then a row of its own identifiers."""
    marked = (row for column in table.columns for row, cell in enumerate(column.cells[:2]) if '"ImportId"' in cell)
    return 1 + next(marked, -1)


def _holds_the_questions(columns: list[TextColumn]) -> bool:
    """Whether the first row has another text for each item. Texts may be numbered in order, but not as choices are."""
    first = [column.cells[0] for column in columns]
    leading = [int(digits[1]) for cell in first if (digits := re.match(r"\W?(\d{1,9})", cell))]
    return (
        len(set(first)) == len(first) > 2
        and all(len(cell) > 5 and not is_number(cell) for cell in first)
        and (not leading or leading == list(range(1, len(first) + 1)))
        and not any(set(first) & set(column.cells[1:]) for column in columns)
        and not all(re.search("agree", cell, re.IGNORECASE) and len(cell) < 30 for cell in first)
    )
