"""A table of answers, with its subscales added."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiment.analysis.text import as_text
from experiment.answers.coding import Coding, read_values, scores_of
from experiment.answers.columns import read_answers
from experiment.answers.plausibility import doubt_about_the_coding, doubt_about_the_range
from experiment.errors import Refusal
from experiment.tabular import Table
from questionnaires.schema import Questionnaire
from questionnaires.scoring import from_sum


class ScoredSheet(NamedTuple):
    csv: str
    warnings: list[str]


def score_sheet(path: Path, form: Questionnaire, coding: Coding, columns: str | None = None) -> ScoredSheet:
    """`columns` is a pattern or list of the items' columns. Without it they are found by their names."""
    if not form.subscales:
        raise Refusal(f"'{form.name}' has nothing to score. Give its file a [subscales] table.")
    table, answers, warnings = read_answers(path, form, columns)
    for subscale in form.subscales:
        if taken := table.find(subscale):
            raise Refusal(f"{path} already has a column '{taken.name}'. Rename or delete it, and score again.")
    values = read_values(table, answers, form, coding)
    scores = dict(zip(answers, scores_of(table, answers, form, coding, values).T, strict=True))
    doubts = [
        (doubt_about_the_range([form.items[number - 1] for number in answers], values, coding), coding.range),
        (doubt_about_the_coding(form, scores, coding), coding.name),
    ]
    for doubt, stated in doubts:
        if doubt and not stated:
            raise Refusal(f"{path}: {doubt}")
        if doubt:
            warnings.append(f"{path}: {doubt.rpartition(' If ')[0]}")  # without the way to confirm it
    sums = {name: np.sum([scores[number] for number in numbers], axis=0) for name, numbers in form.subscales.items()}
    results = {name: from_sum(form, name, total) for name, total in sums.items()}
    if len(incomplete := np.flatnonzero(np.isnan(values).any(axis=1))):
        warnings.append(f"{table.place(incomplete)}: an answer is missing, so its subscale is left empty.")
    return ScoredSheet(_as_csv(table, results), warnings)


def _as_csv(table: Table, results: dict[str, np.ndarray]) -> str:
    columns = [_each_distinct(column.cells) for column in table.columns]
    for scores in results.values():
        columns.append(["" if score != score else str(score) for score in (scores.round(10) + 0).tolist()])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(as_text(column.name) for column in table.columns), *results])
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def _each_distinct(cells: list[str]) -> list[str]:
    safe = {cell: as_text(cell) for cell in set(cells)}
    return [safe[cell] for cell in cells]
