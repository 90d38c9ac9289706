"""One simulated subject's samples as CSV: ours, from the files on disk, against pandas on the rows in memory."""

import tempfile
import time
from pathlib import Path

import polars as pl

from experiment.analysis.recordings import sample_columns, sample_table
from experiment.engine.creation import create_study
from experiment.export.sample_files import write_samples
from experiment.simulation.cohort import simulate


def best_time_s(write, file, repeats):
    times_s = []
    for _ in range(repeats):
        file.unlink(missing_ok=True)
        start = time.perf_counter()
        write(file)
        times_s.append(time.perf_counter() - start)
    return min(times_s)


def main(folder):
    study = create_study(folder / "study", seed=1)
    session = study.session(*simulate(study, 1))
    frames = [pl.DataFrame(sample_table(session, name)) for name in session.progress.recordings]
    rows = pl.concat(frames, how="diagonal").to_pandas()
    ours_s = best_time_s(lambda file: write_samples(session, sample_columns([session]), file), folder / "ours.csv", 5)
    pandas_s = best_time_s(lambda file: rows.to_csv(file, index=False), folder / "pandas.csv", 2)
    print(f"{len(rows):,} rows of {rows.shape[1]} columns")
    print(f"munin, reading included  {ours_s:6.2f} s")
    print(f"DataFrame.to_csv         {pandas_s:6.2f} s")
    print(f"{pandas_s / ours_s:.1f} times as fast (target: 20)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
