"""The events of a BIDS run: a row for each attempt, with its settings, its measures and any answer."""

import polars as pl

from experiment.analysis.columns import NUMBERS, TABLES, Columns, measure, text
from experiment.analysis.layout import add_columns
from experiment.analysis.tables import SETTING, Tables, arrow_table
from experiment.analysis.unchanged_settings import UnchangedSettings
from experiment.controller.events import COLUMN_PREFIX
from experiment.plugins.task_report import Row
from experiment.storage.progress import Attempt
from experiment.storage.study import Session
from protocols.source import dotted

FIRST = {
    "onset": measure("s", "When the attempt began, since the run's first sample"),
    "duration": measure("s", "Until it ended"),
    "trial_type": text("The condition"),
}
OF_ATTEMPTS = ("attempt", "block", "phase", "visit", *NUMBERS, "path", "interval", "outcome")
OF_TRIALS = ("excluded", "has_gap", "longest_gap_s")
OF_BIDS = (*FIRST, "sample", "value", "response_time", "stim_file", "channel", "HED")  # it defines what these mean
ON_THE_SESSIONS_CLOCK = "_t_s"  # how the name of such a metric ends


class Events:
    """Of one person, whom `tables` holds."""

    def __init__(self, session: Session, tables: Tables) -> None:
        self._session, self._metrics = session, list(tables.reader.metrics)
        self._attempts = {row["attempt"]: row for row in tables["attempts"].to_pylist()}
        answers = tables.reader.answer_columns
        self._measures = {
            row["attempt"]: _only(row, *OF_TRIALS, *answers, *self._metrics) for row in tables["trials"].to_pylist()
        }
        trials, settings = tables.described("trials"), Columns()
        for attempt in session.progress.attempts.values():
            add_columns(settings, self._labels(attempt), "A label from the phase's table of trials")
            add_columns(settings, dotted(attempt.settings), SETTING)
        unchanged, versions = UnchangedSettings(), tables.dataset.visit_versions[session.subject]
        for attempt in session.progress.attempts.values():
            version = versions[session.progress.visit_of(attempt.block)]
            of_attempt = unchanged.of(version, session.group, attempt.condition, attempt.settings)
            self._attempts[attempt.number] |= _only(of_attempt, *settings)
        settings = unchanged.held_by(settings)
        columns = tables.factors | _only(TABLES["attempts"], *OF_ATTEMPTS) | settings | _only(trials, *OF_TRIALS)
        columns |= _only(trials, *self._metrics, *answers)
        if "responses" in tables.columns:
            for response in tables["responses"].to_pylist():
                self._add_reference(response)
        for name in filter(_is_instant, self._metrics):
            columns[name] = measure("s", f"{_without_clock(columns[name].meaning)}, since the run's first sample")
        self._columns = columns | _only(trials, "protocol_version", "simulated")
        self.described = FIRST | {_heading(name): column for name, column in self._columns.items()}

    def table(self, file: str, start_s: float) -> pl.DataFrame:
        """Of the recording that began at `start_s` on the session's clock."""
        rows = []
        for attempt in self._session.progress.attempts.values():
            if attempt.file != file or attempt.started_t_s is None or attempt.ended_t_s is None:
                continue
            own = _only(self._attempts[attempt.number], *(self._columns.keys() - self._metrics))
            own |= self._labels(attempt) | dotted(attempt.settings) | self._measures.get(attempt.number, {})
            for name in filter(_is_instant, self._metrics):
                own[name] = None if own.get(name) is None else round(own[name] - start_s, 6)
            first = {
                "onset": round(attempt.started_t_s - start_s, 6),
                "duration": round(attempt.ended_t_s - attempt.started_t_s, 6),
                "trial_type": attempt.condition,
            }
            rows.append(first | {_heading(name): value for name, value in own.items()})
        return pl.DataFrame(arrow_table(rows, self.described))

    def _labels(self, attempt: Attempt) -> dict[str, str]:
        return self._session.progress.blocks[attempt.block].trials[attempt.trial - 1].labels

    def _add_reference(self, response: Row) -> None:
        """Its attempt has no row in trials.csv."""
        if response.get("reference_attempt") is not None:
            measures = {name: response.get(f"reference_{name}") for name in self._metrics}
            self._measures[response["reference_attempt"]] = measures | _only(response, "excluded")


def with_named_events(attempts: pl.DataFrame, samples: pl.DataFrame) -> tuple[pl.DataFrame, Columns]:
    """With a column for each event that the run's samples have, and what those columns mean."""
    described = Columns()
    for column in samples.columns:
        if column.startswith(COLUMN_PREFIX) and samples[column].dtype == pl.Int8:
            times_s: dict[int, list[str]] = {}
            for attempt, t_s in samples.filter(pl.col(column) != 0).select("attempt", "t_s").iter_rows():
                times_s.setdefault(attempt, []).append(f"{t_s:.6f}")
            cells = [" ".join(times_s.get(attempt, ())) or None for attempt in attempts["attempt"]]
            attempts = attempts.with_columns(pl.Series(column, cells, pl.String))
            name = column.removeprefix(COLUMN_PREFIX)
            described[column] = text(f"Each time of the event {name}, in seconds since the run's first sample")
    return attempts, described


def _only(table: dict, *names: str) -> dict:
    return {name: table[name] for name in names if name in table}


def _is_instant(metric: str) -> bool:
    return metric.endswith(ON_THE_SESSIONS_CLOCK)


def _without_clock(meaning: str) -> str:
    return meaning.removesuffix(", on the session's clock")


def _heading(name: str) -> str:
    """Of a factor, a label or a metric, which may have any name."""
    return f"own_{name}" if name in OF_BIDS else name
