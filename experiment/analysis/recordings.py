"""A session's sample files as analysis and export see them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from experiment.analysis.columns import ORIGIN, Column, Columns
from experiment.controller.codes import Fault, Outcome, Phase
from experiment.controller.records import SAMPLE_COLUMNS
from experiment.storage.progress import Attempt
from experiment.storage.samples import DamagedSamples, column_arrays, read_recording
from experiment.storage.study import Session

Arrays = dict[str, np.ndarray]

CODES = {"state": Phase, "outcome": Outcome, "fault": Fault}


@contextmanager
def noting_damage(problems: list[str]) -> Iterator[None]:
    """Add what is said of damaged files to `problems`, once each."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DamagedSamples)
        yield
    for message in (str(each.message) for each in caught if each.category is DamagedSamples):
        if message not in problems:
            problems.append(message)


class Channels:
    """A recording's channels by name, each read when it is first asked for.

    Every reading goes through the whole file. So `wanted` gathers the names, and the next file reads them at once.
    """

    def __init__(self, session: Session, file: str, wanted: set[str]) -> None:
        self._session, self._file, self._wanted = session, file, wanted
        self._arrays: Arrays = {"t_us": np.empty(0, int)}
        self._read({"t_us", *wanted})

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._wanted.add(name)
            self._read({"t_us", name})
        return self._arrays[name]

    def _read(self, names: set[str]) -> None:
        if (table := read_recording(self._session, self._file, list(names))) is not None:
            self._arrays |= column_arrays(table)


@dataclass
class Ticks:
    """A stretch of a recording, by channel."""

    channels: Channels
    rows: slice

    def __getitem__(self, name: str) -> np.ndarray:
        return self.channels[name][self.rows]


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


def sample_columns(session: Session) -> Columns:
    """The exported columns of all the session's recordings, whichever adapters they ran."""
    described = dict(SAMPLE_COLUMNS)
    for file in session.progress.recordings:
        try:
            with pa.OSFile(str(session.folder / file)) as data:
                fields = pa.ipc.open_stream(data).schema
        except (OSError, pa.ArrowException):
            continue  # reading its rows reports it
        described |= {f.name: (f.metadata[b"unit"].decode(), f.metadata[b"meaning"].decode()) for f in fields}
    columns = {
        in_seconds(name): Column(float, unit.replace("µs", "s"), meaning) for name, (unit, meaning) in described.items()
    }
    return columns | {"simulated": ORIGIN["simulated"]}


def sample_frame(session: Session, file: str) -> pl.DataFrame | None:
    """One recording in SI units, with names for codes, and nulls where a value does not exist."""
    table = read_recording(session, file)
    if table is None:
        return None
    columns = []
    for name, values in column_arrays(table).items():
        if name in CODES:
            labels = [code.name for code in CODES[name]]
            columns.append(pl.Series(name, labels, pl.Enum(labels)).gather(values))
        else:
            columns.append(
                pl.Series(in_seconds(name), values / 1e6 if name.endswith("_us") else values, nan_to_null=True)
            )
    return pl.DataFrame(columns).with_columns(simulated=is_simulated(session))


def is_simulated(session: Session) -> bool:
    return session.kind == "simulated" or session.operator == "virtual"
