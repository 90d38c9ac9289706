"""Every tick, in Arrow IPC streams that stay readable, and checkable, up to the moment of a kill."""

import io
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from experiment.controller.codes import AttemptState, MovementEnd, Outcome
from experiment.controller.events import COLUMN_PREFIX, event_column, event_columns
from experiment.controller.plan import SampleColumn
from experiment.controller.records import SAMPLE, SAMPLE_COLUMNS
from experiment.storage import checksums
from experiment.storage.journal import FORMAT_VERSION, StorageError, refuse_newer
from experiment.storage.progress import Attempt
from experiment.storage.sample_bytes import DAMAGED, fault_of, file_bytes
from experiment.storage.study import Session
from experiment.storage.unwritten import UnwrittenRecording

Columns = Mapping[str, tuple[str, str]]  # unit and meaning, by name
EVENT_MEANING = "1 at each tick of the event"


class DamagedSamples(UserWarning):
    """A sample file holds less than was written, or has changed since."""


class SampleWriter:
    most_ticks = 200_000  # the next attempt then begins a new file, so that reading one never needs much memory

    def __init__(
        self, file: Path, further: Mapping[str, SampleColumn], durable: bool, events: Sequence[str] = ()
    ) -> None:
        fields = [(name, SAMPLE[name], *described) for name, described in SAMPLE_COLUMNS.items()]
        fields += [(name, column.dtype, column.unit, column.meaning) for name, column in further.items()]
        self._durable, self._events, self._sampled = durable, events, [field[0] for field in fields]
        no_samples = np.zeros(0, [("events", SAMPLE["events"]), *(field[:2] for field in fields)])
        for name in events:
            fields.append((event_column(name), np.dtype("i1"), "", f"{EVENT_MEANING} {name}"))
        self._schema = pa.schema(
            [
                pa.field(name, pa.from_numpy_dtype(dtype), metadata={"unit": unit, "meaning": meaning})
                for name, dtype, unit, meaning in fields
            ],
            metadata={"format_version": str(FORMAT_VERSION)},
        )
        self._file, self._encoded = file.open("xb"), io.BytesIO()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        self._stream = pa.ipc.new_stream(self._encoded, self._schema, options=options)
        self.write(no_samples)  # so that the schema has a checksum of its own

    def write(self, samples: np.ndarray) -> None:
        """Once this returns, the samples survive the death of the process."""
        columns = [samples[name] for name in self._sampled]
        if self._events:
            columns += event_columns(self._events, samples["events"]).values()
        batch = pa.record_batch(list(map(_wrapped, columns)), schema=self._schema)
        self._encoded.seek(0)
        self._encoded.truncate()
        self._stream.write_batch(batch, custom_metadata={"checksum": checksums.BLANK})
        self._file.write(checksums.stamped(self._encoded.getvalue(), self._file.tell()))
        self._file.flush()

    def sync(self) -> None:
        """Once this returns, they also survive a power cut."""
        if self._durable:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:  # Arrow's end marker is optional. Without it, checksums cover every byte
            self._file.flush()
            self.sync()


def _wrapped(column: np.ndarray) -> pa.Array:
    # pa.array would import pandas, and stall the first frames of a block
    buffers = [None, pa.py_buffer(np.ascontiguousarray(column))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)


def read_recording(session: Session, name: str, columns: list[str] | None = None) -> pa.Table | None:
    """One of `session.progress.recordings`, as far as it is as written; None if nothing of it is.

    Each field's metadata has its unit and meaning. Warns with DamagedSamples if rows are missing or have changed.
    An attempt that has lost rows from its middle is left out whole, so that nothing is measured across the hole.
    """
    if session.unwritten:
        return session.unwritten.recordings[name].table(columns)
    file, noted = session.folder / name, session.progress.recordings[name]
    data = file_bytes(file)
    spans, changed, _ = checked = checksums.check(data)
    fault = fault_of(session.progress, name, len(data), checked)
    wanted = columns and [*columns, "t_us", *(["attempt", "state"] if changed else [])]
    table = _rows(file, data, spans, wanted)
    found, last_s = (len(table), table["t_us"][-1].as_py() / 1e6) if table else (0, 0)
    ended_s = max(
        (attempt.ended_t_s or 0 for attempt in session.progress.attempts.values() if attempt.file == name), default=0
    )
    if fault == DAMAGED:
        message = f"{file} is damaged: it has changed since it was written, and only {found} ticks can be used."
    elif fault or found < noted.get("ticks", 0) or last_s < ended_s:
        message = f"{file} is truncated or missing: only its first {found} ticks can be read."
    else:
        message = ""
    if message:
        warnings.warn(f"{message} Use `munin restore` with a backup.", DamagedSamples, stacklevel=2)
    return (
        table.select([column for column in table.column_names if not columns or column in columns]) if table else None
    )


