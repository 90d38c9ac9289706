"""Scores answers that were collected on paper or in a web form."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiment.analysis.text import as_text
from experiment.errors import Refusal
from experiment.tabular import Table, read_table
from questionnaires.errors import QuestionnaireError
from questionnaires.schema import Item, Questionnaire
from questionnaires.scoring import answer_range, item_score, score_range


class ScoredSheet(NamedTuple):
    csv: str
    incomplete_lines: list[int]  # where a missing answer left a subscale empty


def score_sheet(path: Path, questionnaire: Questionnaire, coding: str = "boxes") -> ScoredSheet:
    """The table with a column added for each subscale. `coding` is boxes, signed or scored."""
    if not questionnaire.subscales:
        raise Refusal(f"'{questionnaire.name}' has nothing to score. Give its file a [subscales] table.")
    numbers = sorted({number for members in questionnaire.subscales.values() for number in members})
    names = [f"item{number}" for number in numbers]
    table = read_table(path, names)
    for subscale in questionnaire.subscales:
        if taken := table.find(subscale):
            raise Refusal(f"{path} already has a column '{taken}'. Rename or delete it, and score again.")
    values = table.numbers(names, allow_empty=True)
    scores = {
        number: _column_scores(table, name, column, questionnaire.items[number - 1], coding)
        for number, name, column in zip(numbers, names, values.T, strict=True)
    }
    means = np.array([np.mean([scores[n] for n in members], axis=0) for members in questionnaire.subscales.values()])
    columns = [_each_distinct(cells) for cells in table.cells.values()]
    columns += [["" if mean != mean else str(mean) for mean in row] for row in (means.round(10) + 0).tolist()]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*map(as_text, table.cells), *questionnaire.subscales])
    writer.writerows(zip(*columns, strict=True))
    return ScoredSheet(text.getvalue(), [table.lines[row] for row in np.flatnonzero(np.isnan(means).any(axis=0))])


def _each_distinct(cells: list[str]) -> list[str]:
    safe = {cell: as_text(cell) for cell in set(cells)}
    return [safe[cell] for cell in cells]


def _column_scores(table: Table, name: str, values: np.ndarray, item: Item, coding: str) -> np.ndarray:
    distinct, first_rows, which = np.unique(values, return_index=True, return_inverse=True)
    scores = np.full(len(distinct), np.nan)
    for index in np.argsort(first_rows):
        if not np.isnan(value := float(distinct[index])):
            try:
                scores[index] = _score(item, value, coding)
            except QuestionnaireError:
                row = first_rows[index]
                low, high = answer_range(item) if coding == "boxes" else score_range(item)
                hint = _remedy(item, value, coding)
                cause = f"'{table.text(name)[row]}' is not one of the answers from {low:g} to {high:g}. {hint}"
                raise table.refusal(row, name, cause) from None
    return scores[which]


def _remedy(item: Item, value: float, coding: str) -> str:
    if item.kind == "bipolar" and coding == "boxes" and value < 1:
        return "If the file holds scores such as +2 to -2, give --coding signed or --coding scored."
    if item.kind == "bipolar" and coding != "boxes" and value > 1:
        return "If the file counts the boxes from the left, give --coding boxes."
    return "Correct it, or delete the row if it holds totals."


def _score(item: Item, value: float, coding: str) -> float | None:
    if coding == "scored":
        item = item.model_copy(update={"mirrored": False})
    if coding != "boxes" and item.kind == "bipolar":
        value = score_range(item)[1] + 1 - value
    return item_score(item, value)
