"""Tidy tables, computed from each session's journal and samples under the protocol stored with it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from experiment.analysis.columns import ORIGIN, SUBJECT, TABLES, Column, Columns, measure, text
from experiment.analysis.recordings import is_simulated, noting_damage
from experiment.analysis.selection import withdrawal_reason
from experiment.analysis.trials import TrialReader
from experiment.plugins.metric import metric_row
from experiment.plugins.task_report import Row
from experiment.storage.progress import Attempt, FilledForm
from experiment.storage.quality import measure_quality
from experiment.storage.samples import all_attempts
from experiment.storage.study import Session
from protocols.schedule import TRAINING
from questionnaires.schema import Answer, Item, Questionnaire
from questionnaires.scoring import item_scores, subscale_scores

PER_SECOND = {"ms": 1e3, "us": 1e6}


def cohort_of(session: Session) -> str:
    return f"{session.kind}-{session.device}-{session.operator}"


def questionnaires_of(session: Session) -> dict[str, Questionnaire]:
    return {key: Questionnaire.model_validate(each) for key, each in session.progress.questionnaires.items()}


def subscale_column(form: Questionnaire, subscale: str, others: Iterable[Questionnaire], metrics: Iterable[str]) -> str:
    """The subscale's own name, unless another column has it."""
    shared = any(subscale in other.subscales for other in others if other.name != form.name)
    fixed = (TABLES["scores"] | TABLES["trials"]).keys() - {"usefulness", "satisfying"} | {"group", *metrics}
    return f"{form.name}_{subscale}" if (shared and form.name != "van_der_laan") or subscale in fixed else subscale


@dataclass
class Tables:
    """Grows by one session at a time, and keeps none of its samples."""

    columns: dict[str, Columns] = field(default_factory=lambda: {n: dict(c) for n, c in TABLES.items()})
    parts: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: {name: [] for name in TABLES})
    problems: list[str] = field(default_factory=list)
    measures: list[Row] = field(default_factory=list)  # of each person and condition, other than means of trials
    reader: TrialReader = field(default_factory=TrialReader)

    def __getitem__(self, name: str) -> pl.DataFrame:
        empty = _frame([], self.columns[name])
        table = pl.concat([empty, *self.parts[name]], how="diagonal_relaxed")
        if name in ("participants", "answers"):  # box 3 is written as 3, not as 3.0
            numbers = [each for each in table if each.dtype.is_float() and each.name != "score"]
            table = table.with_columns(
                each.cast(pl.Int64) for each in numbers if ((each % 1 == 0) & (each.abs() < 2**53)).all()
            )
        return table.select(pl.exclude(*ORIGIN), *ORIGIN)

    def add(self, session: Session, events: bool = True) -> None:
        rows: dict[str, list[Row]] = {name: [] for name in TABLES}
        rows["participants"] = [_participant(session)]
        rows["events"] = list(_events(session)) if events else []
        with noting_damage(self.problems):
            attempts = all_attempts(session)
        measured: dict[tuple[int, int], Row] = {}
        for file in session.progress.recordings:
            damage: list[str] = []
            with noting_damage(damage):
                measured |= self.reader.measure(session, attempts, file)
                quality = _quality(session, file)
            self.problems += [message for message in damage if message not in self.problems]
            rows["quality"].append(quality | {"damaged": bool(damage)})
        rows["attempts"] = [_attempt(each) for each in attempts]
        rows["trials"] = self.reader.trials(session, attempts, measured)
        self._add_own(session, rows)
        self._add_forms(session, rows)
        who = {"subject": session.subject, "cohort": cohort_of(session), "simulated": is_simulated(session)}
        for name, own in rows.items():
            if own:
                self.parts[name].append(_frame([row | who for row in own], self.columns[name]))

    def _add_own(self, session: Session, rows: dict[str, list[Row]]) -> None:
        """The columns and tables that the session's tasks bring."""
        fixed = list(TABLES["trials"].items())
        place = list(TABLES["trials"]).index("status") + 1
        metrics = [(m.name, Column(m.dtype, m.unit, m.meaning or m.label)) for m in self.reader.metrics.values()]
        self.columns["trials"] = dict(fixed[:place] + metrics + fixed[place:])
        for report, trials in self.reader.by_report(session, rows["trials"]):
            for name, columns in report.exported.items():
                self.columns[name] = SUBJECT | dict(columns) | ORIGIN
                self.parts.setdefault(name, [])
            rows |= report.rows(session, trials)
            for name, own in trials[trials.condition != TRAINING].groupby("condition") if report.measures else ():
                values = metric_row(report.summarise(session, own), report.measures)
                self.measures.append({"subject": session.subject, "condition": name} | values)

    def _add_forms(self, session: Session, rows: dict[str, list[Row]]) -> None:
        forms = questionnaires_of(session)
        for filled in session.progress.forms:
            form = forms[filled.questionnaire]
            if filled.block is None and filled.questionnaire in session.protocol.forms.before and not form.subscales:
                self._add_intake(form, filled, rows["participants"][0])
                continue
            place: Row = {"block": filled.block, "condition": filled.condition, "questionnaire": form.name}
            place["synthetic"] = filled.synthetic
            rows["answers"] += [place | row for row in _answers(form, filled)]
            if form.subscales:
                row = place | {"declined": all(answer is None for answer in filled.answers)}
                for subscale, score in subscale_scores(form, filled.answers).items():
                    name = subscale_column(form, subscale, forms.values(), self.reader.metrics)
                    meaning = f"{form.name}: mean score of items {', '.join(map(str, form.subscales[subscale]))}"
                    if name not in TABLES["scores"] or form.name != "van_der_laan":
                        self.columns["scores"][name] = measure("", meaning)
                    row[name] = score
                rows["scores"].append(row)

    def _add_intake(self, form: Questionnaire, filled: FilledForm, person: Row) -> None:
        for number, (item, answer) in enumerate(zip(form.items, filled.answers, strict=True), 1):
            own_key = item.key and item.key not in person.keys() | TABLES["participants"].keys()
            name = item.key if own_key else f"{form.name}_item{number}"
            meaning = f"{form.name}: {item.text or f'{item.left} to {item.right}'}"
            column = measure("", meaning) if item.is_scored else text(meaning)
            self.columns["participants"][name] = column
            person[name] = answer if item.is_scored else _words(item, answer)