def intact_checksum(session: Session, name: str) -> str | None:
    """Of a recording's bytes. None if it is damaged, or was not closed."""
    try:
        data = file_bytes(session.folder / name)
    except StorageError:
        return None
    checked = checksums.check(data)
    if checked.changed or len(data) != session.progress.recordings[name].get("bytes"):
        return None
    return f"{len(data)} {checked.crc:08x}"


def open_recording(
    session: Session, name: str, further: Mapping[str, SampleColumn], events: Sequence[str]
) -> SampleWriter | UnwrittenRecording:
    if session.unwritten:
        return session.unwritten.open(name, events)
    return SampleWriter(session.folder / name, further, session.kind != "simulated", events)


def recorded_columns(session: Session, name: str) -> Columns:
    """The columns of one recording. There are none if its head is damaged, which reading its rows reports."""
    data = file_bytes(session.folder / name, checksums.HEAD_BYTES)
    fields = _schema(session.folder / name, data, checksums.check(data).spans) or []
    return {field.name: (field.metadata[b"unit"].decode(), field.metadata[b"meaning"].decode()) for field in fields}


def recorded_events(session: Session, name: str) -> dict[str, np.ndarray]:
    """The times of one recording's events in microseconds, by their names."""
    described = recorded_columns(session, name)
    columns = [column for column, (_, meaning) in described.items() if meaning.startswith(EVENT_MEANING)]
    if not columns or (table := read_recording(session, name, ["t_us", *columns])) is None:
        return {}
    arrays = column_arrays(table)
    return {column.removeprefix(COLUMN_PREFIX): arrays["t_us"][arrays[column] != 0] for column in columns}


def _schema(file: Path, data: bytes, spans: list[tuple[int, int]]) -> pa.Schema | None:
    if not spans or spans[0][0]:
        return None
    try:
        schema = pa.ipc.open_stream(data).schema
        refuse_newer(int(schema.metadata[b"format_version"]), file)
    except (OSError, pa.ArrowException, ValueError, KeyError, TypeError):
        return None
    return schema


def _rows(file: Path, data: bytes, spans: list[tuple[int, int]], columns: list[str] | None) -> pa.Table | None:
    if (schema := _schema(file, data, spans)) is None:
        return None
    wanted = [i for i, column in enumerate(schema.names) if not columns or column in columns]
    options = pa.ipc.IpcReadOptions(included_fields=wanted, use_threads=False)
    batches: list[pa.RecordBatch] = []
    holed: list[int] = []  # the attempts that were running on either side of a hole
    for start, end in spans:
        stream = schema.serialize().to_pybytes() + data[start:end] if start else memoryview(data)[:end]
        first = len(batches)
        with suppress(OSError, pa.ArrowException):  # in format 1, a kill leaves half a batch
            for batch in filter(len, pa.ipc.open_stream(pa.py_buffer(stream), options=options)):
                batches.append(batch)
        if start and batches[first:]:
            edges = [batches[first][:1], *([batches[first - 1][-1:]] if first else [])]
            holed += [row["attempt"][0].as_py() for row in edges if row["state"][0].as_py() == AttemptState.running]
    if not batches:
        return None
    table = pa.Table.from_batches(batches).combine_chunks()
    return table.filter(~np.isin(column_arrays(table)["attempt"], holed)).combine_chunks() if holed else table


def column_arrays(table: pa.Table) -> dict[str, np.ndarray]:
    """Of a table from `read_recording`, without a copy and without importing pandas."""
    return {name: np.from_dlpack(table[name].chunk(0)) for name in table.column_names}


def unfinished_attempt(session: Session) -> Attempt | None:
    """The attempt that was under way when the session died, as its samples tell it. None if it never began."""
    attempt = session.progress.ordered
    names = ["t_us", "attempt", "state", "outcome", "slave_x_m", "slave_y_m"]
    if attempt is None or (table := read_recording(session, attempt.file, [*names, "movement_end"])) is None:
        return None
    t_us, number, state, outcome, x_m, y_m = (column_arrays(table)[name] for name in names)
    running = np.flatnonzero((number == attempt.number) & (state == AttemptState.running))
    if not len(running):
        return None
    last = min(running[-1] + 1, len(t_us) - 1)
    ending = Outcome(outcome[last] or Outcome.interrupted)
    movement_end = column_arrays(table).get("movement_end", np.zeros_like(outcome))
    if len(feedback := running[movement_end[running] != MovementEnd.pending]):
        last = feedback[0]
    return replace(
        attempt,
        outcome=ending.name,
        missed=bool(movement_end[last] == MovementEnd.missed),
        started_t_s=int(t_us[running[0]]) / 1e6,
        ended_t_s=int(t_us[last]) / 1e6,
        x_m=float(x_m[last]),
        y_m=float(y_m[last]),
        reason="The session died during this attempt." if ending == Outcome.interrupted else "",
    )


def all_attempts(session: Session) -> list[Attempt]:
    unfinished = unfinished_attempt(session)
    return [*session.progress.attempts.values(), *([unfinished] if unfinished else [])]
