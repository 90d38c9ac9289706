"""responses.csv: a row for every answer to a procedure's question."""

from collections.abc import Iterator, Mapping, Sequence

from experiment.analysis.columns import BLOCK, EXCLUDED, NUMBERS, Column, Columns, count, measure, text
from experiment.analysis.trial_answers import OF_AN_ANSWER, add_recorded, value_columns
from experiment.plugins.metric import Metric
from experiment.plugins.procedure import Procedure
from experiment.plugins.task_report import Row
from experiment.storage.session import Session

PLACE = BLOCK | NUMBERS
LEVEL = {"level": measure("", "The value that the procedure showed, if it records one")}
ANSWER = {
    "question": text("The name that the procedure gave it"),
    "answer": count("The option or number that was given. A place is in answer_x_m and answer_y_m"),
}
INTERVALS = {"level": "In the interval with the level", "reference": "In the first interval with the reference"}


class ResponseReader:
    def __init__(self, declared: Columns) -> None:
        self._of_answers = dict(declared)
        for name, column in (LEVEL | ANSWER | OF_AN_ANSWER).items():
            self._of_answers.setdefault(name, column)
        self._of_intervals: Columns = {}

    @property
    def columns(self) -> Columns:
        return PLACE | self._of_answers | EXCLUDED | self._of_intervals

    def rows(
        self, session: Session, trials: list[Row], references: Mapping[int, Row], metrics: Sequence[Metric]
    ) -> Iterator[Row]:
        """`references` are the metrics of those attempts, which have no row among the `trials`."""
        of_trial = {(row["block"], row["trial"]): row for row in trials}
        metrics = [metric for metric in metrics if not metric.in_context and metric.name not in self._of_answers]
        for place, record in session.progress.records.items():
            trial, procedure = of_trial[place], Procedure.of(session.trial_condition(*place))
            row = {name: trial.get(name) for name in PLACE | EXCLUDED}
            if procedure.varied:
                row |= self._of_interval("level", trial, metrics)
            if record.references:
                number = record.references[0]
                row |= self._of_interval("reference", references[number] | {"attempt": number}, metrics)
            for answer in record.answers:
                given = {"question": answer.name, "correct": answer.correct, "response_time_s": answer.response_time_s}
                given |= value_columns(answer, "answer") | procedure.row(record)
                add_recorded(self._of_answers, given, {})
                yield given | row

    def _of_interval(self, interval: str, measured: Row, metrics: Sequence[Metric]) -> Row:
        """Every interval gets its columns, so that the table has the same ones with one interval as with two."""
        for name, where in INTERVALS.items():
            self._of_intervals[f"{name}_attempt"] = count(f"{where}: the attempt that completed it")
            for metric in metrics:
                column = Column(metric.dtype, metric.unit, f"{where}: {metric.label}")
                self._of_intervals[f"{name}_{metric.name}"] = column
        return {f"{interval}_{name}": measured.get(name) for name in ("attempt", *(metric.name for metric in metrics))}
