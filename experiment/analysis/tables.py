"""Tidy tables, computed from each session's journal and samples under the study's one analysis plan."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from experiment.analysis import forms
from experiment.analysis.columns import ORIGIN, SUBJECT, TABLES, Column, Columns
from experiment.analysis.dataset import Dataset
from experiment.analysis.layout import add_columns, position
from experiment.analysis.measuring import Measurements
from experiment.analysis.output import one_at_a_time
from experiment.analysis.recordings import is_simulated, noting_damage
from experiment.analysis.responses import ResponseReader
from experiment.analysis.selection import cohort_of, withdrawal_reason
from experiment.analysis.trials import TrialReader
from experiment.analysis.unchanged_settings import UnchangedSettings
from experiment.engine.numbering import Numbering
from experiment.plugins.metric import metric_row
from experiment.plugins.task_report import Row, TaskReport
from experiment.storage.progress import Attempt
from experiment.storage.quality import measure_quality
from experiment.storage.samples import all_attempts
from experiment.storage.study import Session
from protocols.schedule import TRAINING
from protocols.source import dotted

# By subject, phase and condition: each distinct way in which trials differed from that condition, by its JSON
Differences = dict[tuple[int, str, str], dict[str, Row]]

Value = TypeVar("Value")

SETTING = "The value of this setting; empty where the setting did not exist, or had no effect"
PER_SECOND = {"ms": 1e3, "us": 1e6}
ARROW_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}


@dataclass
class Tables:
    """Grows by one session at a time, and keeps none of its samples."""

    dataset: Dataset
    observing: bool = False  # for a report: the tasks see the samples, and events are left out
    rehearsed: Mapping[int, Measurements] = field(default_factory=dict)  # by subject; see `Measurer.given`
    columns: dict[str, Columns] = field(default_factory=lambda: {n: dict(c) for n, c in TABLES.items()})
    factors: Columns = field(default_factory=dict)
    between: set[str] = field(default_factory=set)  # the factors of which each person has one level
    settings: Columns = field(default_factory=dict)  # in which trials differ from their condition
    differences: Differences = field(default_factory=dict)
    devices: dict[int, list[Row]] = field(default_factory=dict)  # by subject, as each sitting recorded it
    _rows: dict[str, list[Row]] = field(default_factory=dict)
    _measures: list[Row] = field(default_factory=list)
    _unchanged: UnchangedSettings = field(default_factory=UnchangedSettings)
    _unchanged_by_trial: list[Row] = field(default_factory=list)  # in the order of the trials' rows

    def __post_init__(self) -> None:
        self.reader = TrialReader(self.dataset, self.observing, self.rehearsed)
        self._responses = ResponseReader(self.reader.declared_columns)

    def __getitem__(self, name: str) -> pa.Table:
        rows, columns = self._rows.get(name, []), self.described(name)
        if name in ("participants", "answers"):  # box 3 is written as 3, not as 3.0
            for key, column in columns.items():
                values = (row.get(key) or 0 for row in rows)
                if column.type is float and key != "score" and all(v % 1 == 0 and abs(v) < 2**53 for v in values):
                    columns[key] = column._replace(type=int)
        if name == "trials" and self.settings:
            rows = [
                self._with_unchanged(row, unchanged)
                for row, unchanged in zip(rows, self._unchanged_by_trial, strict=True)
            ]
        return arrow_table(rows, columns)

    def _with_unchanged(self, row: Row, unchanged: Row) -> Row:
        """Only now are the settings' columns known: a later person may be the first to change one."""
        return {name: unchanged[name] for name in self.settings if name in unchanged} | row

    def described(self, name: str) -> Columns:
        """A table's columns in order, with those that the protocol and the tasks bring."""
        metrics = {m.name: Column(m.dtype, m.unit, m.meaning or m.label) for m in self.reader.metrics.values()}
        after = {"condition": _apart_from(self.columns[name], self.factors)} | {
            "participants": {"group": self.between_factors},
            "trials": {"path": self._unchanged.held_by(self.settings), "status": self.reader.answer_columns | metrics},
        }.get(name, {})
        columns: Columns = {}
        for key, column in self.columns[name].items():
            columns |= {} if key in ORIGIN else {key: column} | after.get(key, {})
        return columns | ORIGIN

    @property
    def between_factors(self) -> Columns:
        return {name: column for name, column in self.factors.items() if name in self.between}

    @property
    def taken(self) -> set[str]:
        """Names that a subscale must leave to others."""
        return {*self.reader.metrics, *self.reader.measures, *self.factors}

    def person_measures(self, with_excluded: bool, at_bounds: bool = False) -> pd.DataFrame:
        """With `at_bounds`, a flagged value is held at its bound and not left out."""
        rows = [row for row in self._measures if row["with_excluded"] in (with_excluded, None)]
        if at_bounds:
            rows = [row | row["at_bounds"] for row in rows]
        return pd.DataFrame(rows, columns=["subject", "phase", "condition", *self.reader.measures])

    def add_all(self, sessions: Iterable[Session]) -> "Tables":
        for session in one_at_a_time(sessions):
            self.add(session)
        for session, _ in self.dataset.damaged:
            self._keep(session, {"participants": [self._person(session) | {"status": "damaged"}]})
        self._rows.get("participants", []).sort(key=lambda row: row["subject"])
        return self

    def add(self, session: Session) -> None:
        order = [block.name for block in session.progress.blocks.values() if block.number]
        person = self._person(session) | {"status": session.status, "order": " > ".join(order) or None}
        person |= {name: None if value == "" else value for name, value in session.progress.person._asdict().items()}
        person["withdrawal_reason"] = withdrawal_reason(session)
        person["screen_concerns"] = " and ".join(session.progress.screen_concerns) or None
        self.devices[session.subject] = [sitting.get("device", {}) for sitting in session.progress.sittings]
        rows = {"participants": [person], "events": [] if self.observing else list(_events(session))}
        damage: list[str] = []
        with noting_damage(damage):
            attempts = all_attempts(session)
            rows["trials"] = self.reader.trials(session, attempts) if session.progress.protocol else []
            rows["quality"] = [_quality(session, file) for file in session.progress.recordings]
        self.dataset.problems += [message for message in damage if message not in self.dataset.problems]
        for row in rows["quality"]:
            row["damaged"] = any(row["file"] in message for message in damage)
        rows["attempts"] = [_attempt(each) | position(session, each.block, each.condition) for each in attempts]
        if session.progress.protocol:
            person |= self._meet_design(session, rows["trials"])
            _number(session, [*rows["trials"], *rows["attempts"]])
        if any(tables[0].keeps_records for tables in self.reader.procedures.values()) and rows["trials"]:
            rows["responses"] = self._response_rows(session, rows["trials"])
        if rows["trials"] and ((report := self.reader.report).exported or report.measures):
            trials = pd.DataFrame(rows["trials"])
            rows |= self._own_rows(session, report, trials)
            self._measure(session, report, trials)
        self._keep(session, rows | self._form_rows(session, person))

    def _keep(self, session: Session, rows: dict[str, list[Row]]) -> None:
        who = {"subject": session.subject, "cohort": cohort_of(session), "simulated": is_simulated(session)}
        for name, own in rows.items():
            kept = self._rows.setdefault(name, [])
            for row in own:
                version = self.dataset.version_in(session.subject, row.get("visit"))
                kept.append(row | who | {"protocol_version": version and version.number})

    def _person(self, session: Session) -> Row:
        exclusion = self.dataset.exclusions.get((session.subject, None))
        return {name: getattr(session, name) for name in ("kind", "device", "operator", "erased")} | {
            "group": session.group or None,
            "excluded": bool(exclusion),
            "exclusion_reason": exclusion and exclusion.reason,
        }

    def _meet_design(self, session: Session, trials: list[Row]) -> Row:
        """Makes room for the factors and the trials' own settings. Returns the person's levels."""
        for version in self.dataset.visit_versions[session.subject].values():
            for name, factor in version.protocol.factors.items():
                for level in factor.levels:
                    add_columns(self.factors, {name: level}, "The level of this factor")
        for row in trials:
            changed = session.progress.trial(row["block"], row["trial"]).settings
            place = session.subject, row["phase"] or "", row["condition"]
            self.differences.setdefault(place, {})[json.dumps(changed)] = changed
            add_columns(self.settings, dotted(changed), SETTING)
            version = self.dataset.visit_versions[session.subject][row["visit"]]
            self._unchanged_by_trial.append(self._unchanged.of(version, session.group, row["condition"], changed))
            labels = session.progress.blocks[row["block"]].trials[row["trial"] - 1].labels
            add_columns(self.settings, labels, "A label from the phase's table of trials")
        self.between.update(levels := session.protocol.levels(None, session.group))
        return dict(levels)

    def _own_rows(self, session: Session, report: TaskReport, trials: pd.DataFrame) -> dict[str, list[Row]]:
        self.columns |= {name: SUBJECT | dict(columns) for name, columns in report.exported.items()}
        return {name: self._with_levels(session, name, rows) for name, rows in report.rows(session, trials).items()}

    def _response_rows(self, session: Session, trials: list[Row]) -> list[Row]:
        rows = list(self._responses.rows(session, trials, self.reader.references, self.reader.of_responses))
        self.columns["responses"] = SUBJECT | self._responses.columns
        return self._with_levels(session, "responses", rows)

    def _with_levels(self, session: Session, table: str, rows: list[Row]) -> list[Row]:
        levels = (session.protocol.levels(row.get("condition"), session.group) for row in rows)
        return [_apart_from(self.columns[table], of_row) | row for of_row, row in zip(levels, rows, strict=True)]

    def _measure(self, session: Session, report: TaskReport, trials: pd.DataFrame) -> None:
        """The report's per-person measures; twice where trials are excluded, for the hypotheses with and without."""
        tested = trials[trials.condition != TRAINING].fillna({"phase": ""})
        for (phase, condition), own in tested.groupby(["phase", "condition"]) if report.measures else ():
            ways = {False: own[~own.excluded], True: own.assign(excluded=False)} if own.excluded.any() else {None: own}
            for with_excluded, kept in ways.items():
                if len(kept):
                    row = {"subject": session.subject, "phase": phase, "condition": condition}
                    summary = report.summarise(session, kept)
                    row |= {"with_excluded": with_excluded, "at_bounds": metric_row(summary, report.at_bounds)}
                    self._measures.append(row | metric_row(summary, report.measures))

    def _form_rows(self, session: Session, person: Row) -> dict[str, list[Row]]:
        answers, scores = [], []
        for filled in session.progress.forms:
            version = self.dataset.visit_versions[session.subject][session.progress.visit_of(filled.block)]
            asked = version.questionnaires
            form, trial = asked[filled.questionnaire], filled.trial
            if filled.block is None and filled.questionnaire in version.protocol.forms.before and not form.subscales:
                forms.add_intake(form, filled, person, self.columns["participants"])
                continue
            place = position(session, filled.block, filled.condition) | {"trial": trial, "questionnaire": form.name}
            excluded = self.dataset.is_excluded(session.subject, (filled.block or 0, trial) if trial else None)
            place |= {"synthetic": filled.synthetic, "excluded": excluded}
            place |= {"attempt": filled.attempt, "response_time_s": filled.response_time_s}
            answers += [place | row for row in forms.answer_rows(form, filled)]
            if scales := forms.subscales(form, asked.values(), self.taken):
                scores.append(place | forms.score_row(form, filled, scales, self.columns["scores"]))
        return {"answers": answers, "scores": scores}


