"""All of one person's ticks in one file, as CSV or Parquet."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import parquet

from experiment.analysis.columns import Columns
from experiment.analysis.recordings import Arrays, exported_table, sample_arrays
from experiment.storage.study import Session

BATCH_ROWS = 16_384  # the writing threads wait for each other after every batch
SELDOM = 0.02  # as a share of the ticks


def write_samples(session: Session, columns: Columns, file: Path) -> None:
    with file.open("xb") as stream, ThreadPoolExecutor(1) as writer:
        pl.DataFrame(schema=list(columns)).write_csv(stream)
        written: Future | None = None  # each file is written while the next is read
        for arrays in _recordings(session, columns):
            rows = _in_fewer_columns(arrays)
            if written:
                written.result()
            written = writer.submit(_append, rows, stream)
        if written:
            written.result()


def write_parquet(session: Session, columns: Columns, file: Path) -> None:
    if tables := [exported_table(arrays) for arrays in _recordings(session, columns)]:
        table = pa.concat_tables(tables, promote_options="permissive")
        names = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
        parquet.write_table(table, file, compression="zstd", use_dictionary=names)


WRITERS = {"csv": write_samples, "parquet": write_parquet}


def _append(rows: pl.DataFrame, stream: BinaryIO) -> None:
    rows.write_csv(stream, include_header=False, batch_size=BATCH_ROWS, quote_style="never")


def _recordings(session: Session, columns: Columns) -> Iterator[Arrays]:
    """Each with all the columns; those that it did not record are empty."""
    for file in session.progress.recordings:
        if (arrays := sample_arrays(session, file)) is not None:
            absent = np.full(len(arrays["t_s"]), np.nan, np.float32)
            yield {name: arrays.get(name, absent) for name in columns}


def _in_fewer_columns(arrays: Arrays) -> pl.DataFrame:
    """Writing costs by the cell, and most columns seldom change. So neighbours that do so become one text."""
    changes = {name: _changes(values) for name, values in arrays.items()}
    most = SELDOM * len(arrays["t_s"])
    columns = []
    for is_steady, names in groupby(arrays, lambda name: np.count_nonzero(changes[name]) <= most):
        neighbours = {name: arrays[name] for name in names}
        if is_steady:
            columns.append(_as_one_text(neighbours, np.any([changes[name] for name in neighbours], axis=0)))
        else:
            columns += pl.DataFrame(exported_table(neighbours)).get_columns()
    return pl.DataFrame(columns)


def _changes(values: np.ndarray) -> np.ndarray:
    """Whether each differs from the one before it. By their bits, so that NaN equals NaN."""
    bits = values.view(f"u{values.itemsize}")
    return bits[1:] != bits[:-1]


def _as_one_text(arrays: Arrays, changes: np.ndarray) -> pl.Series:
    """Each row's cells, with their commas. The text is made once for each run of equal rows."""
    firsts = np.append(0, np.flatnonzero(changes) + 1)
    distinct = pl.DataFrame(exported_table({name: values[firsts] for name, values in arrays.items()}))
    texts = pl.Series(distinct.columns[0], distinct.write_csv(include_header=False).splitlines())
    lengths = np.diff(firsts, append=len(changes) + 1)
    return texts.gather(np.repeat(np.arange(len(firsts), dtype=np.uint32), lengths))
