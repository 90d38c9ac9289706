"""Every tick, in Arrow IPC streams that stay readable up to the moment of a kill."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from experiment.controller.codes import Outcome, Phase
from experiment.controller.records import SAMPLE, SAMPLE_COLUMNS
from experiment.storage.journal import FORMAT_VERSION, StorageError, refuse_newer
from experiment.storage.progress import Attempt
from experiment.storage.study import Session

Columns = Mapping[str, tuple[str, str]]  # unit and meaning, by name


class DamagedSamples(UserWarning):
    """A sample file holds less than the journal says was written."""


class SampleWriter:
    def __init__(self, file: Path, parameters: Columns, durable: bool) -> None:
        self._parameters, self._durable = len(parameters), durable
        self._schema = pa.schema(
            [
                pa.field(name, pa.from_numpy_dtype(_type_of(name)), metadata={"unit": unit, "meaning": meaning})
                for name, (unit, meaning) in {**SAMPLE_COLUMNS, **parameters}.items()
            ],
            metadata={"format_version": str(FORMAT_VERSION)},
        )
        self._file = file.open("xb")
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        self._stream = pa.ipc.new_stream(self._file, self._schema, options=options)

    def write(self, samples: np.ndarray, frame_age_s: float) -> None:
        """Once this returns, the samples survive the death of the process."""
        age_s = np.full(len(samples), frame_age_s, "f4")
        columns = [age_s if name == "frame_age_s" else samples[name] for name in SAMPLE_COLUMNS]
        columns += [samples["parameters"][:, i] for i in range(self._parameters)]
        self._stream.write_batch(pa.record_batch([_wrapped(column) for column in columns], schema=self._schema))
        self._file.flush()

    def sync(self) -> None:
        """Once this returns, they also survive a power cut."""
        if self._durable:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._stream.close()
            self._file.flush()
            self.sync()


def _type_of(column: str) -> np.dtype:
    return SAMPLE[column] if column in (SAMPLE.names or ()) else np.dtype("f4")


def _wrapped(column: np.ndarray) -> pa.Array:
    # pa.array would import pandas, and stall the first frames of a block
    buffers = [None, pa.py_buffer(np.ascontiguousarray(column))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)


def read_recording(session: Session, name: str, columns: list[str] | None = None) -> pa.Table | None:
    """One of `session.progress.recordings`, as far as it is whole; None if nothing of it is.

    Each field's metadata has its unit and meaning. Warns with DamagedSamples if rows are missing.
    """
    file, batches = session.folder / name, []
    try:
        with pa.OSFile(str(file)) as data:
            schema = pa.ipc.open_stream(data).schema
            refuse_newer(int(schema.metadata[b"format_version"]), file)
            data.seek(0)
            wanted = [i for i, column in enumerate(schema.names) if columns is None or column in columns]
            options = pa.ipc.IpcReadOptions(included_fields=wanted, use_threads=False)
            for batch in pa.ipc.open_stream(data, options=options):
                batches.append(batch)
    except PermissionError as error:
        raise StorageError(f"Cannot read {file}: {error}") from None
    except (OSError, pa.ArrowException):
        pass  # a kill leaves half a batch; the count below tells that from damage
    table = pa.Table.from_batches(batches).combine_chunks() if batches else None
    found, expected = sum(map(len, batches)), session.progress.recordings[name].get("ticks", 0)
    ended_s = max((each.ended_t_s or 0 for each in session.progress.attempts.values() if each.file == name), default=0)
    timed = table is None or "t_us" in table.column_names
    last_s = table["t_us"][-1].as_py() / 1e6 if table is not None and timed else 0
    if found < expected or (timed and last_s < ended_s):
        message = f"{file} is truncated or missing: only its first {found} ticks can be read. Restore it from a backup."
        warnings.warn(message, DamagedSamples, stacklevel=2)
    return table


def column_arrays(table: pa.Table) -> dict[str, np.ndarray]:
    """Of a table from `read_recording`, without a copy and without importing pandas."""
    return {name: np.from_dlpack(table[name].chunk(0)) for name in table.column_names}


def unfinished_attempt(session: Session) -> Attempt | None:
    """The attempt that was under way when the session died, as its samples tell it. None if it never began."""
    attempt = session.progress.ordered
    names = ["t_us", "attempt", "state", "outcome", "slave_x_m", "slave_y_m"]
    if attempt is None or (table := read_recording(session, attempt.file, names)) is None:
        return None
    t_us, number, state, outcome, x_m, y_m = (column_arrays(table)[name] for name in names)
    running = np.flatnonzero((number == attempt.number) & (state == Phase.running))
    if not len(running):
        return None
    last = min(running[-1] + 1, len(t_us) - 1)
    ending = Outcome(outcome[last] or Outcome.interrupted)
    return replace(
        attempt,
        outcome=ending.name,
        started_t_s=int(t_us[running[0]]) / 1e6,
        ended_t_s=int(t_us[last]) / 1e6,
        x_m=float(x_m[last]),
        y_m=float(y_m[last]),
        reason="The session died during this attempt." if ending == Outcome.interrupted else "",
    )


def all_attempts(session: Session) -> list[Attempt]:
    unfinished = unfinished_attempt(session)
    return [*session.progress.attempts.values(), *([unfinished] if unfinished else [])]