def _apart_from(columns: Columns, by_factor: dict[str, Value]) -> dict[str, Value]:
    """A task's own table may have a column of a factor's name, such as `reference`."""
    return {f"factor_{name}" if name in columns else name: value for name, value in by_factor.items()}


def arrow_table(rows: list[Row], columns: Columns) -> pa.Table:
    """With nulls for what is absent or NaN."""
    arrays = {}
    for name, column in columns.items():
        values = (row.get(name) for row in rows)
        typed = [None if value is None or value != value else column.type(value) for value in values]
        arrays[name] = pa.array(typed, ARROW_TYPES[column.type])
    return pa.table(arrays)


def _events(session: Session) -> Iterator[Row]:
    visit = 1
    for entry in session.entries():
        detail = entry.detail
        if entry.kind in ("version_chosen", "visit_began"):
            visit = detail["visit"]
        if entry.kind == "session_planned":
            detail = {"blocks": detail["blocks"]}  # the whole protocol would overflow a spreadsheet's cell
        elif entry.kind == "version_chosen" and detail["plan"]:
            detail = detail | {"plan": {"blocks": detail["plan"]["blocks"]}}
        as_json = json.dumps(detail, ensure_ascii=False)
        yield {"t_s": entry.t_s, "event": entry.kind, "detail": as_json, "time_utc": entry.time, "visit": visit}


def _number(session: Session, rows: list[Row]) -> None:
    """As the participant counted them."""
    numbering = Numbering.of(session)
    for row in rows:
        number = numbering.number(row["block"], row["trial"])
        row.setdefault("set_number", number.set)  # unless a factor has that name
        row.setdefault("trial_in_set", number.trial)


def _attempt(attempt: Attempt) -> Row:
    x_m, y_m = (value and round(value, 8) for value in (attempt.x_m, attempt.y_m))  # samples are float32
    return vars(attempt) | {"attempt": attempt.number, "end_x_m": x_m, "end_y_m": y_m, "reason": attempt.reason or None}


def _quality(session: Session, file: str) -> Row:
    noted = session.progress.recordings[file]
    measured = noted if "ticks" in noted else measure_quality(session, file)  # a kill left it open
    block = session.progress.blocks[noted["block"]]
    row = position(session, block.number, block.condition) | {"file": file}
    for name, value in measured.items():
        stem, _, unit = name.rpartition("_")
        in_seconds = {f"{stem}_s": value / PER_SECOND[unit]} if unit in PER_SECOND and value is not None else {}
        row |= in_seconds or {name: value}
    return row
