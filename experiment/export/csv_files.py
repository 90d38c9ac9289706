"""Every table as CSV, and every sample as CSV or Parquet."""

from pathlib import Path

import pyarrow as pa

from experiment.analysis.columns import Columns
from experiment.analysis.dataset import Dataset
from experiment.analysis.means import all_tables
from experiment.analysis.output import one_at_a_time, write_csv
from experiment.analysis.recordings import noting_damage, sample_columns
from experiment.analysis.tables import Tables
from experiment.export.sample_files import WRITERS
from experiment.export.timing import TIMING_COLUMNS, write_timing
from experiment.progress_bars import Track


def write(dataset: Dataset, track: Track, out: Path, samples: str) -> None:
    out.mkdir()
    described = {}
    for name, (table, columns) in all_tables(Tables(dataset).add_all(track(dataset.sessions, "Measuring"))).items():
        write_csv(table, out / f"{name}.csv")
        described[f"{name}.csv"] = columns
    if samples != "none":
        (out / "samples").mkdir()
        columns = described[f"samples/sub-ID.{samples}"] = sample_columns(one_at_a_time(dataset.everyone))
        for session in one_at_a_time(track(dataset.sessions, "Writing samples")):
            if session.progress.recordings:
                with noting_damage(dataset.problems):
                    WRITERS[samples](session, columns, out / "samples" / f"{session.label}.{samples}")
                    write_timing(session, out / "timing")
        described |= {"timing/sub-ID.csv": TIMING_COLUMNS} if (out / "timing").exists() else {}
    write_csv(column_table(described), out / "columns.csv")


def column_table(files: dict[str, Columns]) -> pa.Table:
    return pa.Table.from_pylist(
        [
            {"file": file, "column": name, "unit": column.unit or None, "meaning": column.meaning}
            for file, columns in files.items()
            for name, column in columns.items()
        ]
    )
