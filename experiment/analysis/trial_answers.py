"""What was answered and recorded in a trial, and rated after it, as the columns of its row."""

from collections.abc import Iterator

from experiment.analysis import forms
from experiment.analysis.columns import Column, Columns, count, measure
from experiment.analysis.layout import widened
from experiment.analysis.versions import questionnaires_of
from experiment.plugins.procedure import Procedure
from experiment.plugins.task_report import Row
from experiment.storage.session import Session
from experiment.storage.trial_records import Answer
from protocols.units import unit_of
from questionnaires.scoring import subscale_scores

USUAL_NAME = "answer"
OF_AN_ANSWER = {
    "correct": count("1 or 0; empty where no answer was right"),
    "response_time_s": measure("s", "From when the question was shown until it was answered"),
}


def trial_answers(session: Session, block: int, trial: int) -> Row:
    row = dict(_ratings(session, block, trial))
    if record := session.progress.records.get((block, trial)):
        for answer in record.answers:
            prefix = "" if answer.name == USUAL_NAME else f"{answer.name}_"
            row |= value_columns(answer, answer.name)
            row |= {f"{prefix}correct": answer.correct, f"{prefix}response_time_s": answer.response_time_s}
        row |= Procedure.of(session.trial_condition(block, trial)).row(record)
    return row


def add_recorded(columns: Columns, row: Row, declared: Columns) -> None:
    """A column for each value that there is, with what a procedure has `declared` of it."""
    for name, value in row.items():
        if value is not None:
            known = columns.get(name) or declared.get(name) or _column_for(name, type(value))
            columns[name] = widened(known, type(value))


def _column_for(name: str, kind: type) -> Column:
    for ending, column in OF_AN_ANSWER.items():
        if name == ending or name.endswith(f"_{ending}"):
            return column
    return Column(kind, unit_of(name), "Answered or recorded in the trial, or rated after it")


def value_columns(answer: Answer, name: str) -> Row:
    """A place has two."""
    if isinstance(answer.value, tuple):
        return {f"{name}_x_m": answer.value[0], f"{name}_y_m": answer.value[1]}
    return {name: answer.value}


def _ratings(session: Session, block: int, trial: int) -> Iterator[tuple[str, object]]:
    """Under their names in scores.csv. An item that has no score gives its words."""
    if not (filled_forms := session.progress.forms_after(block, trial)):
        return
    asked = questionnaires_of(session.during(block))
    for filled in filled_forms:
        form = asked[filled.questionnaire]
        scores = subscale_scores(form.with_subscales(), filled.answers)
        for name, scale in forms.subscales(form, asked.values(), ()).items():
            yield name, scores[scale.name]
        for number, (item, given) in enumerate(zip(form.items, filled.answers, strict=True), 1):
            if not item.is_scored:
                yield item.key or f"{form.name}_item{number}", forms.words_of(item, given)