def _frame(rows: list[Row], columns: dict[str, Column]) -> pl.DataFrame:
    return pl.DataFrame(
        pl.Series(name, [row.get(name) for row in rows], column.type)
        for name, column in columns.items()
        if not rows or any(name in row for row in rows)
    ).fill_nan(None)


def _participant(session: Session) -> Row:
    order = [block.condition for block in session.progress.blocks.values() if block.number]
    return {name: getattr(session, name) for name in ("kind", "status", "device", "operator", "erased")} | {
        "group": session.group or None,
        "order": " > ".join(order) or None,
        "withdrawal_reason": withdrawal_reason(session),
    }


def _events(session: Session) -> Iterator[Row]:
    for entry in session.entries():
        detail = entry.detail
        if entry.kind == "session_planned":
            detail = {"blocks": detail["blocks"]}  # the whole protocol would overflow a spreadsheet's cell
        as_json = json.dumps(detail, ensure_ascii=False)
        yield {"t_s": entry.t_s, "event": entry.kind, "detail": as_json, "time_utc": entry.time}


def _attempt(attempt: Attempt) -> Row:
    x_m, y_m = (value and round(value, 8) for value in (attempt.x_m, attempt.y_m))  # samples are float32
    return vars(attempt) | {"attempt": attempt.number, "end_x_m": x_m, "end_y_m": y_m, "reason": attempt.reason or None}


def _answers(form: Questionnaire, filled: FilledForm) -> Iterator[Row]:
    scored = zip(form.items, filled.answers, item_scores(form, filled.answers), strict=True)
    for number, (item, answer, score) in enumerate(scored, 1):
        if answer is not None:
            given = None if item.kind == "text" else answer
            yield {"item": number, "answer": given, "score": score, "text": _words(item, answer)}


def _words(item: Item, answer: Answer) -> str | None:
    if answer is None or item.is_scored:
        return None
    return item.options[int(answer) - 1] if item.kind == "choice" else str(answer)


def _quality(session: Session, file: str) -> Row:
    noted = session.progress.recordings[file]
    measured = noted if "ticks" in noted else measure_quality(session, file)  # a kill left it open
    block = session.progress.blocks[noted["block"]]
    row = {"block": block.number, "condition": block.condition, "file": file}
    for name, value in measured.items():
        stem, _, unit = name.rpartition("_")
        in_seconds = {f"{stem}_s": value / PER_SECOND[unit]} if unit in PER_SECOND and value is not None else {}
        row |= in_seconds or {name: value}
    return row
