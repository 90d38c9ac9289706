"""Every table, and every sample, as CSV."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl

from experiment.analysis.columns import Columns
from experiment.analysis.output import one_at_a_time, write_csv
from experiment.analysis.recordings import noting_damage, sample_columns, sample_frame
from experiment.analysis.tables import Tables
from experiment.storage.study import Session

SAMPLES = "samples/sub-ID.csv"
BATCH_ROWS = 16_384  # the writing threads wait for each other after every batch


def write(sessions: Iterable[Session], out: Path) -> list[str]:
    (out / "samples").mkdir(parents=True)
    tables = Tables()
    sampled: Columns = {}
    for session in one_at_a_time(sessions):
        tables.add(session)
        if session.progress.recordings:
            with noting_damage(tables.problems):
                sampled |= write_samples(session, out / "samples" / f"{session.label}.csv")
    for name in tables.columns:
        write_csv(tables[name], out / f"{name}.csv")
    files = {f"{name}.csv": columns for name, columns in tables.columns.items()}
    write_csv(column_table(files | {SAMPLES: sampled}), out / "columns.csv")
    return tables.problems


def write_samples(session: Session, file: Path) -> Columns:
    columns = sample_columns(session)
    with file.open("xb") as stream, ThreadPoolExecutor(1) as writer:
        pl.DataFrame(schema=list(columns)).write_csv(stream)
        written: Future | None = None  # each file is written while the next is read
        for recording in session.progress.recordings:
            if (frame := sample_frame(session, recording)) is not None:
                absent = [pl.lit(None, pl.Float32).alias(name) for name in columns if name not in frame]
                rows = frame.with_columns(absent).select(*columns)
                if written:
                    written.result()
                written = writer.submit(partial(rows.write_csv, stream, include_header=False, batch_size=BATCH_ROWS))
        if written:
            written.result()
    return columns


def column_table(files: dict[str, Columns]) -> pl.DataFrame:
    rows = [(file, name, c.unit or None, c.meaning) for file, columns in files.items() for name, c in columns.items()]
    return pl.DataFrame(rows, dict.fromkeys(("file", "column", "unit", "meaning"), pl.String), orient="row")
