"""Questionnaires as rows: intake answers, answers and scores."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from experiment.analysis.columns import TABLES, Columns, measure, text
from experiment.plugins.task_report import Row
from experiment.storage.progress import FilledForm
from questionnaires.schema import Answer, Item, Questionnaire
from questionnaires.scoring import item_scores, subscale_scores

FIXED = (TABLES["scores"] | TABLES["trials"]).keys() - {"usefulness", "satisfying"}


class Subscale(NamedTuple):
    """Scores can be pooled only if all of this is the same."""

    questionnaire: str
    name: str
    items: tuple[int, ...]
    rule: str  # in words
    lowest: float
    highest: float
    scales: tuple[tuple[float, float, bool], ...]  # each item's lowest and highest score, and whether it is mirrored

    @property
    def meaning(self) -> str:
        return self.rule if "rescaled" in self.rule else f"{self.rule}, from {self.lowest:g} to {self.highest:g}"


def subscales(form: Questionnaire, forms: Iterable[Questionnaire], taken: Collection[str]) -> dict[str, Subscale]:
    """By column: a subscale's own name, unless another of the `forms` has it, or it is `taken`."""
    others = {name for other in forms if other.name != form.name for name in other.with_subscales().subscales}
    form, found = form.with_subscales(), {}
    for name, numbers in form.subscales.items():
        clashes = (name in others and form.name != "van_der_laan") or name in FIXED or name in taken
        scales = tuple((*item.score_range, item.mirrored) for item in (form.items[number - 1] for number in numbers))
        rule = form.subscale_rule(name) if len(numbers) > 1 or name in form.scoring else f"score of item {numbers[0]}"
        subscale = Subscale(form.name, name, numbers, rule, *form.subscale_range(name), scales)
        found[f"{form.name}_{name}" if clashes else name] = subscale
    return found


def answer_rows(form: Questionnaire, filled: FilledForm) -> Iterator[Row]:
    scored = zip(form.items, filled.answers, item_scores(form, filled.answers), strict=True)
    for number, (item, answer, score) in enumerate(scored, 1):
        if answer is not None:
            given = None if item.kind == "text" else answer
            yield {"item": number, "answer": given, "score": score, "text": words_of(item, answer)}


def score_row(form: Questionnaire, filled: FilledForm, scales: dict[str, Subscale], columns: Columns) -> Row:
    """Adds its columns to `columns`."""
    row: Row = {"declined": all(answer is None for answer in filled.answers)}
    scores = subscale_scores(form.with_subscales(), filled.answers)
    for name, scale in scales.items():
        if name not in TABLES["scores"] or form.name != "van_der_laan":
            columns[name] = measure("", f"{form.name}: {scale.rule}")
        row[name] = scores[scale.name]
    return row


def add_intake(form: Questionnaire, filled: FilledForm, person: Row, columns: Columns) -> None:
    for number, (item, answer) in enumerate(zip(form.items, filled.answers, strict=True), 1):
        own_key = item.key and item.key not in person.keys() | TABLES["participants"].keys()
        name = item.key if own_key else f"{form.name}_item{number}"
        meaning = f"{form.name}: {item.text or f'{item.left} to {item.right}'}"
        column = measure("", meaning) if item.is_scored else text(meaning)
        if columns.setdefault(name, column).type is not column.type:  # an amendment changed the item's kind
            columns[name] = text(meaning)
        person[name] = answer if item.is_scored else words_of(item, answer)


def words_of(item: Item, answer: Answer) -> str | None:
    if answer is None or item.is_scored:
        return None
    return item.options[int(answer) - 1] if item.kind == "choice" else str(answer)
