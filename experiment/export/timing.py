"""Each person's flips, presses and other instants between the ticks, as one table."""

import warnings
from pathlib import Path

import polars as pl

from experiment.analysis.columns import ORIGIN, Column, Columns
from experiment.analysis.recordings import is_simulated
from experiment.storage.journal import StorageError
from experiment.storage.samples import DamagedSamples, recorded_events
from experiment.storage.study import Session
from experiment.storage.timing import Instant, read_timing, timing_files

STORED = dict(
    zip(Instant._fields, (pl.Int64, pl.String, pl.String, pl.Int64, pl.Float64, pl.Float64, pl.Int64), strict=True)
)
TIMING_COLUMNS: Columns = {
    "t_s": Column(float, "s", "Time on the session's clock, as in the samples"),
    "event": Column(str, "", "flip of the screen, press, pointer position, onset of movement, clock, or a named event"),
    "name": Column(str, "", "Of a flip, the state or page shown; of a press, the key or button; else the event"),
    "dropped_frames": Column(int, "", "Of a flip that showed the task: the frames missed since the last one"),
    "x_m": Column(float, "m", "Pointer position, to the right"),
    "y_m": Column(float, "m", "Pointer position, upwards on the screen"),
    "host_s": Column(float, "s", "Of a clock row: the computer's steady clock at that time"),
    "simulated": ORIGIN["simulated"],
}


def timing_table(session: Session) -> pl.DataFrame | None:
    """A session on a virtual clock has only its named events. None if there is nothing."""
    rows: list[bytes] = []
    readers = dict.fromkeys(timing_files(session), read_timing) | dict.fromkeys(
        session.progress.recordings, _event_rows
    )
    for name, read in readers.items():
        try:
            rows += read(session, name)
        except StorageError as error:
            warnings.warn(f"{session.label}/{name} is left out. {error}", DamagedSamples, stacklevel=2)
    if not rows:
        return None
    table = pl.read_csv(b"\n".join(rows), has_header=False, schema=STORED, quote_char=None)
    seconds = {f"{name}_s": (pl.col(f"{name}_us") / 1e6).round(6) for name in ("t", "host")}
    table = table.sort("t_us", maintain_order=True).with_columns(**seconds, simulated=is_simulated(session))
    return table.select(*TIMING_COLUMNS)


def _event_rows(session: Session, recording: str) -> list[bytes]:
    """As a timing file would have them."""
    events = recorded_events(session, recording).items()
    return [Instant(t_us, "event", name).row.encode() for name, times_us in events for t_us in times_us.tolist()]


def write_timing(session: Session, folder: Path) -> None:
    if (table := timing_table(session)) is not None:
        folder.mkdir(exist_ok=True)
        table.write_csv(folder / f"{session.label}.csv")
