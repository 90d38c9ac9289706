"""A session's sample files as analysis and export see them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from experiment.analysis.columns import ORIGIN, Column, Columns
from experiment.analysis.trial_answers import trial_answers
from experiment.controller.codes import AttemptState, Fault, MovementEnd, Outcome
from experiment.controller.records import SAMPLE_COLUMNS
from experiment.plugins.metric import TrialData
from experiment.storage.journal import StorageError
from experiment.storage.progress import Attempt
from experiment.storage.samples import DamagedSamples, column_arrays, read_recording, recorded_columns
from experiment.storage.study import Session
from protocols.analysis import Analysis

Arrays = dict[str, np.ndarray]

CODES = {
    "state": AttemptState,
    "shown_state": AttemptState,
    "outcome": Outcome,
    "movement_end": MovementEnd,
    "fault": Fault,
}


@contextmanager
def noting_damage(problems: list[str]) -> Iterator[None]:
    """Add what is said of damaged files to `problems`, once each."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DamagedSamples)
        yield
    for message in (str(each.message) for each in caught if each.category is DamagedSamples):
        if message not in problems:
            problems.append(message)


def _readable(session: Session, file: str, columns: list[str] | None = None) -> pa.Table | None:
    """A file that cannot be opened counts as damaged, so that it stops nobody else's data."""
    try:
        return read_recording(session, file, columns)
    except StorageError as error:
        warnings.warn(f"{session.label}/{file} is left out. {error}", DamagedSamples, stacklevel=2)
        return None


class Channels:
    """A recording's channels by name, each read when it is first asked for.

    Every reading goes through the whole file. So `wanted` gathers the names, and the next file reads them at once.
    """

    def __init__(self, session: Session, file: str, wanted: set[str]) -> None:
        self._session, self._file, self._wanted = session, file, wanted
        self._arrays: Arrays = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._wanted.add(name)
            self._arrays.setdefault("t_us", np.empty(0, int))
            table = _readable(self._session, self._file, ["t_us", *(self._wanted.copy() - self._arrays.keys())])
            if table is not None:
                self._arrays |= column_arrays(table)
        return self._arrays[name]


@dataclass
class Ticks:
    """A stretch of a recording, by channel."""

    channels: Channels
    rows: slice

    def __getitem__(self, name: str) -> np.ndarray:
        return self.channels[name][self.rows]


@dataclass
class AttemptTicks:
    """All of one attempt, from its order to the tick that ended it. They are found only if a metric asks."""

    channels: Channels
    number: int

    def __getitem__(self, name: str) -> np.ndarray:
        return self.channels[name][self._rows]

    @cached_property
    def _rows(self) -> slice:
        pending = np.flatnonzero((self.channels["attempt"] == self.number) & (self.channels["outcome"] == 0))
        return slice(pending[0], pending[-1] + 2)


def recorded_trial(session: Session, attempt: Attempt, channels: Channels, analysis: Analysis) -> TrialData:
    """The trial, or the interval of one, that `attempt` completed."""
    trial, rows = unread_trial(session, attempt, channels, analysis), running_rows(channels["t_us"], attempt)
    trial.samples = Ticks(channels, rows) if rows else None
    return trial


def unread_trial(session: Session, attempt: Attempt, channels: Channels, analysis: Analysis) -> TrialData:
    """The same, without the `samples`, which it takes a reading of the file to find."""
    own = {attempt.number: replace(attempt, outcome="completed")}  # a kill may have kept it from the journal
    attempts = session.progress.attempts_at(attempt.block, attempt.trial) | own
    tried = [each for each in attempts.values() if each.interval == attempt.interval]
    then = session.during(attempt.block)
    condition = then.protocol.varied(then.condition(attempt.condition), attempt.settings)
    rate_hz, answers = then.protocol.setup.rate_hz, trial_answers(session, attempt.block, attempt.trial)
    whole = AttemptTicks(channels, attempt.number)
    return TrialData(None, tried, condition, attempt.path, analysis, rate_hz, attempt.trial, answers, whole)


def running_samples(recording: Arrays, attempt: Attempt) -> Arrays | None:
    rows = running_rows(recording["t_us"], attempt)
    return rows and {name: values[rows] for name, values in recording.items()}


def running_rows(t_us: np.ndarray, attempt: Attempt) -> slice | None:
    """None unless the recording holds the attempt up to its end."""
    if attempt.started_t_s is None or attempt.ended_t_s is None or not len(t_us):
        return None
    first, end = np.searchsorted(t_us, [round(attempt.started_t_s * 1e6), round(attempt.ended_t_s * 1e6)])
    return None if end == len(t_us) or first == end else slice(first, end)


def in_seconds(name: str) -> str:
    return name[:-2] + "s" if name.endswith("_us") else name


def sample_columns(sessions: Iterable[Session]) -> Columns:
    """The exported columns of all these people's recordings, whichever conditions they did."""
    described = dict(SAMPLE_COLUMNS)
    for session in sessions:
        for file in session.progress.recordings:
            with suppress(StorageError):  # reading its rows reports it
                described |= recorded_columns(session, file)
    columns = {
        in_seconds(name): Column(float, unit.replace("µs", "s"), meaning) for name, (unit, meaning) in described.items()
    }
    return columns | {"simulated": ORIGIN["simulated"]}


def sample_arrays(session: Session, file: str) -> Arrays | None:
    """One recording in SI units, by the names of its exported columns."""
    if (table := _readable(session, file)) is None:
        return None
    arrays = {
        in_seconds(name): values / 1e6 if name.endswith("_us") else values
        for name, values in column_arrays(table).items()
    }
    return arrays | {"simulated": np.full(len(table), is_simulated(session))}


def sample_table(session: Session, file: str, named: bool = True) -> pa.Table | None:
    arrays = sample_arrays(session, file)
    return None if arrays is None else exported_table(arrays, named)


def exported_table(arrays: Arrays, named: bool = True) -> pa.Table:
    """With nulls where a value does not exist. `named` gives names for codes."""
    columns = {}
    for name, values in arrays.items():
        if name in CODES and named:
            known = _with_nulls(values).cast(pa.int8())
            columns[name] = pa.DictionaryArray.from_arrays(known, [code.name for code in CODES[name]])
        else:
            columns[name] = _with_nulls(values)
    return pa.table(columns)


def _with_nulls(values: np.ndarray) -> pa.Array:
    if values.dtype.kind != "f":
        return pa.array(values)
    # Arrow's own search for NaN takes thirty times as long.
    is_number = np.packbits(~np.isnan(values), bitorder="little")
    buffers = [pa.py_buffer(is_number), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def is_simulated(session: Session) -> bool:
    return session.kind == "simulated" or session.operator == "virtual"
